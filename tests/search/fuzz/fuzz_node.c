// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fuzzes up to five complete nodes. Random bytes would never complete a handshake or match an
 * attempt id, so the input is a script. The nodes generate valid frames, and the script modifies
 * them in flight, or makes a node send an arbitrary frame within its session.
 */
#include <stdlib.h>

#include "cluster.h"
#include "core/elect/attempt.h"
#include "core/lease/lease.h"
#include "fuzz.h"

#define MAX_STEPS 1500

static struct {
	const u8 *next;
	const u8 *end;
	u32 step_count;
} script;

static struct cluster_settings settings;

static u8 read_byte(void)
{
	return script.next < script.end ? *script.next++ : 0;
}

/* Returns a value that is usually small or adjacent to a power of two. */
static u64 read_number(void)
{
	u8 selector = read_byte();
	u64 value = 0;

	if (selector < 128)
		return selector;
	if (selector < 192)
		return (1ULL << selector % 64) + read_byte() % 3 - 1;
	if (selector < 224)
		return U64_MAX - selector % 32;
	for (u8 bytes = selector % 8 + 1; bytes; bytes--)
		value = value << 8 | read_byte();
	return value;
}

static u64 read_duration_ns(u64 min_ns)
{
	u8 shift = read_byte() % 32;

	return shift < 16 ? 0 : min_ns << (shift - 16);
}

static void read_settings(struct cluster_settings *result)
{
	u8 selector = read_byte();

	result->shape = selector % 4;
	result->count = 1 + selector / 4 % CLUSTER_MAX_NODES;
	result->lease_ns = RINGNL_MIN_LEASE_NS << read_byte() % 13;
	for (u32 index = 0; index < CLUSTER_MAX_NODES; index++)
		result->ids[index] = (index + 1) ^ (selector & 0x80 ? read_number() : 0);
}

static bool run_step(void)
{
	return script.step_count++ < MAX_STEPS && cluster_step();
}

static void run_steps(u32 index)
{
	for (u32 step_count = read_byte() + 1; step_count && run_step(); step_count--)
		;
}

/* Runs until a frame of the selected kind is next, so that the next action can modify it. */
static void run_until_kind(u32 index)
{
	u8 kind = read_byte() % __RINGNL_KIND_COUNT;

	while (run_step() && !(mock_host.frame_count && mock_host.frames[0]->header.kind == kind))
		;
}

static void advance_time(u32 index)
{
	mock_host.now_ns += NSEC_PER_USEC << read_byte() % 25;
	cluster_fire_next_timer();
}

static void isolate_node(u32 index)
{
	for (u32 step_count = read_byte() + 1; step_count; step_count--) {
		if (mock_host.frame_count &&
		    (mock_host.frames[0]->to_mac == cluster_get_mac(index) ||
		     mock_host.frames[0]->from.mac == cluster_get_mac(index)))
			free(mock_dequeue_frame(0));
		else if (!run_step())
			return;
	}
}

static void fail_allocations(u32 index)
{
	mock_host.alloc_failure_mask = read_number();
}

static void join_node(u32 index)
{
	cluster_join(index, &settings);
}

static void join_with_new_settings(u32 index)
{
	struct cluster_settings other;

	read_settings(&other);
	other.count = ringnl_max(other.count, index + 1);
	cluster_join(index, &other);
}

static void overwrite_field(u8 *bytes, size_t len)
{
	u8 selector = read_byte();
	size_t size = 1 << selector % 4, offset = (size_t)read_byte() * (selector & 4 ? size : 1);
	__be64 value = cpu_to_be64(read_number());

	if (size <= len)
		memcpy(bytes + offset % (len - size + 1), (u8 *)(&value + 1) - size, size);
}

