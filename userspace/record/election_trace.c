// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "core/elect/measures.h"
#include "output/fault.h"
#include "trace/trace.h"
#include "lib/client.h"
#include "trace/theory.h"
#include "election_trace.h"
#include "util/text.h"

#define INVALID_INDEX U32_MAX

struct ringnl_traced_mac {
	u64 mac;
	u32 node_index;
};

/* Parsing entries. */

static enum ringnl_cause get_cause(const struct ringnl_entry *entry)
{
	RINGNL_TEXT_SCOPE();
	const char *name = ringnl_entry_get_string(entry, "cause");

	for (enum ringnl_cause cause = 0; cause < __RINGNL_CAUSE_COUNT; cause++) {
		if (!strcasecmp(name, ringnl_get_cause_name(cause)))
			return cause;
	}
	return RINGNL_CAUSE_NONE;
}

/* Returns the step of @entry, or -1 if it is not a step of the selected call. */
static int get_step(const struct ringnl_election_trace *trace, const struct ringnl_entry *entry)
{
	if (RINGNL_GET_CALL_ID(ringnl_entry_get_u64(entry, "attempt")) != trace->outcome.call_id)
		return -1;
	return ringnl_parse_step(entry->event);
}

static u32 find_node_by_id(const struct ringnl_election_trace *trace, u32 id)
{
	for (u32 node_index = 0; node_index < trace->header.node_count; node_index++) {
		if (trace->nodes[node_index].id == id)
			return node_index;
	}
	return INVALID_INDEX;
}

static u32 find_node_by_mac(const struct ringnl_election_trace *trace, u64 mac)
{
	for (u32 i = 0; i < trace->address_count; i++) {
		if (trace->addresses[i].mac == mac)
			return trace->addresses[i].node_index;
	}
	return INVALID_INDEX;
}

static u32 get_node_index(const struct ringnl_election_trace *trace,
			  const struct ringnl_entry *entry)
{
	return find_node_by_id(trace, ringnl_entry_get_u64(entry, "id"));
}

/* Without a member list, a node knows only its peers' MAC addresses. */
static u32 get_peer_index(const struct ringnl_election_trace *trace,
			  const struct ringnl_entry *entry)
{
	u32 id = ringnl_entry_get_u64(entry, "peer_id");

	return id ? find_node_by_id(trace, id) :
		    find_node_by_mac(trace, ringnl_entry_get_mac(entry, "peer"));
}

/* Finding the call and its nodes. */

/* The recordings of release 0.1.0 lack these measures, and so does a failed call. */
static void read_message_measures(struct ringnl_outcome *outcome, const struct ringnl_alg *alg,
				  const struct ringnl_entry *entry)
{
	u32 counts[RINGNL_MAX_TYPES];

	if (ringnl_entry_get_list(entry, "type_counts", counts, ARRAY_SIZE(counts)) <
	    alg->type_count)
		return;
	outcome->has_message_measures = true;
	outcome->election_bits = ringnl_entry_get_u64(entry, "election_bits");
	outcome->causal_depth = ringnl_entry_get_u64(entry, "causal_depth");
	for (u32 type = 0; type < alg->type_count; type++)
		outcome->types[type].count = counts[type];
	ringnl_measures_name_types(outcome, alg);
}

static const char *find_outcome(struct ringnl_election_trace *trace, const char *ring, u64 call_id)
{
	const struct ringnl_entry *entry = nullptr;
	const struct ringnl_alg *alg;

	for (u32 i = 0; i < trace->recording->count; i++) {
		const struct ringnl_entry *found = trace->recording->entries[i];

		if (!ringnl_entry_is(found, "outcome") ||
		    (ring && strcmp(ring, ringnl_entry_get_rest(found, "name"))) ||
		    (call_id && call_id != ringnl_entry_get_u64(found, "run")))
			continue;
		entry = found;
		trace->outcome_index = i;
		trace->match_count++;
	}
	if (!entry)
		return "no election ended while its calling node was being recorded";
	alg = ringnl_alg_find(ringnl_entry_get_string(entry, "alg"));
	if (!alg)
		return ringnl_sprintf("this tool does not have the recorded algorithm '%s'",
				      ringnl_entry_get_string(entry, "alg"));
	trace->outcome = (struct ringnl_outcome){
		.call_id = ringnl_entry_get_u64(entry, "run"),
		.state = get_cause(entry) ? RINGNL_CALL_FAILED : RINGNL_CALL_DONE,
		.has_rounds = alg->timing == RINGNL_TIMING_ROUNDS,
		.seed = ringnl_entry_get_u64(entry, "seed"),
		.node_count = ringnl_entry_get_u64(entry, "nodes"),
		.excluded_count = ringnl_entry_get_u64(entry, "skipped"),
		.leader = ringnl_entry_get_u64(entry, "leader"),
		.attempt_count = ringnl_entry_get_u64(entry, "attempts"),
		.election_messages = ringnl_entry_get_u64(entry, "election_messages"),
		.announce_messages = ringnl_entry_get_u64(entry, "announce_messages"),
		.round_count = ringnl_entry_get_u64(entry, "rounds"),
		.round_ns = ringnl_entry_get_u64(entry, "round_ns"),
		.frame_count = ringnl_entry_get_u64(entry, "frames"),
		.elapsed_ns = ringnl_entry_get_u64(entry, "elapsed_ns"),
		.fault.cause = get_cause(entry),
	};
	memcpy(trace->outcome.alg, alg->name, sizeof(alg->name));
	read_message_measures(&trace->outcome, alg, entry);
	trace->header.alg = alg;
	trace->header.seed = trace->outcome.seed;
	trace->header.ring = ringnl_entry_get_rest(entry, "name");
	trace->header.is_from_kernel = true;
	return nullptr;
}

