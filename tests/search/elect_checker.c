// SPDX-License-Identifier: GPL-2.0-only
/*
 * Invariants of an election, which hold under any fault. The trace shows which nodes took part in
 * an attempt. Each reported leader is compared with the algorithm's declared winner, and with a
 * fault-free reference election among the same nodes.
 */
#include <stdarg.h>
#include <stdio.h>

#include "core/elect/call.h"
#include "elect.h"

void log_message(const struct model_state *model, const char *format, ...)
{
	char text[256];
	va_list args;

	if (!model->trial->verbose)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	ringnl_trial_log(model->trial, "%12.3f us  %s",
			 (ringnl_sim_get_time_ns(model->sim) - RINGNL_SIM_START_NS) / 1e3, text);
}

static struct attempt *find_attempt(struct model_state *model, u64 id)
{
	struct attempt *attempt;

	for (u32 age = 1; age <= ringnl_min(model->attempt_count, MAX_ATTEMPTS); age++) {
		attempt = &model->attempts[(model->attempt_count - age) % MAX_ATTEMPTS];
		if (attempt->id == id)
			return attempt;
	}
	attempt = &model->attempts[model->attempt_count++ % MAX_ATTEMPTS];
	*attempt = (struct attempt){ .id = id,
				     .start_time_ns = ringnl_sim_get_time_ns(model->sim) };
	return attempt;
}

static bool is_participant(const struct attempt *attempt, u32 index)
{
	return attempt->participant_mask >> index & 1;
}

/* Returns the index of the participant that has @id, or MAX_NODES if there is none. */
static u32 find_participant(const struct model_state *model, const struct attempt *attempt, u32 id)
{
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (model->ids[index] == id && is_participant(attempt, index))
			return index;
	return MAX_NODES;
}

/* The algorithm may use only edges that are configured when it begins. */
static void record_edges(struct model_state *model, struct attempt *attempt, u32 index)
{
	const struct ringnl_node *node = ringnl_sim_get_node(model->sim, index);

	for (u16 port = 0; port < node->config.peer_count; port++) {
		u32 other = ringnl_sim_get_index(node->config.peers[port].addr.mac);

		if (!ringnl_has_edge(&node->elect->attempt->self, port))
			continue;
		if (!ringnl_sim_has_edge(model->sim, index, other))
			fail_trial(model, "node %u uses an edge to node %u that is absent", index,
				   other);
		attempt->edge_masks[index] |= 1U << other;
	}
}

static void record_begin(struct model_state *model, u32 index, const struct ringnl_trace *trace)
{
	struct attempt *attempt = find_attempt(model, trace->attempt);

	if (is_participant(attempt, index))
		fail_trial(model, "node %u begins one attempt twice", index);
	attempt->participant_mask |= 1U << index;
	model->last_attempt_ids[index] = trace->attempt;
	if (trace->alg->topology == RINGNL_TOPOLOGY_GRAPH && model->setup.edge_count)
		record_edges(model, attempt, index);
	if (trace->value)
		return;
	attempt->caller = index;
	attempt->is_reelection = ringnl_sim_get_node(model->sim, index)->elect->call->is_reelection;
	attempt->params = ringnl_sim_get_node(model->sim, index)->elect->call->params;
	memcpy(attempt->initiator_ids, attempt->params.initiators,
	       attempt->params.initiator_count * sizeof(u32));
}

/* Whatever the faults, a term of raft has at most one leader, even in an aborted attempt. */
static void check_term_leader(struct model_state *model, u32 index,
			      const struct ringnl_trace *trace)
{
	u32 term = ringnl_arg(trace->msg, 0);
	u32 *leader = &find_attempt(model, trace->attempt)->term_leaders[term];

	if (*leader && *leader != model->ids[index])
		fail_trial(model, "ids %u and %u both lead term %u", *leader, model->ids[index],
			   term);
	*leader = model->ids[index];
}

