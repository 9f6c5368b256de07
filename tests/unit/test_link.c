// SPDX-License-Identifier: GPL-2.0-only
/* Tests of both endpoints of one link, on the mock host. This file replaces the election layer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../lib/mock_host.h"

#define HOP_NS (20 * NSEC_PER_USEC)
#define SEED_COUNT 300
#define LARGE_FAN_OUT 17 /* the fewest streams for which retransmissions are deferred */
#define FIRST_DEAD_MAC 3

/* The body of a packet is its number, counted from 1. */
struct endpoint {
	struct mock_node host;
	struct ringnl_peer peer;
	u64 sent_count;
	u64 last_number;
	u32 received_count;
	u32 misordered_count; /* packets whose number was not last_number + 1 */
	u32 datagram_count;
	u32 suspect_count, failure_count, restart_count;
	bool is_in_election;
};

struct faults {
	u32 loss, duplication, reordering; /* in percent */
};

static struct endpoint endpoints[2], *const a = endpoints, *const b = endpoints + 1;
static u64 rng_state;

/* The frames delivered since the test began, up to the capacity of the array. */
static struct mock_frame *capture[512];
static u32 capture_count;

static void on_suspected(struct ringnl_node *node, struct ringnl_peer *peer)
{
	((struct endpoint *)node)->suspect_count++;
}

static void on_failed(struct ringnl_node *node, struct ringnl_peer *peer)
{
	((struct endpoint *)node)->failure_count++;
}

static void on_restarted(struct ringnl_node *node, struct ringnl_peer *peer)
{
	fail_msg("restarted() was called although can_resume() returned true");
}

/* The link calls this once for each restart. */
static bool can_resume(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	((struct endpoint *)node)->restart_count++;
	return true;
}

static bool is_prev(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	return ((struct endpoint *)node)->is_in_election;
}

static const struct ringnl_link_ops link_ops = {
	.suspected = on_suspected,
	.failed = on_failed,
	.restarted = on_restarted,
	.can_resume = can_resume,
	.is_prev = is_prev,
};

static struct ringnl_node *sync_node_clock(struct endpoint *endpoint)
{
	endpoint->host.core.now_ns = mock_host.now_ns;
	return &endpoint->host.core;
}

static void restart_endpoint(struct endpoint *endpoint)
{
	ringnl_stream_discard(sync_node_clock(endpoint), &endpoint->peer);
	assert_int_equal(endpoint->host.allocated_bytes, 0);
	*endpoint = (struct endpoint){ .peer.addr = { endpoint == a ? 2 : 1, MOCK_DEV } };
	endpoint->host.core = (struct ringnl_node){
		.stats = &endpoint->host.stats,
		.link_ops = &link_ops,
		.deadline_ns = RINGNL_NEVER,
		.stream_timer_ns = RINGNL_NEVER,
		.config = { .peers = &endpoint->peer,
			    .peer_count = 1,
			    .link_timeout_ns = RINGNL_LINK_TIMEOUT_NS,
			    .mac = endpoint == a ? 1 : 2,
			    .has_static_prev = true },
	};
}

static void reset_link(u64 seed)
{
	restart_endpoint(a);
	restart_endpoint(b);
	mock_host_reset(seed);
	rng_state = ~seed;
	while (capture_count)
		free(capture[--capture_count]);
}

static int reset_fixture(void **state)
{
	reset_link(1);
	return 0;
}

static void send_packet(struct endpoint *endpoint, struct ringnl_peer *peer)
{
	struct ringnl_packet *packet = ringnl_packet_alloc(sync_node_clock(endpoint),
							   RINGNL_KIND_KEEPALIVE, sizeof(u64));

	assert_non_null(packet);
	*(u64 *)packet->body = ++endpoint->sent_count;
	ringnl_stream_send(sync_node_clock(endpoint), peer, packet);
}

