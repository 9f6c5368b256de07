/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface of elections to the host and to node.c. attempt.h describes the implementation. */
#ifndef RINGNL_CORE_ELECT_H
#define RINGNL_CORE_ELECT_H

#include "core/link/link.h"
#include "alg.h"

/* The part of a result that exists only with RINGNL_WINNER_SEVERAL. */
struct ringnl_assignment {
	u32 superpeer; /* of this node; 0 if it took no part in the election */
	u32 served_count; /* the nodes whose superpeer this node is, including itself */
	u32 superpeer_count;
	u32 leader_count; /* these three are the parameters for a re-election */
	u32 leaders_ppm;
	u32 max_peers;
};

/* The result of the last election. Every node stores it. */
struct ringnl_result {
	const struct ringnl_alg *alg;
	u64 epoch; /* orders results */
	u64 seed;
	u64 round_ns;
	u64 watch_ns;
	/*
	 * 0 before any election, and after the failure detector has cleared it. With superpeers,
	 * the one that serves the caller: all nodes probe it, and it watches the others.
	 */
	u32 leader;
	u32 node_count;
	struct ringnl_assignment assignment;
	bool minority;
	bool is_graph; /* the algorithm ran on the members' links */
};

static inline bool ringnl_result_has_assignment(const struct ringnl_result *result)
{
	return result->leader && result->alg->winner == RINGNL_WINNER_SEVERAL;
}

/* The leader that the node reports: with superpeers, its own. 0 if it has none. */
static inline u32 ringnl_result_get_leader(const struct ringnl_result *result)
{
	return ringnl_result_has_assignment(result) ? result->assignment.superpeer : result->leader;
}

/* The failure detector of --watch. */
struct ringnl_detector {
	u64 deadline_ns;
	u32 lost_leader;
	u8 missed_probe_count; /* consecutive */
	u8 reelection_count; /* since the leader was cleared; saturates */
	u8 backoff_count; /* on the leader: intervals until it may call again */
};

struct ringnl_elect {
	struct ringnl_attempt *attempt; /* the attempt that this node is in, or NULL */
	struct ringnl_call *call; /* the last election called here, or NULL */
	u64 call_id; /* of that attempt, or of the last */
	u32 frame_count_base; /* node->frames_sent at the first attempt of that call */
	struct ringnl_result result;
	struct ringnl_detector detector;
};

/*
 * With these ops, an algorithm starts only when the host says so. The caller calls schedule() when
 * START has returned. That must call ringnl_elect_set_start_time() on each node, with the time at
 * which @delay_ns will have passed.
 */
struct ringnl_start_ops {
	void (*schedule)(struct ringnl_node *caller, u64 attempt_id, u64 delay_ns);
};

/* Ignores a node that is not in the attempt @attempt_id. Changes only the node's timer. */
void ringnl_elect_set_start_time(struct ringnl_node *node, u64 attempt_id, u64 start_ns);

/* Returns an error message if @params is invalid on every ring, or else NULL. */
const char *ringnl_elect_validate_params(const struct ringnl_elect_params *params);

/* The number of superpeers that @params requests for @node_count nodes, or 0. */
u32 ringnl_elect_count_leaders(const struct ringnl_elect_params *params, u32 node_count);

/*
 * Start an election. It ends with an ELECTED or FAILED event, at which the outcome is final. On
 * failure, leaves the current attempt running, and returns -EINVAL, -EBUSY or -ENOMEM with a
 * message in *@error, which is otherwise NULL.
 */
int ringnl_elect_call(struct ringnl_node *node, const struct ringnl_elect_params *params,
		      u64 now_ns, const char **error);
void ringnl_elect_cancel(struct ringnl_node *node, u64 now_ns);

/* NULL if no election was ever called here. */
const struct ringnl_outcome *ringnl_elect_get_outcome(const struct ringnl_node *node);

/*
 * The superpeers of the last call, clockwise from this node, or NULL unless it has succeeded. With
 * more than RINGNL_MAX_NODES nodes, only the first RINGNL_MAX_IDS.
 */
const u32 *ringnl_elect_get_superpeers(const struct ringnl_node *node, u32 *count);

/* For node.c. */
void ringnl_elect_receive(struct ringnl_node *node, const struct ringnl_frame *frame);
void ringnl_elect_run_timer(struct ringnl_node *node);
void ringnl_elect_on_link_suspected(struct ringnl_node *node, struct ringnl_peer *peer);
void ringnl_elect_on_link_failed(struct ringnl_node *node, struct ringnl_peer *peer);
void ringnl_elect_on_link_restarted(struct ringnl_node *node, struct ringnl_peer *peer);
bool ringnl_elect_can_resume(const struct ringnl_node *node, const struct ringnl_peer *peer);
bool ringnl_elect_is_prev(const struct ringnl_node *node, const struct ringnl_peer *peer);
void ringnl_elect_interrupt(struct ringnl_node *node, bool keeps_members);
void ringnl_elect_resume(struct ringnl_node *node);
void ringnl_elect_free(struct ringnl_node *node);

#endif