static void on_trace(void *context, u32 index, const struct ringnl_trace *trace)
{
	struct model_state *model = context;

	if (trace->step == RINGNL_STEP_BEGIN) {
		log_message(model, "node %u begins %s at position %llu", index, trace->alg->name,
			    trace->value);
		record_begin(model, index, trace);
	} else if (trace->step == RINGNL_STEP_SEND) {
		find_attempt(model, trace->attempt)->sent_counts[trace->msg->wire->class]++;
		if (trace->alg == &ringnl_raft && trace->msg->wire->class == RINGNL_CLASS_ANNOUNCE)
			check_term_leader(model, index, trace);
	} else if (trace->step == RINGNL_STEP_DECIDE) {
		log_message(model, "node %u decides on id %llu", index, trace->value);
	} else if (trace->step == RINGNL_STEP_ABORT) {
		log_message(model, "node %u aborts attempt %llx with cause %llu", index,
			    trace->attempt, trace->value);
	}
}

/* @indexes lists the participants. Stores their edges as positions in it, and returns the count. */
static u32 list_edges(struct model_state *model, const struct attempt *attempt, const u32 *indexes,
		      u32 node_count, struct ringnl_edge *edges)
{
	u32 edge_count = 0;

	for (u32 a = 0; a < node_count; a++) {
		for (u32 b = 0; b < a; b++) {
			bool is_edge = attempt->edge_masks[indexes[a]] >> indexes[b] & 1;

			if (is_edge != (attempt->edge_masks[indexes[b]] >> indexes[a] & 1))
				fail_trial(model, "only one of nodes %u and %u uses their edge",
					   indexes[a], indexes[b]);
			if (is_edge)
				edges[edge_count++] = (struct ringnl_edge){ a, b };
		}
	}
	return edge_count;
}

static void run_reference(struct model_state *model, struct attempt *attempt)
{
	struct ringnl_elect_params params = attempt->params;
	u32 ids[MAX_NODES], capacities[MAX_NODES], indexes[MAX_NODES], initiator_ids[MAX_NODES];
	struct ringnl_edge edges[MAX_NODES * MAX_NODES / 2];
	struct ringnl_sim_setup setup = { .ids = ids, .capacities = capacities, .edges = edges };
	const struct ringnl_outcome *outcome = nullptr;
	const char *error;
	struct ringnl_sim *sim;
	u32 caller = 0;

	for (u32 index = 0; index < model->setup.node_count; index++) {
		if (!is_participant(attempt, index))
			continue;
		caller = index == attempt->caller ? setup.node_count : caller;
		indexes[setup.node_count] = index;
		capacities[setup.node_count] = model->capacities[index];
		ids[setup.node_count++] = model->ids[index];
	}
	setup.edge_count = list_edges(model, attempt, indexes, setup.node_count, edges);
	params.initiators = initiator_ids;
	params.initiator_count = 0;
	for (u32 i = 0; i < attempt->params.initiator_count; i++)
		if (find_participant(model, attempt, attempt->initiator_ids[i]) < MAX_NODES)
			initiator_ids[params.initiator_count++] = attempt->initiator_ids[i];
	if (attempt->is_reelection)
		params.leader_count = ringnl_min(params.leader_count, setup.node_count);
	params.watch_ns = 0;
	params.round_ns = 0;
	params.timeout_ns = RINGNL_MAX_TIMEOUT_NS;

	sim = ringnl_sim_new(&setup, &error);
	if (sim && !ringnl_sim_call(sim, caller, &params))
		outcome = ringnl_sim_wait_for_outcome(sim, caller);
	if (outcome && outcome->state == RINGNL_CALL_DONE) {
		attempt->reference_sent_counts[RINGNL_CLASS_ELECTION] = outcome->election_messages;
		attempt->reference_sent_counts[RINGNL_CLASS_ANNOUNCE] = outcome->announce_messages;
		attempt->reference_round_count = outcome->round_count;
		for (u32 i = 0; i < setup.node_count; i++)
			attempt->reference_leaders[indexes[i]] = ringnl_result_get_leader(
				&ringnl_sim_get_node(sim, i)->elect->result);
	} else {
		fail_trial(model, "the fault-free reference election failed");
	}
	attempt->has_reference = true;
	if (sim)
		ringnl_sim_free(sim);
}