static void send_packets(struct endpoint *endpoint, u32 count)
{
	while (count--)
		send_packet(endpoint, &endpoint->peer);
}

static struct mock_frame *send_datagram(struct endpoint *endpoint)
{
	assert_non_null(ringnl_link_send_datagram(sync_node_clock(endpoint), &endpoint->peer,
						  RINGNL_KIND_PROBE, sizeof(u64)));
	return mock_dequeue_frame(mock_host.frame_count - 1);
}

/* Returns whether the link passed @frame to the upper layer. Does not free @frame. */
static bool receive_frame(const struct mock_frame *frame)
{
	struct endpoint *endpoint = frame->to_mac == 1 ? a : b;
	struct ringnl_frame parsed;
	u64 number;

	mock_host.now_ns += HOP_NS;
	if (!ringnl_link_receive(sync_node_clock(endpoint), &frame->from, &frame->header, &parsed))
		return false;
	if (parsed.kind == RINGNL_KIND_PROBE) {
		endpoint->datagram_count++;
		return true;
	}
	assert_int_equal(parsed.len, sizeof(number));
	memcpy(&number, parsed.body, sizeof(number));
	endpoint->misordered_count += number != endpoint->last_number + 1;
	endpoint->last_number = number;
	endpoint->received_count++;
	return true;
}

static bool deliver_frame(struct mock_frame *frame)
{
	bool is_accepted = receive_frame(frame);

	if (capture_count < ARRAY_SIZE(capture))
		capture[capture_count++] = frame;
	else
		free(frame);
	return is_accepted;
}

static bool random_chance(u32 percent)
{
	return ringnl_splitmix(&rng_state) % 100 < percent;
}

/* Runs one timer or handles one frame. Returns false if there is neither. */
static bool run_step(struct faults faults)
{
	struct endpoint *endpoint = a->host.core.deadline_ns < b->host.core.deadline_ns ? a : b;
	u64 deadline_ns = endpoint->host.core.deadline_ns;
	struct mock_frame *frame;

	if (deadline_ns != RINGNL_NEVER &&
	    (!mock_host.frame_count || deadline_ns <= mock_host.now_ns)) {
		mock_host.now_ns = ringnl_max(mock_host.now_ns, deadline_ns);
		endpoint->host.core.deadline_ns = RINGNL_NEVER;
		ringnl_stream_run_timer(sync_node_clock(endpoint));
		return true;
	}
	if (!mock_host.frame_count)
		return false;
	frame = mock_dequeue_frame(random_chance(faults.reordering) ?
					   ringnl_splitmix(&rng_state) % mock_host.frame_count :
					   0);
	if (random_chance(faults.duplication))
		mock_enqueue_frame(mock_copy_frame(frame, frame->len));
	if (random_chance(faults.loss))
		free(frame);
	else
		deliver_frame(frame);
	return true;
}

static void drain_with_faults(struct faults faults)
{
	for (u32 step_count = 0; run_step(faults); step_count++)
		assert_true(step_count < 1000000);
}

static void drain_link(void)
{
	drain_with_faults((struct faults){});
}

static void assert_all_arrived(const struct endpoint *from, const struct endpoint *to)
{
	assert_int_equal(to->received_count, from->sent_count);
	assert_int_equal(to->misordered_count, 0);
	assert_int_equal(from->host.allocated_bytes, 0);
	assert_int_equal(from->failure_count, 0);
}

static void assert_one_session(void)
{
	assert_true(a->peer.session.local_cookie);
	assert_int_equal(a->peer.session.local_cookie, b->peer.session.remote_cookie);
	assert_int_equal(a->peer.session.remote_cookie, b->peer.session.local_cookie);
}

static void exchange_frames(void)
{
	send_packets(a, 3);
	drain_link();
	send_packets(b, 3);
	drain_link();
	deliver_frame(send_datagram(a));
	deliver_frame(send_datagram(b));
}

