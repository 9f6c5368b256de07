// SPDX-License-Identifier: GPL-2.0-only
/* Tests of frame validation. The expected values come from docs/wire.md, not from the C headers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/elect/trace.h"
#include "core/wire.h"

#define ACCEPTED __RINGNL_DROP_COUNT
#define HEADER_LEN 40
#define TAG_LEN 8

static struct ringnl_header make_header(u8 kind, size_t length)
{
	const u8 bytes[HEADER_LEN] = { 'R', 'N', 1, kind, length >> 8, length };
	struct ringnl_header header;

	memcpy(&header, bytes, sizeof(header));
	return header;
}

/* Allocates only the header, or @len bytes if fewer, so that ASan detects any other read. */
static enum ringnl_drop get_drop_reason(struct ringnl_header header, size_t len)
{
	size_t copy_len = ringnl_min(len, sizeof(header));
	void *bytes = memcpy(malloc(copy_len), &header, copy_len);
	enum ringnl_drop drop_reason = ACCEPTED;
	bool is_frame = ringnl_wire_is_frame(bytes, len, &drop_reason);

	free(bytes);
	assert_int_equal(is_frame, drop_reason == ACCEPTED);
	return drop_reason;
}

static void test_header_layout_matches_docs(void **state)
{
	assert_int_equal(offsetof(struct ringnl_header, flags), 6);
	assert_int_equal(offsetof(struct ringnl_header, ring), 8);
	assert_int_equal(offsetof(struct ringnl_header, seq), 12);
	assert_int_equal(offsetof(struct ringnl_header, ack), 16);
	assert_int_equal(offsetof(struct ringnl_header, age_us), 20);
	assert_int_equal(offsetof(struct ringnl_header, to_cookie), 24);
	assert_int_equal(offsetof(struct ringnl_header, from_cookie), 32);
}

static void test_frame_size_must_match_length_field(void **state)
{
	for (size_t length = HEADER_LEN; length <= 1400; length += 7) {
		for (size_t len = 0; len <= 1500; len++) {
			enum ringnl_drop drop_reason = get_drop_reason(make_header(0, length), len);

			if (len < 3)
				assert_int_equal(drop_reason, RINGNL_DROP_NOT_RINGNL);
			else if (len < length + TAG_LEN)
				assert_int_equal(drop_reason, RINGNL_DROP_TRUNCATED);
			else if (len > length + TAG_LEN + 18 || len > 1280)
				assert_int_equal(drop_reason, RINGNL_DROP_OVERSIZED);
			else
				assert_int_equal(drop_reason, ACCEPTED);
		}
	}
}

static void test_length_field_covers_header_and_cannot_wrap(void **state)
{
	for (size_t length = 0; length < HEADER_LEN; length++)
		assert_int_equal(get_drop_reason(make_header(0, length), HEADER_LEN + TAG_LEN),
				 RINGNL_DROP_TRUNCATED);
	for (size_t length = 0xfff0; length <= 0xffff; length++) {
		assert_int_equal(get_drop_reason(make_header(0, length), HEADER_LEN + TAG_LEN),
				 RINGNL_DROP_TRUNCATED);
		assert_int_equal(get_drop_reason(make_header(0, length), length + TAG_LEN),
				 RINGNL_DROP_OVERSIZED);
	}
}

static void test_magic_and_version_are_checked_before_size(void **state)
{
	for (int bit = 0; bit < 24; bit++) {
		enum ringnl_drop drop_reason = bit < 16 ? RINGNL_DROP_NOT_RINGNL :
							  RINGNL_DROP_WRONG_VERSION;
		struct ringnl_header header = make_header(0, HEADER_LEN);

		((u8 *)&header)[bit / 8] ^= 1 << bit % 8;
		assert_int_equal(get_drop_reason(header, 3), drop_reason);
		assert_int_equal(get_drop_reason(header, HEADER_LEN + TAG_LEN), drop_reason);
		assert_int_equal(get_drop_reason(header, 9000), drop_reason);
	}
}

static void test_only_election_kinds_have_version_2(void **state)
{
	for (u8 kind = 0; kind < 18; kind++) {
		struct ringnl_header header = make_header(kind, HEADER_LEN);
		bool is_election = kind >= 4 && kind <= 13;

		assert_int_equal(ringnl_wire_is_current(&header), !is_election);
		header.version = 2;
		assert_int_equal(ringnl_wire_is_current(&header), is_election);
		assert_int_equal(get_drop_reason(header, HEADER_LEN + TAG_LEN), ACCEPTED);
	}
}