/* The highest score must win under the rule that @alg declares. Returns 0 if any node may win. */
static u64 get_score(const struct model_state *model, const struct ringnl_alg *alg, u32 index)
{
	if (alg->winner == RINGNL_WINNER_BY_CAPACITY)
		return (u64)model->capacities[index] << 32 | model->ids[index];
	if (alg->winner == RINGNL_WINNER_SMALLEST)
		return U32_MAX - model->ids[index];
	return alg->winner == RINGNL_WINNER_LARGEST ? model->ids[index] : 0;
}

/* In these algorithms a participant may crash during the attempt, and then need not win. */
static bool tolerates_lost_members(const struct attempt *attempt)
{
	return attempt->params.alg->topology == RINGNL_TOPOLOGY_MEMBERS;
}

static bool is_leader_timing_dependent(const struct ringnl_alg *alg)
{
	return alg->winner == RINGNL_WINNER_RANDOM && alg->timing != RINGNL_TIMING_ROUNDS;
}

static void check_leader(struct model_state *model, struct attempt *attempt, u32 index,
			 const struct ringnl_result *result)
{
	const struct ringnl_alg *alg = result->alg;
	u32 winner = find_participant(model, attempt, result->leader);
	u32 participant_count = __builtin_popcount(attempt->participant_mask);

	if (alg != attempt->params.alg || result->seed != attempt->params.seed)
		return fail_trial(model, "node %u reports an election that it was not in", index);
	if (winner == MAX_NODES)
		return fail_trial(model, "node %u reports id %u, which is not a participant", index,
				  result->leader);
	attempt->leader = attempt->leader ?: result->leader;
	if (attempt->leader != result->leader)
		fail_trial(model, "one attempt elected ids %u and %u", attempt->leader,
			   result->leader);
	for (u32 other = 0; other < model->setup.node_count; other++) {
		bool is_contender = tolerates_lost_members(attempt) &&
						    result->node_count < participant_count ?
					    other == index :
					    is_participant(attempt, other);

		if (is_contender && get_score(model, alg, other) > get_score(model, alg, winner))
			fail_trial(model, "node %u reports id %u, but id %u has a higher score",
				   index, result->leader, model->ids[other]);
	}
	if (tolerates_lost_members(attempt) || model->trial->failed)
		return;
	if (result->node_count != participant_count)
		return fail_trial(model, "%u nodes took part, but the result has %u",
				  participant_count, result->node_count);
	if (!attempt->has_reference)
		run_reference(model, attempt);
	if (!is_leader_timing_dependent(alg) &&
	    ringnl_result_get_leader(result) != attempt->reference_leaders[index])
		fail_trial(model, "node %u reports id %u, and without faults id %u", index,
			   ringnl_result_get_leader(result), attempt->reference_leaders[index]);
}

static bool has_fixed_counts(const struct attempt *attempt)
{
	const struct ringnl_elect_params *params = &attempt->params;

	if (params->alg == &ringnl_ghs)
		return false;
	if (params->alg->topology == RINGNL_TOPOLOGY_GRAPH)
		return !params->initiator_mode || params->initiator_count == 1;
	return !tolerates_lost_members(attempt) && !is_leader_timing_dependent(params->alg);
}

static void check_counts(struct model_state *model, const struct attempt *attempt,
			 const struct ringnl_outcome *outcome)
{
	const u64 *sent_counts = has_fixed_counts(attempt) ? attempt->reference_sent_counts :
							     attempt->sent_counts;

	if (outcome->node_count < __builtin_popcount(attempt->participant_mask))
		return ringnl_trial_mark_goal(model->trial, GOAL_LOST_MEMBER);
	if (outcome->election_messages != sent_counts[RINGNL_CLASS_ELECTION] ||
	    outcome->announce_messages != sent_counts[RINGNL_CLASS_ANNOUNCE] ||
	    outcome->round_count != attempt->reference_round_count)
		fail_trial(model,
			   "%llu + %llu messages in %llu rounds should be %llu + %llu in %llu",
			   outcome->election_messages, outcome->announce_messages,
			   outcome->round_count, sent_counts[RINGNL_CLASS_ELECTION],
			   sent_counts[RINGNL_CLASS_ANNOUNCE], attempt->reference_round_count);
}

