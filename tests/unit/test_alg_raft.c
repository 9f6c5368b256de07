// SPDX-License-Identifier: GPL-2.0-only
/* Checks every step of raft against the paper's rules, with delays, stalls and crashes. */
#include "trial.h"

#define MAX_NODES 9
#define RUN_COUNT 400

struct term {
	u32 candidate_count;
	u32 leader;
	bool has_voted[MAX_NODES];
	u32 vote_counts[MAX_NODES]; /* the votes that each node has received, its own included */
};

/* The history of the last attempt, from the trace. */
struct history {
	struct trial trial;
	u64 attempt;
	u32 current_terms[MAX_NODES];
	struct term terms[RINGNL_MAX_PHASES + 1];
	u32 candidate_count; /* these are over all terms */
	u32 leader_count;
	u32 last_term;
};

static void record_vote(struct history *history, struct term *term, u32 voter)
{
	trial_assert(&history->trial, !term->has_voted[voter]);
	term->has_voted[voter] = true;
}

static bool is_granted_vote(const struct ringnl_msg *msg)
{
	return !strcmp(ringnl_raft.types[msg->type].name, "VOTE") && ringnl_arg(msg, 1);
}

static void check_step(void *context, u32 index, const struct ringnl_trace *trace)
{
	struct history *history = context;
	struct trial *trial = &history->trial;
	struct term *term;

	if (trace->alg != &ringnl_raft || trace->attempt != trial->attempt)
		return;
	if (history->attempt != trace->attempt)
		*history = (struct history){ .trial = *trial, .attempt = trace->attempt };
	term = &history->terms[history->current_terms[index]];

	if (trace->step == RINGNL_STEP_PHASE) {
		trial_assert(trial, trace->value > history->current_terms[index]);
		history->current_terms[index] = trace->value;
		history->last_term = ringnl_max(history->last_term, trace->value);
	} else if (trace->step == RINGNL_STEP_ROLE && trace->value == RINGNL_ROLE_CANDIDATE) {
		record_vote(history, term, index);
		term->vote_counts[index]++;
		term->candidate_count++;
		history->candidate_count++;
	} else if (trace->step == RINGNL_STEP_SEND && is_granted_vote(trace->msg)) {
		record_vote(history, &history->terms[ringnl_arg(trace->msg, 0)], index);
	} else if (trace->step == RINGNL_STEP_RECEIVE && is_granted_vote(trace->msg)) {
		history->terms[ringnl_arg(trace->msg, 0)].vote_counts[index]++;
	} else if (trace->step == RINGNL_STEP_DECIDE && trace->value == trial->ids[index]) {
		trial_assert(trial, !term->leader);
		trial_assert(trial, 2 * term->vote_counts[index] > trial->node_count);
		term->leader = trace->value;
		history->leader_count++;
	} else if (trace->step == RINGNL_STEP_DECIDE) {
		trial_assert(trial, trace->value == term->leader);
	}
}

static struct trial *init_history(struct history *history, u32 node_count, u64 seed)
{
	memset(history, 0, sizeof(*history));
	trial_init(&history->trial, &ringnl_raft, node_count, seed);
	trial_shuffle(&history->trial);
	trial_bound_delays(&history->trial);
	history->trial.observer = (struct ringnl_sim_hooks){ .context = history,
							     .trace = check_step };
	return &history->trial;
}

static void crash_random_members(struct trial *trial, u32 count)
{
	while (count) {
		u32 index = 1 + trial_random_below(trial, trial->node_count - 1);

		count -= !trial->is_crashed[index];
		trial->is_crashed[index] = true;
	}
}

/* A candidate sends to all n - 1 others, and each live one replies. */
static void elect_and_check_counts(struct history *history, u32 live_count)
{
	struct trial *trial = &history->trial;
	u32 n = trial->node_count;

	trial_elect(trial);
	trial_assert(trial, trial->outcome.leader == history->terms[history->last_term].leader);
	trial_assert(trial, trial->outcome.election_messages ==
				    history->candidate_count * (n - 1 + live_count - 1));
	trial_assert(trial, trial->outcome.announce_messages == history->leader_count * (n - 1));
}

static void test_majority_elects_without_crashed_members(void **state)
{
	static struct history history;
	u32 split_vote_count = 0;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		struct trial *trial = init_history(&history, 1 + seed % MAX_NODES, seed);
		u32 crash_count = trial_random_below(trial, (trial->node_count + 1) / 2);

		crash_random_members(trial, crash_count);
		elect_and_check_counts(&history, trial->node_count - crash_count);
		/* While the delay bound holds, no timer expires before the leader's HEARTBEAT. */
		trial_assert(trial, history.leader_count == 1);
		split_vote_count += !history.terms[1].leader;
	}
	print_message("# %u of %u had a split vote\n", split_vote_count, RUN_COUNT);
	assert_in_range(split_vote_count, 1, RUN_COUNT / 4);
}

