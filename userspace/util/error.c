// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "error.h"
#include "parse.h"

const char *ringnl_sanitize_message(const char *message)
{
	char *line = (char *)ringnl_sprintf("%s", message);

	for (char *cursor = line; *cursor; cursor += ringnl_get_printable_len((u8 *)cursor)) {
		size_t digits = strspn(cursor, "0123456789abcdefABCDEF");

		if (digits >= 2 * RINGNL_KEY_LEN)
			memset(cursor, '*', digits);
		else if (!ringnl_get_printable_len((u8 *)cursor))
			*cursor = '?';
	}
	return line;
}

enum ringnl_exit ringnl_print_error(enum ringnl_exit code, const char *format, ...)
{
	const char *line;
	va_list args;

	va_start(args, format);
	line = ringnl_sanitize_message(ringnl_vsprintf(format, args));
	va_end(args);
	fflush(stdout);
	fprintf(stderr, "ringnl: %s\n", line);
	return code;
}