static void test_lossless_link_uses_one_handshake_and_delayed_ack(void **state)
{
	static const u8 kinds[] = { RINGNL_KIND_HELLO, RINGNL_KIND_WELCOME, RINGNL_KIND_KEEPALIVE,
				    RINGNL_KIND_KEEPALIVE, RINGNL_KIND_ACK };

	send_packets(a, 2);
	drain_link();
	assert_all_arrived(a, b);
	assert_one_session();
	assert_int_equal(capture_count, ARRAY_SIZE(kinds));
	for (u32 i = 0; i < capture_count; i++)
		assert_int_equal(capture[i]->header.kind, kinds[i]);
}

/* Delivers the oldest frame of a random direction, so that each direction stays in order. */
static void deliver_one_way(void)
{
	u64 to_mac = mock_host.frames[ringnl_splitmix(&rng_state) % mock_host.frame_count]->to_mac;
	u32 oldest = 0;

	while (mock_host.frames[oldest]->to_mac != to_mac)
		oldest++;
	deliver_frame(mock_dequeue_frame(oldest));
}

static void test_simultaneous_open(void **state)
{
	for (u64 seed = 0; seed < SEED_COUNT; seed++) {
		reset_link(seed);
		send_packets(a, 3);
		send_packets(b, 3);
		while (mock_host.frame_count)
			deliver_one_way();
		drain_link();
		assert_all_arrived(a, b);
		assert_all_arrived(b, a);
		assert_one_session();
		assert_int_equal(a->restart_count + b->restart_count, 0);
	}
}

/*
 * Simultaneous handshakes may replace a session. Packets are then delivered again, and both
 * endpoints must report a restart.
 */
static void test_simultaneous_open_with_faults_yields_one_session(void **state)
{
	for (u64 seed = 0; seed < 10 * SEED_COUNT; seed++) {
		reset_link(seed);
		send_packets(a, 3);
		send_packets(b, 3);
		drain_with_faults((struct faults){ 30, 20, 50 });
		assert_one_session();
		assert_int_equal(a->failure_count + b->failure_count, 0);
		assert_int_equal(a->last_number, 3);
		assert_int_equal(b->last_number, 3);
		assert_true(!(a->misordered_count + b->misordered_count) ||
			    (a->restart_count && b->restart_count));
	}
}

static void test_packets_arrive_in_order_and_once_with_faults(void **state)
{
	static const struct faults faults[] = {
		{ 30, 0, 0 }, { 0, 30, 0 }, { 0, 0, 50 }, { 30, 20, 30 }
	};

	for (u64 seed = 0; seed < SEED_COUNT; seed++) {
		struct faults active_faults = faults[seed % ARRAY_SIZE(faults)];

		reset_link(seed);
		send_packets(a, 1);
		drain_with_faults(active_faults);
		for (u32 burst = 0; burst < 20; burst++) {
			send_packets(endpoints + random_chance(50), random_chance(10) ? 150 : 2);
			while (!random_chance(5))
				run_step(active_faults);
		}
		drain_with_faults(active_faults);
		assert_all_arrived(a, b);
		assert_all_arrived(b, a);
		assert_int_equal(a->restart_count + b->restart_count, 0);
	}
}

static void test_frame_allocation_failure_acts_as_loss(void **state)
{
	for (u32 alloc_failure_mask = 0; alloc_failure_mask < 1024; alloc_failure_mask++) {
		reset_link(alloc_failure_mask);
		send_packets(a, 3);
		mock_host.alloc_failure_mask = alloc_failure_mask;
		drain_link();
		assert_all_arrived(a, b);
	}
}

static void test_restarted_sender_is_accepted_and_reported(void **state)
{
	exchange_frames();
	restart_endpoint(a);
	b->last_number = 0;
	b->received_count = 0;
	send_packets(a, 3);
	drain_link();
	assert_all_arrived(a, b);
	assert_one_session();
	assert_int_equal(b->restart_count, 1);
}

