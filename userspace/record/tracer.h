/* SPDX-License-Identifier: GPL-2.0-only */
/* Captures the module's tracepoints in a private tracefs instance, so as not to affect others. */
#ifndef RINGNL_RECORD_TRACER_H
#define RINGNL_RECORD_TRACER_H

#include <stdio.h>

struct ringnl_tracer {
	int tracefs_fd;
	int pipe_fd;
	char instance[48];
	FILE *output;
	bool is_stopped;
};

/* Returns an error message if this process cannot mount tracefs, or NULL. */
const char *ringnl_tracer_check_access(void);

/* Each returns an error message or NULL. The signature is written once tracing is enabled. */
const char *ringnl_tracer_start(struct ringnl_tracer *tracer, FILE *output);
const char *ringnl_tracer_drain(struct ringnl_tracer *tracer);
const char *ringnl_tracer_stop(struct ringnl_tracer *tracer); /* also drains */

#endif
