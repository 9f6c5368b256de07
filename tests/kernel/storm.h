/* SPDX-License-Identifier: GPL-2.0-only */
/* A flood of authenticated HELLO frames that saturates one CPU, sent to rings in the hub. */
#ifndef RINGNL_TESTS_STORM_H
#define RINGNL_TESTS_STORM_H

#include "../lib/harness.h"

/* Starts the flood on @cpu, and moves this thread to CPU 0. */
void storm_begin(struct node *hub, int cpu);
u64 storm_count_replies(struct node *hub); /* estimated from the first ring */

/* Reconfigures one flooded ring to a single member, and asserts that its election succeeds. */
void storm_elect_single_node(const struct node *hub, const char *alg);

/* Stops the flood, and asserts that every WELCOME reply reaches the interface. */
void storm_drain(struct node *hub);
void storm_leave_half(struct node *hub);

/* Deletes the interfaces: first m1, which removes the flooded rings, and then the loop. */
void storm_end(const struct node *hub);

#endif