static void mark_cause_goal(struct model_state *model, enum ringnl_cause cause)
{
	static const u8 goals[__RINGNL_CAUSE_COUNT] = {
		[RINGNL_CAUSE_LATE] = GOAL_LATE,
		[RINGNL_CAUSE_RESTARTED] = GOAL_RESTARTED,
		[RINGNL_CAUSE_NO_REPLY] = GOAL_NO_REPLY,
		[RINGNL_CAUSE_NO_MAJORITY] = GOAL_NO_MAJORITY,
		[RINGNL_CAUSE_NO_MEMORY] = GOAL_NO_MEMORY,
		[RINGNL_CAUSE_BUSY] = GOAL_BUSY,
		[RINGNL_CAUSE_CANCELLED] = GOAL_CANCELLED,
	};

	static_assert(GOAL_RETRANSMITTED == 0, "0 must be a goal to which no cause maps");
	if (goals[cause])
		ringnl_trial_mark_goal(model->trial, goals[cause]);
}

static void check_success(struct model_state *model, const struct attempt *attempt, u32 index)
{
	const struct ringnl_node *node = ringnl_sim_get_node(model->sim, index);
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(node);
	u32 required_count = node->config.has_members ? ringnl_get_majority(node) :
							model->setup.node_count;

	model->is_calling[index] = false;
	if (outcome->state != RINGNL_CALL_DONE ||
	    outcome->call_id != RINGNL_GET_CALL_ID(attempt->id))
		fail_trial(model, "node %u has a result but not its outcome", index);
	if (outcome->leader != attempt->leader &&
	    attempt->params.alg->winner != RINGNL_WINNER_SEVERAL)
		fail_trial(model, "the outcome names id %u, the nodes %u", outcome->leader,
			   attempt->leader);
	if (outcome->node_count < required_count &&
	    !(attempt->params.minority && node->config.has_members))
		fail_trial(model, "%u nodes elected a leader, but %u are required",
			   outcome->node_count, required_count);
	check_counts(model, attempt, outcome);
	mark_cause_goal(model, outcome->fault.cause);
	if (outcome->attempt_count > 1)
		ringnl_trial_mark_goal(model->trial, GOAL_RETRIED);
	if (outcome->excluded_count)
		ringnl_trial_mark_goal(model->trial, GOAL_EXCLUDED);
	if (node->elect->call->is_reelection)
		ringnl_trial_mark_goal(model->trial, GOAL_FAILOVER);
}

static void check_failure(struct model_state *model, u32 index)
{
	const struct ringnl_outcome *outcome =
		ringnl_elect_get_outcome(ringnl_sim_get_node(model->sim, index));
	const struct ringnl_fault *fault = &outcome->fault;

	log_message(model, "node %u's call fails: cause %u, detail %u, at id %u, other id %u",
		    index, fault->cause, fault->detail, fault->id, fault->other_id);
	model->is_calling[index] = false;
	mark_cause_goal(model, fault->cause);
	/* Ids are distinct here, and all nodes run the same correct algorithms. */
	if (outcome->state != RINGNL_CALL_FAILED || outcome->leader || !fault->cause ||
	    fault->cause == RINGNL_CAUSE_DISAGREEMENT ||
	    fault->cause == RINGNL_CAUSE_DUPLICATE_ID || fault->cause == RINGNL_CAUSE_WRONG_PREV ||
	    fault->cause == RINGNL_CAUSE_UNKNOWN_ALG)
		fail_trial(model, "node %u's call failed with impossible cause %u", index,
			   fault->cause);
}

static const struct report *find_report(const struct model_state *model,
					const struct ringnl_result *result)
{
	for (u32 i = ringnl_min(model->report_count, MAX_REPORTS); i--;) {
		const struct report *report = &model->reports[i];

		if (report->seed == result->seed && report->epoch == result->epoch &&
		    report->leader == result->leader)
			return report;
	}
	return nullptr;
}

