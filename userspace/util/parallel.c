// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "parallel.h"
#include "text.h"

struct thread_pool {
	const struct ringnl_jobs *jobs;
	atomic_ullong next_index;
	atomic_ullong done_count;
	atomic_ullong first_failure;
};

u32 ringnl_get_cpu_count(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

/* Replaces the progress line, if stderr is a terminal. */
static void show_progress(const char *text)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r\033[K%s", text);
}

/* Jobs start in index order and always finish, so no index below first_failure is skipped. */
static void *run_worker(void *argument)
{
	struct thread_pool *pool = argument;
	u64 index;

	while ((index = pool->next_index++) < pool->first_failure) {
		RINGNL_TEXT_SCOPE();
		bool failed = !pool->jobs->run(pool->jobs->context, index);
		u64 first = pool->first_failure;

		while (failed && index < first &&
		       !atomic_compare_exchange_weak(&pool->first_failure, &first, index))
			;
		pool->done_count++;
	}
	return nullptr;
}

/* Returns false if @thread is still running after one second. */
static bool try_join_thread(pthread_t thread)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec++;
	return pthread_clockjoin_np(thread, nullptr, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

u64 ringnl_jobs_run(const struct ringnl_jobs *jobs)
{
	u32 count = ringnl_min(jobs->thread_count ?: ringnl_get_cpu_count(), jobs->count);
	struct thread_pool pool = { .jobs = jobs, .first_failure = jobs->count };
	pthread_t threads[RINGNL_MAX_THREADS];
	u32 seconds = 0;
	char text[80];

	for (u32 i = 0; i < count; i++) {
		errno = pthread_create(&threads[i], nullptr, run_worker, &pool);
		if (errno)
			err(EXIT_FAILURE, "cannot start thread %u", i + 1);
	}
	for (u32 i = 0; i < count; i++) {
		while (!try_join_thread(threads[i])) {
			snprintf(text, sizeof(text), "%llu of %llu runs done after %u s",
				 (u64)pool.done_count, jobs->count, ++seconds);
			show_progress(text);
		}
	}
	if (seconds)
		show_progress("");
	return pool.first_failure;
}
