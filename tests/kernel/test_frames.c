// SPDX-License-Identifier: GPL-2.0-only
/* Malformed, foreign and replayed frames, floods of them, and key handling. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/if_packet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "forge.h"
#include "core/lease/lease.h"

#define NODE_COUNT 3
#define FLOOD_FRAME_COUNT 12000
#define TRACING "/sys/kernel/tracing/"

/* Results of get_drop_reason() other than those of enum ringnl_drop. */
#define HELLO_ACCEPTED __RINGNL_DROP_COUNT /* a valid HELLO, which only causes a reply */
#define NOT_COUNTED (__RINGNL_DROP_COUNT + 1)

static const struct ringnl_keys key_rotation[] = {
	{ .count = 1, .key = { "ringnl test key" } },
	{ .count = 2, .key = { "ringnl test key", "the key to come" } },
	{ .count = 2, .key = { "the key to come", "ringnl test key" } },
	{ .count = 1, .key = { "the key to come" } },
};

static const struct ringnl_elect_params slow_params = { .round_ns = MS(60) };

static struct lan *lan;
static int port_fds[NODE_COUNT]; /* inject frames into each node, bypassing the bridge */

/* Every frame that a node received during record_elections(). */
static struct {
	struct raw_frame frame;
	u32 index;
} recording[1024];
static u32 recorded_count;

static int set_up(void **state)
{
	lan = lan_new(NODE_COUNT);
	*state = lan;
	for (u32 index = 0; index < NODE_COUNT; index++)
		port_fds[index] = forge_open_socket(&lan->hub, (char[]){ 'p', '0' + index, '\0' });
	return 0;
}

static u64 sum_range(const u64 *counts, u32 from, u32 to)
{
	return from < to ? counts[from] + sum_range(counts, from + 1, to) : 0;
}

static u64 count_frames_sent(enum ringnl_kind from, enum ringnl_kind to)
{
	u64 sent = 0;

	for (u32 index = 0; index < NODE_COUNT; index++) {
		struct ringnl_stats stats = node_get_stats(&lan->node[index]);

		sent += sum_range(stats.frames_sent, from, to);
	}
	return sent;
}

/* Waits until no frame has been sent for longer than any link timer. */
static void wait_until_idle(void)
{
	wait_until_stable(count_frames_sent(0, __RINGNL_KIND_COUNT), MS(150));
}

static void assert_lcr_outcome(const struct ringnl_outcome *outcome)
{
	assert_int_equal(outcome->state, RINGNL_CALL_DONE);
	assert_int_equal(outcome->node_count, NODE_COUNT);
	assert_int_equal(outcome->leader, NODE_COUNT);
	assert_int_equal(outcome->election_messages, 2 * NODE_COUNT - 1);
}

static void elect_and_check(void)
{
	struct ringnl_outcome outcome = node_elect(lan->node, "lcr", nullptr);

	assert_lcr_outcome(&outcome);
	assert_ring_leader(lan, NODE_COUNT, NODE_COUNT);
}

/* State saved by isolate_nodes(), which disconnects the nodes so that no reply reaches a peer. */
static struct {
	struct nl_sock *listener;
	struct ringnl_stats stats;
} baseline[NODE_COUNT];

static void isolate_nodes(void)
{
	wait_until_idle();
	for (u32 index = 0; index < NODE_COUNT; index++) {
		lan_disconnect(lan, index);
		baseline[index].listener = netlink_open_listener(&lan->node[index]);
		baseline[index].stats = node_get_stats(&lan->node[index]);
	}
}

static void assert_nothing_changed(void)
{
	wait_until_idle();
	for (u32 index = 0; index < NODE_COUNT; index++) {
		struct ringnl_stats before = baseline[index].stats,
				    after = node_get_stats(&lan->node[index]);
		struct netlink_event received;

		assert_false(netlink_read_event(baseline[index].listener, &received));
		nl_socket_free(baseline[index].listener);
		memcpy(before.dropped, after.dropped, sizeof(before.dropped));
		before.frames_received[RINGNL_KIND_HELLO] =
			after.frames_received[RINGNL_KIND_HELLO];
		for (u32 kind = 0; kind < __RINGNL_KIND_COUNT; kind++) {
			if (!ringnl_kind_is_reliable(kind) && !ringnl_kind_is_datagram(kind))
				before.frames_sent[kind] = after.frames_sent[kind];
		}
		assert_memory_equal(&before, &after, sizeof(before));
		lan_reconnect(lan, index);
	}
}

static int set_up_isolated_ring(void **state)
{
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	elect_and_check();
	isolate_nodes();
	return 0;
}

/* Asserts that no state changed, and that the sessions survived: an election needs no handshake. */
static void assert_ring_unaffected(void)
{
	u64 handshake_count;

	assert_nothing_changed();
	handshake_count = count_frames_sent(RINGNL_KIND_HELLO, RINGNL_KIND_ACK);
	elect_and_check();
	assert_int_equal(count_frames_sent(RINGNL_KIND_HELLO, RINGNL_KIND_ACK), handshake_count);
}

