// SPDX-License-Identifier: GPL-2.0-only
/* Tests of each voting rule. They deliver frames to the member at index 0 and check its replies. */
#include "test_lease.h"

#define MEMBER_A 1
#define MEMBER_B 2
#define NONCE 0x1122334455667788ULL

#define GRANTED RINGNL_VERDICT_GRANTED
#define PROMISED RINGNL_VERDICT_PROMISED
#define ABSTAINS RINGNL_VERDICT_ABSTAINS
#define STALE_TOKEN RINGNL_VERDICT_STALE_TOKEN
#define IGNORED 0xff

static struct ringnl_wire_reply reply;
static u32 reply_count;
static u64 incarnation;

static bool capture_reply(struct sim_cluster *unused, const struct ringnl_sim_frame *frame)
{
	if (frame->header->kind != RINGNL_KIND_LEASE_REPLY)
		return true;
	memcpy(&reply, frame->header + 1, sizeof(reply));
	reply_count++;
	return false;
}

static void open_sessions(void)
{
	for (u32 index = MEMBER_A; index <= MEMBER_B; index++)
		ringnl_link_open(get_node(0), &get_node(0)->config.peers[index]);
	ringnl_sim_flush_node(cluster->sim, 0);
	run_for(2 * ROUND_TRIP_NS);
}

static int setup_voter(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 4 });
	open_sessions();
	cluster->filter = capture_reply;
	incarnation = 1;
	return 0;
}

static void deliver_frame(u32 from, enum ringnl_kind kind, const void *body, size_t len)
{
	struct ringnl_node *node = get_node(0);
	const struct ringnl_frame frame = { &node->config.peers[from], kind, body, len };

	node->now_ns = ringnl_sim_get_clock_ns(cluster->sim, 0);
	ringnl_lease_receive(node, &frame);
	ringnl_sim_flush_node(cluster->sim, 0);
}

static int send_request(u32 from, u8 type, u64 token, u64 lease_ns)
{
	const struct ringnl_wire_request request = {
		.nonce = cpu_to_be64(NONCE),
		.incarnation = cpu_to_be64(incarnation),
		.token = cpu_to_be64(token),
		.lease_ns = cpu_to_be64(lease_ns),
		.type = type,
	};

	reply.verdict = IGNORED;
	deliver_frame(from, RINGNL_KIND_LEASE_REQUEST, &request, sizeof(request));
	return reply.verdict;
}

static int send_pre_vote(u32 from)
{
	return send_request(from, RINGNL_REQUEST_PRE_VOTE, 0, LEASE_NS);
}

static int send_claim(u32 from, u64 token)
{
	return send_request(from, RINGNL_REQUEST_CLAIM, token, LEASE_NS);
}

static int send_renewal(u32 from, u64 token)
{
	return send_request(from, RINGNL_REQUEST_RENEW, token, LEASE_NS);
}

static void send_release(u32 from, u64 token)
{
	const struct ringnl_wire_release body = { cpu_to_be64(incarnation), cpu_to_be64(token) };

	deliver_frame(from, RINGNL_KIND_LEASE_RELEASE, &body, sizeof(body));
}

static void test_promise_lasts_requested_lease(void **state)
{
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_CLAIM, 10, 2 * LEASE_NS), GRANTED);
	assert_int_equal(be64_to_cpu(reply.nonce), NONCE);
	run_for(2 * LEASE_NS - 1);
	assert_int_equal(send_pre_vote(MEMBER_B), PROMISED);
	assert_int_equal(send_claim(MEMBER_B, 11), PROMISED);
	assert_int_equal(send_renewal(MEMBER_B, 11), PROMISED);
	run_for(1);
	assert_int_equal(send_claim(MEMBER_B, 11), GRANTED);
}

static void test_renewal_extends_promise(void **state)
{
	send_claim(MEMBER_A, 10);
	run_for(LEASE_NS / 2);
	assert_int_equal(send_renewal(MEMBER_A, 10), GRANTED);
	run_for(LEASE_NS - 1);
	assert_int_equal(send_claim(MEMBER_B, 11), PROMISED);
}

static void test_promise_never_shortens(void **state)
{
	send_claim(MEMBER_A, 10);
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_RENEW, 10, MS), GRANTED);
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_CLAIM, 11, MS), GRANTED);
	run_for(LEASE_NS - 1);
	assert_int_equal(send_claim(MEMBER_B, 12), PROMISED);
}

static void test_rejection_reports_wait_and_is_not_queued(void **state)
{
	send_claim(MEMBER_A, 10);
	run_for(LEASE_NS / 4);
	assert_int_equal(send_claim(MEMBER_B, 11), PROMISED);
	assert_int_equal(be32_to_cpu(reply.wait_us), 375000);
	reply_count = 0;
	run_for(LEASE_NS);
	assert_int_equal(reply_count, 0);
	assert_int_equal(send_claim(MEMBER_A, 11), GRANTED);
}

