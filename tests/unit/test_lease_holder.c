// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tests of acquiring, renewing and releasing the lease. With three members, index 2 is the holder
 * and index 1 the successor.
 */
#include "test_lease.h"

static u64 request_counts[RINGNL_REQUEST_RENEW + 1];

static bool count_requests(struct sim_cluster *unused, const struct ringnl_sim_frame *frame)
{
	const struct ringnl_wire_request *request = (const void *)(frame->header + 1);

	if (frame->header->kind == RINGNL_KIND_LEASE_REQUEST)
		request_counts[request->type]++;
	return true;
}

static void start_counting(void)
{
	memset(request_counts, 0, sizeof(request_counts));
	cluster->filter = count_requests;
}

static u64 get_event_time_ns(u32 index, enum ringnl_event event)
{
	return cluster->daemons[index].event_times_ns[event];
}

static void set_delay(u64 delay_ns)
{
	ringnl_sim_set_network(cluster->sim, &(struct ringnl_sim_network){ .delay_ns = delay_ns });
}

static void test_best_candidate_wins_and_witness_never(void **state)
{
	static const int successors[] = { 0, 3, 2 };

	for (u64 seed = 0; seed < 50; seed++) {
		start_idle_cluster((struct ringnl_sim_setup){ .node_count = 5, .seed = seed });
		for (u32 index = 0; index < 4; index++)
			cluster_campaign(cluster, index,
					 (struct ringnl_campaign_params){ .priority = index < 2 });
		run_for(LEASE_NS);
		assert_holder_unchanged(1);
		for (size_t iteration = 0; iteration < ARRAY_SIZE(successors); iteration++) {
			cluster_withdraw(cluster, cluster_find_holder(cluster));
			assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS),
					 successors[iteration]);
			run_for(LEASE_NS / 8);
		}
		cluster_withdraw(cluster, 2);
		assert_int_equal(cluster_wait_for_leadership(cluster, 10 * LEASE_NS), NO_MEMBER);
	}
}

static void test_claim_requires_majority(void **state)
{
	for (u32 member_count = 1; member_count <= 6; member_count++) {
		for (u32 live_count = 1; live_count <= member_count; live_count++) {
			start_idle_cluster((struct ringnl_sim_setup){
				.node_count = member_count,
				.network.duplicate_ppm = RINGNL_MILLION });
			for (u32 index = live_count; index < member_count; index++)
				ringnl_sim_crash(cluster->sim, index);
			cluster_campaign(cluster, 0, NO_RESOURCES);
			run_for(4 * LEASE_NS);
			assert_int_equal(cluster->leadership_count, 2 * live_count > member_count);
			assert_int_equal(cluster_get_status(cluster, 0).spare_votes,
					 (int)live_count - (int)member_count / 2 - 1);
		}
	}
}

/*
 * The renewal is retransmitted before its first reply arrives, so the only voter grants it twice.
 */
static void test_duplicate_grant_counts_once(void **state)
{
	start_cluster(5, NO_RESOURCES);
	for (u32 index = 0; index < 3; index++)
		ringnl_sim_crash(cluster->sim, index);
	set_delay(LEASE_NS / 16);
	run_for(LEASE_NS);
	assert_int_equal(cluster_find_holder(cluster), NO_MEMBER);
}

static void test_deadline_counts_from_request_time(void **state)
{
	u64 request_time_ns;

	start_cluster(3, NO_RESOURCES);
	set_delay(LEASE_NS / 10);
	request_time_ns = wait_for_renewal(2);
	run_for(LEASE_NS / 5);
	assert_int_equal(ringnl_lease_get_leadership(get_node(2)).deadline_ns,
			 request_time_ns + LEASE_NS * 8 / 10);
}

static u64 old_nonce;

static bool echo_old_nonce(struct sim_cluster *unused, const struct ringnl_sim_frame *frame)
{
	struct ringnl_wire_reply *reply = (void *)(frame->header + 1);

	if (frame->header->kind == RINGNL_KIND_LEASE_REPLY && frame->to == 2)
		reply->nonce = cpu_to_be64(old_nonce);
	return true;
}