static u32 wait_for_drop_reason(u32 index, const struct ringnl_stats *before)
{
	for (int poll_count = 0; poll_count < 50; poll_count++, sleep_ns(MS(10))) {
		struct ringnl_stats after = node_get_stats(&lan->node[index]);
		u64 drop_count = sum_range(after.dropped, 0, HELLO_ACCEPTED) -
				 sum_range(before->dropped, 0, HELLO_ACCEPTED);
		u64 hello_count = after.frames_received[RINGNL_KIND_HELLO] -
				  before->frames_received[RINGNL_KIND_HELLO];

		assert_true(drop_count + hello_count <= 1);
		if (hello_count)
			return HELLO_ACCEPTED;
		for (u32 drop_reason = 0; drop_reason < HELLO_ACCEPTED; drop_reason++) {
			if (after.dropped[drop_reason] != before->dropped[drop_reason])
				return drop_reason;
		}
	}
	return NOT_COUNTED;
}

static u32 get_drop_reason_at(u32 index, const struct raw_frame *frame)
{
	struct ringnl_stats before = node_get_stats(&lan->node[index]);

	forge_send(port_fds[index], frame);
	return wait_for_drop_reason(index, &before);
}

static u32 get_drop_reason(struct raw_frame frame)
{
	return get_drop_reason_at(0, &frame);
}

static struct raw_frame forge_member_frame(u8 kind, size_t body_len)
{
	return forge_frame(lan->node[1].mac, lan->node[0].mac, kind, body_len);
}

/* Unmodified, this frame passes every check before the session check. */
static struct raw_frame forge_keepalive(void)
{
	return forge_member_frame(RINGNL_KIND_KEEPALIVE, sizeof(struct ringnl_wire_attempt));
}

static struct raw_frame resize_frame(struct raw_frame frame, size_t len)
{
	frame.len = len;
	return frame;
}

static struct raw_frame flip_bit(struct raw_frame frame, size_t offset, u8 bit)
{
	frame.bytes[offset] ^= 1 << bit;
	return frame;
}

static void test_truncated_frame_is_dropped(void **state)
{
	const struct raw_frame intact = forge_keepalive();

	for (size_t len = ETH_HLEN; len < intact.len; len++)
		assert_int_equal(get_drop_reason(resize_frame(intact, len)),
				 len < ETH_HLEN + 3 ? RINGNL_DROP_NOT_RINGNL :
						      RINGNL_DROP_TRUNCATED);
	assert_int_equal(get_drop_reason(intact), RINGNL_DROP_STALE_SESSION);
	assert_ring_unaffected();
}

static void test_padding_is_accepted_up_to_limit(void **state)
{
	const size_t max_body_len = RINGNL_MAX_FRAME - sizeof(struct ringnl_header) -
				    RINGNL_TAG_LEN;
	struct raw_frame hello = forge_member_frame(RINGNL_KIND_HELLO, 0);

	assert_true(hello.len >= ETH_ZLEN);
	memset(hello.bytes + hello.len, 0xa5, sizeof(hello.bytes) - hello.len);
	for (size_t padding_len = 0; padding_len <= 2 * RINGNL_MAX_TRAILER; padding_len++)
		assert_int_equal(get_drop_reason(resize_frame(hello, hello.len + padding_len)),
				 padding_len <= RINGNL_MAX_TRAILER ? HELLO_ACCEPTED :
								     RINGNL_DROP_OVERSIZED);
	assert_int_equal(get_drop_reason(resize_frame(hello, ETH_FRAME_LEN)),
			 RINGNL_DROP_OVERSIZED);
	assert_int_equal(get_drop_reason(forge_member_frame(RINGNL_KIND_DISCOVER, max_body_len)),
			 RINGNL_DROP_MALFORMED);
	assert_int_equal(get_drop_reason(
				 forge_member_frame(RINGNL_KIND_DISCOVER, max_body_len + 1)),
			 RINGNL_DROP_OVERSIZED);
	assert_ring_unaffected();
}

/* With PACKET_TX_RING, everything after the Ethernet header is in a page fragment of the skb. */
static u32 get_nonlinear_drop_reason(struct raw_frame frame)
{
	struct tpacket_req slots = { 4096, 1, 4096, 1 };
	struct ringnl_stats before = node_get_stats(lan->node);
	int sock = forge_open_socket(&lan->hub, "p0");
	struct tpacket_hdr *slot;

	assert_int_equal(setsockopt(sock, SOL_PACKET, PACKET_TX_RING, &slots, sizeof(slots)), 0);
	slot = mmap(nullptr, slots.tp_block_size, PROT_READ | PROT_WRITE, MAP_SHARED, sock, 0);
	assert_ptr_not_equal(slot, MAP_FAILED);
	memcpy((u8 *)slot + TPACKET_ALIGN(sizeof(*slot)), frame.bytes, frame.len);
	slot->tp_len = frame.len;
	slot->tp_status = TP_STATUS_SEND_REQUEST;
	assert_int_equal(send(sock, nullptr, 0, 0), frame.len);
	munmap(slot, slots.tp_block_size);
	close(sock);
	return wait_for_drop_reason(0, &before);
}

