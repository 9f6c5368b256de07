/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions that a host (the kernel module or the simulator) implements for the core. They are
 * called only during a call into the core, and may call only its read-only functions.
 */
#ifndef RINGNL_CORE_HOST_H
#define RINGNL_CORE_HOST_H

#include "base.h"

struct ringnl_addr;
struct ringnl_node;
struct ringnl_trace;

/* Returns @size uninitialized bytes, aligned for a u64, or NULL. */
void *ringnl_host_alloc(struct ringnl_node *node, size_t size);
void ringnl_host_free(struct ringnl_node *node, void *memory, size_t size);

/*
 * Returns a buffer of @len bytes for the header and body of a frame, or NULL, which counts as a
 * loss. After the core returns, the host adds the authentication tags and transmits the frames in
 * order. A frame allocated with node->is_priority_frame set may overtake the others.
 */
void *ringnl_host_alloc_frame(struct ringnl_node *node, const struct ringnl_addr *to, size_t len);

u64 ringnl_host_get_random(struct ringnl_node *node);
u64 ringnl_host_get_wall_clock_us(struct ringnl_node *node);

/* Called after the state of @node has been updated. @reason may be NULL. */
void ringnl_host_emit_event(struct ringnl_node *node, enum ringnl_event event, const char *reason);

/* Called only while node->tracing is set. */
void ringnl_host_emit_trace(struct ringnl_node *node, const struct ringnl_trace *trace);

#endif
