/* SPDX-License-Identifier: GPL-2.0-only */
/* A simulation's allocator for small blocks: a free list per size class, no locks or headers. */
#ifndef RINGNL_SIM_POOL_H
#define RINGNL_SIM_POOL_H

#include <stdlib.h>

#include "core/base.h"

#define RINGNL_POOL_ALIGN 8
#define RINGNL_POOL_CLASS_COUNT 64

/* AddressSanitizer checks only the blocks that come from malloc(). */
#define RINGNL_POOL_ENABLED (!__has_feature(address_sanitizer))

struct ringnl_pool_block {
	struct ringnl_pool_block *next;
};

/* Initialise with zeros. */
struct ringnl_pool {
	struct ringnl_pool_block *free_lists[RINGNL_POOL_CLASS_COUNT];
	struct ringnl_pool_block *chunks;
	char *unused;
	size_t unused_size;
	size_t chunk_size;
};

/* Like calloc(), but exits if the allocation fails, and requests huge pages for large sizes. */
void *ringnl_sim_calloc(size_t count, size_t size);

void *ringnl_pool_alloc_slow(struct ringnl_pool *pool, size_t size);
void ringnl_pool_destroy(struct ringnl_pool *pool);

static inline size_t ringnl_pool_get_class(size_t size)
{
	return RINGNL_POOL_ENABLED ? (size - 1) / RINGNL_POOL_ALIGN : RINGNL_POOL_CLASS_COUNT;
}

/* Never returns NULL. */
static inline void *ringnl_pool_alloc(struct ringnl_pool *pool, size_t size)
{
	size_t class = ringnl_pool_get_class(size);
	struct ringnl_pool_block *block;

	if (unlikely(class >= RINGNL_POOL_CLASS_COUNT || !pool->free_lists[class]))
		return ringnl_pool_alloc_slow(pool, size);
	block = pool->free_lists[class];
	pool->free_lists[class] = block->next;
	return block;
}

static inline void ringnl_pool_free(struct ringnl_pool *pool, void *memory, size_t size)
{
	size_t class = ringnl_pool_get_class(size);
	struct ringnl_pool_block *block = memory;

	if (unlikely(class >= RINGNL_POOL_CLASS_COUNT)) {
		free(memory);
		return;
	}
	block->next = pool->free_lists[class];
	pool->free_lists[class] = block;
}

#endif