static void test_nonlinear_skb_is_validated(void **state)
{
	const struct raw_frame intact =
		forge_member_frame(RINGNL_KIND_DISCOVER,
				   sizeof(struct ringnl_wire_discover) + 1024);

	assert_int_equal(get_nonlinear_drop_reason(forge_member_frame(RINGNL_KIND_HELLO, 0)),
			 HELLO_ACCEPTED);
	assert_int_equal(get_nonlinear_drop_reason(intact), RINGNL_DROP_STALE_SESSION);
	assert_int_equal(get_nonlinear_drop_reason(flip_bit(intact, 1000, 0)),
			 RINGNL_DROP_WRONG_KEY);
	assert_int_equal(get_nonlinear_drop_reason(resize_frame(intact, intact.len - 1)),
			 RINGNL_DROP_TRUNCATED);
	assert_int_equal(get_nonlinear_drop_reason(resize_frame(intact, ETH_HLEN + 1)),
			 RINGNL_DROP_NOT_RINGNL);
	assert_int_equal(get_nonlinear_drop_reason(resize_frame(intact, ETH_FRAME_LEN)),
			 RINGNL_DROP_OVERSIZED);
	assert_ring_unaffected();
}

static void test_nonlinear_skb_is_dropped_without_memory(void **state)
{
	u32 drop_reason;

	fail_allocations(100, false);
	drop_reason = get_nonlinear_drop_reason(forge_member_frame(RINGNL_KIND_HELLO, 0));
	stop_failing_allocations();
	assert_int_equal(drop_reason, RINGNL_DROP_NO_MEMORY);
	assert_ring_unaffected();
}

static u32 predict_bit_flip_drop_reason(size_t offset)
{
	if (offset < offsetof(struct ringnl_header, version))
		return RINGNL_DROP_NOT_RINGNL;
	if (offset == offsetof(struct ringnl_header, version))
		return RINGNL_DROP_WRONG_VERSION;
	if (offset / 2 == offsetof(struct ringnl_header, length) / 2)
		return RINGNL_DROP_TRUNCATED;
	if (offset / 4 == offsetof(struct ringnl_header, ring) / 4)
		return RINGNL_DROP_FOREIGN_RING;
	return RINGNL_DROP_WRONG_KEY;
}

static void test_bit_flip_in_any_byte_is_detected(void **state)
{
	const struct raw_frame intact = forge_keepalive();

	for (size_t offset = 0; offset < intact.len - ETH_HLEN; offset++) {
		assert_int_equal(get_drop_reason(flip_bit(intact, ETH_HLEN + offset, 0)),
				 predict_bit_flip_drop_reason(offset));
		assert_int_equal(get_drop_reason(flip_bit(intact, ETH_HLEN + offset, 7)),
				 predict_bit_flip_drop_reason(offset));
	}
	assert_ring_unaffected();
}

static void test_wrong_key_is_detected(void **state)
{
	static const u8 zeros[RINGNL_KEY_LEN];
	struct raw_frame frame = forge_keepalive();

	forge_write_auth_tag(&frame, zeros);
	assert_int_equal(get_drop_reason(frame), RINGNL_DROP_WRONG_KEY);
	for (u32 offset = 0; offset < RINGNL_KEY_LEN; offset++) {
		struct ringnl_keys wrong_keys = test_keys;

		wrong_keys.key[0][offset] ^= 1;
		forge_write_auth_tag(&frame, wrong_keys.key[0]);
		assert_int_equal(get_drop_reason(frame), RINGNL_DROP_WRONG_KEY);
	}
	assert_ring_unaffected();
}

static void test_altered_mac_address_is_detected(void **state)
{
	struct raw_frame frame = forge_keepalive();

	forge_set_mac(&frame, 0, lan->node[2].mac);
	assert_int_equal(get_drop_reason_at(2, &frame), RINGNL_DROP_WRONG_KEY);
	frame = forge_keepalive();
	forge_set_mac(&frame, ETH_ALEN, lan->node[2].mac);
	assert_int_equal(get_drop_reason(frame), RINGNL_DROP_WRONG_KEY);

	/* A frame that is not unicast to this host is ignored, even with a valid tag. */
	assert_int_equal(get_drop_reason(forge_frame(lan->node[1].mac, lan->node[2].mac, 0, 0)),
			 NOT_COUNTED);
	assert_int_equal(get_drop_reason(forge_frame(lan->node[1].mac, 0xffffffffffffULL, 0, 0)),
			 NOT_COUNTED);
	assert_ring_unaffected();
}

static void test_authentic_malformed_frame_is_dropped(void **state)
{
	for (u8 kind = 0; kind < __RINGNL_KIND_COUNT; kind++) {
		/* A PUBLISH may fill the frame, so its invalid length ends within an element. */
		size_t invalid_len = kind == RINGNL_KIND_PUBLISH ? 1201 : 1200;

		assert_int_equal(get_drop_reason(forge_member_frame(kind, 1)),
				 RINGNL_DROP_MALFORMED);
		assert_int_equal(get_drop_reason(forge_member_frame(kind, invalid_len)),
				 RINGNL_DROP_MALFORMED);
	}
	assert_int_equal(get_drop_reason(forge_member_frame(__RINGNL_KIND_COUNT, 0)),
			 RINGNL_DROP_MALFORMED);
	assert_int_equal(get_drop_reason(forge_member_frame(255, 0)), RINGNL_DROP_MALFORMED);
	assert_ring_unaffected();
}