static void test_grant_with_old_nonce_is_ignored(void **state)
{
	start_cluster(3, NO_RESOURCES);
	wait_for_renewal(2);
	old_nonce = get_node(2)->config.lease->ballot.nonce;
	cluster->filter = echo_old_nonce;
	run_for(LEASE_NS * 8 / 10);
	assert_false(cluster_get_status(cluster, 2).held);
}

static void test_slow_holder_expires_before_fast_voters(void **state)
{
	start_cluster(3, NO_RESOURCES);
	for (u32 index = 0; index < 3; index++)
		ringnl_sim_skew_clock(cluster->sim, index, 0, index == 2 ? -100000 : 100000);
	wait_for_renewal(2);
	cluster_isolate(cluster, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 1);
	assert_in_range(get_time_ns() - get_event_time_ns(2, RINGNL_EVENT_LOST), 1, LEASE_NS / 40);
}

static void test_renewal_and_retransmission_intervals(void **state)
{
	const struct ringnl_stats *stats;
	struct ringnl_stats before;

	start_cluster(3, NO_RESOURCES);
	stats = ringnl_sim_get_stats(cluster->sim);
	wait_for_renewal(2);
	before = *stats;
	run_for(10 * LEASE_NS);
	for (int kind = 0; kind < __RINGNL_KIND_COUNT; kind++)
		assert_int_equal(stats->frames_sent[kind] - before.frames_sent[kind],
				 kind == RINGNL_KIND_LEASE_REQUEST ||
						 kind == RINGNL_KIND_LEASE_REPLY ?
					 40 :
					 0);
	cluster_block_rx(cluster, 2);
	start_counting();
	run_for(LEASE_NS / 2);
	assert_int_equal(request_counts[RINGNL_REQUEST_RENEW], 1 + 2 * 4);
}

static void test_renewals_rotate_over_minimal_quorum(void **state)
{
	for (u32 member_count = 2; member_count <= 7; member_count++) {
		start_cluster(member_count, NO_RESOURCES);
		wait_for_renewal(member_count - 1);
		start_counting();
		for (int renewal = 0; renewal < 8; renewal++) {
			wait_for_renewal(member_count - 1);
			for (u32 index = 0; index < member_count - 1; index++)
				assert_true(get_node(index)->config.lease->voter.promise_end_ns >
					    get_time_ns() + LEASE_NS * 7 / 10);
		}
		assert_int_equal(request_counts[RINGNL_REQUEST_RENEW], 8 * (member_count / 2));
	}
}

static void test_renewal_quorum_omits_crashed_member(void **state)
{
	start_cluster(3, NO_RESOURCES);
	ringnl_sim_crash(cluster->sim, 0);
	run_for(LEASE_NS);
	for (int renewal = 0; renewal < 8; renewal++) {
		wait_for_renewal(2);
		assert_true(get_node(2)->config.lease->ballot.has_majority);
	}
}

static struct {
	struct ringnl_header header;
	struct ringnl_wire_reply reply;
} __packed captured;
static u32 captured_sender;

static bool capture_replies(struct sim_cluster *unused, const struct ringnl_sim_frame *frame)
{
	if (frame->header->kind != RINGNL_KIND_LEASE_REPLY || frame->to != 2)
		return true;
	memcpy(&captured, frame->header, sizeof(captured));
	captured_sender = frame->from;
	return false;
}

/* Asserts that a grant for index 2 was captured, and stalls that node and its timer. */
static void stall_before_grant(u64 duration_ns)
{
	run_for(ROUND_TRIP_NS);
	assert_int_equal(be64_to_cpu(captured.reply.nonce),
			 get_node(2)->config.lease->ballot.nonce);
	assert_int_equal(captured.reply.verdict, RINGNL_VERDICT_GRANTED);
	cluster->filter = nullptr;
	ringnl_sim_stall(cluster->sim, 2, duration_ns);
}

