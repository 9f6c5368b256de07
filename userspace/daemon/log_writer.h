/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes stdout and stderr non-blocking for the daemon. A child process does the writing; when its
 * queue is full, lines are dropped and counted. O_NONBLOCK is unsuitable: the supervised command
 * shares the open file descriptions, and the flag has no effect on a regular file.
 */
#ifndef RINGNL_DAEMON_LOG_WRITER_H
#define RINGNL_DAEMON_LOG_WRITER_H

#include "util/text.h"

/* Redirects stdout and stderr to the queue. Returns an error message, or NULL. */
const char *ringnl_log_writer_open(void);

/* Waits up to @timeout_ms for the queued lines to be written, and restores stdout and stderr. */
void ringnl_log_writer_close(int timeout_ms);

/*
 * Returns the number of dropped lines, and resets it. The caller reports it in its next line; if
 * that is dropped too, the number is restored.
 */
u32 ringnl_log_writer_take_drop_count(void);

#endif
