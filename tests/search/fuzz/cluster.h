/* SPDX-License-Identifier: GPL-2.0-only */
/* A few complete nodes on the mock host, with invariants that must hold for any input. */
#ifndef RINGNL_TESTS_CLUSTER_H
#define RINGNL_TESTS_CLUSTER_H

#include "../../lib/mock_host.h"

#define CLUSTER_MAX_NODES 5

enum cluster_shape {
	CLUSTER_MEMBERS,
	CLUSTER_TWO_WAY,
	CLUSTER_ONE_WAY,
	CLUSTER_COMPLETE, /* two-way, with a link to every other node */
};

struct cluster_settings {
	enum cluster_shape shape;
	u32 count;
	u32 ids[CLUSTER_MAX_NODES];
	u64 lease_ns;
};

extern struct mock_node mock_cluster[CLUSTER_MAX_NODES];

static inline u64 cluster_get_mac(u32 index)
{
	return 0x020000000001ULL + index;
}

void cluster_join(u32 index, const struct cluster_settings *settings);
void cluster_leave(u32 index); /* asserts that all its memory is freed */
void cluster_leave_all(void);

/* Delivers @frame if its destination has joined, and frees it. */
void cluster_deliver(struct mock_frame *frame);

/* Delivers the oldest frame, or else runs the next timer. Returns false if there is neither. */
bool cluster_step(void);
bool cluster_fire_next_timer(void);

/*
 * Call after each call into the core. @first_new_frame is mock_host.frame_count before that call.
 */
void cluster_check(u32 index, u32 first_new_frame);

#endif