static void deliver_grant(void)
{
	ringnl_node_receive(get_node(2), &get_node(2)->config.peers[captured_sender].addr,
			    &captured.header, ringnl_sim_get_clock_ns(cluster->sim, 2));
	ringnl_sim_flush_node(cluster->sim, 2);
}

static void test_lease_expires_even_if_timer_is_late(void **state)
{
	u64 request_time_ns, token;

	start_cluster(3, NO_RESOURCES);
	cluster_withdraw(cluster, 0);
	cluster_withdraw(cluster, 1);
	run_for(LEASE_NS);
	token = cluster->token;
	request_time_ns = wait_for_renewal(2);
	cluster->filter = capture_replies;
	run_for(LEASE_NS / 4);
	stall_before_grant(LEASE_NS * 6 / 10);
	run_for(request_time_ns + LEASE_NS * 8 / 10 - 1 - ringnl_sim_get_clock_ns(cluster->sim, 2));
	assert_true(cluster_get_status(cluster, 2).held);
	run_for(1);
	assert_false(cluster_get_status(cluster, 2).held);
	assert_int_equal(cluster->daemons[2].event_counts[RINGNL_EVENT_LOST], 0);
	run_for(MS);
	deliver_grant();
	assert_false(cluster_get_status(cluster, 2).held);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 2);
	assert_int_equal(ringnl_lease_get_lost_time_ns(get_node(2)),
			 request_time_ns + LEASE_NS * 8 / 10);
	assert_true(cluster->token > token);
}

static void wait_for_claim(u32 index)
{
	u64 until_ns = get_time_ns() + LEASE_NS;

	while (get_node(index)->config.lease->ballot.type != RINGNL_REQUEST_CLAIM)
		assert_true(cluster_step(cluster, until_ns));
}

static void test_grants_delayed_by_stall_are_ignored(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 3 });
	cluster_campaign(cluster, 2, NO_RESOURCES);
	wait_for_claim(2);
	cluster->filter = capture_replies;
	stall_before_grant(3 * LEASE_NS);
	cluster_campaign(cluster, 1, NO_RESOURCES);
	run_for(2 * LEASE_NS);
	deliver_grant();
	run_for(2 * LEASE_NS);
	assert_holder_unchanged(1);
}

static void test_released_claim_cannot_win(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 3 });
	cluster_campaign(cluster, 2, NO_RESOURCES);
	wait_for_claim(2);
	cluster_withdraw(cluster, 2);
	cluster_campaign(cluster, 2, NO_RESOURCES);
	run_for(2 * ROUND_TRIP_NS);
	assert_int_equal(cluster->leadership_count, 0);
	for (u32 index = 0; index < 3; index++)
		assert_true(get_node(index)->config.lease->voter.released);
}

static void test_claim_requires_pre_vote(void **state)
{
	start_cluster(3, NO_RESOURCES);
	cluster_block_link(cluster, 1, 2);
	start_counting();
	run_for(10 * LEASE_NS);
	assert_true(request_counts[RINGNL_REQUEST_PRE_VOTE] > 0);
	assert_int_equal(request_counts[RINGNL_REQUEST_CLAIM], 0);
}

static void test_token_is_at_least_wall_clock(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 3 });
	ringnl_sim_set_wall_clock(cluster->sim, 0, 4000000000000000);
	cluster_campaign(cluster, 0, NO_RESOURCES);
	cluster_wait_for_leadership(cluster, LEASE_NS);
	assert_in_range(cluster->token, 4000000000000000, 4000000000500000);
}

static void test_token_clamps_out_of_range_wall_clock(void **state)
{
	start_cluster(3, NO_RESOURCES);
	ringnl_sim_set_wall_clock(cluster->sim, 1, U64_MAX - 3600000000);
	for (int iteration = 0; iteration < 4; iteration++) {
		assert_null(cluster_handover(cluster, cluster_find_holder(cluster), 0));
		run_for(LEASE_NS);
		assert_int_equal(cluster->token, RINGNL_MAX_CLOCK_TOKEN + iteration);
	}
}