static void test_non_unicast_source_is_dropped(void **state)
{
	static const u64 sources[] = { 0, 0x030000000001ULL, 0xffffffffffffULL };

	for (u32 i = 0; i < ARRAY_SIZE(sources); i++) {
		struct raw_frame hello = forge_frame(sources[i], lan->node->mac, RINGNL_KIND_HELLO,
						     0);

		assert_int_equal(get_drop_reason(hello), RINGNL_DROP_MALFORMED);
		assert_int_equal(get_drop_reason(flip_bit(hello, hello.len - 1, 0)),
				 RINGNL_DROP_WRONG_KEY);
	}
	assert_memory_equal(node_get_stats(lan->node).frames_sent, baseline[0].stats.frames_sent,
			    sizeof(baseline[0].stats.frames_sent));
	assert_ring_unaffected();
}

static void test_unknown_peer_with_key_is_dropped(void **state)
{
	assert_int_equal(get_drop_reason(
				 forge_frame(UNKNOWN_MAC, lan->node[0].mac, RINGNL_KIND_HELLO, 0)),
			 RINGNL_DROP_UNKNOWN_PEER);
	assert_int_equal(get_drop_reason(forge_frame(UNKNOWN_MAC, lan->node[0].mac,
						     RINGNL_KIND_RESULT,
						     sizeof(struct ringnl_wire_result))),
			 RINGNL_DROP_UNKNOWN_PEER);
	assert_ring_unaffected();
}

static void test_lease_frame_is_dropped_without_member_list(void **state)
{
	struct ringnl_ring_settings settings;
	struct ringnl_stats stats = {};
	pid_t candidate;

	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	assert_client_ok(lan->node, ringnl_client_leave(&lan->node->client, RING));
	init_ring_settings(lan, 0, nullptr, NODE_COUNT, TWO_WAY, &settings);
	node_join(lan->node, &settings);
	candidate = node_spawn(&lan->node[1], "exec ringnl run -- sleep 600 >/dev/null 2>&1");
	for (u64 end_ns = get_time_ns() + MS(30000);
	     !stats.frames_received[RINGNL_KIND_LEASE_REQUEST] && get_time_ns() < end_ns;
	     sleep_ns(MS(10)))
		stats = node_get_stats(lan->node);
	kill(candidate, SIGTERM);
	wait_for_exit(candidate);
	assert_true(stats.dropped[RINGNL_DROP_UNKNOWN_PEER] > 0);
	assert_int_equal(stats.dropped[RINGNL_DROP_UNKNOWN_PEER],
			 sum_range(stats.frames_received, RINGNL_KIND_LEASE_REQUEST,
				   __RINGNL_KIND_COUNT));
	assert_int_equal(stats.frames_sent[RINGNL_KIND_LEASE_REPLY], 0);
}

/* Records handshakes, every traversal, messages, probes and results, and verifies their tags. */
static int record_elections(void **state)
{
	int capture_fds[NODE_COUNT];
	u32 kind_mask = 0;

	for (u32 index = 0; index < NODE_COUNT; index++)
		capture_fds[index] = capture_open(&lan->node[index]);
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	node_elect(lan->node, "lcr", &(struct ringnl_elect_params){ .watch_ns = MS(200) });
	sleep_ns(MS(500));
	elect_and_check();
	isolate_nodes();

	recorded_count = 0;
	for (u32 index = 0; index < NODE_COUNT; close(capture_fds[index++])) {
		struct raw_frame frame, retagged;

		while (capture_read(capture_fds[index], &frame)) {
			retagged = frame;
			forge_set_mac(&retagged, 0, lan->node[index].mac);
			if (memcmp(retagged.bytes, frame.bytes, ETH_ALEN))
				continue;
			forge_write_auth_tag(&retagged, test_keys.key[0]);
			assert_memory_equal(retagged.bytes, frame.bytes, frame.len);
			assert_true(recorded_count < ARRAY_SIZE(recording));
			kind_mask |= 1 << get_frame_header(&frame)->kind;
			recording[recorded_count].frame = frame;
			recording[recorded_count++].index = index;
		}
	}
	assert_true(__builtin_popcount(kind_mask) >= 10);
	return 0;
}

static void replay_recording(enum ringnl_drop expected)
{
	for (u32 i = 0; i < recorded_count; i++) {
		u8 kind = get_frame_header(&recording[i].frame)->kind;
		u32 drop_reason = get_drop_reason_at(recording[i].index, &recording[i].frame);

		/* A retransmitted HELLO gets a second WELCOME, which belongs to no session. */
		if (kind != RINGNL_KIND_WELCOME || drop_reason != RINGNL_DROP_STALE_SESSION)
			assert_int_equal(drop_reason,
					 kind == RINGNL_KIND_HELLO ? HELLO_ACCEPTED : expected);
	}
}

static void test_replay_in_same_session_is_dropped(void **state)
{
	replay_recording(RINGNL_DROP_DUPLICATE);
	assert_ring_unaffected();
}

