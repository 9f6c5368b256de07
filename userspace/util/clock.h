/* SPDX-License-Identifier: GPL-2.0-only */
/* The system clocks, in nanoseconds. */
#ifndef RINGNL_UTIL_CLOCK_H
#define RINGNL_UTIL_CLOCK_H

#include <time.h>

#include "core/base.h"

static inline u64 ringnl_get_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline u64 ringnl_get_boottime_ns(void)
{
	return ringnl_get_clock_ns(CLOCK_BOOTTIME);
}

#endif
