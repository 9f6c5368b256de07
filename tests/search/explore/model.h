/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The model for the exhaustive search: three candidates that run the real lease code, in a mock
 * host whose state is small enough to copy and hash. The link gives no guarantee: a frame may
 * arrive at any later time, any number of times or never, even after either node has restarted.
 */
#ifndef RINGNL_EXPLORE_MODEL_H
#define RINGNL_EXPLORE_MODEL_H

#include "core/lease/lease.h"

#define MEMBER_COUNT 3
#define MAX_FRAMES 256

enum transition_kind {
	TRANSITION_TIMER, /* advance to the member's timer; other members' timers are late */
	TRANSITION_WAIT, /* advance until the member's promise or abstention ends */
	TRANSITION_RELEASE, /* the member releases the lease */
	TRANSITION_RESTART,
	TRANSITION_DELIVER, /* deliver the frame */
	TRANSITION_EXCHANGE, /* deliver the request, and then its reply */
};

struct transition {
	enum transition_kind kind;
	u32 target; /* a member index or a frame index */
};

struct clock_model {
	u32 clock_percent[MEMBER_COUNT];
	/* Tokens then increase only through stored state, so no member may restart. */
	bool has_frozen_wall_clocks;
};

/* All state that a transition can change, except for the members' leases. */
struct model_state {
	u64 now_ns;
	u64 last_token;
	u64 frames_hash;
	u64 member_hashes[MEMBER_COUNT];
	u32 boot_counts[MEMBER_COUNT];
	u32 frame_count;
	u32 last_holder; /* an id, or 0 */
	u32 holder_change_count;
	const char *violation;
};

#define LEASE_WORDS                                            \
	((offsetof(struct ringnl_lease, members) +             \
	  MEMBER_COUNT * sizeof(struct ringnl_lease_member)) / \
	 sizeof(u64))

struct snapshot {
	struct model_state model;
	u64 leases[MEMBER_COUNT][LEASE_WORDS];
};

extern struct model_state model;

/* Resets the model: all members have joined, finished abstaining, and just begun to campaign. */
void model_init(const struct clock_model *clock_model);

/* Returns false, and changes nothing, if @transition is not enabled in the current state. */
bool model_apply_transition(struct transition transition);

/* Returns the index of the newest frame from member @from to member @to. */
u32 model_find_last_frame(u32 from, u32 to);

bool model_has_open_ballot(u32 index);
u64 model_get_hash(void);
void model_save(struct snapshot *snapshot);
void model_restore(const struct snapshot *snapshot);
void model_print_transition(struct transition transition);

#endif
