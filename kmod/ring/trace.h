/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints (docs/observing.md). Their text is an interface: `ringnl replay` parses it. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ringnl

#if !defined(RINGNL_TRACEPOINTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define RINGNL_TRACEPOINTS_H

#include <linux/etherdevice.h>
#include <linux/tracepoint.h>

#include "core/lease/lease.h"
#include "core/elect/trace.h"
#include "ring.h"

/* clang-format off */
#define RINGNL_EXPORT(value, ...) TRACE_DEFINE_ENUM(value);
#define RINGNL_SYMBOL(value, name, trace_name, ...) { value, trace_name },
#define ringnl_print_name(value, list) __print_symbolic(value, list(RINGNL_SYMBOL) { -1, "?" })
#define ringnl_print_u32_array(field) __print_array(__get_dynamic_array(field), __entry->count, 4)

RINGNL_KINDS(RINGNL_EXPORT)
RINGNL_CLASSES(RINGNL_EXPORT)
RINGNL_ROLES(RINGNL_EXPORT)
RINGNL_CAUSES(RINGNL_EXPORT)
RINGNL_EVENTS(RINGNL_EXPORT)

/* Frames. */

DECLARE_EVENT_CLASS(ringnl_frame,
	TP_PROTO(const struct net_device *dev, const struct ethhdr *eth),
	TP_ARGS(dev, eth),
	TP_STRUCT__entry(
		__field(u64, tag)
		__field(int, ifindex)
		__field(u32, ring)
		__field(u32, seq)
		__field(u16, length)
		__field(u8, kind)
		__array(u8, from, ETH_ALEN)
		__array(u8, to, ETH_ALEN)
	),
	TP_fast_assign(
		const struct ringnl_header *header = (const void *)(eth + 1);
		__be64 tag;

		__entry->ifindex = dev->ifindex;
		__entry->ring = be32_to_cpu(header->ring);
		__entry->seq = be32_to_cpu(header->seq);
		__entry->length = be16_to_cpu(header->length);
		__entry->kind = header->kind;
		memcpy(&tag, (const u8 *)header + __entry->length, sizeof(tag));
		__entry->tag = be64_to_cpu(tag);
		memcpy(__entry->from, eth->h_source, ETH_ALEN);
		memcpy(__entry->to, eth->h_dest, ETH_ALEN);
	),
	TP_printk("ring=0x%08x ifindex=%d from=%pM to=%pM kind=%s seq=%u length=%u tag=0x%016llx",
		  __entry->ring, __entry->ifindex, __entry->from, __entry->to,
		  ringnl_print_name(__entry->kind, RINGNL_KINDS), __entry->seq, __entry->length,
		  __entry->tag)
);

DEFINE_EVENT(ringnl_frame, ringnl_frame_sent,
	TP_PROTO(const struct net_device *dev, const struct ethhdr *eth),
	TP_ARGS(dev, eth)
);

DEFINE_EVENT(ringnl_frame, ringnl_frame_received,
	TP_PROTO(const struct net_device *dev, const struct ethhdr *eth),
	TP_ARGS(dev, eth)
);

TRACE_EVENT(ringnl_frame_bytes,
	TP_PROTO(const struct sk_buff *skb),
	TP_ARGS(skb),
	TP_STRUCT__entry(
		__dynamic_array(u8, bytes, skb->len)
	),
	TP_fast_assign(
		memcpy(__get_dynamic_array(bytes), skb->data, skb->len);
	),
	TP_printk("bytes=%s",
		  __print_hex_str(__get_dynamic_array(bytes), __get_dynamic_array_len(bytes)))
);

/* Election steps. All start with the same four fields. */

#define RINGNL_STEP_FIELDS \
	__field(u64, attempt) __field(u64, round) __field(u32, ring) __field(u32, id)
#define ringnl_assign_step() ({ \
	__entry->attempt = trace->attempt; \
	__entry->round = trace->round; \
	__entry->ring = node->config.ring_hash; \
	__entry->id = node->config.id; \
})
#define RINGNL_STEP_FORMAT "ring=0x%08x id=%u attempt=0x%llx round=%llu"
#define RINGNL_STEP_VALUES __entry->ring, __entry->id, __entry->attempt, __entry->round