static void test_half_of_the_members_elects_no_leader(void **state)
{
	static struct history history;

	for (u64 seed = 0; seed < 40; seed++) {
		struct trial *trial = init_history(&history, 2 + seed % (MAX_NODES - 1), seed);
		u32 crash_count = (trial->node_count + 1) / 2;

		/* The members crash after the start, but before the first timeout. */
		if (crash_count <= ARRAY_SIZE(trial->faults)) {
			trial->fault_count = crash_count;
			for (u32 i = 0; i < crash_count; i++)
				trial->faults[i] = (struct trial_fault){ 1 + i,
									 8 * TRIAL_MAX_DELAY_NS };
		} else {
			crash_random_members(trial, crash_count);
		}
		trial_run(trial);
		trial_assert(trial, trial->outcome.fault.cause == RINGNL_CAUSE_NO_MAJORITY);
		trial_assert(trial, !history.leader_count);
		trial_assert(trial, !trial->fault_count || history.last_term > 1);
	}
}

static void test_minority_option_is_rejected(void **state)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_raft, .minority = true };

	assert_string_equal(ringnl_elect_validate_params(&params),
			    "this algorithm needs the votes of a majority: omit --minority");
}

/* Two of at least five members crash around the time of the first timeout. */
static void test_election_survives_crashes(void **state)
{
	static struct history history;
	u32 no_retry_count = 0;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		struct trial *trial = init_history(&history, 5 + seed % 5, seed);
		u64 delay_ns = 9 * TRIAL_MAX_DELAY_NS;

		trial->fault_count = 2;
		for (u32 i = 0; i < trial->fault_count; i++) {
			delay_ns += trial_random_below(trial, 4 * TRIAL_MAX_DELAY_NS);
			trial->faults[i].index = 1 +
						 trial_random_below(trial, trial->node_count - 1);
			trial->faults[i].delay_ns = delay_ns;
		}
		trial_elect(trial);
		no_retry_count += trial->outcome.attempt_count == 1 &&
				  trial->outcome.node_count < trial->node_count;
	}
	print_message("# %u of %u finished without a retry\n", no_retry_count, RUN_COUNT);
	assert_in_range(no_retry_count, RUN_COUNT / 4, RUN_COUNT);
}

/* Retransmissions and stalls exceed the timeouts, so later terms replace elected leaders. */
static void test_term_has_one_leader_despite_delays(void **state)
{
	static struct history history;
	u32 replaced_count = 0;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		struct trial *trial = init_history(&history, 2 + seed % (MAX_NODES - 1), seed);

		trial->setup.network.loss_ppm = seed % 3 * 20000;
		trial->fault_count = 1;
		trial->faults[0] = (struct trial_fault){
			.index = trial_random_below(trial, trial->node_count),
			.delay_ns = 10 * TRIAL_MAX_DELAY_NS +
				    trial_random_below(trial, 5 * TRIAL_MAX_DELAY_NS),
			.stall_ns = 1 + trial_random_below(trial, 40 * TRIAL_MAX_DELAY_NS),
		};
		elect_and_check_counts(&history, trial->node_count);
		replaced_count += history.leader_count > 1;
	}
	print_message("# %u of %u replaced a leader\n", replaced_count, RUN_COUNT);
	assert_in_range(replaced_count, RUN_COUNT / 20, RUN_COUNT);
}

/* The earliest of n timeouts that are uniform from 10 D to (10 + 2n) D has this mean. */
static void test_first_timeout_and_winner_are_random(void **state)
{
	enum {
		NODE_COUNT = 5
	};
	struct sample timeouts = {}, wins[NODE_COUNT] = {};
	static struct history history;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		struct trial *trial = init_history(&history, NODE_COUNT, seed);

		trial->setup.network = (struct ringnl_sim_network){ .delay_ns = 100 };
		trial_elect(trial);
		sample_add(&timeouts, (double)(trial->win_time_ns - trial->first_start_ns) /
					      TRIAL_MAX_DELAY_NS);
		for (u32 index = 0; index < NODE_COUNT; index++)
			sample_add(&wins[index], trial->outcome.leader == trial->ids[index]);
	}
	sample_assert_mean(&timeouts, 10 + 2.0 * NODE_COUNT / (NODE_COUNT + 1));
	for (u32 index = 0; index < NODE_COUNT; index++)
		sample_assert_mean(&wins[index], 1.0 / NODE_COUNT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_majority_elects_without_crashed_members),
		cmocka_unit_test(test_half_of_the_members_elects_no_leader),
		cmocka_unit_test(test_minority_option_is_rejected),
		cmocka_unit_test(test_election_survives_crashes),
		cmocka_unit_test(test_term_has_one_leader_despite_delays),
		cmocka_unit_test(test_first_timeout_and_winner_are_random),
	};

	return cmocka_run_group_tests_name("raft", tests, nullptr, nullptr);
}
