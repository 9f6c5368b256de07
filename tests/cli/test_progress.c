// SPDX-License-Identifier: GPL-2.0-only
/* Tests the progress bar, with stderr on a pseudoterminal or a pipe. */
#include <pty.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "util/progress.h"

/* Returns what a bar of 4 runs writes to @write_fd until 1 run is done. Closes both descriptors. */
static const char *capture_progress(int read_fd, int write_fd)
{
	int saved_fd = dup(STDERR_FILENO);
	struct ringnl_progress progress;
	static char text[1024];
	size_t len = 0;
	ssize_t count;

	dup2(write_fd, STDERR_FILENO);
	close(write_fd);
	progress = ringnl_progress_begin(4, "run");
	progress.next_draw_ns = 0;
	ringnl_progress_update(&progress, 1);
	progress.next_draw_ns = RINGNL_NEVER;
	ringnl_progress_update(&progress, 2);
	ringnl_progress_end(&progress);
	dup2(saved_fd, STDERR_FILENO);
	close(saved_fd);
	while ((count = read(read_fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += count;
	text[len] = '\0';
	close(read_fd);
	return text;
}

static const char *capture_terminal(const char *type, u16 column_count)
{
	const struct winsize size = { .ws_col = column_count };
	int master_fd, slave_fd;

	setenv("TERM", type, true);
	assert_int_equal(openpty(&master_fd, &slave_fd, nullptr, nullptr, &size), 0);
	return capture_progress(master_fd, slave_fd);
}

static void test_terminal_shows_count_and_remaining_time(void **state)
{
	const char *text = capture_terminal("xterm", 80);

	assert_non_null(strstr(text, "] 0 of 4 runs\033[K\r[#######   "));
	assert_non_null(strstr(text, "] 1 of 4 runs, "));
	assert_string_equal(strstr(text, " left"), " left\033[K\r\033[K");
}

static void test_line_fits_narrow_terminal(void **state)
{
	assert_string_equal(capture_terminal("xterm", 5), "\r[   \033[K\r[###\033[K\r\033[K");
}

static void test_pipe_and_dumb_terminal_get_nothing(void **state)
{
	int fds[2];

	assert_string_equal(capture_terminal("dumb", 80), "");
	setenv("TERM", "xterm", true);
	assert_int_equal(pipe(fds), 0);
	assert_string_equal(capture_progress(fds[0], fds[1]), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_terminal_shows_count_and_remaining_time),
		cmocka_unit_test(test_line_fits_narrow_terminal),
		cmocka_unit_test(test_pipe_and_dumb_terminal_get_nothing),
	};

	return cmocka_run_group_tests_name("progress", tests, nullptr, nullptr);
}