static void test_each_kind_accepts_only_its_sizes(void **state)
{
	static const struct {
		size_t min, max, step;
	} sizes[] = {
		[RINGNL_KIND_HELLO] = { 0, 0, 1 },
		[RINGNL_KIND_WELCOME] = { 0, 0, 1 },
		[RINGNL_KIND_REFUSE] = { 0, 0, 1 },
		[RINGNL_KIND_ACK] = { 0, 0, 1 },
		[RINGNL_KIND_MESSAGE] = { 24, 24 + 1024, 4 },
		[RINGNL_KIND_DISCOVER] = { 68, 68 + 1024, 4 },
		[RINGNL_KIND_START] = { 64, 64 + 1024, 4 },
		[RINGNL_KIND_TERMINATION] = { 64, 64 + 1024, 4 },
		[RINGNL_KIND_PUBLISH] = { 88, 88 + 32 * 8 + 24 + 1024, 4 },
		[RINGNL_KIND_ABORT] = { 44, 44, 1 },
		[RINGNL_KIND_REPORT] = { 44, 44, 1 },
		[RINGNL_KIND_KEEPALIVE] = { 8, 8, 1 },
		[RINGNL_KIND_PROBE] = { 8, 8, 1 },
		[RINGNL_KIND_RESULT] = { 60, 60 + 24 + 1024, 4 },
		[RINGNL_KIND_LEASE_REQUEST] = { 48, 48 + 96, 1 },
		[RINGNL_KIND_LEASE_REPLY] = { 34, 34, 1 },
		[RINGNL_KIND_LEASE_RELEASE] = { 17, 17, 1 },
		[RINGNL_KIND_LEASE_HANDOVER] = { 13, 13, 1 },
		[RINGNL_KIND_SURVEY] = { 520, 520, 1 },
		[RINGNL_KIND_EDGE] = { 12, 12, 1 },
		[RINGNL_KIND_EDGE_PROBE] = { 12, 12, 1 },
	};

	for (u32 kind = 0; kind < 256; kind++) {
		for (size_t body_len = 0; body_len <= 1280; body_len++) {
			struct ringnl_header header = make_header(kind, HEADER_LEN + body_len);
			bool is_valid = kind < ARRAY_SIZE(sizes) && body_len >= sizes[kind].min &&
					body_len <= sizes[kind].max &&
					body_len % sizes[kind].step == 0;

			if (ringnl_wire_is_well_formed(&header) != is_valid)
				fail_msg("kind %u with a body of %zu bytes", kind, body_len);
		}
	}
}

/* `ringnl replay` finds a value by comparing its tracepoint name with the JSON names. */
static void test_enum_tables_are_complete_and_consistent(void **state)
{
	static const struct {
		size_t count;
		const char *names[64], *trace_names[64];
	} tables[] = {
		{ __RINGNL_KIND_COUNT,
		  { RINGNL_KINDS(RINGNL_ROW_NAME) },
		  { RINGNL_KINDS(RINGNL_ROW_TRACE_NAME) } },
		{ __RINGNL_CAUSE_COUNT,
		  { RINGNL_CAUSES(RINGNL_ROW_NAME) },
		  { RINGNL_CAUSES(RINGNL_ROW_TRACE_NAME) } },
		{ __RINGNL_EVENT_COUNT,
		  { RINGNL_EVENTS(RINGNL_ROW_NAME) },
		  { RINGNL_EVENTS(RINGNL_ROW_TRACE_NAME) } },
		{ __RINGNL_CLASS_COUNT,
		  { RINGNL_CLASSES(RINGNL_ROW_NAME) },
		  { RINGNL_CLASSES(RINGNL_ROW_TRACE_NAME) } },
		{ RINGNL_ROLE_FOLLOWER + 1,
		  { RINGNL_ROLES(RINGNL_ROW_NAME) },
		  { RINGNL_ROLES(RINGNL_ROW_TRACE_NAME) } },
	};
	static const char *const drop_names[__RINGNL_DROP_COUNT] = { RINGNL_DROPS(
		RINGNL_ROW_NAME) };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (size_t value = 0; value < tables[i].count; value++) {
			const char *name = tables[i].names[value];

			assert_non_null(name);
			assert_int_equal(strcasecmp(name, tables[i].trace_names[value]), 0);
		}
	}
	for (size_t value = 0; value < __RINGNL_DROP_COUNT; value++)
		assert_non_null(drop_names[value]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_header_layout_matches_docs),
		cmocka_unit_test(test_frame_size_must_match_length_field),
		cmocka_unit_test(test_length_field_covers_header_and_cannot_wrap),
		cmocka_unit_test(test_magic_and_version_are_checked_before_size),
		cmocka_unit_test(test_only_election_kinds_have_version_2),
		cmocka_unit_test(test_each_kind_accepts_only_its_sizes),
		cmocka_unit_test(test_enum_tables_are_complete_and_consistent),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