static void add_node(struct ringnl_election_trace *trace, u32 id, u32 position)
{
	u32 node_index = trace->header.node_count;

	if (node_index == RINGNL_MAX_NODES || find_node_by_id(trace, id) != INVALID_INDEX)
		return;
	for (trace->header.node_count++;
	     node_index && trace->nodes[node_index - 1].position > position; node_index--)
		trace->nodes[node_index] = trace->nodes[node_index - 1];
	trace->nodes[node_index] = (struct ringnl_traced_node){ id, position };
}

/* Adds the listed members and each node with a BEGIN step. Returns the last such attempt, or 0. */
static u64 find_nodes(struct ringnl_election_trace *trace)
{
	u32 members[RINGNL_MAX_MEMBERS], count;
	u64 last_attempt = 0;

	for (u32 i = 0; i < trace->outcome_index; i++) {
		const struct ringnl_entry *entry = trace->recording->entries[i];

		if (get_step(trace, entry) != RINGNL_STEP_BEGIN)
			continue;
		if (!last_attempt)
			trace->origin_ns = entry->time_ns;
		last_attempt = ringnl_max(last_attempt, ringnl_entry_get_u64(entry, "attempt"));
		count = ringnl_entry_get_list(entry, "members", members, ARRAY_SIZE(members));
		while (count--)
			add_node(trace, members[count], count);
		add_node(trace, ringnl_entry_get_u64(entry, "id"),
			 ringnl_entry_get_u64(entry, "position"));
	}
	for (u32 node_index = 0; node_index < trace->header.node_count; node_index++)
		trace->ids[node_index] = trace->nodes[node_index].id;
	trace->header.ids = trace->ids;
	return last_attempt;
}

static void add_address(struct ringnl_election_trace *trace, u64 mac, u32 node_index)
{
	if (!mac || find_node_by_mac(trace, mac) != INVALID_INDEX)
		return;
	trace->addresses = ringnl_grow_array(trace->addresses, trace->address_count,
					     sizeof(*trace->addresses));
	trace->addresses[trace->address_count++] = (struct ringnl_traced_mac){ mac, node_index };
}

static const char *read_node_steps(struct ringnl_election_trace *trace, u64 last_attempt)
{
	for (u32 i = 0; i < trace->outcome_index; i++) {
		const struct ringnl_entry *entry = trace->recording->entries[i];
		int step = get_step(trace, entry);
		u32 node_index = step < 0 ? INVALID_INDEX : get_node_index(trace, entry);

		if (node_index == INVALID_INDEX)
			continue;
		trace->nodes[node_index].last_entry = i + 1;
		if (step == RINGNL_STEP_SEND || step == RINGNL_STEP_RECEIVE)
			add_address(trace, ringnl_entry_get_mac(entry, "local"), node_index);
		if (step == RINGNL_STEP_DECIDE &&
		    ringnl_entry_get_u64(entry, "attempt") == last_attempt)
			trace->nodes[node_index].leader = ringnl_entry_get_u64(entry, "leader");
		if (step == RINGNL_STEP_BEGIN) {
			u64 attempt = ringnl_entry_get_u64(entry, "attempt");

			if (attempt <= trace->nodes[node_index].last_attempt)
				return "two recordings are from the same kernel: pass only one";
			trace->nodes[node_index].last_attempt = attempt;
			trace->capacities[node_index] = ringnl_entry_get_u64(entry, "capacity");
		}
		if (trace->capacities[node_index] &&
		    trace->header.alg->winner == RINGNL_WINNER_BY_CAPACITY)
			trace->header.capacities = trace->capacities;
	}
	return nullptr;
}

