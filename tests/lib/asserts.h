/* SPDX-License-Identifier: GPL-2.0-only */
/* Includes cmocka with its prerequisites, and adds an assertion for substrings. */
#ifndef RINGNL_TESTS_ASSERTS_H
#define RINGNL_TESTS_ASSERTS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static inline void assert_contains(const char *text, const char *substring)
{
	if (!text || !strstr(text, substring))
		fail_msg("expected '%s' in: %s", substring, text ?: "(null)");
}

#endif