static void test_replay_during_later_election_is_dropped(void **state)
{
	u64 duplicate_count = node_get_stats(lan->node).dropped[RINGNL_DROP_DUPLICATE],
	    handshake_count, call_id;
	struct ringnl_outcome outcome;

	assert_nothing_changed();
	handshake_count = count_frames_sent(RINGNL_KIND_HELLO, RINGNL_KIND_WELCOME);
	call_id = node_start_election(lan->node, "lcr", &slow_params);
	for (u32 i = 0; i < recorded_count;
	     i++, sleep_ns(slow_params.round_ns * NODE_COUNT / recorded_count))
		forge_send(port_fds[recording[i].index], &recording[i].frame);
	outcome = node_wait_for_outcome(lan->node, call_id);
	assert_lcr_outcome(&outcome);
	assert_true(node_get_stats(lan->node).dropped[RINGNL_DROP_DUPLICATE] >
		    duplicate_count + 10);
	assert_int_equal(count_frames_sent(RINGNL_KIND_HELLO, RINGNL_KIND_WELCOME),
			 handshake_count);
}

/* Replays first to nodes without sessions, then to nodes with new sessions. */
static void replay_to_new_rings(void)
{
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	isolate_nodes();
	replay_recording(RINGNL_DROP_STALE_SESSION);
	replay_recording(RINGNL_DROP_STALE_SESSION);
	assert_nothing_changed();
	assert_ring_leader(lan, NODE_COUNT, 0);
	elect_and_check();
	isolate_nodes();
	replay_recording(RINGNL_DROP_STALE_SESSION);
	assert_ring_unaffected();
}

static void test_replay_after_rejoin_is_dropped(void **state)
{
	assert_nothing_changed();
	ring_leave(lan);
	replay_to_new_rings();
}

static void test_replay_after_module_reload_is_dropped(void **state)
{
	assert_nothing_changed();
	assert_int_equal(module_unload(), 0);
	module_load();
	lan_reopen_clients(lan);
	replay_to_new_rings();
}

static void write_text(const char *path, const char *text)
{
	int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (write(file, text, strlen(text)) != strlen(text))
		fail_msg("%s > %s: %s", text, path, strerror(errno));
	close(file);
}

/* Shrinking a cache also empties KASAN's quarantine. */
static long get_slab_kib(void)
{
	FILE *meminfo;
	glob_t caches;
	char line[80];
	long kib = -1;

	assert_int_equal(glob("/sys/kernel/slab/{kmalloc-[0-9],skbuff}*/shrink", GLOB_BRACE,
			      nullptr, &caches),
			 0);
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_text(caches.gl_pathv[i], "1");
	globfree(&caches);
	meminfo = fopen("/proc/meminfo", "r");
	while (fgets(line, sizeof(line), meminfo) && sscanf(line, "SUnreclaim: %ld", &kib) != 1)
		;
	fclose(meminfo);
	assert_true(kib > 0);
	return kib;
}

static bool is_flood_done;

/* Sends recorded frames, unchanged and with five corruptions that need no key. */
static void *send_flood(void *unused)
{
	for (u32 i = 0; i < FLOOD_FRAME_COUNT; i++) {
		struct raw_frame frame = recording[i / 6 % recorded_count].frame;

		if (i % 6 == 1)
			frame.len--;
		else if (i % 6 == 2)
			get_mutable_header(&frame)->ring = i;
		else if (i % 6 == 3)
			forge_set_mac(&frame, ETH_ALEN, UNKNOWN_MAC + i);
		else if (i % 6 == 4)
			get_mutable_header(&frame)->to_cookie = i;
		else if (i % 6 == 5)
			get_mutable_header(&frame)->version = 3;
		forge_send(port_fds[recording[i / 6 % recorded_count].index], &frame);
	}
	__atomic_store_n(&is_flood_done, true, __ATOMIC_RELEASE);
	return nullptr;
}

static void test_flood_does_not_leak_log_or_fail_elections(void **state)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	u64 drop_count = 0, election_count = 0;
	char line[8192] = "";
	pthread_t flood_thread;
	long kib;

	assert_nothing_changed();
	kib = get_slab_kib();
	assert_int_equal(lseek(log, 0, SEEK_END), 0);
	assert_int_equal(pthread_create(&flood_thread, nullptr, send_flood, nullptr), 0);
	for (; !__atomic_load_n(&is_flood_done, __ATOMIC_ACQUIRE); election_count++) {
		elect_and_check();
		sleep_ns(MS(20));
	}
	pthread_join(flood_thread, nullptr);
	wait_until_idle();

	for (u32 index = 0; index < NODE_COUNT; index++) {
		struct ringnl_stats stats = node_get_stats(&lan->node[index]);

		drop_count += sum_range(stats.dropped, 0, __RINGNL_DROP_COUNT);
	}
	assert_true(election_count >= 2);
	assert_true(drop_count >= FLOOD_FRAME_COUNT * 5 / 6);
	/* A leak of the smallest slab object per frame would exceed this. */
	assert_true((get_slab_kib() - kib) * 1024 < FLOOD_FRAME_COUNT * 32);
	while (read(log, line, sizeof(line) - 1) > 0) {
		if (!strstr(line, "hrtimer: interrupt took") && !strstr(line, "clocksource"))
			fail_msg("unexpected kernel log line: %s", line);
	}
	assert_int_equal(errno, EAGAIN);
	close(log);
}

