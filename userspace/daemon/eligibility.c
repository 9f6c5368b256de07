// SPDX-License-Identifier: GPL-2.0-only
#include "util/error.h"
#include "eligibility.h"
#include "log.h"

#define PREVIOUS_COMMAND_REASON "the previous command has not exited"

void ringnl_set_reason(char reason[RINGNL_REASON_SIZE], const char *text)
{
	reason[0] = '\0';
	if (text && *text)
		strcpy(reason, ringnl_sanitize_message(
				       ringnl_sprintf("%.*s", RINGNL_REASON_SIZE - 1, text)));
}

static const char *get_unless_empty(const char *text)
{
	return *text ? text : nullptr;
}

static bool is_serving(const struct ringnl_daemon *daemon)
{
	return daemon->state.lease.held && daemon->state.lease.token == daemon->resources.token;
}

static bool has_previous_command(const struct ringnl_daemon *daemon)
{
	return daemon->has_inherited_command || (daemon->resources.init_pid && !is_serving(daemon));
}

static const char *describe_duplicate(const struct ringnl_vips *vips)
{
	for (u32 i = 0; i < vips->configured.count; i++) {
		if (ringnl_has_bit(vips->duplicate_mask, i))
			return ringnl_sprintf("this host has %s as an address of its own",
					      ringnl_format_address(&vips->configured.address[i]));
	}
	return nullptr;
}

/* Faults that do not end a leadership. If the ring's interface fails, the lease expires anyway. */
static const char *find_standby_fault(const struct ringnl_daemon *daemon, u64 now_ns)
{
	if (daemon->state.link_error[0] && !daemon->state.lease.held)
		return ringnl_sprintf("%s: %s", daemon->state.ifname, daemon->state.link_error);
	if (has_previous_command(daemon) && now_ns >= daemon->command_overdue_ns)
		return PREVIOUS_COMMAND_REASON;
	return get_unless_empty(daemon->preflight.reason)		       ?:
		       ringnl_conflicts_describe(&daemon->resources.conflicts) ?:
		       now_ns < daemon->backoff_end_ns ? daemon->backoff_reason :
							 nullptr;
}

static const char *find_fault(const struct ringnl_daemon *daemon, u64 now_ns)
{
	if (!daemon->is_joined)
		return "the ring is not joined";
	if (daemon->settings.check.command && daemon->check.health == RINGNL_HEALTH_BAD)
		return daemon->check.reason;
	return get_unless_empty(daemon->interface_error)	   ?:
		       get_unless_empty(daemon->ipv6_error)	   ?:
		       describe_duplicate(&daemon->resources.vips) ?:
		       is_serving(daemon) ? nullptr :
					    find_standby_fault(daemon, now_ns);
}

static const char *find_pending_condition(const struct ringnl_daemon *daemon)
{
	if (daemon->settings.check.command && daemon->check.health == RINGNL_HEALTH_UNKNOWN)
		return "the check has not passed yet";
	if (has_previous_command(daemon))
		return PREVIOUS_COMMAND_REASON;
	if (!daemon->state.lease.held &&
	    ringnl_conflicts_get_mask(&daemon->resources.conflicts, RINGNL_PROBE_RUNNING))
		return "probing whether the virtual addresses are in use";
	return nullptr;
}

struct ringnl_eligibility ringnl_get_eligibility(const struct ringnl_daemon *daemon, u64 now_ns)
{
	const char *fault;

	if (daemon->is_exiting)
		return (struct ringnl_eligibility){ "ringnl run is stopping" };
	if (daemon->settings.witness && !daemon->is_idle)
		return (struct ringnl_eligibility){ "this host is a witness" };
	fault = find_fault(daemon, now_ns);
	if (fault)
		return (struct ringnl_eligibility){ fault, .is_fault = true };
	if (daemon->is_idle)
		return (struct ringnl_eligibility){ "ringnl run is starting" };
	return (struct ringnl_eligibility){ find_pending_condition(daemon) };
}

const char *ringnl_get_holder_conflict(const struct ringnl_daemon *daemon)
{
	return is_serving(daemon) ? ringnl_conflicts_describe(&daemon->resources.conflicts) :
				    nullptr;
}

/* Store @text in @reported. Returns whether that changed it. */
static bool update_report(char reported[RINGNL_REASON_SIZE], const char *text)
{
	char reason[RINGNL_REASON_SIZE];

	ringnl_set_reason(reason, text);
	if (!strcmp(reported, reason))
		return false;
	strcpy(reported, reason);
	return true;
}

static void report_change(struct ringnl_daemon *daemon, const char *event, const char *reason,
			  const char *log_suffix)
{
	ringnl_notifier_add(&daemon->notifier, event, reason, &daemon->state);
	ringnl_log(event, "%s%s", reason, log_suffix);
}

void ringnl_report_eligibility(struct ringnl_daemon *daemon,
			       const struct ringnl_eligibility *eligibility)
{
	const char *reason = daemon->reported_reason, *conflict = daemon->reported_conflict;

	if ((eligibility->is_fault || !eligibility->reason) &&
	    update_report(daemon->reported_reason, eligibility->reason)) {
		if (*reason)
			report_change(daemon, "unfit", reason, ": this host is ineligible");
		else
			report_change(daemon, "fit", "this host is eligible again", "");
	}
	/* After the leadership, a conflict is reported as a reason for ineligibility. */
	if (update_report(daemon->reported_conflict, ringnl_get_holder_conflict(daemon)) &&
	    is_serving(daemon))
		report_change(daemon, "conflict",
			      *conflict ?
				      conflict :
				      "the virtual addresses are no longer in use by another host",
			      "");
}