TRACE_EVENT(ringnl_begin,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_STRUCT__entry(
		RINGNL_STEP_FIELDS
		__field(u32, position)
		__field(u32, capacity)
		__field(u32, count)
		__array(char, alg, RINGNL_ALG_NAME_SIZE)
		__dynamic_array(u32, members, node->config.has_members * node->config.peer_count)
	),
	TP_fast_assign(
		u32 *members = __get_dynamic_array(members);

		ringnl_assign_step();
		__entry->position = trace->value;
		__entry->capacity = node->config.capacity;
		memcpy(__entry->alg, trace->alg->name, RINGNL_ALG_NAME_SIZE);
		__entry->count = node->config.has_members ? node->config.peer_count : 0;
		for (u32 i = 0; i < __entry->count; i++)
			members[i] = node->config.peers[i].id;
	),
	TP_printk(RINGNL_STEP_FORMAT " alg=%s position=%u capacity=%u members=%s",
		  RINGNL_STEP_VALUES, __entry->alg, __entry->position, __entry->capacity,
		  ringnl_print_u32_array(members))
);

DECLARE_EVENT_CLASS(ringnl_message,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_STRUCT__entry(
		RINGNL_STEP_FIELDS
		__field(u32, peer_id)
		__field(u16, port)
		__field(u16, count)
		__field(u8, class)
		__field(u8, code)
		__array(u8, local, ETH_ALEN)
		__array(u8, peer, ETH_ALEN)
		__array(char, type, RINGNL_TYPE_NAME_SIZE)
		__dynamic_array(u32, args, trace->msg->arg_count)
	),
	TP_fast_assign(
		struct ringnl_bindings *bindings = ringnl_node_to_ring(node)->bindings;
		const struct ringnl_binding *binding =
			ringnl_bindings_find(bindings, trace->peer->addr.dev);
		u32 *args = __get_dynamic_array(args);

		ringnl_assign_step();
		__entry->peer_id = trace->peer->id;
		__entry->port = trace->value;
		__entry->class = trace->msg->wire->class;
		__entry->code = trace->msg->type;
		u64_to_ether_addr(binding ? ether_addr_to_u64(binding->mac) : 0, __entry->local);
		u64_to_ether_addr(trace->peer->addr.mac, __entry->peer);
		memcpy(__entry->type, ringnl_get_msg_type(trace->alg, trace->msg->type)->name,
		       RINGNL_TYPE_NAME_SIZE);
		__entry->count = trace->msg->arg_count;
		for (u32 i = 0; i < __entry->count; i++)
			args[i] = ringnl_arg(trace->msg, i);
	),
	TP_printk(RINGNL_STEP_FORMAT
		  " port=%u local=%pM peer=%pM peer_id=%u class=%s code=%u type=%s args=%s",
		  RINGNL_STEP_VALUES, __entry->port, __entry->local, __entry->peer,
		  __entry->peer_id, ringnl_print_name(__entry->class, RINGNL_CLASSES),
		  __entry->code, __entry->type, ringnl_print_u32_array(args))
);

DEFINE_EVENT(ringnl_message, ringnl_send,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace)
);

DEFINE_EVENT(ringnl_message, ringnl_receive,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace)
);

TRACE_EVENT(ringnl_parent,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_STRUCT__entry(
		RINGNL_STEP_FIELDS
		__field(u32, peer_id)
		__array(u8, peer, ETH_ALEN)
	),
	TP_fast_assign(
		ringnl_assign_step();
		__entry->peer_id = trace->peer->id;
		u64_to_ether_addr(trace->peer->addr.mac, __entry->peer);
	),
	TP_printk(RINGNL_STEP_FORMAT " peer=%pM peer_id=%u", RINGNL_STEP_VALUES, __entry->peer,
		  __entry->peer_id)
);

TRACE_EVENT(ringnl_state,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_STRUCT__entry(
		RINGNL_STEP_FIELDS
		__field(u64, timer)
		__field(u64, remaining_ns)
		__field(u32, count)
		__dynamic_array(u32, variables, trace->variable_count)
	),
	TP_fast_assign(
		ringnl_assign_step();
		__entry->timer = trace->value;
		__entry->remaining_ns = trace->remaining_ns;
		__entry->count = trace->variable_count;
		be32_to_cpu_array(__get_dynamic_array(variables), trace->variables, __entry->count);
	),
	TP_printk(RINGNL_STEP_FORMAT " timer=%llu remaining_ns=%llu variables=%s",
		  RINGNL_STEP_VALUES, __entry->timer, __entry->remaining_ns,
		  ringnl_print_u32_array(variables))
);

