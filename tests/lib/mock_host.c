// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "mock_host.h"

#define WALL_CLOCK_AT_BOOT_US 1800000000000000ULL

struct mock_host mock_host;

void mock_host_reset(u64 seed)
{
	while (mock_host.frame_count)
		free(mock_host.frames[--mock_host.frame_count]);
	mock_host = (struct mock_host){ .now_ns = NSEC_PER_SEC, .rng_state = seed };
}

struct mock_frame *mock_dequeue_frame(u32 index)
{
	struct mock_frame *frame;

	assert(index < mock_host.frame_count);
	frame = mock_host.frames[index];
	mock_host.frame_count--;
	memmove(mock_host.frames + index, mock_host.frames + index + 1,
		(mock_host.frame_count - index) * sizeof(frame));
	return frame;
}

static size_t get_alloc_size(size_t len)
{
	return offsetof(struct mock_frame, header) + len;
}

struct mock_frame *mock_copy_frame(const struct mock_frame *frame, size_t len)
{
	struct mock_frame *copy = calloc(1, get_alloc_size(len));

	memcpy(copy, frame, get_alloc_size(ringnl_min(len, frame->len)));
	copy->len = len;
	copy->header.length = cpu_to_be16(len);
	return copy;
}

void mock_enqueue_frame(struct mock_frame *frame)
{
	if (mock_host.frame_count < MOCK_MAX_FRAMES)
		mock_host.frames[mock_host.frame_count++] = frame;
	else
		free(frame);
}

static bool should_fail_allocation(void)
{
	bool should_fail = mock_host.alloc_failure_mask & 1;

	mock_host.alloc_failure_mask >>= 1;
	return should_fail;
}

void *ringnl_host_alloc(struct ringnl_node *node, size_t size)
{
	struct mock_node *owner = (struct mock_node *)node;

	if (should_fail_allocation())
		return nullptr;
	owner->allocated_block_count++;
	owner->allocated_bytes += size;
	return malloc(size);
}

void ringnl_host_free(struct ringnl_node *node, void *memory, size_t size)
{
	struct mock_node *owner = (struct mock_node *)node;

	owner->allocated_block_count--;
	owner->allocated_bytes -= size;
	free(memory);
}

void *ringnl_host_alloc_frame(struct ringnl_node *node, const struct ringnl_addr *to, size_t len)
{
	struct mock_frame *frame;

	if (should_fail_allocation() || mock_host.frame_count == MOCK_MAX_FRAMES)
		return nullptr;
	frame = malloc(get_alloc_size(len));
	frame->from = (struct ringnl_addr){ node->config.mac, MOCK_DEV };
	frame->to_mac = to->mac;
	frame->len = len;
	mock_enqueue_frame(frame);
	return &frame->header;
}

u64 ringnl_host_get_random(struct ringnl_node *node)
{
	return ringnl_splitmix(&mock_host.rng_state);
}

u64 ringnl_host_get_wall_clock_us(struct ringnl_node *node)
{
	return WALL_CLOCK_AT_BOOT_US + mock_host.now_ns / NSEC_PER_USEC;
}
