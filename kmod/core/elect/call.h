/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a call, which is one request for an election. Only the calling node has it. */
#ifndef RINGNL_CORE_CALL_H
#define RINGNL_CORE_CALL_H

#include "attempt.h"
#include "round_length.h"

struct ringnl_call {
	struct ringnl_elect_params params;
	struct ringnl_call_timing timing;
	struct ringnl_fault suspected_link; /* a suspected link that delays the current traversal */
	struct ringnl_fault exclusion_fault; /* why the last member was excluded */
	struct ringnl_set excluded;
	struct ringnl_wire_route route; /* if is_graph */
	enum ringnl_kind expected_kind; /* the traversal in progress */
	u64 start_time_ns;
	u64 traversal_start_ns;
	u64 next_termination_ns; /* when to send a delayed TERMINATION, or 0 */
	u64 send_receive_count; /* from the last TERMINATION, or RINGNL_NEVER */
	u64 epoch;
	u32 *superpeers; /* all of them, if they do not fit in outcome.ids */
	u32 superpeer_capacity;
	u32 min_id;
	u32 initiator_count;
	u16 serial; /* of the current attempt, from 1 */
	u8 page; /* of superpeers: the one that TERMINATION collects */
	bool is_reelection;
	bool is_graph; /* the algorithm runs on the members' links */
	bool is_suspended; /* the next attempt waits for this node's new configuration */
	bool has_pinged; /* every member has been sent a keepalive */
	struct ringnl_outcome outcome; /* outcome.ids and what follows are not cleared */
	u32 initiator_ids[RINGNL_MAX_IDS];
};

void ringnl_call_reelection(struct ringnl_node *node, const struct ringnl_elect_params *params,
			    const struct ringnl_peer *excluded);
bool ringnl_is_own_call(const struct ringnl_node *node, u64 attempt_id);
void ringnl_call_on_abort(struct ringnl_node *node, const struct ringnl_fault *fault);
void ringnl_call_on_link_suspected(struct ringnl_node *node, const struct ringnl_fault *fault);
void ringnl_call_on_link_failed(struct ringnl_node *node, const struct ringnl_fault *fault);
void ringnl_call_resume(struct ringnl_node *node);
struct ringnl_fault ringnl_call_check_majority(const struct ringnl_node *node);
void ringnl_call_run_timer(struct ringnl_node *node);
void ringnl_call_finish(struct ringnl_node *node, enum ringnl_call_state state);
u64 ringnl_call_get_remaining_ns(const struct ringnl_node *node);

#endif