/* The rings have the same MAC addresses, ids and key, and differ only in name. */
static void test_rings_with_different_names_are_isolated(void **state)
{
	struct ringnl_ring_settings settings;
	struct ringnl_ring_stats other;
	struct node *last = &lan->node[NODE_COUNT - 1];
	struct ringnl_outcome outcome;

	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	assert_client_ok(last, ringnl_client_leave(&last->client, RING));
	init_ring_settings(lan, NODE_COUNT - 1, nullptr, NODE_COUNT, MEMBERS, &settings);
	assert_client_ok(last, ringnl_client_join(&last->client, "other", &settings));

	outcome = node_elect(lan->node, "lcr", nullptr);
	assert_int_equal(outcome.leader, NODE_COUNT - 1);
	assert_int_equal(outcome.excluded_count, 1);
	assert_client_ok(last, ringnl_client_get_stats(&last->client, "other", &other));
	assert_true(other.counts.dropped[RINGNL_DROP_FOREIGN_RING] > 0);
	assert_int_equal(sum_range(other.counts.frames_received, 0, __RINGNL_KIND_COUNT), 0);
	assert_int_equal(sum_range(other.counts.frames_sent, 0, __RINGNL_KIND_COUNT), 0);
	assert_client_ok(last, ringnl_client_leave(&last->client, "other"));
}

static void set_keys(u32 index, const struct ringnl_keys *keys)
{
	struct ringnl_ring_settings settings;

	init_ring_settings(lan, index, nullptr, NODE_COUNT, MEMBERS, &settings);
	settings.keys = *keys;
	node_join(&lan->node[index], &settings);
}

static void assert_no_frame_had_a_wrong_key(void)
{
	for (u32 index = 0; index < NODE_COUNT; index++)
		assert_int_equal(node_get_stats(&lan->node[index]).dropped[RINGNL_DROP_WRONG_KEY],
				 0);
}

static void test_keys_rotate_between_elections(void **state)
{
	for (u32 step = 0; step < ARRAY_SIZE(key_rotation); step++) {
		for (u32 index = 0; index < NODE_COUNT; index++) {
			set_keys(index, &key_rotation[step]);
			if (step)
				elect_and_check();
		}
	}
	assert_no_frame_had_a_wrong_key();
	isolate_nodes();
	assert_int_equal(get_drop_reason(forge_keepalive()), RINGNL_DROP_WRONG_KEY);
	assert_ring_unaffected();
}

static void test_keys_rotate_during_election(void **state)
{
	const struct ringnl_elect_params params = { .round_ns = MS(5000) };
	struct ringnl_outcome outcome;
	u64 call_id;

	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	call_id = node_start_election(lan->node, "lcr", &params);
	for (u32 step = 1; step < ARRAY_SIZE(key_rotation); step++) {
		for (u32 index = 0; index < NODE_COUNT; index++) {
			sleep_ns(MS(60));
			set_keys(index, &key_rotation[step]);
		}
	}
	assert_int_equal(node_get_stats(lan->node).elections, 0);
	outcome = node_wait_for_outcome(lan->node, call_id);
	assert_lcr_outcome(&outcome);
	assert_int_equal(outcome.attempt_count, 1);
	assert_no_frame_had_a_wrong_key();
}

static void assert_has_no_key(const u8 *bytes, size_t len)
{
	assert_true(len > 0);
	for (u32 half = 0; half < 4; half++)
		assert_null(memmem(bytes, len, key_rotation[1].key[half / 2] + half % 2 * 8, 8));
}

static void test_no_reply_or_event_contains_key(void **state)
{
	static const struct {
		u8 cmd;
		int flags;
	} queries[] = {
		{ RINGNL_CMD_RING_GET },    { RINGNL_CMD_RING_GET, NLM_F_DUMP },
		{ RINGNL_CMD_STATS_GET },   { RINGNL_CMD_PEER_GET, NLM_F_DUMP },
		{ RINGNL_CMD_OUTCOME_GET },
	};
	struct nl_sock *request_socket = netlink_open_socket(lan->node),
		       *listener = netlink_open_listener(lan->node);
	const struct netlink_reply *reply;
	struct nl_msg *join;
	struct netlink_event received;
	u32 event_count = 0;

	for (u32 index = 0; index < NODE_COUNT; index++)
		set_keys(index, &key_rotation[1]);
	elect_and_check();
	for (u32 i = 0; i < ARRAY_SIZE(queries); i++) {
		reply = netlink_transact(request_socket,
					 netlink_new_request(queries[i].cmd, queries[i].flags,
							     RING));
		assert_true(!reply->err && reply->message_count);
		assert_has_no_key(reply->bytes, reply->len);
	}

	/* A netlink error message includes the request. */
	join = netlink_new_request(RINGNL_CMD_RING_SET, 0, RING);
	nla_put(join, RINGNL_A_KEYS, sizeof(key_rotation[1].key), key_rotation[1].key);
	nla_put(join, RINGNL_A_KEYS, sizeof(key_rotation[2].key), key_rotation[2].key);
	reply = netlink_transact(request_socket, join);
	assert_int_equal(reply->err, -EINVAL);
	assert_has_no_key(reply->bytes, reply->len);

	ring_leave(lan);
	for (; netlink_read_event(listener, &received); event_count++)
		assert_has_no_key(received.bytes, received.len);
	assert_int_equal(event_count, 3);
	nl_socket_free(listener);
	nl_socket_free(request_socket);
}