static void test_pre_vote_makes_no_promise(void **state)
{
	assert_int_equal(send_pre_vote(MEMBER_A), GRANTED);
	assert_int_equal(send_claim(MEMBER_B, 10), GRANTED);
}

static void test_release_must_match_member_and_token(void **state)
{
	send_claim(MEMBER_A, 10);
	send_release(MEMBER_B, 10);
	send_release(MEMBER_A, 9);
	send_release(MEMBER_A, 11);
	incarnation++;
	send_release(MEMBER_A, 10);
	incarnation--;
	assert_int_equal(send_pre_vote(MEMBER_B), PROMISED);
	send_release(MEMBER_A, 10);
	assert_int_equal(send_pre_vote(MEMBER_B), GRANTED);
}

static void test_old_token_cannot_cancel_new_promise(void **state)
{
	send_claim(MEMBER_A, 10);
	assert_int_equal(send_claim(MEMBER_A, 11), GRANTED);
	assert_int_equal(send_renewal(MEMBER_A, 10), STALE_TOKEN);
	send_release(MEMBER_A, 10);
	assert_int_equal(send_claim(MEMBER_B, 12), PROMISED);
}

static void test_new_incarnation_is_another_member(void **state)
{
	send_claim(MEMBER_A, 10);
	incarnation++;
	assert_int_equal(send_claim(MEMBER_A, 11), PROMISED);
}

static void test_released_token_is_not_granted_again(void **state)
{
	send_claim(MEMBER_A, 10);
	send_release(MEMBER_A, 10);
	assert_int_equal(send_renewal(MEMBER_A, 10), STALE_TOKEN);
	assert_int_equal(send_claim(MEMBER_A, 10), STALE_TOKEN);
	send_release(MEMBER_A, 11);
	assert_int_equal(send_claim(MEMBER_A, 11), STALE_TOKEN);
	assert_int_equal(send_claim(MEMBER_A, 12), GRANTED);
	assert_int_equal(send_renewal(MEMBER_A, 12), GRANTED);
}

static void test_claim_must_exceed_highest_token(void **state)
{
	send_claim(MEMBER_A, 10);
	run_for(LEASE_NS);
	assert_int_equal(send_claim(MEMBER_B, 10), STALE_TOKEN);
	assert_int_equal(be64_to_cpu(reply.highest_token), 10);
	assert_int_equal(send_renewal(MEMBER_B, 20), GRANTED);
	run_for(LEASE_NS);
	assert_int_equal(send_pre_vote(MEMBER_A), GRANTED);
	assert_int_equal(be64_to_cpu(reply.highest_token), 20);
	assert_int_equal(send_claim(MEMBER_A, 20), STALE_TOKEN);
	assert_int_equal(send_claim(MEMBER_A, 21), GRANTED);
}

static void test_granted_claim_may_be_repeated(void **state)
{
	send_claim(MEMBER_A, 10);
	assert_int_equal(send_claim(MEMBER_A, 10), GRANTED);
}

static void test_failed_claim_does_not_block_renewal(void **state)
{
	send_claim(MEMBER_B, 20);
	send_release(MEMBER_B, 20);
	assert_int_equal(send_renewal(MEMBER_A, 10), GRANTED);
	assert_int_equal(be64_to_cpu(reply.highest_token), 20);
}

static void assert_abstains_since(u64 since_ns)
{
	open_sessions();
	run_for(since_ns + RINGNL_MAX_LEASE_NS - 1 - get_time_ns());
	assert_int_equal(send_pre_vote(MEMBER_B), ABSTAINS);
	assert_int_equal(send_claim(MEMBER_B, 11), ABSTAINS);
	assert_int_equal(send_renewal(MEMBER_B, 11), ABSTAINS);
	run_for(1);
	assert_int_equal(send_claim(MEMBER_B, 11), GRANTED);
}

static void test_restarted_voter_abstains_for_max_lease(void **state)
{
	cluster_restart(cluster, 0);
	assert_abstains_since(get_time_ns());
}

static void test_voter_abstains_after_id_or_mac_change(void **state)
{
	for (int changes_mac = 0; changes_mac <= 1; changes_mac++) {
		struct ringnl_config old;

		setup_voter(state);
		old = get_node(0)->config;
		old.id += !changes_mac;
		old.mac += changes_mac;
		get_node(0)->now_ns = ringnl_sim_get_clock_ns(cluster->sim, 0);
		ringnl_lease_configure(get_node(0), &old);
		assert_abstains_since(get_time_ns());
	}
}

