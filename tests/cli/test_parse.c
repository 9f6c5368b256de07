// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the parsing and formatting of option values. */
#include "../lib/asserts.h"
#include "cli/call.h"
#include "config/join_options.h"

static u64 parse_duration(const char *text)
{
	u64 ns = 0;

	assert_null(ringnl_parse_duration(text, 0, U64_MAX, &ns));
	return ns;
}

static const char *get_duration_error(const char *text)
{
	u64 ns = 7;
	const char *error = ringnl_parse_duration(text, 20000, 10 * NSEC_PER_SEC, &ns);

	assert_int_equal(ns, 7);
	return error;
}

static void test_durations_parse_exactly(void **state)
{
	assert_int_equal(parse_duration("0.4s"), 400000000);
	assert_int_equal(parse_duration(".5ms"), 500000);
	assert_int_equal(parse_duration("20 us"), 20000);
	assert_int_equal(parse_duration("1.000000001000s"), 1000000001);
	assert_int_equal(parse_duration("9007199.254740993s"), (1ULL << 53) + 1);
	for (u64 seed = 1, i = 0; i < 10000; i++) {
		u64 ns = ringnl_splitmix(&seed) >> i % 64;

		assert_int_equal(parse_duration(ringnl_format_duration(ns)), ns);
	}
}

static void test_invalid_durations_are_rejected(void **state)
{
	static const char *const malformed[] = { "",	"ms",	 "-1s",	   "+1s", "1e3ms",
						 "1.s", "1,5ms", "1.2.3s", "1m",  "1msx" };

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_contains(get_duration_error(malformed[i]), "not a duration");
	assert_contains(get_duration_error("100"), "needs a unit");
	assert_contains(get_duration_error("20.0001us"), "whole number of nanoseconds");
	assert_contains(get_duration_error("19.999us"), "20us to 10s");
	assert_contains(get_duration_error("10.000000001s"), "20us to 10s");
	assert_contains(get_duration_error("18446744074.709551616s"),
			"20us to 10s"); /* 2^64 ns + 1 s */
}

static void test_invalid_ids_are_rejected(void **state)
{
	static const char *const invalid[] = { "",    "0",  "4294967296", "18446744073709551617",
					       "-1",  "+1", "0x10",	  "1.0",
					       "1 2", "1x" };
	u32 id;

	assert_null(ringnl_parse_id("4294967295", &id));
	assert_int_equal(id, U32_MAX);
	assert_null(ringnl_parse_id("010", &id));
	assert_int_equal(id, 10);
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_contains(ringnl_parse_id(invalid[i], &id), "not an id");
}

static void test_mac_accepts_either_case_and_dashes(void **state)
{
	static const char *const invalid[] = { "",
					       "52:54:00:ab:cd",
					       "52:54:00:ab:cd:ef:",
					       "52:54-00:ab:cd:ef",
					       "52:54:00:ab:cd:eg",
					       "52.54.00.ab.cd.ef" };
	u64 mac;

	assert_null(ringnl_parse_mac("52-54-00-AB-cd-EF", &mac));
	assert_int_equal(mac, 0x525400abcdef);
	assert_string_equal(ringnl_format_mac(mac), "52:54:00:ab:cd:ef");
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_contains(ringnl_parse_mac(invalid[i], &mac), "not a MAC address");
	assert_contains(ringnl_parse_mac("00:00:00:00:00:00", &mac), "unicast MAC");
	assert_contains(ringnl_parse_mac("01:00:5e:00:00:01", &mac), "unicast MAC");
}

static void test_ring_name_must_be_printable_utf8(void **state)
{
	static const char *const invalid[] = { "a\nb",	   "\x7f",	   "\xc2\x85",
					       "\xc0\xaf", "\xe2\x82",	   "\x80",
					       "\xff",	   "\xed\xa0\x80", "\xf4\x90\x80\x80" };

	assert_null(ringnl_parse_ring_name("a \"b\" \\ \xc3\xa9 \xe2\x82\xac \xf0\x9f\x92\x8d"));
	assert_null(ringnl_parse_ring_name(ringnl_sprintf("%063d", 0)));
	assert_contains(ringnl_parse_ring_name(ringnl_sprintf("%064d", 0)), "1 to 63 bytes");
	assert_contains(ringnl_parse_ring_name(""), "1 to 63 bytes");
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_contains(ringnl_parse_ring_name(invalid[i]), "UTF-8");
}

static void test_counts_and_times_are_formatted(void **state)
{
	assert_string_equal(ringnl_format_count(1002003), "1,002,003");
	assert_string_equal(ringnl_format_time(0), "0 ns");
	assert_string_equal(ringnl_format_time(12345678), "12.3 ms");
	assert_string_equal(ringnl_format_time(999600), "1 ms");
	assert_string_equal(ringnl_format_time(300 * NSEC_PER_SEC), "5 min");
	assert_string_equal(ringnl_format_time(U64_MAX), "585 years");
}

static struct ringnl_call_settings call;
static struct ringnl_join_settings join;

