/* SPDX-License-Identifier: GPL-2.0-only */
/* A progress bar on stderr. Nothing is written unless stderr is a terminal. */
#ifndef RINGNL_UTIL_PROGRESS_H
#define RINGNL_UTIL_PROGRESS_H

#include "core/base.h"

struct ringnl_progress {
	const char *noun; /* what is counted, in the singular */
	u32 total_count;
	bool is_enabled;
	u64 start_time_ns;
	u64 next_draw_ns;
};

/* Draws an empty bar. @total_count must not be 0. */
struct ringnl_progress ringnl_progress_begin(u32 total_count, const char *noun);

/* Redraws the bar, at most ten times a second. */
void ringnl_progress_update(struct ringnl_progress *progress, u32 done_count);

/* Erases the bar. Call it before any other output. */
void ringnl_progress_end(const struct ringnl_progress *progress);

#endif