/* A member that restarts with its clock set back can learn the highest token only from replies. */
static void test_candidate_learns_highest_token_from_replies(void **state)
{
	u64 token;

	start_cluster(3, NO_RESOURCES);
	token = cluster->token;
	for (u32 index = 0; index < 3; index++)
		cluster_withdraw(cluster, index);
	run_for(LEASE_NS);
	cluster_restart(cluster, 0);
	ringnl_sim_set_wall_clock(cluster->sim, 0, 0);
	cluster_campaign(cluster, 0, NO_RESOURCES);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 0);
	assert_int_equal(cluster->token, token + 1);
}

static void test_command_is_signalled_before_deadline(void **state)
{
	struct ringnl_leadership leadership;
	u64 request_time_ns, renewal_time_ns;

	start_cluster(3, WITH_COMMAND);
	cluster->daemons[2].stop_duration_ns = RINGNL_NEVER;
	request_time_ns = wait_for_renewal(2);
	renewal_time_ns = get_time_ns() - ROUND_TRIP_NS;
	leadership = ringnl_lease_get_leadership(get_node(2));
	assert_int_equal(leadership.token, cluster->token);
	assert_int_equal(leadership.sigterm_time_ns, request_time_ns + LEASE_NS * 6 / 10);
	assert_int_equal(leadership.sigkill_time_ns, request_time_ns + LEASE_NS * 7 / 10);
	assert_int_equal(leadership.deadline_ns, request_time_ns + LEASE_NS * 8 / 10);
	cluster_block_rx(cluster, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 1);
	assert_int_equal(get_event_time_ns(2, RINGNL_EVENT_STOPPING),
			 renewal_time_ns + LEASE_NS * 6 / 10);
	assert_int_equal(get_event_time_ns(2, RINGNL_EVENT_LOST),
			 renewal_time_ns + LEASE_NS * 7 / 10);
	assert_true(get_time_ns() >= renewal_time_ns + LEASE_NS * 8 / 10);
	assert_int_equal(ringnl_lease_get_leadership(get_node(2)).token, 0);
}

static void test_renewal_does_not_cancel_sigterm(void **state)
{
	u64 sigterm_time_ns;

	start_cluster(3, WITH_COMMAND);
	cluster->daemons[2].stop_duration_ns = 4 * LEASE_NS;
	sigterm_time_ns = wait_for_renewal(2) + LEASE_NS * 6 / 10;
	cluster_isolate(cluster, 2);
	run_for(LEASE_NS * 61 / 100);
	ringnl_sim_unblock_all(cluster->sim);
	run_for(2 * LEASE_NS);
	assert_true(cluster_get_status(cluster, 2).stopping);
	assert_int_equal(ringnl_lease_get_leadership(get_node(2)).sigterm_time_ns, sigterm_time_ns);
	assert_int_equal(cluster_wait_for_leadership(cluster, 3 * LEASE_NS), 1);
}

static void test_address_without_command_is_held_until_deadline(void **state)
{
	start_cluster(3, WITH_ADDRESS);
	wait_for_renewal(2);
	cluster_isolate(cluster, 2);
	run_for(LEASE_NS * 72 / 100);
	ringnl_sim_unblock_all(cluster->sim);
	run_for(LEASE_NS);
	assert_holder_unchanged(2);
}

static void test_handover_renews_until_command_stops(void **state)
{
	start_cluster(5, WITH_COMMAND);
	cluster->daemons[4].stop_duration_ns = 6 * LEASE_NS;
	assert_null(cluster_handover(cluster, 4, 1));
	assert_contains(cluster_handover(cluster, 4, 2), "already stopping");
	cluster_release(cluster, 4, cluster->token - 1);
	run_for(6 * LEASE_NS - 1);
	assert_holder_unchanged(4);
	assert_int_equal(cluster_wait_for_leadership(cluster, 2 * ROUND_TRIP_NS), 0);
	assert_string_equal(cluster->daemons[4].reason, "handed over");
}

