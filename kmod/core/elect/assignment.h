/* SPDX-License-Identifier: GPL-2.0-only */
/* The assignment of nodes to superpeers, for an algorithm with RINGNL_WINNER_SEVERAL. */
#ifndef RINGNL_CORE_ELECT_ASSIGNMENT_H
#define RINGNL_CORE_ELECT_ASSIGNMENT_H

#include "call.h"

/* The length of an array with the superpeer of each member. 0 without a member list. */
static inline size_t ringnl_assignment_get_map_len(const struct ringnl_node *node)
{
	return node->config.has_members ? node->config.peer_count * sizeof(__be32) : 0;
}

/* The number of bytes that follow the fixed part of @result in a frame. */
static inline size_t ringnl_assignment_get_len(const struct ringnl_node *node,
					       const struct ringnl_result *result)
{
	if (!ringnl_result_has_assignment(result))
		return 0;
	return sizeof(struct ringnl_wire_assignment) + ringnl_assignment_get_map_len(node);
}

/* TERMINATION collects the assignment. */
bool ringnl_assignment_add_node(struct ringnl_attempt *attempt);
enum ringnl_cause ringnl_assignment_collect(struct ringnl_node *node,
					    const struct ringnl_frame *frame);
bool ringnl_assignment_needs_page(const struct ringnl_call *call);
void ringnl_assignment_free_list(struct ringnl_node *node);

/* PUBLISH and RESULT distribute it. */
struct ringnl_assignment ringnl_assignment_make(const struct ringnl_call *call);
void ringnl_assignment_write(const struct ringnl_node *node,
			     const struct ringnl_assignment *assignment,
			     struct ringnl_wire_assignment *wire);
struct ringnl_assignment ringnl_assignment_read(const struct ringnl_wire_assignment *wire);
void ringnl_assignment_store(struct ringnl_node *node, struct ringnl_assignment *assignment,
			     const struct ringnl_frame *frame, size_t fixed_len);

#endif
