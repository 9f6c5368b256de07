// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "trial.h"

void trial_init(struct trial *trial, const struct ringnl_alg *alg, u32 node_count, u64 seed)
{
	*trial = (struct trial){
		.node_count = node_count,
		.setup = { .shape = ringnl_sim_get_shape(alg), .seed = seed },
		.params = { .alg = alg,
			    .seed = seed,
			    .minority = !(alg->flags & RINGNL_ALG_NEEDS_MAJORITY) },
		.rng_state = ~seed,
	};
	for (u32 index = 0; index < node_count; index++)
		trial->ids[index] = index + 1;
}

u32 trial_random_below(struct trial *trial, u32 bound)
{
	return ringnl_splitmix(&trial->rng_state) % bound;
}

static void swap_ids(u32 *a, u32 *b)
{
	u32 old_a = *a;

	*a = *b;
	*b = old_a;
}

void trial_shuffle(struct trial *trial)
{
	for (u32 remaining = trial->node_count; remaining > 1; remaining--)
		swap_ids(&trial->ids[remaining - 1],
			 &trial->ids[trial_random_below(trial, remaining)]);
}

void trial_set_descending(struct trial *trial)
{
	for (u32 index = 0; index < trial->node_count; index++)
		trial->ids[index] = trial->node_count - index;
}

void trial_set_bit_reversed(struct trial *trial)
{
	for (u32 index = 1; index < trial->node_count; index++)
		trial->ids[index] = 1 + (trial->ids[index / 2] - 1) / 2 +
				    index % 2 * trial->node_count / 2;
}

bool trial_next_permutation(u32 *ids, u32 count)
{
	u32 tail = count - 1, larger = count - 1;

	while (tail && ids[tail - 1] > ids[tail])
		tail--;
	if (!tail)
		return false;
	while (ids[larger] < ids[tail - 1])
		larger--;
	swap_ids(&ids[tail - 1], &ids[larger]);
	for (u32 last = count - 1; tail < last; tail++, last--)
		swap_ids(&ids[tail], &ids[last]);
	return true;
}

void trial_add_initiator(struct trial *trial, u32 index)
{
	trial->params.initiator_mode = RINGNL_INITIATORS_NAMED;
	trial->initiators[trial->params.initiator_count++] = trial->ids[index];
}

static u32 count_live_nodes(const struct trial *trial)
{
	u32 live_count = 0;

	for (u32 index = 0; index < trial->node_count; index++)
		live_count += !trial->is_crashed[index];
	return live_count;
}

void trial_pick_initiators(struct trial *trial, u32 count)
{
	u32 remaining = count_live_nodes(trial);

	for (u32 index = 0; index < trial->node_count; index++)
		if (!trial->is_crashed[index] &&
		    trial_random_below(trial, remaining--) < count - trial->params.initiator_count)
			trial_add_initiator(trial, index);
}

void trial_bound_delays(struct trial *trial)
{
	/* A round must also cover the offset between two clocks. */
	u32 max_delay_ns = TRIAL_MAX_DELAY_NS /
				   (trial->params.alg->timing == RINGNL_TIMING_ROUNDS ? 4 : 1) -
			   1;
	struct ringnl_sim_network *network = &trial->setup.network;

	trial->params.round_ns = TRIAL_MAX_DELAY_NS;
	network->delay_ns = 1 + trial_random_below(trial, max_delay_ns);
	/* More jitter would spread the start times too far, and abort the attempt. */
	network->jitter_ns = ringnl_min(max_delay_ns - network->delay_ns,
					max_delay_ns / 2 / sqrt(trial->node_count));
}

u32 trial_get_index(const struct trial *trial, u32 id)
{
	u32 index = 0;

	while (index < trial->node_count && trial->ids[index] != id)
		index++;
	trial_assert(trial, index < trial->node_count);
	return index;
}

