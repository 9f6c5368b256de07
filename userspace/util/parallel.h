/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs indexed jobs on a thread pool. The result does not depend on the number of threads. */
#ifndef RINGNL_UTIL_PARALLEL_H
#define RINGNL_UTIL_PARALLEL_H

#include "core/base.h"

#define RINGNL_MAX_THREADS 1024

struct ringnl_jobs {
	u64 count;
	u32 thread_count; /* 0 for one per CPU */
	void *context;
	/* Returns whether job @index succeeded. Each call has its own RINGNL_TEXT_SCOPE(). */
	bool (*run)(void *context, u64 index);
};

/*
 * Stops after a failure. Returns the lowest index that failed, or jobs->count if none did. Shows
 * the progress every second if stderr is a terminal.
 */
u64 ringnl_jobs_run(const struct ringnl_jobs *jobs);

u32 ringnl_get_cpu_count(void);

#endif