static void test_restarted_receiver_gets_queued_packets(void **state)
{
	exchange_frames();
	restart_endpoint(b);
	a->sent_count = 0;
	send_packets(a, 3);
	drain_link();
	assert_all_arrived(a, b);
	assert_one_session();
	assert_int_equal(a->restart_count, 1);
}

static void test_datagram_detects_restart(void **state)
{
	exchange_frames();
	restart_endpoint(b);
	assert_false(deliver_frame(send_datagram(a)));
	drain_link();
	assert_true(deliver_frame(send_datagram(a)));
	assert_int_equal(a->restart_count, 1);
}

/* Replays the first @count captured frames, and delivers all replies that they cause. */
static void replay_frames(u32 count)
{
	for (u32 i = 0; i < count; i++) {
		assert_false(receive_frame(capture[i]));
		drain_link();
	}
}

static void test_replay_leaves_session_unchanged(void **state)
{
	u32 count;
	u64 cookie, last_rx_ns;

	/* Open three sessions, so that the capture has handshakes that either endpoint began. */
	exchange_frames();
	restart_endpoint(a);
	exchange_frames();
	restart_endpoint(b);
	exchange_frames();
	cookie = a->peer.session.local_cookie;
	last_rx_ns = b->peer.last_rx_ns;
	a->restart_count = 0;
	b->restart_count = 0;
	count = capture_count;
	for (int pass = 0; pass < 3; pass++)
		replay_frames(count);
	assert_one_session();
	assert_int_equal(a->peer.session.local_cookie, cookie);
	assert_int_equal(a->restart_count + b->restart_count, 0);
	assert_int_equal(b->peer.last_rx_ns, last_rx_ns);
}

static void test_replay_opens_no_session_after_restart(void **state)
{
	exchange_frames();
	restart_endpoint(a);
	restart_endpoint(b);
	for (u32 i = 0; i < 2 * capture_count; i++)
		assert_false(receive_frame(capture[i % capture_count]));
	assert_int_equal(a->peer.session.local_cookie | b->peer.session.local_cookie, 0);
	assert_int_equal(a->peer.last_rx_ns | b->peer.last_rx_ns, 0);

	/* The replies to the replayed frames are still in flight. */
	send_packets(a, 3);
	drain_link();
	assert_all_arrived(a, b);
}

static void test_replay_window_accepts_last_64_once(void **state)
{
	struct mock_frame *datagrams[200];

	exchange_frames();
	for (u32 i = 0; i < ARRAY_SIZE(datagrams); i++)
		datagrams[i] = send_datagram(a);
	assert_true(receive_frame(datagrams[99]));
	for (u32 i = 0; i < 99; i++)
		assert_int_equal(receive_frame(datagrams[i]), i > 99 - 64);

	/* The window advances by 63, one less than its size. */
	assert_true(receive_frame(datagrams[162]));
	assert_false(receive_frame(datagrams[99]));
	assert_true(receive_frame(datagrams[100]));
	for (u32 i = 0; i < ARRAY_SIZE(datagrams); i++) {
		assert_int_equal(receive_frame(datagrams[i]), i > 100 && i != 162);
		assert_false(deliver_frame(datagrams[i]));
	}
}

static void test_session_is_replaced_before_seq_wraps(void **state)
{
	const u32 seq_near_rekey = (1U << 31) - 5;
	u64 cookie;

	exchange_frames();
	cookie = a->peer.session.local_cookie;
	a->peer.stream.head_seq = seq_near_rekey;
	b->peer.stream.rx_seq = seq_near_rekey;
	for (int i = 0; i < 10; i++) {
		send_packets(a, 1);
		drain_link();
		assert_int_equal(b->last_number, a->sent_count);
	}
	assert_true(a->peer.session.local_cookie != cookie && a->peer.stream.head_seq < 10);
	assert_int_equal(a->restart_count, 1);
	assert_int_equal(b->restart_count, 1);

	cookie = a->peer.session.local_cookie;
	a->peer.session.tx_seq = seq_near_rekey;
	b->peer.session.newest_seq = seq_near_rekey;
	for (int i = 0; i < 10; i++) {
		assert_true(deliver_frame(send_datagram(a)));
		drain_link();
	}
	assert_true(a->peer.session.local_cookie != cookie && a->peer.session.tx_seq < 10);
	assert_one_session();
}

