// SPDX-License-Identifier: GPL-2.0-only
/* Tests of string lifetimes. ASan's shadow memory shows whether a string has been freed. */
#include <sanitizer/asan_interface.h>

#include "../lib/asserts.h"
#include "util/text.h"

static void test_string_outlives_10000_others(void **state)
{
	RINGNL_TEXT_SCOPE();
	const char *first = ringnl_sprintf("first");

	for (int i = 0; i < 10000; i++)
		ringnl_sprintf("%d", i);
	assert_string_equal(first, "first");
}

static void test_scope_frees_only_its_own_strings(void **state)
{
	const char *outer = ringnl_sprintf("outer"), *inner[2];

	{
		RINGNL_TEXT_SCOPE();

		inner[0] = ringnl_sprintf("inner");
		inner[1] = ringnl_format_count(1234567);
		assert_string_equal(inner[0], "inner");
	}
	assert_true(__asan_address_is_poisoned(inner[0]));
	assert_true(__asan_address_is_poisoned(inner[1]));
	assert_string_equal(outer, "outer");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_string_outlives_10000_others),
		cmocka_unit_test(test_scope_frees_only_its_own_strings),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