static const char *reset_and_set_option(const char *name, const char *text)
{
	const struct ringnl_option_group groups[] = {
		{ ringnl_call_options, memset(&call, 0, sizeof(call)) },
		{ ringnl_join_options, memset(&join, 0, sizeof(join)) },
		{ ringnl_neighbour_options, &join },
		{}
	};
	struct ringnl_option_reader reader = { groups };

	return ringnl_option_set(&reader, name, text);
}

/*
 * Returns a comma-separated list of @count items. @format receives an item's number, from 1, and
 * then that number's high and low byte.
 */
static const char *format_list(const char *format, int count)
{
	const char *list = "";

	for (int i = 1; i <= count; i++)
		list = ringnl_sprintf("%s%s%s", list, i > 1 ? ", " : "",
				      ringnl_sprintf(format, i, i >> 8, i & 0xff));
	return list;
}

static void test_members_parse_up_to_limit(void **state)
{
	const char *member = "%d=02:00:00:00:%02x:%02x";

	assert_null(reset_and_set_option("members", format_list(member, 256)));
	assert_int_equal(join.member_count, 256);
	assert_int_equal(join.members[255].id, 256);
	assert_int_equal(join.members[255].mac, 0x020000000100);
	assert_contains(reset_and_set_option("members", format_list(member, 257)), "at most 256");
	assert_contains(reset_and_set_option("members", "1=02:00:00:00:00:01,"), "empty item");
	assert_contains(reset_and_set_option("members", "02:00:00:00:00:01"), "ID=MAC");
	assert_contains(reset_and_set_option("members", "1=02:00:00:00:00:01,1=02:00:00:00:00:02"),
			"duplicate id 1, for 02:00:00:00:00:01 and 02:00:00:00:00:02");
	assert_contains(reset_and_set_option("members", "1=02:00:00:00:00:0a,2=02-00-00-00-00-0A"),
			"both have the MAC address");
}

static void test_neighbour_may_name_interface(void **state)
{
	const char *link = "02:00:00:00:%2$02x:%3$02x%%eth%1$d";

	assert_null(reset_and_set_option("link", format_list(link, 254)));
	assert_int_equal(join.links[253].mac, 0x0200000000fe);
	assert_string_equal(join.links[253].dev, "eth254");
	assert_contains(reset_and_set_option("link", format_list(link, 255)), "at most 254");
	assert_contains(reset_and_set_option("next", "02:00:00:00:00:01%"), "interface name");
	assert_contains(reset_and_set_option("next", "02:00:00:00:00:01%sixteen-letters!"),
			"interface name");
}

static void test_initiators_and_superpeers_are_validated(void **state)
{
	assert_null(reset_and_set_option("initiators", format_list("%d", 256)));
	assert_int_equal(call.params.initiator_mode, RINGNL_INITIATORS_NAMED);
	assert_int_equal(call.params.initiators[call.params.initiator_count - 1], 256);
	assert_contains(reset_and_set_option("initiators", format_list("%d", 257)), "at most 256");
	assert_contains(reset_and_set_option("initiators", "3,3"), "twice");
	assert_null(reset_and_set_option("initiators", "all"));
	assert_int_equal(call.params.initiator_mode, RINGNL_INITIATORS_ALL);

	assert_null(reset_and_set_option("superpeers", "12.5%"));
	assert_int_equal(call.params.leaders_ppm, 125000);
	assert_contains(reset_and_set_option("superpeers", "0%"), "more than 0%");
	assert_contains(reset_and_set_option("superpeers", "100.1%"), "not a percentage");
	assert_contains(reset_and_set_option("superpeers", "0.00001%"), "not a percentage");
	assert_contains(reset_and_set_option("superpeers", "1048577"), "1 to 1048576");
	assert_null(reset_and_set_option("superpeers", "257"));
}

static void test_seed_is_kept_or_generated_below_2_to_the_53(void **state)
{
	u64 bits = 0;

	assert_contains(reset_and_set_option("seed", "9007199254740992"), "9007199254740991");
	assert_null(reset_and_set_option("seed", "0"));
	ringnl_call_ensure_seed(&call);
	assert_int_equal(call.params.seed, 0);
	call.has_seed = false;
	for (int i = 0; i < 100; i++) {
		ringnl_call_ensure_seed(&call);
		bits |= call.params.seed;
	}
	assert_int_equal(bits, RINGNL_MAX_SEED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_durations_parse_exactly),
		cmocka_unit_test(test_invalid_durations_are_rejected),
		cmocka_unit_test(test_invalid_ids_are_rejected),
		cmocka_unit_test(test_mac_accepts_either_case_and_dashes),
		cmocka_unit_test(test_ring_name_must_be_printable_utf8),
		cmocka_unit_test(test_counts_and_times_are_formatted),
		cmocka_unit_test(test_members_parse_up_to_limit),
		cmocka_unit_test(test_neighbour_may_name_interface),
		cmocka_unit_test(test_initiators_and_superpeers_are_validated),
		cmocka_unit_test(test_seed_is_kept_or_generated_below_2_to_the_53),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
