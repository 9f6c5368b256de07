/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The entry points of the core: one node of one ring, as a state machine. The host serializes the
 * calls, and passes a monotonic, non-zero @now_ns. After each call it transmits the frames, and
 * arms a timer that calls ringnl_node_run_timer() at node->deadline_ns.
 */
#ifndef RINGNL_CORE_NODE_NODE_H
#define RINGNL_CORE_NODE_NODE_H

#include "core/elect/elect.h"

/* Passes the events of the links to the election. A host may copy it and add the send op. */
extern const struct ringnl_link_ops ringnl_node_link_ops;

/* Returns an error message if @config is invalid for @node, or NULL. */
const char *ringnl_node_check_config(struct ringnl_node *node, const struct ringnl_config *config,
				     u64 now_ns);

/*
 * Joins the ring or reconfigures it. @config must have passed ringnl_node_check_config().
 * Afterwards the host may free the previous peers and lease, unless @config still uses them.
 */
void ringnl_node_configure(struct ringnl_node *node, const struct ringnl_config *config,
			   u64 now_ns);

/* Returns whether applying @config would change nothing. */
bool ringnl_node_has_config(const struct ringnl_node *node, const struct ringnl_config *config);

/* Notifies the peers and frees all memory. To simulate a crash, a host discards the frames. */
void ringnl_node_leave(struct ringnl_node *node, u64 now_ns);

/* For a frame of this ring that passed ringnl_wire_is_frame(), with a valid or an invalid tag. */
void ringnl_node_receive(struct ringnl_node *node, const struct ringnl_addr *from,
			 const struct ringnl_header *header, u64 now_ns);
void ringnl_node_receive_wrong_key(struct ringnl_node *node, const struct ringnl_addr *from,
				   const struct ringnl_header *header, u64 now_ns);

void ringnl_node_run_timer(struct ringnl_node *node, u64 now_ns);

/*
 * Runs only the lease's timers, for a host that defers ringnl_node_run_timer(). deadline_ns then
 * covers only the lease, so the host must still make the deferred call.
 */
void ringnl_node_run_lease_timer(struct ringnl_node *node, u64 now_ns);

#endif
