// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "log.h"
#include "log_writer.h"
#include "util/clock.h"

static struct ringnl_event_message deferred[4];
static u32 deferred_count;
static u64 flush_time_ns = RINGNL_NEVER;
static const char *ring_name;
static int pipe_fds[2] = { -1, -1 };

const char *ringnl_log_open(const char *ring)
{
	ring_name = ring;
	if (pipe2(pipe_fds, O_CLOEXEC) || fcntl(pipe_fds[0], F_SETFL, O_NONBLOCK))
		return ringnl_sprintf("cannot create a pipe for the log: %m");
	return ringnl_log_writer_open();
}

void ringnl_log_close(void)
{
	ringnl_log_flush(RINGNL_NEVER);
	ringnl_log_forward_pipe();
	ringnl_log_report_drops();
	ringnl_log_writer_close(RINGNL_LOG_CLOSE_TIMEOUT_NS / NSEC_PER_MSEC);
	close(pipe_fds[0]);
	close(pipe_fds[1]);
}

u64 ringnl_log_flush(u64 now_ns)
{
	if (now_ns < flush_time_ns)
		return flush_time_ns;
	for (u32 i = 0; i < deferred_count; i++)
		ringnl_print_event(&deferred[i]);
	deferred_count = 0;
	flush_time_ns = RINGNL_NEVER;
	return flush_time_ns;
}

void ringnl_log_event(const struct ringnl_event_message *message)
{
	if (deferred_count == ARRAY_SIZE(deferred))
		ringnl_log_flush(RINGNL_NEVER);
	deferred[deferred_count++] = *message;
	flush_time_ns = ringnl_min(flush_time_ns, ringnl_get_boottime_ns() + RINGNL_DEFER_NS);
}

void ringnl_log_text(const char *event, const char *text)
{
	ringnl_log_flush(RINGNL_NEVER);
	ringnl_print_tool_event(ring_name, event, text);
}

void ringnl_log_report_drops(void)
{
	u32 line_count = ringnl_log_writer_take_drop_count();

	if (line_count)
		ringnl_print_tool_event(
			ring_name, "warning",
			ringnl_sprintf(
				"%u log lines were dropped: the output was blocked or failed",
				line_count));
}

int ringnl_log_get_pipe_read_fd(void)
{
	return pipe_fds[0];
}

int ringnl_log_get_pipe_write_fd(void)
{
	return pipe_fds[1];
}

void ringnl_log_forward_pipe(void)
{
	char text[BUFSIZ];
	ssize_t len = read(pipe_fds[0], text, sizeof(text));

	if (len > 0) {
		fwrite(text, 1, len, stderr);
		fflush(stderr);
	}
}
