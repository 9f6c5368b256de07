// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "clock.h"
#include "progress.h"
#include "text.h"

#define DRAW_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define DEFAULT_COLUMNS 80
#define BAR_WIDTH 30
#define ERASE_TO_LINE_END "\033[K"

static int get_column_count(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? DEFAULT_COLUMNS :
									 size.ws_col;
}

static void draw_bar(const struct ringnl_progress *progress, u32 done_count, u64 elapsed_ns)
{
	RINGNL_TEXT_SCOPE();
	u32 remaining_count = progress->total_count - done_count;
	u32 filled_width = (u64)BAR_WIDTH * done_count / progress->total_count;
	char bar[BAR_WIDTH + 1] = {};
	const char *line;

	memset(bar, '#', filled_width);
	line = ringnl_sprintf("[%-*s] %s of %s", BAR_WIDTH, bar, ringnl_format_count(done_count),
			      ringnl_format_plural(progress->total_count, progress->noun));
	if (done_count && remaining_count)
		line = ringnl_sprintf("%s, %s left", line,
				      ringnl_format_time(elapsed_ns / done_count *
							 remaining_count));
	/* A line that wraps could not be overwritten. */
	fprintf(stderr, "\r%.*s" ERASE_TO_LINE_END, get_column_count() - 1, line);
}

struct ringnl_progress ringnl_progress_begin(u32 total_count, const char *noun)
{
	struct ringnl_progress progress = {
		.noun = noun,
		.total_count = total_count,
		.is_enabled = isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb"),
		.start_time_ns = ringnl_get_boottime_ns(),
	};

	ringnl_progress_update(&progress, 0);
	return progress;
}

void ringnl_progress_update(struct ringnl_progress *progress, u32 done_count)
{
	u64 now_ns = ringnl_get_boottime_ns();

	if (!progress->is_enabled || now_ns < progress->next_draw_ns)
		return;
	progress->next_draw_ns = now_ns + DRAW_INTERVAL_NS;
	draw_bar(progress, done_count, now_ns - progress->start_time_ns);
}

void ringnl_progress_end(const struct ringnl_progress *progress)
{
	if (progress->is_enabled)
		fputs("\r" ERASE_TO_LINE_END, stderr);
}