DECLARE_EVENT_CLASS(ringnl_step,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_STRUCT__entry(
		RINGNL_STEP_FIELDS
		__field(u64, value)
	),
	TP_fast_assign(
		ringnl_assign_step();
		__entry->value = trace->value;
	),
	TP_printk(RINGNL_STEP_FORMAT, RINGNL_STEP_VALUES)
);

DEFINE_EVENT(ringnl_step, ringnl_attempt,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace)
);

DEFINE_EVENT(ringnl_step, ringnl_timer,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace)
);

DEFINE_EVENT_PRINT(ringnl_step, ringnl_round,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_printk(RINGNL_STEP_FORMAT " late_ns=%llu", RINGNL_STEP_VALUES, __entry->value)
);

DEFINE_EVENT_PRINT(ringnl_step, ringnl_phase,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_printk(RINGNL_STEP_FORMAT " phase=%llu", RINGNL_STEP_VALUES, __entry->value)
);

DEFINE_EVENT_PRINT(ringnl_step, ringnl_role,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_printk(RINGNL_STEP_FORMAT " role=%s", RINGNL_STEP_VALUES,
		  ringnl_print_name(__entry->value, RINGNL_ROLES))
);

DEFINE_EVENT_PRINT(ringnl_step, ringnl_decide,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_printk(RINGNL_STEP_FORMAT " leader=%llu", RINGNL_STEP_VALUES, __entry->value)
);

DEFINE_EVENT_PRINT(ringnl_step, ringnl_void,
	TP_PROTO(const struct ringnl_node *node, const struct ringnl_trace *trace),
	TP_ARGS(node, trace),
	TP_printk(RINGNL_STEP_FORMAT " cause=%s", RINGNL_STEP_VALUES,
		  ringnl_print_name(__entry->value, RINGNL_CAUSES))
);

/* Results. A field that may contain spaces is printed last. */

TRACE_EVENT(ringnl_outcome,
	TP_PROTO(const struct ringnl_ring *ring, const struct ringnl_outcome *outcome),
	TP_ARGS(ring, outcome),
	TP_STRUCT__entry(
		__field(u64, run)
		__field(u64, seed)
		__field(u64, election_messages)
		__field(u64, announce_messages)
		__field(u64, election_bits)
		__field(u64, causal_depth)
		__field(u64, rounds)
		__field(u64, round_ns)
		__field(u64, frames)
		__field(u64, elapsed_ns)
		__field(u32, ring)
		__field(u32, id)
		__field(u32, leader)
		__field(u32, nodes)
		__field(u32, skipped)
		__field(u32, attempts)
		__field(u32, count)
		__field(u8, cause)
		__array(char, alg, RINGNL_ALG_NAME_SIZE)
		__array(char, name, RINGNL_NAME_SIZE)
		__dynamic_array(u32, type_counts, outcome->type_count)
	),
	TP_fast_assign(
		__entry->run = outcome->call_id;
		__entry->seed = outcome->seed;
		__entry->election_messages = outcome->election_messages;
		__entry->announce_messages = outcome->announce_messages;
		__entry->election_bits = outcome->election_bits;
		__entry->causal_depth = outcome->causal_depth;
		__entry->count = outcome->type_count;
		for (u32 i = 0; i < outcome->type_count; i++)
			((u32 *)__get_dynamic_array(type_counts))[i] = outcome->types[i].count;
		__entry->rounds = outcome->round_count;
		__entry->round_ns = outcome->round_ns;
		__entry->frames = outcome->frame_count;
		__entry->elapsed_ns = outcome->elapsed_ns;
		__entry->ring = ring->node.config.ring_hash;
		__entry->id = ring->node.config.id;
		__entry->leader = outcome->leader;
		__entry->nodes = outcome->node_count;
		__entry->skipped = outcome->excluded_count;
		__entry->attempts = outcome->attempt_count;
		__entry->cause = outcome->state == RINGNL_CALL_FAILED ? outcome->fault.cause : 0;
		memcpy(__entry->alg, outcome->alg, RINGNL_ALG_NAME_SIZE);
		memcpy(__entry->name, ring->name, RINGNL_NAME_SIZE);
	),
	TP_printk("ring=0x%08x id=%u run=0x%llx alg=%s seed=%llu cause=%s leader=%u nodes=%u skipped=%u attempts=%u election_messages=%llu announce_messages=%llu rounds=%llu round_ns=%llu frames=%llu elapsed_ns=%llu election_bits=%llu causal_depth=%llu type_counts=%s name=%s",
		  __entry->ring, __entry->id, __entry->run, __entry->alg, __entry->seed,
		  ringnl_print_name(__entry->cause, RINGNL_CAUSES), __entry->leader,
		  __entry->nodes, __entry->skipped, __entry->attempts, __entry->election_messages,
		  __entry->announce_messages, __entry->rounds, __entry->round_ns, __entry->frames,
		  __entry->elapsed_ns, __entry->election_bits, __entry->causal_depth,
		  ringnl_print_u32_array(type_counts), __entry->name)
);

