// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "cluster.h"
#include "core/elect/call.h"
#include "core/lease/lease.h"

#define HOP_NS (10 * NSEC_PER_USEC)

struct mock_node mock_cluster[CLUSTER_MAX_NODES];

/* These two hooks read the same state as the kernel's events and tracepoints do. */
void ringnl_host_emit_event(struct ringnl_node *node, enum ringnl_event event, const char *reason)
{
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(node);

	assert(!outcome || outcome->id_count <= RINGNL_MAX_IDS);
	assert(!node->elect->result.leader || node->elect->result.alg);
	if (!node->config.has_members)
		return;
	assert(ringnl_lease_get_status(node, node->now_ns).token <= RINGNL_MAX_TOKEN);
	for (u16 index = 0; index < node->config.peer_count; index++)
		ringnl_lease_get_member_status(node, index, node->now_ns);
}

void ringnl_host_emit_trace(struct ringnl_node *node, const struct ringnl_trace *trace)
{
	assert(!trace->peer || ringnl_get_peer_index(node, trace->peer) < node->config.peer_count);
	assert(!trace->msg || ringnl_get_msg_type(trace->alg, trace->msg->type));
}

/* Returns the length of the list at @packet, and adds the packets' sizes to *@bytes. */
static u32 count_packets(const struct ringnl_packet *packet, size_t *bytes)
{
	u32 length = 0;

	for (; packet; packet = packet->next, length++) {
		assert(packet->len <= RINGNL_MAX_FRAME);
		*bytes += sizeof(*packet) + packet->len;
	}
	return length;
}

/* Every allocation must be a queued packet, the attempt or the call. */
static void check_memory(const struct mock_node *owner)
{
	const struct ringnl_node *node = &owner->core;
	const struct ringnl_attempt *attempt = node->elect->attempt;
	size_t bytes = (attempt ? attempt->alloc_size : 0) +
		       (node->elect->call ? sizeof(struct ringnl_call) : 0);
	u32 packet_count = attempt ? count_packets(attempt->rx_queue, &bytes) +
					     count_packets(attempt->termination, &bytes) :
				     0;

	for (u16 index = 0; index < node->config.peer_count; index++)
		packet_count += count_packets(node->config.peers[index].stream.head, &bytes);
	assert(packet_count == node->packet_count);
	assert(owner->allocated_block_count == packet_count + !!attempt + !!node->elect->call);
	assert(owner->allocated_bytes == bytes);
}

void cluster_check(u32 index, u32 first_new_frame)
{
	const struct ringnl_node *node = &mock_cluster[index].core;
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(node);

	check_memory(&mock_cluster[index]);
	assert(!node->elect->attempt || node->deadline_ns != RINGNL_NEVER);
	assert(!outcome || outcome->state != RINGNL_CALL_RUNNING ||
	       (node->elect->attempt && !node->elect->attempt->position));
	for (u32 i = first_new_frame; i < mock_host.frame_count; i++) {
		const struct mock_frame *frame = mock_host.frames[i];
		enum ringnl_drop drop_reason;

		assert(frame->to_mac);
		assert(ringnl_wire_is_frame(&frame->header, frame->len + RINGNL_TAG_LEN,
					    &drop_reason));
		assert(ringnl_wire_is_well_formed(&frame->header));
	}
}

/* Adds node @index to @config unless it is there already. Returns its index in config->peers. */
static u16 add_peer(struct ringnl_config *config, u32 index, u32 id)
{
	const struct ringnl_addr addr = { cluster_get_mac(index), MOCK_DEV };

	for (u16 peer_index = 0; peer_index < config->peer_count; peer_index++) {
		if (ringnl_addr_equal(&config->peers[peer_index].addr, &addr))
			return peer_index;
	}
	config->peers[config->peer_count] = (struct ringnl_peer){
		.addr = addr,
		.id = id,
		.is_self = addr.mac == config->mac,
		.is_edge = !config->has_members,
	};
	return config->peer_count++;
}

static void add_peers(struct ringnl_config *config, u32 index,
		      const struct cluster_settings *settings)
{
	struct ringnl_peer peers[CLUSTER_MAX_NODES + 1] = {};
	u32 count = settings->count;

	config->peers = peers;
	if (config->has_members) {
		config->self = index;
	} else {
		config->next = add_peer(config, (index + 1) % count, 0);
		config->prev = config->has_static_prev ?
				       add_peer(config, (index + count - 1) % count, 0) :
				       config->peer_count++;
	}
	for (u32 other = 0; other < count; other++) {
		if (config->has_members)
			add_peer(config, other, settings->ids[other]);
		else if (settings->shape == CLUSTER_COMPLETE && other != index)
			add_peer(config, other, 0);
	}
	config->peers = malloc(config->peer_count * sizeof(*peers));
	memcpy(config->peers, peers, config->peer_count * sizeof(*peers));
}

