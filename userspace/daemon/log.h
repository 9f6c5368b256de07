/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The log of `ringnl run`: the module's events, as in `ringnl monitor`, and the daemon's own.
 * Module events coincide with a failover, so printing them is deferred by RINGNL_DEFER_NS. Only
 * ringnl_log_close() blocks, for at most RINGNL_LOG_CLOSE_TIMEOUT_NS.
 */
#ifndef RINGNL_DAEMON_LOG_H
#define RINGNL_DAEMON_LOG_H

#include "output/event.h"
#include "util/text.h"

/* The delay after a change of holder for work that no client waits for. */
#define RINGNL_DEFER_NS (2 * NSEC_PER_MSEC)
#define RINGNL_LOG_CLOSE_TIMEOUT_NS NSEC_PER_SEC

/* Returns an error message, or NULL. */
const char *ringnl_log_open(const char *ring);
void ringnl_log_close(void);

/* @event is a public event name, such as "warning". */
#define ringnl_log(event, ...) ringnl_log_text(event, ringnl_sprintf(__VA_ARGS__))
void ringnl_log_text(const char *event, const char *text);
void ringnl_log_event(const struct ringnl_event_message *message);

/* Print the deferred events if due; RINGNL_NEVER forces that. Returns the time of the next call. */
u64 ringnl_log_flush(u64 now_ns);

/* Log the number of dropped lines, if there are any. */
void ringnl_log_report_drops(void);

/*
 * A pipe for the output of children, which the daemon drains even if stderr is blocked. When the
 * read end is readable, call ringnl_log_forward_pipe() to copy it to stderr.
 */
int ringnl_log_get_pipe_read_fd(void);
int ringnl_log_get_pipe_write_fd(void);
void ringnl_log_forward_pipe(void);

#endif