static void test_stop_timeout_ends_renewals(void **state)
{
	u64 handover_time_ns;

	start_cluster(3, (struct ringnl_campaign_params){ .has_command = true,
							  .stop_timeout_ns = 3 * LEASE_NS });
	cluster->daemons[2].stop_duration_ns = RINGNL_NEVER;
	handover_time_ns = get_time_ns();
	assert_null(cluster_handover(cluster, 2, 0));
	assert_int_equal(cluster_wait_for_leadership(cluster, 4 * LEASE_NS), 1);
	assert_int_equal(get_event_time_ns(2, RINGNL_EVENT_LOST), handover_time_ns + 3 * LEASE_NS);
	assert_true(get_time_ns() > handover_time_ns + 3 * LEASE_NS + LEASE_NS / 2);
}

static void test_release_waits_for_killed_command(void **state)
{
	start_cluster(3, WITH_COMMAND);
	cluster_withdraw(cluster, 2);
	assert_int_equal(cluster_find_holder(cluster), NO_MEMBER);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS / 2), NO_MEMBER);
	cluster_release(cluster, 2, cluster->token);
	assert_int_equal(cluster_wait_for_leadership(cluster, 2 * ROUND_TRIP_NS), 1);
}

static void test_leave_releases_unless_command_may_run(void **state)
{
	start_cluster(3, WITH_ADDRESS);
	ringnl_sim_leave(cluster->sim, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, 2 * ROUND_TRIP_NS), 1);
	start_cluster(3, WITH_COMMAND);
	ringnl_sim_leave(cluster->sim, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS / 2), NO_MEMBER);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 1);
}

static void test_follower_may_request_handover(void **state)
{
	start_cluster(3, NO_RESOURCES);
	ringnl_sim_block_link(cluster->sim, 1, 2);
	assert_null(cluster_handover(cluster, 1, 1));
	run_for(MS);
	ringnl_sim_unblock_all(cluster->sim);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS / 2), 0);
	run_for(10 * LEASE_NS);
	assert_int_equal(cluster->leadership_count, 2);
}

static void test_invalid_handover_reports_reason(void **state)
{
	start_cluster(5, NO_RESOURCES);
	ringnl_sim_crash(cluster->sim, 0);
	for (u32 index = 1; index < 4; index++)
		cluster_withdraw(cluster, index);
	run_for(2 * LEASE_NS);
	for (u32 index = 3; index <= 4; index++) {
		assert_contains(cluster_handover(cluster, index, 9), "no member has that id");
		assert_contains(cluster_handover(cluster, index, 5), "holds the lease already");
		assert_contains(cluster_handover(cluster, index, 1), "does not reply");
		assert_contains(cluster_handover(cluster, index, 2), "not a candidate");
		assert_contains(cluster_handover(cluster, index, 0), "no other live member");
	}
	run_for(LEASE_NS);
	assert_holder_unchanged(4);
	cluster_withdraw(cluster, 4);
	assert_contains(cluster_handover(cluster, 4, 0), "no member is known to hold");
}

static void test_heartbeat_timeout_ends_leadership(void **state)
{
	for (int has_command = 0; has_command <= 1; has_command++) {
		u64 heartbeat_deadline_ns;

		start_cluster(3, has_command ? WITH_COMMAND : WITH_ADDRESS);
		cluster_campaign(cluster, 2, has_command ? WITH_COMMAND : WITH_ADDRESS);
		cluster->daemons[2].is_unresponsive = true;
		heartbeat_deadline_ns = get_time_ns() + RINGNL_HEARTBEAT_TIMEOUT_NS;
		assert_int_equal(cluster_wait_for_leadership(cluster, 3 * SECOND + 2 * LEASE_NS),
				 1);
		assert_int_equal(get_event_time_ns(2, has_command ? RINGNL_EVENT_STOPPING :
								    RINGNL_EVENT_LOST),
				 heartbeat_deadline_ns);
		run_for(10 * SECOND);
		assert_contains(cluster_handover(cluster, 1, 3), "not a candidate");
		cluster->daemons[2].is_unresponsive = false;
		run_for(2 * SECOND);
		assert_null(cluster_handover(cluster, 1, 3));
	}
}

