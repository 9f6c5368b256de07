// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "log.h"
#include "notify.h"

#define MAX_QUEUED_COUNT 1000

struct ringnl_change {
	STAILQ_ENTRY(ringnl_change) link;
	const char *event;
	char reason[RINGNL_REASON_SIZE];
	u64 token;
	u32 holder;
	u32 id;
};

void ringnl_notifier_init(struct ringnl_notifier *notifier, const char *ring)
{
	*notifier = (struct ringnl_notifier){ .ring = ring, .exit_deadline_ns = RINGNL_NEVER };
	STAILQ_INIT(&notifier->queue);
}

static struct ringnl_change *dequeue_oldest(struct ringnl_notifier *notifier)
{
	struct ringnl_change *change = STAILQ_FIRST(&notifier->queue);

	STAILQ_REMOVE_HEAD(&notifier->queue, link);
	notifier->queued_count--;
	return change;
}

/* Keep only the @max_count newest changes. */
static void drop_oldest(struct ringnl_notifier *notifier, u32 max_count, const char *cause)
{
	if (notifier->queued_count > max_count)
		ringnl_log("warning", "--notify skips %s: %s",
			   ringnl_format_plural(notifier->queued_count - max_count, "change"),
			   cause);
	while (notifier->queued_count > max_count)
		free(dequeue_oldest(notifier));
}

void ringnl_notifier_free(struct ringnl_notifier *notifier)
{
	drop_oldest(notifier, 0, "ringnl run exits");
}

void ringnl_notifier_add(struct ringnl_notifier *notifier, const char *event, const char *reason,
			 const struct ringnl_ring_state *state)
{
	struct ringnl_change *change = ringnl_check_alloc(malloc(sizeof(*change)));

	*change = (struct ringnl_change){
		.event = event,
		.token = state->lease.token,
		.holder = state->lease.holder,
		.id = state->id,
	};
	snprintf(change->reason, sizeof(change->reason), "%s", reason);
	STAILQ_INSERT_TAIL(&notifier->queue, change, link);
	notifier->queued_count++;
	drop_oldest(notifier, MAX_QUEUED_COUNT, "the queue is full");
}

static const char *format_unless_zero(u64 value)
{
	return value ? ringnl_sprintf("%llu", value) : "";
}

/* Use the log's pipe only if stderr is blocked: the script's children may outlive the daemon. */
static int choose_output_fd(void)
{
	struct pollfd output = { STDERR_FILENO, POLLOUT };

	poll(&output, 1, 0);
	return output.revents == POLLOUT ? STDERR_FILENO : ringnl_log_get_pipe_write_fd();
}

static void exec_script(const char *command, const char *ring, const struct ringnl_change *change)
{
	int output_fd = choose_output_fd();
	/* clang-format off */
	const char *const variables[] = {
		"RINGNL_EVENT", change->event,
		"RINGNL_REASON", change->reason,
		"RINGNL_RING", ring,
		"RINGNL_ID", format_unless_zero(change->id),
		"RINGNL_HOLDER", format_unless_zero(change->holder),
		"RINGNL_TOKEN", format_unless_zero(change->token),
		nullptr,
	};
	/* clang-format on */

	ringnl_exec_shell(command, variables, output_fd, output_fd);
}

static void start_oldest(struct ringnl_notifier *notifier,
			 const struct ringnl_run_settings *settings, u64 now_ns)
{
	struct ringnl_change *change = dequeue_oldest(notifier);

	if (settings->notify) {
		pid_t pid = ringnl_child_fork(&notifier->child, now_ns + settings->stop_timeout_ns);

		if (!pid)
			exec_script(settings->notify, notifier->ring, change);
		if (pid < 0)
			ringnl_log("warning", "--notify could not start: %m");
	}
	free(change);
}

u64 ringnl_notifier_step(struct ringnl_notifier *notifier,
			 const struct ringnl_run_settings *settings, u64 now_ns)
{
	u64 last_start_ns = notifier->exit_deadline_ns -
			    ringnl_min(settings->stop_timeout_ns, notifier->exit_deadline_ns);
	struct ringnl_child *child = &notifier->child;
	const char *failure;

	/* The newest change has the final state, so it gets the remaining time. */
	if (notifier->queued_count && now_ns >= last_start_ns) {
		drop_oldest(notifier, 1, "ringnl run must exit");
		child->deadline_ns = now_ns;
	}
	if (ringnl_child_poll(child, now_ns, &failure) && failure)
		ringnl_log("warning", "--notify %s", failure);
	while (!child->pid && notifier->queued_count &&
	       ringnl_child_count_killed(child) < RINGNL_MAX_KILLED_GROUPS)
		start_oldest(notifier, settings, now_ns);
	return ringnl_min(ringnl_child_get_deadline(child),
			  now_ns < last_start_ns ? last_start_ns : RINGNL_NEVER);
}
