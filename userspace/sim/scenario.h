/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one simulated election as the user describes it, from building the ring to the outcome. */
#ifndef RINGNL_SIM_SCENARIO_H
#define RINGNL_SIM_SCENARIO_H

#include "assignment.h"
#include "graph.h"
#include "order.h"
#include "schedule.h"
#include "sim.h"
#include "trace/theory.h"

struct ringnl_link_delay {
	u32 ids[2];
	u64 delay_ns; /* in both directions */
};

/* The edges, the schedule and the link delays must refer to ids of the ring. */
struct ringnl_scenario {
	struct ringnl_elect_params params; /* its seed also determines the id order and faults */
	const char *ring_name; /* optional; shown in the trace */
	u32 node_count;
	const u32 *ids; /* NULL for the ids 1 to node_count, arranged by @order */
	enum ringnl_order order;
	const u32 *capacities;
	const struct ringnl_edge *edges; /* pairs of ids */
	u32 edge_count;
	struct ringnl_graph_spec graph; /* generates the edges of each run, instead of @edges */
	struct ringnl_schedule schedule;
	const struct ringnl_link_delay *link_delays;
	u32 link_delay_count;
	bool cabled; /* no member list, even if the election could then survive a crash */
	bool starts_by_traversal; /* as in the kernel, instead of at one instant */
	bool has_shared_seed; /* every node draws the same random numbers */
	bool needs_assignment; /* store which superpeer serves which nodes in the result */
	bool counts_only; /* the outcome's frame count and elapsed time are not needed */
	struct ringnl_sim_network network;
};

/* The nodes that consider themselves leaders, from @time_ns on. */
struct ringnl_leaders {
	u64 time_ns;
	u32 *ids;
	u32 count;
};

struct ringnl_failed_call {
	u32 caller;
	u64 time_ns;
	struct ringnl_outcome outcome;
};

struct ringnl_sim_result {
	bool succeeded;
	const char *error; /* if not NULL, there is no outcome */
	const struct ringnl_change *failed_change; /* what @error refers to, if not NULL */
	const struct ringnl_link_delay *failed_link_delay; /* the same */
	u32 rejected_id; /* the same, if not 0 */
	bool is_usage_error; /* the ring could not be built */
	struct ringnl_outcome outcome;
	u64 end_time_ns; /* since the algorithm first started */
	u32 change_count; /* changes of the schedule that happened before the end */

	/* Only with watch_ns or a call trigger. */
	bool has_quorum; /* at the end, some part of the network may elect a leader */
	bool is_stable; /* and each such part has one */
	struct ringnl_leaders final_leaders; /* if is_stable */
	u64 failover_ns; /* from the last change to the end */
	struct ringnl_outcome *split_outcome; /* of the call that found the final graph split */

	/* Only with a call trigger. */
	struct ringnl_leaders *history;
	u32 history_count;
	struct ringnl_failed_call *failed_calls;
	u32 failed_call_count;

	/* Only with needs_assignment and superpeers. */
	struct ringnl_assignment_table assignment; /* of the outcome */
	struct ringnl_assignment_table final_assignment; /* if is_stable, with a single result */
};

enum ringnl_sim_shape ringnl_scenario_get_shape(const struct ringnl_scenario *scenario);

/* Returns @result->succeeded. @recorder may be NULL. */
bool ringnl_scenario_run(const struct ringnl_scenario *scenario, struct ringnl_recorder *recorder,
			 struct ringnl_sim_result *result);

/* Needed only after a run with watch_ns, a call trigger or needs_assignment. */
void ringnl_sim_result_free(struct ringnl_sim_result *result);

/* Estimates the message count by formula or from two small runs. Returns 0 if at most @limit. */
double ringnl_scenario_estimate_messages(const struct ringnl_scenario *scenario, double limit);

void ringnl_scenario_predict(const struct ringnl_scenario *scenario,
			     struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT]);

#endif
