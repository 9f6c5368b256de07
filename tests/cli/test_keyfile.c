// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the key file parser and its permission check. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/asserts.h"
#include "config/keyfile.h"
#include "util/text.h"

#define KEY "c0ffee0405060708090a0b0c0d0e0f10"
#define KEY_BYTES "\xc0\xff\xee\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10"
#define SECOND_KEY "41414141414141414141414141414141"
#define BOM "\xef\xbb\xbf"

static struct ringnl_keys keys;

static const char *read_bytes(const char *bytes, size_t len, mode_t mode)
{
	int fd = memfd_create("key", 0);
	const char *error;

	assert_int_equal(write(fd, bytes, len), len);
	assert_int_equal(fchmod(fd, mode), 0);
	error = ringnl_keyfile_read(ringnl_sprintf("/proc/self/fd/%d", fd), &keys);
	close(fd);
	if (error) {
		assert_null(strstr(error, "c0ffee"));
		assert_int_equal(keys.count | keys.key[0][0], 0);
	}
	return error;
}

static const char *read_text(const char *text)
{
	return read_bytes(text, strlen(text), 0600);
}

static void test_whitespace_bom_and_case_are_ignored(void **state)
{
	static const char *const files[] = {
		KEY "\n" SECOND_KEY "\n",
		KEY "\n" SECOND_KEY,
		KEY "\r" SECOND_KEY "\r",
		BOM KEY "\r\n" BOM SECOND_KEY "\r\n",
		"\n# new\n \t" KEY "  # since May\n\n" SECOND_KEY " \t\n\n",
		"C0FFEE0405060708090A0B0C0D0E0F10\n" SECOND_KEY,
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		memset(&keys, 0, sizeof(keys));
		assert_null(read_text(files[i]));
		assert_int_equal(keys.count, 2);
		assert_memory_equal(keys.key, KEY_BYTES "AAAAAAAAAAAAAAAA", sizeof(keys.key));
	}
}

static void test_invalid_file_reports_cause(void **state)
{
	assert_contains(read_text("# nothing\n"), "holds no key");
	assert_contains(read_text("\r\n\r\n" KEY "0"), "line 3 has 33 hex digits");
	assert_contains(read_text(KEY "\n0x" SECOND_KEY), "line 2 is neither");
	assert_contains(read_text(KEY "\n" SECOND_KEY "\n" KEY), "third key");
	assert_contains(read_text(ringnl_sprintf("%s\n%032d", KEY, 0)), "zeros");
	assert_contains(read_bytes("\xff\xfe\x61\0\x62\0", 6, 0600), "UTF-16");
	assert_null(read_text(ringnl_sprintf("%16384s", KEY)));
	assert_contains(read_text(ringnl_sprintf("%16385s", KEY)), "16 KiB");
	assert_contains(ringnl_keyfile_read("/", &keys), "directory");
}

static void test_group_or_other_access_is_rejected(void **state)
{
	assert_null(read_bytes(KEY, strlen(KEY), 0400));
	assert_contains(read_bytes(KEY, strlen(KEY), 0640), "mode 640");
	assert_contains(read_bytes(KEY, strlen(KEY), 0604), "mode 604");
	assert_contains(read_bytes(KEY, strlen(KEY), 0620), "mode 620");
}

static void test_file_of_release_0_1_0_gives_same_keys(void **state)
{
	static const char text[] = {
#embed "fixtures/0.1.0/test.key" suffix(, '\0')
	};
	static const unsigned char expected[] = {
#embed "fixtures/0.1.0/keys.bin"
	};

	memset(&keys, 0, sizeof(keys));
	assert_null(read_text(text));
	assert_int_equal(keys.count, 2);
	assert_memory_equal(keys.key, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_whitespace_bom_and_case_are_ignored),
		cmocka_unit_test(test_invalid_file_reports_cause),
		cmocka_unit_test(test_group_or_other_access_is_rejected),
		cmocka_unit_test(test_file_of_release_0_1_0_gives_same_keys),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