static void test_backoff_doubles_and_resets(void **state)
{
	static const u64 backoffs_s[] = { 1, 2, 4, 8, 16, 32, 60, 60, 1 };

	start_cluster(1, NO_RESOURCES);
	for (size_t i = 0; i < ARRAY_SIZE(backoffs_s); i++) {
		u64 resign_time_ns;

		if (backoffs_s[i] == 1)
			run_for(RINGNL_MAX_BACKOFF_NS);
		resign_time_ns = get_time_ns();
		cluster_resign(cluster, 0);
		assert_int_equal(cluster_wait_for_leadership(cluster, 61 * SECOND), 0);
		assert_in_range(get_time_ns() - resign_time_ns - backoffs_s[i] * SECOND, 0,
				LEASE_NS / 4);
	}
}

static void test_backoff_outlasts_the_campaign(void **state)
{
	start_cluster(1, NO_RESOURCES);
	for (u64 backoff_ns = SECOND; backoff_ns <= 8 * SECOND; backoff_ns *= 2) {
		u64 resign_time_ns = get_time_ns();

		cluster_resign(cluster, 0);
		cluster_withdraw(cluster, 0);
		assert_null(cluster_campaign(cluster, 0, NO_RESOURCES));
		assert_int_equal(cluster_get_status(cluster, 0).backoff_ns, backoff_ns);
		assert_int_equal(cluster_wait_for_leadership(cluster, backoff_ns + LEASE_NS), 0);
		assert_in_range(get_time_ns() - resign_time_ns - backoff_ns, 0, LEASE_NS / 4);
	}
	cluster_resign(cluster, 0);
	ringnl_lease_resign(get_node(0), RINGNL_RESIGN_STOPPED, "stopped",
			    ringnl_sim_get_clock_ns(cluster->sim, 0));
	assert_int_equal(cluster_get_status(cluster, 0).backoff_ns, 0);
}

static void test_repeated_failures_delay_preemption(void **state)
{
	const struct ringnl_campaign_params preempting = { .preempt = true };

	start_cluster(3, preempting);
	for (u64 delay_ns = RINGNL_PREEMPT_DELAY_NS; delay_ns <= RINGNL_MAX_PREEMPT_BACKOFF_NS;
	     delay_ns *= 2) {
		u64 failure_time_ns = get_time_ns();

		cluster_withdraw(cluster, 2);
		assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 1);
		assert_null(cluster_campaign(cluster, 2, preempting));
		assert_int_equal(cluster_wait_for_leadership(cluster, delay_ns + 2 * LEASE_NS), 2);
		assert_true(get_time_ns() - failure_time_ns >= delay_ns);
		run_for(LEASE_NS);
	}
}

static void test_highest_token_of_a_campaign_binds_all_members(void **state)
{
	const u64 stored_token = RINGNL_MAX_CLOCK_TOKEN;

	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 2 });
	assert_contains(cluster_campaign(cluster, 0,
					 (struct ringnl_campaign_params){
						 .highest_token = RINGNL_MAX_STORED_TOKEN + 1 }),
			"out of range");
	assert_null(cluster_campaign(cluster, 0,
				     (struct ringnl_campaign_params){ .highest_token = stored_token,
								      .is_ineligible = true }));
	assert_null(cluster_campaign(cluster, 1, NO_RESOURCES));
	assert_int_equal(cluster_wait_for_leadership(cluster, 2 * LEASE_NS), 1);
	assert_int_equal(cluster->token, stored_token + 1);
}

