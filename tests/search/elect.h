/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * State of the fault search for elections. elect.c injects the faults, and elect_checker.c checks
 * the invariants.
 */
#ifndef RINGNL_SEARCH_ELECT_H
#define RINGNL_SEARCH_ELECT_H

#include "search.h"
#include "../lib/sim_control.h"

#define MAX_NODES 24
#define MAX_ATTEMPTS 64
#define MAX_REPORTS 4096

enum coverage_goal {
	GOAL_RETRANSMITTED,
	GOAL_RETRIED,
	GOAL_EXCLUDED,
	GOAL_LOST_MEMBER,
	GOAL_LATE,
	GOAL_RESTARTED,
	GOAL_NO_REPLY,
	GOAL_NO_MAJORITY,
	GOAL_NO_MEMORY,
	GOAL_BUSY,
	GOAL_CANCELLED,
	GOAL_REPLAY_DROPPED,
	GOAL_FAILOVER,
	GOAL_ADOPTED,
	GOAL_SUPERPEER_REPLACED,
	GOAL_COUNT
};

/* One attempt, reconstructed from the trace. */
struct attempt {
	u64 id;
	u64 start_time_ns;
	struct ringnl_elect_params params;
	u32 initiator_ids[MAX_NODES];
	u32 caller;
	bool is_reelection;
	u32 participant_mask; /* a bit for each node index */
	u32 edge_masks[MAX_NODES]; /* on a graph: the neighbours of each participant */
	u32 leader; /* the first that a node reported */
	u64 sent_counts[__RINGNL_CLASS_COUNT];
	u32 term_leaders[RINGNL_MAX_PHASES + 1]; /* raft: the id that has won each term, or 0 */
	/* Results of the same election among the same nodes, without faults. */
	bool has_reference;
	u32 reference_leaders[MAX_NODES];
	u64 reference_sent_counts[__RINGNL_CLASS_COUNT];
	u64 reference_round_count;
};

/* The first report of a result by any node. */
struct report {
	u64 seed;
	u64 epoch;
	u32 leader;
	u32 participant_mask;
	u64 start_time_ns; /* of the attempt that produced it */
	u64 report_time_ns;
};

struct model_state {
	struct ringnl_trial *trial;
	struct ringnl_sim *sim;
	struct ringnl_sim_setup setup;
	u32 ids[MAX_NODES];
	u32 capacities[MAX_NODES];
	struct ringnl_edge edges[2 * MAX_NODES];
	const struct ringnl_alg *alg;
	u64 watch_ns;
	u64 step_count;
	u64 stall_end_ns;

	struct attempt attempts[MAX_ATTEMPTS];
	u32 attempt_count;
	u64 last_attempt_ids[MAX_NODES];
	u32 reported_leaders[MAX_NODES]; /* according to each node's last event */
	bool is_calling[MAX_NODES];
	/* When the attempt of each node's last result began. */
	u64 result_start_times_ns[MAX_NODES];
	struct report reports[MAX_REPORTS];
	u32 report_count;
};

struct ringnl_sim_hooks checker_get_hooks(struct model_state *model);
void checker_check_step(struct model_state *model);
void checker_check_assignment(struct model_state *model, u32 index, u32 participant_mask);
void checker_reset_node(struct model_state *model, u32 index);

__attribute__((format(printf, 2, 3))) void log_message(const struct model_state *model,
						       const char *format, ...);

#define fail_trial(model, ...) ringnl_trial_fail((model)->trial, __VA_ARGS__)

#endif
