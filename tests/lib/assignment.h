/* SPDX-License-Identifier: GPL-2.0-only */
/* The expected result of superpeer, computed without tokens or messages. */
#ifndef RINGNL_TESTS_ASSIGNMENT_H
#define RINGNL_TESTS_ASSIGNMENT_H

#include "core/base.h"

/*
 * Returns the position of the superpeer of the node at @position. With the default initiators,
 * superpeer j is floor(j n / k) hops from the caller. The nearest wins, on a tie the preceding one.
 */
static inline u32 get_superpeer_position(u32 position, u32 node_count, u32 superpeer_count)
{
	u64 before = 0, after = 0;

	for (u64 j = 1; after <= position; j++) {
		before = after;
		after = j * node_count / superpeer_count;
	}
	return position - before <= after - position ? before : after % node_count;
}

#endif