/* Traces the calls of @function whose argument holds a key of key_rotation in either slot. */
static void add_kprobe(const char *function)
{
	const u64 *key_words = (const void *)key_rotation[1].key;
	char path[128], text[256];

	sprintf(text, "p:keys/%s %s first=+0($arg1):x64 second=+16($arg1):x64", function, function);
	write_text(TRACING "kprobe_events", text);
	sprintf(path, TRACING "events/keys/%s/filter", function);
	sprintf(text, "first == %#llx || first == %#llx || second == %#llx || second == %#llx",
		key_words[0], key_words[2], key_words[0], key_words[2]);
	write_text(path, text);
}

/* Searching memory would prove nothing, because slub_debug poisons freed objects. */
static void test_keys_are_wiped_before_free(void **state)
{
	char output[4096];

	add_kprobe("ringnl_keys_free");
	add_kprobe("kfree");
	write_text(TRACING "events/keys/enable", "1");
	for (u32 step = 0; step < ARRAY_SIZE(key_rotation); step++)
		set_keys(0, &key_rotation[step]);
	ring_leave(lan);
	write_text(TRACING "events/keys/enable", "0");
	node_run(nullptr, output, sizeof(output),
		 "cd " TRACING "; grep -c ' ringnl_keys_free:' trace; grep -c ' kfree:' trace;"
		 "echo >kprobe_events; echo >trace");
	assert_string_equal(output, "4\n0\n");
}

/* Joins nodes 0 and 1 over a veth pair named mq, whose end on node 0 has 4 transmit queues. */
static void join_over_multiqueue_veth(void)
{
	struct ringnl_ring_settings settings;

	node_exec(
		lan->node,
		"ip link add mq numtxqueues 4 type veth peer mq numtxqueues 1 netns /proc/%d/fd/%d",
		getpid(), lan->node[1].netns);
	for (u32 i = 0; i < 2; i++)
		node_exec(&lan->node[i], "ip link set mq address 02:00:00:00:00:0%u up", i + 1);
	/* The kernel activates the queues up to a second after the carrier comes. */
	sleep_ns(MS(1100));
	for (u32 i = 0; i < 2; i++) {
		init_ring_settings(lan, i, nullptr, 2, ONE_WAY, &settings);
		settings.ifindex = node_get_ifindex(&lan->node[i], "mq");
		node_join(&lan->node[i], &settings);
	}
}

static int delete_multiqueue_veth(void **state)
{
	node_exec(lan->node, "ip link delete mq");
	return 0;
}

/* Node 0 computes a hash to choose a queue. Node 1, with one queue, computes none. */
static void test_reused_skb_has_no_hash(void **state)
{
	/* Passes a frame whole if its skb has no hash, and otherwise its first byte. */
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_RXHASH),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, ETH_FRAME_LEN),
		BPF_STMT(BPF_RET | BPF_K, 1),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(code), code };
	const struct sockaddr_ll link = { AF_PACKET, cpu_to_be16(RINGNL_ETHERTYPE) };
	u8 bytes[ETH_FRAME_LEN];
	u32 frame_count = 0;
	ssize_t len;
	int sock;

	join_over_multiqueue_veth();
	sock = forge_open_socket(lan->node, "mq");
	assert_int_equal(setsockopt(sock, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)),
			 0);
	assert_int_equal(bind(sock, (const void *)&link, sizeof(link)), 0);
	node_elect(&lan->node[1], "lcr-async", nullptr);
	for (; (len = recv(sock, bytes, sizeof(bytes), MSG_DONTWAIT)) > 0; frame_count++)
		assert_true(len > ETH_HLEN);
	assert_true(frame_count > 5);
	close(sock);
}

/* Sends node 1 a datagram with @seq, in the session of @sample. Returns whether it is accepted. */
static bool send_datagram(const struct raw_frame *sample, u8 kind, size_t body_len, u32 seq)
{
	struct raw_frame frame = forge_frame(lan->node[0].mac, lan->node[1].mac, kind, body_len);
	u64 accepted_count = node_get_stats(&lan->node[1]).frames_received[kind];

	get_mutable_header(&frame)->to_cookie = get_frame_header(sample)->to_cookie;
	get_mutable_header(&frame)->from_cookie = get_frame_header(sample)->from_cookie;
	get_mutable_header(&frame)->seq = cpu_to_be32(seq);
	forge_write_auth_tag(&frame, test_keys.key[0]);
	forge_send(port_fds[1], &frame);
	sleep_ns(MS(50));
	return node_get_stats(&lan->node[1]).frames_received[kind] > accepted_count;
}