static void on_trace(void *context, u32 index, const struct ringnl_trace *trace)
{
	struct trial *trial = context;
	u64 now_ns = ringnl_sim_get_time_ns(trial->sim);

	if (trace->step == RINGNL_STEP_BEGIN) {
		if (trace->attempt != trial->attempt)
			trial->first_start_ns = now_ns;
		trial->attempt = trace->attempt;
		trial->last_start_ns = now_ns;
	} else if (trace->step == RINGNL_STEP_DECIDE) {
		if (trace->value == trial->ids[index])
			trial->win_time_ns = now_ns;
		trial->last_decision_ns = now_ns;
	} else if (trace->step == RINGNL_STEP_ABORT && trace->attempt == trial->attempt) {
		trial->slow_abort_count += trace->value == RINGNL_CAUSE_SLOW;
	}
	if (trial->observer.trace)
		trial->observer.trace(trial->observer.context, index, trace);
}

static bool is_running(struct trial *trial)
{
	return ringnl_elect_get_outcome(ringnl_sim_get_node(trial->sim, 0))->state ==
	       RINGNL_CALL_RUNNING;
}

/* Does not crash a node that has already published the result, because its election is over. */
static void inject_fault(struct trial *trial, const struct trial_fault *fault, u64 start_time_ns)
{
	while (is_running(trial) && ringnl_sim_step(trial->sim, start_time_ns + fault->delay_ns))
		continue;
	if (!is_running(trial))
		return;
	if (fault->stall_ns) {
		ringnl_sim_stall(trial->sim, fault->index, fault->stall_ns);
	} else if (ringnl_sim_get_node(trial->sim, fault->index)->elect->attempt) {
		ringnl_sim_crash(trial->sim, fault->index);
		trial->is_crashed[fault->index] = true;
	}
}

static void inject_faults(struct trial *trial)
{
	u64 start_time_ns;

	while (!trial->attempt && is_running(trial))
		ringnl_sim_step(trial->sim, RINGNL_NEVER);
	start_time_ns = trial->first_start_ns;
	for (u32 i = 0; i < trial->fault_count; i++)
		inject_fault(trial, &trial->faults[i], start_time_ns);
}

/* Opens the sessions in advance: a handshake triples the delay of a link's first message. */
static void open_all_links(struct trial *trial)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_bully,
						    .initiator_mode = RINGNL_INITIATORS_ALL };

	assert_null(ringnl_sim_call(trial->sim, 0, &params));
	trial_assert(trial, ringnl_sim_wait_for_outcome(trial->sim, 0)->state == RINGNL_CALL_DONE);
	for (u32 index = 0; index < trial->node_count; index++)
		ringnl_sim_get_node(trial->sim, index)->elect->result.leader = 0;
	trial->attempt = 0;
	trial->slow_abort_count = 0;
}

void trial_run(struct trial *trial)
{
	const char *error = nullptr;

	trial->setup.node_count = trial->node_count;
	trial->setup.ids = trial->ids;
	trial->setup.hooks = (struct ringnl_sim_hooks){ .context = trial, .trace = on_trace };
	trial->params.initiators = trial->initiators;
	trial->started_count = trial->node_count;
	if (!ringnl_is_started_by_all(trial->params.alg, trial->params.initiator_mode))
		trial->started_count = trial->params.initiator_count	  ?:
					       trial->params.leader_count ?:
									    1;

	trial->sim = ringnl_sim_new(&trial->setup, &error);
	trial_check(trial, trial->sim, error, __FILE__, __LINE__);
	if (trial->params.round_ns && trial->params.alg->topology == RINGNL_TOPOLOGY_MEMBERS)
		open_all_links(trial);
	for (u32 index = 0; index < trial->node_count; index++)
		if (trial->is_crashed[index])
			ringnl_sim_crash(trial->sim, index);
	error = ringnl_sim_call(trial->sim, 0, &trial->params);
	trial_check(trial, !error, error, __FILE__, __LINE__);
	inject_faults(trial);
	trial->outcome = *ringnl_sim_wait_for_outcome(trial->sim, 0);
	for (u32 index = 0; index < trial->node_count; index++)
		trial->leader_ids[index] = ringnl_result_get_leader(
			&ringnl_sim_get_node(trial->sim, index)->elect->result);
	trial_assert(trial, ringnl_sim_free(trial->sim) == 0);
}

