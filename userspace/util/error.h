/* SPDX-License-Identifier: GPL-2.0-only */
/* Exit codes and error messages. */
#ifndef RINGNL_UTIL_ERROR_H
#define RINGNL_UTIL_ERROR_H

#include "text.h"

enum ringnl_exit {
	RINGNL_EXIT_DONE,
	RINGNL_EXIT_FAILED,
	RINGNL_EXIT_USAGE,
};

/* Prints "ringnl: " and the sanitized message as one line on stderr. Returns @code. */
__printf(2, 3) enum ringnl_exit ringnl_print_error(enum ringnl_exit code, const char *format, ...);

#define ringnl_report_error(...) ringnl_print_error(RINGNL_EXIT_FAILED, __VA_ARGS__)
#define ringnl_report_usage_error(...) ringnl_print_error(RINGNL_EXIT_USAGE, __VA_ARGS__)
#define ringnl_print_warning(...) ((void)ringnl_print_error(RINGNL_EXIT_DONE, __VA_ARGS__))

/*
 * Returns a copy of @message with control characters and invalid UTF-8 replaced, because it may
 * quote user input. Also masks 32 or more hex digits, which may be a key in the wrong argument.
 */
const char *ringnl_sanitize_message(const char *message);

#endif