static void add_edge(struct ringnl_election_trace *trace, u32 a, u32 b)
{
	const struct ringnl_edge edge = { ringnl_min(a, b), ringnl_max(a, b) };
	u32 *count = &trace->header.edge_count;

	for (u32 i = 0; i < *count; i++) {
		if (!memcmp(&trace->edges[i], &edge, sizeof(edge)))
			return;
	}
	trace->edges = ringnl_grow_array(trace->edges, *count, sizeof(edge));
	trace->edges[(*count)++] = edge;
	trace->header.edges = trace->edges;
}

/* The recording has no edge list, so use the edges on which a message was sent. */
static void find_edges(struct ringnl_election_trace *trace)
{
	for (u32 i = 0; i < trace->outcome_index; i++) {
		const struct ringnl_entry *entry = trace->recording->entries[i];

		if (get_step(trace, entry) == RINGNL_STEP_SEND &&
		    get_peer_index(trace, entry) != INVALID_INDEX &&
		    get_node_index(trace, entry) != INVALID_INDEX)
			add_edge(trace, trace->ids[get_node_index(trace, entry)],
				 trace->ids[get_peer_index(trace, entry)]);
	}
}

/* A crash leaves no entry, but in a successful call every surviving node decides on a leader. */
static bool has_crashed(const struct ringnl_election_trace *trace, u32 node_index)
{
	return trace->outcome.state == RINGNL_CALL_DONE && !trace->nodes[node_index].leader;
}

static const char *complete_summary(struct ringnl_election_trace *trace)
{
	struct ringnl_outcome *outcome = &trace->outcome;
	u32 caller = get_node_index(trace, trace->recording->entries[trace->outcome_index]);
	u32 node_count = trace->header.node_count, survivor_count = 0;

	for (u32 i = 0; i < node_count; i++) {
		u32 node_index = (caller % node_count + i) % node_count;

		survivor_count += !has_crashed(trace, node_index);
		if (trace->header.alg->winner != RINGNL_WINNER_SEVERAL)
			continue;
		outcome->superpeer_count += trace->nodes[node_index].leader ==
					    trace->ids[node_index];
		ringnl_assignment_table_add(&trace->assignment, trace->ids[node_index],
					    trace->nodes[node_index].leader);
	}
	if (outcome->state == RINGNL_CALL_DONE && survivor_count < outcome->node_count)
		return ringnl_sprintf(
			"only %u of the election's %u nodes were recorded: run 'ringnl record' on every host, and pass all the files to 'ringnl replay'",
			survivor_count, outcome->node_count);
	trace->end_time_ns = trace->recording->entries[trace->outcome_index]->time_ns -
			     trace->origin_ns;
	trace->header.theory = ringnl_predict_messages(&(struct ringnl_theory_case){
		.alg = trace->header.alg,
		.node_count = node_count,
		.ids = trace->ids,
		.initiator_count = outcome->superpeer_count,
		.edge_count = trace->header.edge_count,
		.has_crashes = survivor_count < node_count,
	});
	return nullptr;
}

const char *ringnl_election_trace_find(struct ringnl_election_trace *trace,
				       const struct ringnl_recording *recording, const char *ring,
				       u64 call_id)
{
	const char *error;
	u64 last_attempt;

	*trace = (struct ringnl_election_trace){ .recording = recording };
	error = find_outcome(trace, ring, call_id);
	if (error)
		return error;
	last_attempt = find_nodes(trace);
	if (!last_attempt)
		return "no steps to show: the algorithm did not start on any recorded node";
	error = read_node_steps(trace, last_attempt);
	if (error)
		return error;
	if (trace->header.alg->topology == RINGNL_TOPOLOGY_GRAPH)
		find_edges(trace);
	return complete_summary(trace);
}

void ringnl_election_trace_free(struct ringnl_election_trace *trace)
{
	ringnl_assignment_table_free(&trace->assignment);
	free(trace->edges);
	free(trace->addresses);
}

/* Writing the trace. */

static u64 get_step_value(const struct ringnl_entry *entry, enum ringnl_step step)
{
	const char *key = ringnl_step_value_keys[step];

	if (step == RINGNL_STEP_ROLE)
		return ringnl_parse_role(ringnl_entry_get_string(entry, "role"));
	if (step == RINGNL_STEP_ABORT)
		return get_cause(entry);
	return key ? ringnl_entry_get_u64(entry, key) : 0;
}