static void inject_frame_fault(u32 index)
{
	struct mock_frame *frame, *copy;
	size_t len;

	if (!mock_host.frame_count)
		return;
	frame = mock_dequeue_frame(0);
	switch (read_byte() % 10) {
	case 0:
		free(frame);
		return;
	case 1:
		mock_enqueue_frame(frame);
		return;
	case 2:
		mock_enqueue_frame(mock_copy_frame(frame, frame->len));
		break;
	case 3:
		frame->from.mac = read_byte() ? cluster_get_mac(index) : 0;
		break;
	case 4:
		overwrite_field((u8 *)&frame->header, sizeof(frame->header));
		frame->header.length = cpu_to_be16(frame->len);
		break;
	case 5:
		len = sizeof(frame->header) + read_number() % RINGNL_MAX_FRAME;
		copy = mock_copy_frame(frame, len);
		free(frame);
		frame = copy;
		break;
	default:
		for (u8 field_count = 1 + read_byte() % 4; field_count; field_count--)
			overwrite_field(frame->body, frame->len - sizeof(frame->header));
	}
	cluster_deliver(frame);
}

static void start_call(struct ringnl_node *node)
{
	struct ringnl_elect_params params = { .alg = ringnl_algs[read_byte() % ringnl_alg_count] };
	const char *error;
	u32 initiators[4];
	u8 options = read_byte();

	params.initiators = initiators;
	params.minority = options & 1;
	params.seed = options & 2 ? read_number() : 0;
	params.round_ns = options & 4 ? read_duration_ns(RINGNL_MIN_ROUND_NS) : 0;
	params.timeout_ns = options & 8 ? read_duration_ns(RINGNL_MIN_TIMEOUT_NS) : 0;
	params.watch_ns = options & 16 ? read_duration_ns(RINGNL_MIN_WATCH_NS) : 0;
	params.initiator_mode = options & 32 ? read_byte() % 5 : 0;
	params.leader_count = options & 64 ? read_number() : 0;
	params.leaders_ppm = options & 128 ? read_number() : 0;
	if (params.initiator_mode == RINGNL_INITIATORS_NAMED)
		params.initiator_count = read_byte() % (ARRAY_SIZE(initiators) + 1);
	for (u32 i = 0; i < params.initiator_count; i++)
		initiators[i] = read_byte() % 8;
	ringnl_elect_call(node, &params, mock_host.now_ns, &error);
}

static void cancel_call(struct ringnl_node *node)
{
	ringnl_elect_cancel(node, mock_host.now_ns);
}

static void start_campaign(struct ringnl_node *node)
{
	u8 options = read_byte();
	const struct ringnl_campaign_params params = {
		.stop_timeout_ns = RINGNL_MIN_LEASE_NS << read_byte() % 14,
		.priority = options >> 5,
		.preempt = options & 1,
		.has_resources = options & 6,
		.has_command = options & 4,
		.is_ineligible = (options & 24) == 24,
	};

	ringnl_lease_campaign(node, &params, mock_host.now_ns);
}

static void send_lease_command(struct ringnl_node *node)
{
	u8 selector = read_byte();
	u32 to = selector / 8 % 8;

	if (selector % 8 == 0)
		ringnl_lease_withdraw(node, mock_host.now_ns);
	else if (selector % 8 == 1)
		ringnl_lease_resign(node, selector / 8 % __RINGNL_RESIGN_COUNT, "requested",
				    mock_host.now_ns);
	else if (selector % 8 == 2 && node->config.lease)
		ringnl_lease_release(node,
				     ringnl_lease_get_leadership(node).token ?:
					     node->config.lease->release.token,
				     mock_host.now_ns);
	else if (selector % 8 == 3)
		ringnl_lease_start_handover(node, to ? &to : nullptr, mock_host.now_ns);
	else
		ringnl_lease_record_heartbeat(node, mock_host.now_ns);
}

static struct ringnl_peer *pick_peer(struct ringnl_node *node)
{
	struct ringnl_peer *peer = &node->config.peers[read_byte() % node->config.peer_count];

	return peer->addr.mac ? peer : node->config.peers;
}

static void receive_wrong_key(struct ringnl_node *node)
{
	const struct ringnl_header header = { .kind = read_byte() };

	ringnl_node_receive_wrong_key(node, &pick_peer(node)->addr, &header, mock_host.now_ns);
}