/* The highest score must win. Returns 0 if any node may win. */
static u64 get_score(const struct trial *trial, u32 index)
{
	const u32 *capacities = trial->setup.capacities;

	switch (trial->params.alg->winner) {
	case RINGNL_WINNER_LARGEST:
		return trial->ids[index];
	case RINGNL_WINNER_SMALLEST:
		return U32_MAX - trial->ids[index];
	case RINGNL_WINNER_BY_CAPACITY:
		return (u64)(capacities ? capacities[index] : 0) << 32 | trial->ids[index];
	default:
		return 0;
	}
}

static void check_winners(const struct trial *trial)
{
	bool has_several = trial->params.alg->winner == RINGNL_WINNER_SEVERAL;
	u32 winner_count = 0;

	for (u32 index = 0; index < trial->node_count; index++) {
		u32 winner;

		if (trial->is_crashed[index])
			continue;
		winner = trial_get_index(trial, trial->leader_ids[index]);
		winner_count += winner == index;
		trial_assert(trial, !trial->is_crashed[winner] &&
					    trial->leader_ids[winner] == trial->ids[winner]);
		trial_assert(trial, get_score(trial, winner) >= get_score(trial, index));
		trial_assert(trial,
			     has_several || trial->leader_ids[index] == trial->outcome.leader);
	}
	trial_assert(trial, winner_count == (has_several ? trial->started_count : 1));
}

void trial_elect(struct trial *trial)
{
	const struct ringnl_alg *alg = trial->params.alg;
	u32 live_count = count_live_nodes(trial);

	trial_run(trial);
	trial_assert(trial, trial->outcome.state == RINGNL_CALL_DONE);
	check_winners(trial);
	/* A time that the trace did not set is 0, and would satisfy every bound. */
	trial_assert(trial, trial->first_start_ns && trial->win_time_ns >= trial->first_start_ns);
	if (count_live_nodes(trial) < live_count)
		return;
	trial_assert(trial, trial->outcome.node_count == live_count);
	if (alg->most_messages && !trial->setup.edges)
		trial_assert(trial,
			     trial->outcome.election_messages <=
				     alg->most_messages(trial->node_count, trial->started_count));
	if (alg->min_rounds)
		trial_assert(trial, trial->outcome.round_count >= alg->min_rounds(live_count, 1));
}

struct ringnl_theory_case trial_get_theory_case(const struct trial *trial)
{
	return (struct ringnl_theory_case){
		.alg = trial->params.alg,
		.node_count = trial->node_count,
		.ids = trial->ids,
		.initiator_count = trial->started_count,
		.initiator_ids = trial->params.initiator_count ? trial->initiators : nullptr,
		.edge_count = trial->setup.edge_count,
		.diameter = trial->params.diameter,
	};
}

void trial_check(const struct trial *trial, bool is_true, const char *message, const char *file,
		 int line)
{
	const struct ringnl_outcome *outcome = &trial->outcome;

	if (is_true)
		return;
	print_error("%s, seed %llu, ids", trial->params.alg->name, trial->setup.seed);
	for (u32 index = 0; index < trial->node_count; index++)
		print_error(trial->is_crashed[index] ? " (%u)" : " %u", trial->ids[index]);
	print_error(": leader %u, %llu + %llu messages, %llu rounds, %u attempts, last cause %d\n",
		    outcome->leader, outcome->election_messages, outcome->announce_messages,
		    outcome->round_count, outcome->attempt_count, outcome->fault.cause);
	_assert_true(false, message, file, line);
}

void sample_add(struct sample *sample, double value)
{
	sample->count++;
	sample->sum += value;
	sample->sum_of_squares += value * value;
}

void sample_assert_mean(const struct sample *sample, double expected)
{
	double mean = sample->sum / sample->count;
	double error =
		sqrt((sample->sum_of_squares / sample->count - mean * mean) / (sample->count - 1));

	print_message("# mean %.4f +- %.4f, expected %.4f\n", mean, error, expected);
	assert_true(fabs(mean - expected) <= 4 * error);
}