static bool is_valid_message(const struct ringnl_alg *alg, const struct ringnl_record *record)
{
	const struct ringnl_msg_type *type = ringnl_get_msg_type(alg, record->type);

	return type && ringnl_is_valid_arg_count(type, record->arg_count);
}

static bool read_step(const struct ringnl_election_trace *trace, u32 index,
		      struct ringnl_record *record, __be32 *args)
{
	const struct ringnl_entry *entry = trace->recording->entries[index];
	int step = get_step(trace, entry);

	if (step < 0)
		return false;
	*record = (struct ringnl_record){
		.step = step,
		.node_index = get_node_index(trace, entry),
		.peer_index = *ringnl_entry_get_rest(entry, "peer") ? get_peer_index(trace, entry) :
								      0,
		.attempt = ringnl_entry_get_u64(entry, "attempt"),
		.round = ringnl_entry_get_u64(entry, "round"),
		.value = get_step_value(entry, step),
		.type = ringnl_entry_get_u64(entry, "code"),
		.remaining_ns = ringnl_entry_get_u64(entry, "remaining_ns"),
		.arg_count = ringnl_entry_get_list(entry,
						   step == RINGNL_STEP_STATE ? "variables" : "args",
						   args, RINGNL_MAX_MEMBERS),
		.args = args,
	};
	for (u32 i = 0; i < record->arg_count; i++)
		args[i] = cpu_to_be32(args[i]);
	if ((step == RINGNL_STEP_SEND || step == RINGNL_STEP_RECEIVE) &&
	    !is_valid_message(trace->header.alg, record))
		return false;
	if (step == RINGNL_STEP_STATE &&
	    record->arg_count != ringnl_count_variables(trace->header.alg))
		return false;
	return record->node_index != INVALID_INDEX && record->peer_index != INVALID_INDEX;
}

/* Detects a MESSAGE frame that was never received, although its destination had later steps. */
static bool read_loss(const struct ringnl_election_trace *trace, u32 index,
		      struct ringnl_record *record, __be32 *args)
{
	const struct ringnl_entry *entry = trace->recording->entries[index];
	struct ringnl_frame_bytes frame;
	u32 from, to;

	if (entry->was_received || !ringnl_entry_get_frame(entry, &frame) ||
	    frame.header.kind != RINGNL_KIND_MESSAGE || !ringnl_frame_upgrade_message(&frame))
		return false;
	from = find_node_by_mac(trace, ringnl_mac_to_u64(frame.eth.h_source));
	to = find_node_by_mac(trace, ringnl_mac_to_u64(frame.eth.h_dest));
	*record = ringnl_make_loss_record(&frame.header, from, to);
	record->args = memcpy(args, record->args, record->arg_count * sizeof(*args));
	return RINGNL_GET_CALL_ID(record->attempt) == trace->outcome.call_id &&
	       from != INVALID_INDEX && to != INVALID_INDEX &&
	       index < trace->nodes[to].last_entry && is_valid_message(trace->header.alg, record);
}

static void record_crash(struct ringnl_recorder *recorder, u32 node_index, u64 time_ns)
{
	recorder->step(recorder, &(struct ringnl_record){ .step = RINGNL_STEP_CRASH,
							  .node_index = node_index,
							  .time_ns = time_ns });
}

void ringnl_election_trace_write(const struct ringnl_election_trace *trace,
				 struct ringnl_recorder *recorder)
{
	__be32 args[RINGNL_MAX_FRAME / sizeof(__be32)];
	struct ringnl_record record;

	recorder->begin(recorder, &trace->header);
	for (u32 node_index = 0; node_index < trace->header.node_count; node_index++) {
		if (has_crashed(trace, node_index) && !trace->nodes[node_index].last_entry)
			record_crash(recorder, node_index, 0);
	}
	for (u32 i = 0; i < trace->outcome_index; i++) {
		RINGNL_TEXT_SCOPE();
		s64 time_ns = trace->recording->entries[i]->time_ns - trace->origin_ns;

		if (!read_step(trace, i, &record, args) && !read_loss(trace, i, &record, args))
			continue;
		record.time_ns = time_ns > 0 ? time_ns : 0;
		recorder->step(recorder, &record);
		if (has_crashed(trace, record.node_index) &&
		    trace->nodes[record.node_index].last_entry == i + 1)
			record_crash(recorder, record.node_index, record.time_ns);
	}
}