static void test_probe_overtaken_by_lease_frames_is_accepted_once(void **state)
{
	const size_t handover_len = sizeof(struct ringnl_wire_handover);
	const size_t probe_len = sizeof(struct ringnl_wire_probe);
	int capture_fd = capture_open(&lan->node[1]);
	struct raw_frame sample;

	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	elect_and_check();
	do {
		assert_true(capture_read(capture_fd, &sample));
	} while (get_frame_header(&sample)->kind != RINGNL_KIND_PUBLISH);
	close(capture_fd);
	assert_true(send_datagram(&sample, RINGNL_KIND_LEASE_HANDOVER, handover_len, 1000));
	assert_true(send_datagram(&sample, RINGNL_KIND_PROBE, probe_len, 500));
	assert_false(send_datagram(&sample, RINGNL_KIND_PROBE, probe_len, 500));
	assert_false(send_datagram(&sample, RINGNL_KIND_PROBE, probe_len, 499));
	assert_false(send_datagram(&sample, RINGNL_KIND_LEASE_HANDOVER, handover_len, 501));
}

/* Asserts that the captured HELLO, WELCOME and ACK frames have RINGNL_FOR_LEASE as in @flags. */
static void assert_handshake_flags(int capture_fd, u8 flags)
{
	u32 frame_counts[__RINGNL_KIND_COUNT] = {};
	struct raw_frame frame;

	while (capture_read(capture_fd, &frame)) {
		const struct ringnl_header *header = get_frame_header(&frame);

		if (ringnl_kind_is_reliable(header->kind) || ringnl_kind_is_datagram(header->kind))
			continue;
		assert_int_equal(header->flags & RINGNL_FOR_LEASE, flags);
		frame_counts[header->kind]++;
	}
	assert_true(frame_counts[RINGNL_KIND_HELLO] && frame_counts[RINGNL_KIND_WELCOME] &&
		    frame_counts[RINGNL_KIND_ACK]);
}

static void test_only_lease_handshakes_have_priority(void **state)
{
	const struct ringnl_campaign_params campaign = { .stop_timeout_ns = MS(1000) };
	const struct ringnl_addresses no_addresses = {};
	int capture_fd = capture_open(&lan->hub);

	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	elect_and_check();
	wait_until_idle();
	assert_handshake_flags(capture_fd, 0);

	ring_leave(lan);
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	assert_client_ok(lan->node, ringnl_client_campaign(&lan->node->client, RING, &campaign,
							   &no_addresses, nullptr));
	sleep_ns(RINGNL_DEFAULT_LEASE_NS);
	assert_handshake_flags(capture_fd, RINGNL_FOR_LEASE);

	/* The next lease frame to node 1 now belongs to a session that node 1 does not have. */
	assert_client_ok(&lan->node[1], ringnl_client_leave(&lan->node[1].client, RING));
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	assert_client_ok(lan->node, ringnl_client_send_heartbeat(&lan->node->client, RING));
	sleep_ns(2 * RINGNL_DEFAULT_LEASE_NS);
	assert_handshake_flags(capture_fd, RINGNL_FOR_LEASE);
	close(capture_fd);
}

#define TEST(name, setup) cmocka_unit_test_setup_teardown(name, setup, lan_reset)

int main(void)
{
	/* The debug kernel has no kprobes, and only it can fail allocations. */
	const struct CMUnitTest kernel_specific_tests[] = {
		TEST(test_keys_are_wiped_before_free, nullptr),
		TEST(test_nonlinear_skb_is_dropped_without_memory, set_up_isolated_ring),
	};
	const struct CMUnitTest tests[] = {
		TEST(test_truncated_frame_is_dropped, set_up_isolated_ring),
		TEST(test_padding_is_accepted_up_to_limit, set_up_isolated_ring),
		TEST(test_nonlinear_skb_is_validated, set_up_isolated_ring),
		TEST(test_bit_flip_in_any_byte_is_detected, set_up_isolated_ring),
		TEST(test_wrong_key_is_detected, set_up_isolated_ring),
		TEST(test_altered_mac_address_is_detected, set_up_isolated_ring),
		TEST(test_authentic_malformed_frame_is_dropped, set_up_isolated_ring),
		TEST(test_non_unicast_source_is_dropped, set_up_isolated_ring),
		TEST(test_unknown_peer_with_key_is_dropped, set_up_isolated_ring),
		TEST(test_lease_frame_is_dropped_without_member_list, nullptr),
		TEST(test_replay_in_same_session_is_dropped, record_elections),
		TEST(test_replay_during_later_election_is_dropped, record_elections),
		TEST(test_replay_after_rejoin_is_dropped, record_elections),
		TEST(test_replay_after_module_reload_is_dropped, record_elections),
		TEST(test_flood_does_not_leak_log_or_fail_elections, record_elections),
		TEST(test_rings_with_different_names_are_isolated, nullptr),
		TEST(test_keys_rotate_between_elections, nullptr),
		TEST(test_keys_rotate_during_election, nullptr),
		TEST(test_no_reply_or_event_contains_key, nullptr),
		cmocka_unit_test_teardown(test_reused_skb_has_no_hash, delete_multiqueue_veth),
		TEST(test_probe_overtaken_by_lease_frames_is_accepted_once, nullptr),
		TEST(test_only_lease_handshakes_have_priority, nullptr),
		kernel_specific_tests[is_debug_kernel()],
	};

	return cmocka_run_group_tests(tests, set_up, lan_tear_down);
}