static void free_config(const struct ringnl_config *config, const struct ringnl_config *retained)
{
	free(config->peers);
	if (config->lease != retained->lease)
		free(config->lease);
}

void cluster_join(u32 index, const struct cluster_settings *settings)
{
	struct ringnl_node *node = &mock_cluster[index].core;
	const struct ringnl_config old = node->config;
	bool has_members = settings->shape == CLUSTER_MEMBERS;
	struct ringnl_config config = {
		.lease_ns = has_members ? settings->lease_ns : 0,
		.link_timeout_ns = RINGNL_LINK_TIMEOUT_NS,
		.mac = cluster_get_mac(index),
		.id = settings->ids[index],
		.capacity = settings->ids[index] % 3,
		.max_nodes = RINGNL_MAX_NODES,
		.has_members = has_members,
		.has_static_prev = !has_members && settings->shape != CLUSTER_ONE_WAY,
	};
	u32 first_new_frame = mock_host.frame_count;

	add_peers(&config, index, settings);
	if (has_members)
		config.lease = old.lease ?: calloc(1, sizeof(*config.lease));
	node->stats = &mock_cluster[index].stats;
	node->elect = &mock_cluster[index].elect;
	node->tracing = index % 2;
	if (ringnl_node_has_config(node, &config) ||
	    ringnl_node_check_config(node, &config, mock_host.now_ns)) {
		free_config(&config, &old);
	} else {
		ringnl_node_configure(node, &config, mock_host.now_ns);
		free_config(&old, &config);
	}
	cluster_check(index, first_new_frame);
}

void cluster_leave(u32 index)
{
	struct ringnl_node *node = &mock_cluster[index].core;
	u32 first_new_frame = mock_host.frame_count;

	node->elect = &mock_cluster[index].elect;
	if (node->config.peers)
		ringnl_node_leave(node, mock_host.now_ns);
	cluster_check(index, first_new_frame);
	assert(!mock_cluster[index].allocated_block_count && !mock_cluster[index].allocated_bytes);
	free_config(&node->config, &(struct ringnl_config){});
	mock_cluster[index] = (struct mock_node){};
}

void cluster_leave_all(void)
{
	for (u32 index = 0; index < CLUSTER_MAX_NODES; index++)
		cluster_leave(index);
	mock_host_reset(0);
}

void cluster_deliver(struct mock_frame *frame)
{
	u64 index = frame->to_mac - cluster_get_mac(0);
	u32 first_new_frame = mock_host.frame_count;
	enum ringnl_drop drop_reason;

	mock_host.now_ns += HOP_NS;
	if (index < CLUSTER_MAX_NODES && mock_cluster[index].core.config.peers &&
	    ringnl_wire_is_frame(&frame->header, frame->len + RINGNL_TAG_LEN, &drop_reason)) {
		ringnl_node_receive(&mock_cluster[index].core, &frame->from, &frame->header,
				    mock_host.now_ns);
		cluster_check(index, first_new_frame);
	}
	free(frame);
}

static u32 find_earliest_timer(u64 *deadline_ns)
{
	u32 first = 0;

	*deadline_ns = RINGNL_NEVER;
	for (u32 index = 0; index < CLUSTER_MAX_NODES; index++) {
		const struct ringnl_node *node = &mock_cluster[index].core;

		if (node->config.peers && node->deadline_ns < *deadline_ns) {
			*deadline_ns = node->deadline_ns;
			first = index;
		}
	}
	return first;
}

bool cluster_fire_next_timer(void)
{
	u32 first_new_frame = mock_host.frame_count;
	u64 deadline_ns;
	u32 index = find_earliest_timer(&deadline_ns);

	/* The kernel's clock overflows at 2^63 ns, and no real uptime reaches half of that. */
	if (deadline_ns >= 1ULL << 62)
		return false;
	mock_host.now_ns = ringnl_max(mock_host.now_ns + 1, deadline_ns);
	ringnl_node_run_timer(&mock_cluster[index].core, mock_host.now_ns);
	cluster_check(index, first_new_frame);
	return true;
}

bool cluster_step(void)
{
	u64 deadline_ns;

	find_earliest_timer(&deadline_ns);
	if (!mock_host.frame_count)
		return cluster_fire_next_timer();
	if (deadline_ns <= mock_host.now_ns)
		cluster_fire_next_timer();
	cluster_deliver(mock_dequeue_frame(0));
	return true;
}
