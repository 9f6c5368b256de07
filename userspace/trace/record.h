/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The in-memory form of a trace: a header, and one record for each step of any node, from the
 * simulator or from real kernels. docs/simulator.md describes the written form.
 */
#ifndef RINGNL_TRACE_RECORD_H
#define RINGNL_TRACE_RECORD_H

#include "core/elect/trace.h"
#include "theory.h"

#define RINGNL_TRACE_VERSION 1

/* Steps that a node cannot report itself. The values continue enum ringnl_step. */
enum {
	RINGNL_STEP_CRASH = RINGNL_STEP_ABORT + 1,
	RINGNL_STEP_LOSE, /* the network loses one transmission of a message */
	RINGNL_STEP_RESTART,
	RINGNL_STEP_PARTITION, /* the node reaches only the nodes of its part: the part's number */
	RINGNL_STEP_HEAL, /* the node returns to part 0 */
	RINGNL_STEP_ADD_EDGE, /* to the peer */
	RINGNL_STEP_REMOVE_EDGE,
	__RINGNL_STEP_COUNT
};

struct ringnl_edge {
	u32 a, b;
};

struct ringnl_record_header {
	const struct ringnl_alg *alg;
	u64 seed;
	u32 node_count;
	const u32 *ids; /* clockwise */
	const u32 *capacities; /* optional */
	const struct ringnl_edge *edges; /* pairs of ids; empty if the graph is the ring */
	u32 edge_count;
	const char *ring; /* optional */
	struct ringnl_prediction theory; /* of the election messages */
	bool is_from_kernel;
};

struct ringnl_record {
	u32 step;
	u32 node_index; /* these two index ringnl_record_header.ids */
	u32 peer_index; /* where the value is a port */
	u64 time_ns; /* since the first BEGIN; 0 before it */
	u64 attempt; /* as on the wire; 0 for a crash */
	u64 round;
	u64 value; /* as in struct ringnl_trace */
	u64 remaining_ns; /* as in struct ringnl_trace */
	u32 type; /* of the message, in SEND, RECEIVE and LOSE */
	u32 arg_count;
	const __be32 *args; /* the message's fields, or the variables in STATE */
};

/* The record of a lost MESSAGE frame. Its args point into the frame at @header. */
static inline struct ringnl_record ringnl_make_loss_record(const struct ringnl_header *header,
							   u32 from, u32 to)
{
	const struct ringnl_wire_message *wire = (const void *)(header + 1);

	return (struct ringnl_record){
		.step = RINGNL_STEP_LOSE,
		.node_index = from,
		.peer_index = to,
		.attempt = be64_to_cpu(wire->attempt),
		.round = be64_to_cpu(wire->round),
		.value = wire->port,
		.type = wire->type,
		.arg_count = (be16_to_cpu(header->length) - sizeof(*header) - sizeof(*wire)) /
			     sizeof(__be32),
		.args = (const void *)(wire + 1),
	};
}

/* The consumer of a trace. A record and its args are valid only during the call. */
struct ringnl_recorder {
	void (*begin)(struct ringnl_recorder *recorder, const struct ringnl_record_header *header);
	void (*step)(struct ringnl_recorder *recorder, const struct ringnl_record *record);
};

#endif