static void test_follower_status_shows_live_members(void **state)
{
	start_cluster(5, NO_RESOURCES);
	assert_int_equal(cluster_get_status(cluster, 1).spare_votes, 2);
	ringnl_sim_crash(cluster->sim, 0);
	run_for(2 * LEASE_NS);
	for (u32 index = 1; index < 5; index++) {
		u64 clock_ns = ringnl_sim_get_clock_ns(cluster->sim, index);

		assert_int_equal(cluster_get_status(cluster, index).spare_votes, 1);
		for (u32 member = 0; member < 5; member++)
			assert_int_equal(ringnl_lease_get_member_status(get_node(index), member,
									clock_ns)
						 .alive,
					 member > 0);
	}
	/* A restarted member adds no spare vote while it abstains. */
	cluster_restart(cluster, 0);
	run_for(2 * LEASE_NS);
	assert_int_equal(cluster_get_status(cluster, 0).spare_votes, 1);
	assert_int_equal(cluster_get_status(cluster, 0).abstain_ns,
			 RINGNL_MAX_LEASE_NS - 2 * LEASE_NS);
	run_for(RINGNL_MAX_LEASE_NS);
	assert_int_equal(cluster_get_status(cluster, 0).spare_votes, 2);
}

static void test_idle_member_list_sends_no_frames(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 3 });
	assert_false(ringnl_sim_step(cluster->sim, RINGNL_NEVER));
	assert_int_equal(ringnl_sim_get_stats(cluster->sim)->frames_sent[RINGNL_KIND_HELLO], 0);
}

static void test_spare_votes_are_zero_without_campaign(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){ .node_count = 5 });
	ringnl_sim_crash(cluster->sim, 0);
	assert_int_equal(cluster_get_status(cluster, 1).spare_votes, 0);

	cluster_campaign(cluster, 4, NO_RESOURCES);
	run_for(2 * LEASE_NS);
	for (u32 index = 1; index < 5; index++)
		assert_int_equal(cluster_get_status(cluster, index).spare_votes, 1);

	/*
	 * After the last campaign ends, no frames are sent. That must not count as a lost majority.
	 */
	cluster_withdraw(cluster, 4);
	run_for(2 * LEASE_NS);
	for (u32 index = 1; index < 5; index++)
		assert_int_equal(cluster_get_status(cluster, index).spare_votes, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lease_test(test_best_candidate_wins_and_witness_never),
		lease_test(test_claim_requires_majority),
		lease_test(test_duplicate_grant_counts_once),
		lease_test(test_deadline_counts_from_request_time),
		lease_test(test_grant_with_old_nonce_is_ignored),
		lease_test(test_slow_holder_expires_before_fast_voters),
		lease_test(test_renewal_and_retransmission_intervals),
		lease_test(test_renewals_rotate_over_minimal_quorum),
		lease_test(test_renewal_quorum_omits_crashed_member),
		lease_test(test_lease_expires_even_if_timer_is_late),
		lease_test(test_grants_delayed_by_stall_are_ignored),
		lease_test(test_released_claim_cannot_win),
		lease_test(test_claim_requires_pre_vote),
		lease_test(test_token_is_at_least_wall_clock),
		lease_test(test_token_clamps_out_of_range_wall_clock),
		lease_test(test_candidate_learns_highest_token_from_replies),
		lease_test(test_command_is_signalled_before_deadline),
		lease_test(test_renewal_does_not_cancel_sigterm),
		lease_test(test_address_without_command_is_held_until_deadline),
		lease_test(test_handover_renews_until_command_stops),
		lease_test(test_stop_timeout_ends_renewals),
		lease_test(test_release_waits_for_killed_command),
		lease_test(test_leave_releases_unless_command_may_run),
		lease_test(test_follower_may_request_handover),
		lease_test(test_invalid_handover_reports_reason),
		lease_test(test_heartbeat_timeout_ends_leadership),
		lease_test(test_backoff_doubles_and_resets),
		lease_test(test_backoff_outlasts_the_campaign),
		lease_test(test_repeated_failures_delay_preemption),
		lease_test(test_highest_token_of_a_campaign_binds_all_members),
		lease_test(test_follower_status_shows_live_members),
		lease_test(test_idle_member_list_sends_no_frames),
		lease_test(test_spare_votes_are_zero_without_campaign),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