static void test_ack_of_unsent_packet_is_ignored(void **state)
{
	static const u32 ack_offsets[] = { 3, 1U << 31, -1U };

	exchange_frames();
	send_packets(a, 2);
	while (mock_host.frame_count)
		free(mock_dequeue_frame(0));
	for (u32 i = 0; i < ARRAY_SIZE(ack_offsets); i++) {
		struct mock_frame *frame = send_datagram(b);

		frame->header.ack = cpu_to_be32(a->peer.stream.head_seq + ack_offsets[i]);
		deliver_frame(frame);
		assert_int_equal(a->host.core.packet_count, 2);
	}
	drain_link();
	assert_all_arrived(a, b);
}

static void test_unresponsive_peer_is_suspected_then_fails(void **state)
{
	u64 start_time_ns;

	exchange_frames();
	start_time_ns = mock_host.now_ns;
	send_packets(a, 100);
	drain_with_faults((struct faults){ .loss = 100 });
	assert_int_equal(a->suspect_count, 1);
	assert_int_equal(a->failure_count, 1);
	assert_in_range(mock_host.now_ns - start_time_ns, RINGNL_LINK_TIMEOUT_NS,
			RINGNL_LINK_TIMEOUT_NS * 11 / 10);
	assert_int_equal(a->host.allocated_bytes, 0);

	/* The receiver sees the gap as a restart. */
	send_packets(a, 1);
	drain_link();
	assert_int_equal(b->last_number, a->sent_count);
	assert_int_equal(b->restart_count, 1);
}

/* Both are measured from the start of the fan-out. */
struct fan_out_times {
	u64 first_retry_ms;
	u64 last_failure_ms;
};

static void drop_frames_to_dead_peers(void)
{
	for (u32 index = mock_host.frame_count; index--;)
		if (mock_host.frames[index]->to_mac >= FIRST_DEAD_MAC)
			free(mock_dequeue_frame(index));
}

/*
 * Endpoint a sends one packet to each of @dead_count dead peers, until all their links have failed.
 * For the first @progress_ms it also sends packets to b, which acknowledges one every 1/64 s.
 */
static struct fan_out_times run_fan_out(u16 dead_count, u64 progress_ms)
{
	struct ringnl_peer peers[1 + LARGE_FAN_OUT] = { a->peer };
	u64 start_time_ns = mock_host.now_ns, elapsed_ms = 0;
	struct fan_out_times times = {};

	a->host.core.config.peers = peers;
	a->host.core.config.peer_count = 1 + dead_count;
	for (u16 index = 0; index < dead_count; index++) {
		peers[1 + index].addr = (struct ringnl_addr){ FIRST_DEAD_MAC + index, MOCK_DEV };
		send_packet(a, &peers[1 + index]);
	}
	while (a->failure_count < dead_count) {
		if (elapsed_ms < progress_ms && !peers[0].stream.head)
			send_packet(a, &peers[0]);
		drop_frames_to_dead_peers();
		assert_true(run_step((struct faults){}));
		elapsed_ms = (mock_host.now_ns - start_time_ns) / NSEC_PER_MSEC;
		if (!times.first_retry_ms && peers[1].stream.retry_count)
			times.first_retry_ms = elapsed_ms;
	}
	times.last_failure_ms = elapsed_ms;
	ringnl_stream_discard(sync_node_clock(a), &peers[0]);
	return times;
}

static void test_small_fan_out_is_not_deferred(void **state)
{
	/* With b, the fan-out is one less than LARGE_FAN_OUT. */
	assert_in_range(run_fan_out(LARGE_FAN_OUT - 2, 300).first_retry_ms, 1, 25);
}

