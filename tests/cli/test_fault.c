// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the error messages and hints that describe a failed election. */
#include "../lib/asserts.h"
#include "output/fault.h"
#include "uapi/enums.h"

static struct ringnl_fault make_fault(enum ringnl_cause cause)
{
	return (struct ringnl_fault){
		.cause = cause,
		.id = 3,
		.mac = 0x020000000003,
		.other_id = 4,
		.other_mac = 0x020000000004,
	};
}

static void test_every_cause_has_unique_name_and_hint(void **state)
{
	for (enum ringnl_cause cause = 1; cause <= __RINGNL_CAUSE_COUNT; cause++) {
		struct ringnl_fault fault = make_fault(cause);
		const char *line = ringnl_format_fault(&fault);

		assert_null(strpbrk(line, "{}\n"));
		assert_null(strstr(line, "(null)"));
		assert_true(strlen(line) > strlen(ringnl_format_cause(&fault)) + strlen(": "));
		for (enum ringnl_cause other = 0; other < cause; other++)
			assert_string_not_equal(ringnl_get_cause_name(cause),
						ringnl_get_cause_name(other));
	}
}

static void test_link_fault_names_both_nodes(void **state)
{
	for (int cause = 0; cause < __RINGNL_CAUSE_COUNT; cause++) {
		struct ringnl_fault fault = make_fault(cause);

		if (ringnl_get_cause_category(cause) != RINGNL_ERR_LINK &&
		    cause != RINGNL_CAUSE_WRONG_PREV)
			continue;
		assert_contains(ringnl_format_fault(&fault), "node 3 (02:00:00:00:00:03)");
		assert_contains(ringnl_format_fault(&fault), "node 4 (02:00:00:00:00:04)");
	}
}

static void test_timeout_gives_hint_of_underlying_cause(void **state)
{
	struct ringnl_fault fault = make_fault(RINGNL_CAUSE_TIMEOUT);

	fault.value = 500 * NSEC_PER_MSEC;
	assert_string_equal(ringnl_format_fault(&fault),
			    "timed out after 500 ms: allow a longer --timeout");
	fault.detail = RINGNL_CAUSE_WRONG_KEY;
	assert_contains(ringnl_format_fault(&fault),
			"different keys: join both with the same key file");
}

static void test_too_long_reports_duration_and_limits(void **state)
{
	struct ringnl_fault fault = make_fault(RINGNL_CAUSE_TOO_LONG);

	fault.value = 301 * NSEC_PER_SEC;
	fault.limit = 2;
	assert_contains(ringnl_format_fault(&fault), "at least 5.02 min, as the smallest id is 4");
	assert_contains(ringnl_format_fault(&fault), "an id of at most 2, or allow --timeout 610s");
	fault.value = RINGNL_NEVER;
	fault.limit = 0;
	assert_contains(ringnl_format_fault(&fault), "over 584 years");
	assert_contains(ringnl_format_fault(&fault), "shorter --round");
	assert_null(strstr(ringnl_format_fault(&fault), "--timeout"));
}

static void test_late_frame_suggests_round_length(void **state)
{
	struct ringnl_fault fault = make_fault(RINGNL_CAUSE_LATE);

	fault.limit = 1234567;
	assert_contains(ringnl_format_fault(&fault), "--round 1.3ms");
}

static void test_late_frame_omits_zero_delay(void **state)
{
	struct ringnl_fault fault = make_fault(RINGNL_CAUSE_LATE);

	assert_contains(ringnl_format_cause(&fault), ":03) after its round");
	fault.value = 10000;
	assert_contains(ringnl_format_cause(&fault), ":03) 10 us after its round");
}

static void test_disagreement_includes_sim_command(void **state)
{
	const struct ringnl_elect_params params = { .initiator_mode = RINGNL_INITIATORS_RANDOM,
						    .leaders_ppm = 125000 };
	struct ringnl_outcome outcome = {
		.alg = "superpeer",
		.seed = 58,
		.fault.cause = RINGNL_CAUSE_DISAGREEMENT,
		.ids = { 3, 1, 4 },
	};

	assert_null(strstr(ringnl_format_failure(&params, &outcome), "ringnl sim"));
	outcome.id_count = 3;
	assert_contains(
		ringnl_format_failure(&params, &outcome),
		"ringnl sim --alg superpeer --ids 3,1,4 --seed 58 --initiators random --superpeers 12.5%");
}

static void test_duplicate_id_omits_sim_command(void **state)
{
	const struct ringnl_outcome outcome = {
		.alg = "lcr",
		.fault = make_fault(RINGNL_CAUSE_DUPLICATE_ID),
		.ids = { 3, 1, 4 }, /* from the discovery of an earlier attempt */
		.id_count = 3,
	};

	assert_string_equal(
		ringnl_format_failure(&(struct ringnl_elect_params){}, &outcome),
		"duplicate id: 02:00:00:00:00:03 and 02:00:00:00:00:04 both have id 3: join one of them with another --id");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_cause_has_unique_name_and_hint),
		cmocka_unit_test(test_link_fault_names_both_nodes),
		cmocka_unit_test(test_timeout_gives_hint_of_underlying_cause),
		cmocka_unit_test(test_too_long_reports_duration_and_limits),
		cmocka_unit_test(test_late_frame_suggests_round_length),
		cmocka_unit_test(test_late_frame_omits_zero_delay),
		cmocka_unit_test(test_disagreement_includes_sim_command),
		cmocka_unit_test(test_duplicate_id_omits_sim_command),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
