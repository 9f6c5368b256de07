/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes and forwards the DISCOVER, START, TERMINATION and PUBLISH traversals. */
#ifndef RINGNL_CORE_ELECT_TRAVERSAL_H
#define RINGNL_CORE_ELECT_TRAVERSAL_H

#include "attempt.h"

/* The caller also uses the forward and hold functions, to add itself to a traversal. */
void ringnl_receive_discover(struct ringnl_node *node, const struct ringnl_frame *frame);
void ringnl_receive_start(struct ringnl_attempt *attempt, const struct ringnl_frame *frame);
void ringnl_receive_termination(struct ringnl_attempt *attempt, const struct ringnl_frame *frame);
void ringnl_receive_publish(struct ringnl_attempt *attempt, const struct ringnl_frame *frame);
void ringnl_forward_discover(struct ringnl_attempt *attempt,
			     const struct ringnl_wire_discover *discover, u64 queue_delay_ns);
void ringnl_forward_start(struct ringnl_attempt *attempt, struct ringnl_packet *packet);
void ringnl_queue_termination(struct ringnl_attempt *attempt, struct ringnl_packet *packet);
void ringnl_forward_termination(struct ringnl_attempt *attempt);
bool ringnl_is_valid_discover(const struct ringnl_frame *frame);
bool ringnl_is_from_prev(const struct ringnl_node *node, const struct ringnl_frame *frame);
struct ringnl_packet *ringnl_copy_to_packet(struct ringnl_attempt *attempt, enum ringnl_kind kind,
					    const void *body, size_t len, size_t extra_len);

#endif