static void test_large_fan_out_without_progress_is_not_deferred(void **state)
{
	assert_in_range(run_fan_out(LARGE_FAN_OUT, 0).first_retry_ms, 1, 25);
}

static void test_large_fan_out_is_deferred_until_progress_stops(void **state)
{
	assert_in_range(run_fan_out(LARGE_FAN_OUT, 300).first_retry_ms, 300 + 125, 300 + 125 + 25);
}

static void test_deferral_ends_after_link_timeout(void **state)
{
	struct fan_out_times times = run_fan_out(LARGE_FAN_OUT, 10000);

	assert_in_range(times.first_retry_ms, 1000, 1000 + 25);
	assert_in_range(times.last_failure_ms, 1000, 1000 + 32 * 25);
}

static void test_queue_length_is_limited(void **state)
{
	send_packets(a, 16384);
	assert_null(ringnl_packet_alloc(sync_node_clock(a), RINGNL_KIND_KEEPALIVE, sizeof(u64)));
	assert_int_equal(a->host.stats.dropped[RINGNL_DROP_NO_MEMORY], 1);
	drain_link();
	assert_all_arrived(a, b);
}

static void test_unknown_peer_gets_rate_limited_refuse(void **state)
{
	b->peer.addr.mac = 3;
	send_packets(a, 1);
	deliver_frame(mock_dequeue_frame(0));
	for (int i = 0; i < 20; i++)
		receive_frame(capture[0]);
	assert_int_equal(b->host.stats.dropped[RINGNL_DROP_UNKNOWN_PEER], 21);
	assert_int_equal(b->host.stats.frames_sent[RINGNL_KIND_REFUSE], 1);
	deliver_frame(mock_dequeue_frame(0));
	assert_int_equal(a->peer.failure_cause, RINGNL_CAUSE_UNKNOWN_PEER);
	drain_link();
	assert_int_equal(a->failure_count, 1);
	assert_int_equal(b->received_count, 0);
}

static void test_dynamic_prev_changes_only_between_elections(void **state)
{
	b->host.core.config.has_static_prev = false;
	b->peer.addr.mac = 3;
	b->is_in_election = true;
	send_packets(a, 1);
	for (int i = 0; i < 20; i++)
		run_step((struct faults){});
	assert_int_equal(b->peer.addr.mac, 3);
	b->is_in_election = false;
	drain_link();
	assert_all_arrived(a, b);
	assert_int_equal(b->peer.addr.mac, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reset_fixture, reset_fixture)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_lossless_link_uses_one_handshake_and_delayed_ack),
		TEST(test_simultaneous_open),
		TEST(test_simultaneous_open_with_faults_yields_one_session),
		TEST(test_packets_arrive_in_order_and_once_with_faults),
		TEST(test_frame_allocation_failure_acts_as_loss),
		TEST(test_restarted_sender_is_accepted_and_reported),
		TEST(test_restarted_receiver_gets_queued_packets),
		TEST(test_datagram_detects_restart),
		TEST(test_replay_leaves_session_unchanged),
		TEST(test_replay_opens_no_session_after_restart),
		TEST(test_replay_window_accepts_last_64_once),
		TEST(test_session_is_replaced_before_seq_wraps),
		TEST(test_ack_of_unsent_packet_is_ignored),
		TEST(test_unresponsive_peer_is_suspected_then_fails),
		TEST(test_small_fan_out_is_not_deferred),
		TEST(test_large_fan_out_without_progress_is_not_deferred),
		TEST(test_large_fan_out_is_deferred_until_progress_stops),
		TEST(test_deferral_ends_after_link_timeout),
		TEST(test_queue_length_is_limited),
		TEST(test_unknown_peer_gets_rate_limited_refuse),
		TEST(test_dynamic_prev_changes_only_between_elections),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