static void test_other_reconfiguration_keeps_promise(void **state)
{
	send_claim(MEMBER_A, 10);
	assert_null(cluster_join(cluster, 0, 0x7, MS));
	assert_int_equal(send_claim(MEMBER_B, 11), PROMISED);
	assert_int_equal(send_renewal(MEMBER_A, 10), GRANTED);
}

static void test_malformed_requests_are_dropped_and_counted(void **state)
{
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_NONE, 10, LEASE_NS), IGNORED);
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_RENEW + 1, 10, LEASE_NS), IGNORED);
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_CLAIM, 10, RINGNL_MIN_LEASE_NS - 1),
			 IGNORED);
	assert_int_equal(send_request(MEMBER_A, RINGNL_REQUEST_CLAIM, 10, RINGNL_MAX_LEASE_NS + 1),
			 IGNORED);
	assert_int_equal(send_claim(MEMBER_A, U64_MAX), IGNORED);
	assert_int_equal(send_claim(MEMBER_A, 0), IGNORED);
	assert_int_equal(send_renewal(MEMBER_A, 0), IGNORED);
	send_release(MEMBER_A, RINGNL_MAX_TOKEN + 1);
	assert_int_equal(ringnl_sim_get_stats(cluster->sim)->dropped[RINGNL_DROP_MALFORMED], 8);
	assert_int_equal(send_claim(MEMBER_B, 1), GRANTED);
}

static int send_renewal_with_view(u8 successor, size_t view_len)
{
	u8 body[sizeof(struct ringnl_wire_request) + RINGNL_VIEW_SET_COUNT + 1] = {};

	*(struct ringnl_wire_request *)body = (struct ringnl_wire_request){
		.token = cpu_to_be64(10),
		.lease_ns = cpu_to_be64(LEASE_NS),
		.info.list_hash = cpu_to_be64(get_node(0)->list_hash),
		.type = RINGNL_REQUEST_RENEW,
		.successor = successor,
	};
	reply.verdict = IGNORED;
	deliver_frame(MEMBER_A, RINGNL_KIND_LEASE_REQUEST, body,
		      sizeof(struct ringnl_wire_request) + view_len);
	return reply.verdict;
}

static void test_membership_view_must_match_list_size(void **state)
{
	assert_int_equal(send_renewal_with_view(3, RINGNL_VIEW_SET_COUNT - 1), IGNORED);
	assert_int_equal(send_renewal_with_view(3, RINGNL_VIEW_SET_COUNT + 1), IGNORED);
	assert_int_equal(send_renewal_with_view(4, RINGNL_VIEW_SET_COUNT), IGNORED);
	assert_int_equal(ringnl_sim_get_stats(cluster->sim)->dropped[RINGNL_DROP_MALFORMED], 3);
	assert_int_equal(send_pre_vote(MEMBER_B), GRANTED);
	assert_int_equal(send_renewal_with_view(3, RINGNL_VIEW_SET_COUNT), GRANTED);
}

static void test_voter_rejects_out_of_range_token(void **state)
{
	u64 highest_token;

	assert_int_equal(send_claim(MEMBER_A, RINGNL_MAX_TOKEN), IGNORED);
	send_pre_vote(MEMBER_B);
	highest_token = be64_to_cpu(reply.highest_token);
	assert_true(RINGNL_MAX_TOKEN - highest_token > 1ULL << 47);

	/* The other members now have a lower highest token, and must catch up. */
	cluster->filter = nullptr;
	cluster_campaign(cluster, 0, NO_RESOURCES);
	assert_int_equal(cluster_wait_for_leadership(cluster, 3 * LEASE_NS), 0);
	assert_int_equal(cluster->token, highest_token + 1);
}

#define voter_test(test) cmocka_unit_test_setup_teardown(test, setup_voter, teardown_cluster)

int main(void)
{
	const struct CMUnitTest tests[] = {
		voter_test(test_promise_lasts_requested_lease),
		voter_test(test_renewal_extends_promise),
		voter_test(test_promise_never_shortens),
		voter_test(test_rejection_reports_wait_and_is_not_queued),
		voter_test(test_pre_vote_makes_no_promise),
		voter_test(test_release_must_match_member_and_token),
		voter_test(test_old_token_cannot_cancel_new_promise),
		voter_test(test_new_incarnation_is_another_member),
		voter_test(test_released_token_is_not_granted_again),
		voter_test(test_claim_must_exceed_highest_token),
		voter_test(test_granted_claim_may_be_repeated),
		voter_test(test_failed_claim_does_not_block_renewal),
		voter_test(test_restarted_voter_abstains_for_max_lease),
		voter_test(test_voter_abstains_after_id_or_mac_change),
		voter_test(test_other_reconfiguration_keeps_promise),
		voter_test(test_malformed_requests_are_dropped_and_counted),
		voter_test(test_membership_view_must_match_list_size),
		voter_test(test_voter_rejects_out_of_range_token),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