TRACE_EVENT(ringnl_event,
	TP_PROTO(const struct ringnl_node *node, enum ringnl_event event, const char *reason),
	TP_ARGS(node, event, reason),
	TP_STRUCT__entry(
		__field(u32, ring)
		__field(u32, id)
		__field(u32, leader)
		__field(u8, event)
		__dynamic_array(char, reason, strlen(reason) + 1)
	),
	TP_fast_assign(
		__entry->ring = node->config.ring_hash;
		__entry->id = node->config.id;
		__entry->leader = ringnl_result_get_leader(&node->elect->result);
		__entry->event = event;
		memcpy(__get_str(reason), reason, __get_dynamic_array_len(reason));
	),
	TP_printk("ring=0x%08x id=%u event=%s leader=%u reason=%s", __entry->ring, __entry->id,
		  ringnl_print_name(__entry->event, RINGNL_EVENTS), __entry->leader,
		  __get_str(reason))
);

TRACE_EVENT(ringnl_lease,
	TP_PROTO(const struct ringnl_node *node, enum ringnl_event event, const char *reason),
	TP_ARGS(node, event, reason),
	TP_STRUCT__entry(
		__field(u64, token)
		__field(u32, ring)
		__field(u32, id)
		__field(u32, holder)
		__field(s32, spare_votes)
		__field(u8, event)
		__dynamic_array(char, reason, strlen(reason) + 1)
	),
	TP_fast_assign(
		struct ringnl_lease_status status = ringnl_lease_get_status(node, node->now_ns);

		__entry->token = status.has_holder ? status.token : 0;
		__entry->ring = node->config.ring_hash;
		__entry->id = node->config.id;
		__entry->holder = status.has_holder ? status.holder : 0;
		__entry->spare_votes = status.spare_votes;
		__entry->event = event;
		memcpy(__get_str(reason), reason, __get_dynamic_array_len(reason));
	),
	TP_printk("ring=0x%08x id=%u event=%s holder=%u token=%llu spare_votes=%d reason=%s",
		  __entry->ring, __entry->id, ringnl_print_name(__entry->event, RINGNL_EVENTS),
		  __entry->holder, __entry->token, __entry->spare_votes, __get_str(reason))
);
/* clang-format on */

#ifndef TRACE_HEADER_MULTI_READ
static inline bool ringnl_is_step_tracing_enabled(void)
{
	return trace_ringnl_begin_enabled() || trace_ringnl_send_enabled() ||
	       trace_ringnl_receive_enabled() || trace_ringnl_round_enabled() ||
	       trace_ringnl_timer_enabled() || trace_ringnl_role_enabled() ||
	       trace_ringnl_phase_enabled() || trace_ringnl_parent_enabled() ||
	       trace_ringnl_decide_enabled() || trace_ringnl_void_enabled() ||
	       trace_ringnl_attempt_enabled() || trace_ringnl_state_enabled();
}

/* @reason and @outcome may be NULL. */
void ringnl_trace_event(const struct ringnl_ring *ring, enum ringnl_event event, const char *reason,
			const struct ringnl_outcome *outcome);
#endif

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ring
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
