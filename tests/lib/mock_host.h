/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A mock host for the core. It has no event loop: the test delivers each frame and advances the
 * clock.
 */
#ifndef RINGNL_TESTS_MOCK_HOST_H
#define RINGNL_TESTS_MOCK_HOST_H

#include "core/node/node.h"

#define MOCK_DEV 1
#define MOCK_MAX_FRAMES 256 /* in flight; further frames are lost */

struct mock_node {
	struct ringnl_node core;
	struct ringnl_elect elect;
	struct ringnl_stats stats;
	u32 allocated_block_count;
	size_t allocated_bytes;
};

/* A frame without its auth tag. It is allocated at its exact size, so ASan detects an over-read. */
struct mock_frame {
	struct ringnl_addr from;
	u64 to_mac;
	size_t len;
	struct ringnl_header header;
	u8 body[];
};

struct mock_host {
	u64 now_ns;
	u64 rng_state;
	u32 alloc_failure_mask; /* bit i: the i-th next allocation of memory or a frame fails */
	u32 frame_count;
	struct mock_frame *frames[MOCK_MAX_FRAMES]; /* oldest first */
};

extern struct mock_host mock_host;

/* Frees all queued frames, resets the clock and seeds the random generator with @seed. */
void mock_host_reset(u64 seed);

/* These two return a frame that the caller must free or enqueue. */
struct mock_frame *mock_dequeue_frame(u32 index);
struct mock_frame *mock_copy_frame(const struct mock_frame *frame, size_t len);
void mock_enqueue_frame(struct mock_frame *frame);

#endif
