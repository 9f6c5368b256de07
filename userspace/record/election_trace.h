/* SPDX-License-Identifier: GPL-2.0-only */
/* Extracts one election from a merged recording, as the trace records that the simulator writes. */
#ifndef RINGNL_RECORD_ELECTION_TRACE_H
#define RINGNL_RECORD_ELECTION_TRACE_H

#include "core/elect/elect.h"
#include "output/assignment.h"
#include "recording.h"
#include "trace/record.h"

struct ringnl_traced_node {
	u32 id;
	u32 position;
	u32 last_entry; /* 1 + the entry index of its last step; 0 if none */
	u64 last_attempt; /* the last one that it began */
	u32 leader; /* its decision in the election's last attempt */
};

struct ringnl_election_trace {
	const struct ringnl_recording *recording;
	struct ringnl_record_header header;
	struct ringnl_outcome outcome; /* only the cause of outcome.fault is set */
	struct ringnl_assignment_table assignment; /* empty with one leader */
	u64 end_time_ns;
	u32 match_count; /* calls that matched the ring and call id */

	/* Private. */
	u32 outcome_index;
	s64 origin_ns;
	struct ringnl_traced_node nodes[RINGNL_MAX_NODES];
	u32 ids[RINGNL_MAX_NODES];
	u32 capacities[RINGNL_MAX_NODES];
	struct ringnl_edge *edges;
	struct ringnl_traced_mac *addresses;
	u32 address_count;
};

/*
 * Finds the last completed call that matches @ring and @call_id; NULL and 0 match any. Returns an
 * error message or NULL. In both cases, the caller frees @trace.
 */
const char *ringnl_election_trace_find(struct ringnl_election_trace *trace,
				       const struct ringnl_recording *recording, const char *ring,
				       u64 call_id);
void ringnl_election_trace_write(const struct ringnl_election_trace *trace,
				 struct ringnl_recorder *recorder);
void ringnl_election_trace_free(struct ringnl_election_trace *trace);

#endif