/* Wall clocks are correct here, so a finished election never supersedes a later one. */
static void check_adoption(struct model_state *model, u32 index, const struct ringnl_result *result)
{
	const struct report *report = find_report(model, result);

	ringnl_trial_mark_goal(model->trial, GOAL_ADOPTED);
	if (!result->leader)
		return;
	if (!report)
		return fail_trial(model, "node %u adopts id %u, which no attempt elected", index,
				  result->leader);
	if (report->report_time_ns < model->result_start_times_ns[index])
		fail_trial(model, "node %u adopts id %u, of an earlier election than its own",
			   index, result->leader);
	model->result_start_times_ns[index] = report->start_time_ns;
	checker_check_assignment(model, index, report->participant_mask);
}

static void check_result(struct model_state *model, u32 index, bool is_adopted)
{
	const struct ringnl_result *result = &ringnl_sim_get_node(model->sim, index)->elect->result;
	struct attempt *attempt;

	log_message(model, "node %u %s id %u, epoch %llu", index, is_adopted ? "adopts" : "reports",
		    result->leader, result->epoch);
	model->reported_leaders[index] = result->leader;
	if (is_adopted)
		return check_adoption(model, index, result);
	attempt = find_attempt(model, model->last_attempt_ids[index]);
	model->result_start_times_ns[index] = attempt->start_time_ns;
	if (!find_report(model, result))
		model->reports[model->report_count++ % MAX_REPORTS] = (struct report){
			.seed = result->seed,
			.epoch = result->epoch,
			.leader = result->leader,
			.participant_mask = attempt->participant_mask,
			.start_time_ns = attempt->start_time_ns,
			.report_time_ns = ringnl_sim_get_time_ns(model->sim),
		};
	check_leader(model, attempt, index, result);
	checker_check_assignment(model, index, attempt->participant_mask);
	if (index == attempt->caller && !model->trial->failed)
		check_success(model, attempt, index);
}

static void on_event(void *context, u32 index, enum ringnl_event event, const char *reason)
{
	struct model_state *model = context;

	if (event == RINGNL_EVENT_ELECTED) {
		check_result(model, index, reason);
	} else if (event == RINGNL_EVENT_FAILED) {
		check_failure(model, index);
	} else if (event == RINGNL_EVENT_CLEARED) {
		log_message(model, "node %u clears its result: %s", index, reason);
		model->reported_leaders[index] = 0;
	}
}

static void log_frame(const struct model_state *model, const char *action,
		      const struct ringnl_sim_frame *frame)
{
	static const char *const kinds[] = { RINGNL_KINDS(RINGNL_ROW_TRACE_NAME) };
	const struct ringnl_header *header = frame->header;
	const struct ringnl_wire_attempt *body = (const void *)(header + 1);

	log_message(model, "    %s %u > %u %s seq %u ack %u attempt %llx", action, frame->from,
		    frame->to, kinds[header->kind], be32_to_cpu(header->seq),
		    be32_to_cpu(header->ack),
		    ringnl_kind_is_reliable(header->kind) ? be64_to_cpu(body->attempt) : 0);
}

static bool on_frame(void *context, const struct ringnl_sim_frame *frame)
{
	log_frame(context, "send", frame);
	return true;
}

static void on_lost(void *context, const struct ringnl_sim_frame *frame)
{
	log_frame(context, "LOST", frame);
}

struct ringnl_sim_hooks checker_get_hooks(struct model_state *model)
{
	return (struct ringnl_sim_hooks){
		.context = model,
		.event = on_event,
		.trace = on_trace,
		.frame = model->trial->verbose ? on_frame : nullptr,
		.lost = model->trial->verbose ? on_lost : nullptr,
	};
}

void checker_reset_node(struct model_state *model, u32 index)
{
	model->reported_leaders[index] = 0;
	model->is_calling[index] = false;
	model->result_start_times_ns[index] = 0;
}

void checker_check_step(struct model_state *model)
{
	for (u32 index = 0; index < model->setup.node_count; index++) {
		const struct ringnl_elect *elect = ringnl_sim_get_node(model->sim, index)->elect;

		if (elect->result.leader != model->reported_leaders[index])
			fail_trial(model, "node %u's leader changed without an event", index);
		if (model->is_calling[index] && !elect->attempt)
			fail_trial(model, "node %u's call is running without an attempt", index);
	}
}