/* Returns a body length that is valid for @kind: the longest, if the script skips them all. */
static size_t pick_length(enum ringnl_kind kind)
{
	struct ringnl_header header = { .kind = kind };
	size_t len = 0, skipped = read_number() % (RINGNL_MAX_IDS + 1), found = 0;

	for (; len < RINGNL_MAX_FRAME; len++) {
		header.length = cpu_to_be16(sizeof(header) + len);
		if (ringnl_wire_is_well_formed(&header)) {
			found = len;
			if (!skipped--)
				break;
		} else if (found && len > found + sizeof(__be32)) {
			break;
		}
	}
	return found;
}

/*
 * Generates a message of the running algorithm that is valid except for its timing and arguments.
 */
static void generate_message(struct ringnl_wire_message *wire, size_t len,
			     const struct ringnl_attempt *attempt)
{
	u8 selector = read_byte();

	wire->type = selector % 8 < attempt->alg->type_count ? selector % 8 : RINGNL_ANNOUNCE;
	wire->class = ringnl_get_msg_type(attempt->alg, wire->type)->class;
	wire->port = selector / 8 % 2;
	if (attempt->alg->timing == RINGNL_TIMING_ROUNDS && wire->class == RINGNL_CLASS_ELECTION)
		wire->round = cpu_to_be64(attempt->self.round + read_number());
	for (u32 i = 0; i < ringnl_min(ringnl_count_trailing_be32(sizeof(*wire), len), 8); i++)
		wire->args[i] = cpu_to_be32(read_number());
}

static void send_generated_frame(struct ringnl_node *node)
{
	u8 kind = RINGNL_KIND_MESSAGE + read_byte() % 32;
	const struct ringnl_attempt *attempt = node->elect->attempt;
	struct ringnl_peer *peer = pick_peer(node);
	struct ringnl_packet *packet = nullptr;
	size_t len;
	u8 *body;

	kind = kind < __RINGNL_KIND_COUNT ? kind : RINGNL_KIND_MESSAGE;
	len = pick_length(kind);
	node->now_ns = mock_host.now_ns;
	if (ringnl_kind_is_reliable(kind)) {
		packet = ringnl_packet_alloc(node, kind, len);
		body = packet ? packet->body : nullptr;
	} else {
		body = ringnl_link_send_datagram(node, peer, kind, len);
	}
	if (!body)
		return;
	memset(body, 0, len);
	if (packet && attempt)
		((struct ringnl_wire_attempt *)body)->attempt = cpu_to_be64(attempt->id);
	if (kind == RINGNL_KIND_MESSAGE && attempt)
		generate_message((void *)body, len, attempt);
	for (u8 field_count = read_byte() % 8; field_count; field_count--)
		overwrite_field(body, len);
	if (packet)
		ringnl_stream_send(node, peer, packet);
}

static void (*const host_actions[])(u32 index) = {
	run_steps,	    run_until_kind, run_until_kind,	    inject_frame_fault,
	inject_frame_fault, advance_time,   fail_allocations,	    isolate_node,
	cluster_leave,	    join_node,	    join_with_new_settings,
};

static void (*const commands[])(struct ringnl_node *node) = {
	start_call,	   cancel_call,		 start_campaign,       send_lease_command,
	receive_wrong_key, send_generated_frame, send_generated_frame,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	script = (typeof(script)){ data, data + size };
	mock_host_reset(0);
	read_settings(&settings);
	for (u32 index = 0; index < settings.count; index++)
		join_node(index);
	while (script.next < script.end) {
		u8 selector = read_byte();
		u32 action_count = ARRAY_SIZE(host_actions) + ARRAY_SIZE(commands);
		u32 action = selector % action_count,
		    index = selector / action_count % settings.count;
		u32 first_new_frame = mock_host.frame_count;

		if (action < ARRAY_SIZE(host_actions)) {
			host_actions[action](index);
		} else if (mock_cluster[index].core.config.peers) {
			commands[action - ARRAY_SIZE(host_actions)](&mock_cluster[index].core);
			cluster_check(index, first_new_frame);
		}
	}
	for (u32 step_count = 0; step_count < 100 && run_step(); step_count++)
		;
	cluster_leave_all();
	return 0;
}
