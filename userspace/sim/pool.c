// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdint.h>
#include <sys/mman.h>

#include "pool.h"

#define HUGE_PAGE_SIZE (2UL << 20)
#define MIN_CHUNK_SIZE (16UL << 10)
#define MAX_CHUNK_SIZE (32UL << 20)

static void *check_allocation(void *memory, size_t size)
{
	size_t unaligned_size = -(uintptr_t)memory % HUGE_PAGE_SIZE;

	if (!memory && size)
		errx(EXIT_FAILURE, "out of memory: simulate fewer nodes, or use fewer --jobs");
	/* A large ring is traversed sequentially, and would miss the TLB every few nodes. */
	if (size >= unaligned_size + HUGE_PAGE_SIZE)
		madvise((char *)memory + unaligned_size, (size - unaligned_size) & -HUGE_PAGE_SIZE,
			MADV_HUGEPAGE);
	return memory;
}

void *ringnl_sim_calloc(size_t count, size_t size)
{
	return check_allocation(calloc(count, size), count * size);
}

static void add_chunk(struct ringnl_pool *pool)
{
	size_t size = ringnl_min(ringnl_max(2 * pool->chunk_size, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE);
	struct ringnl_pool_block *chunk = check_allocation(malloc(size), size);

	chunk->next = pool->chunks;
	pool->chunks = chunk;
	pool->chunk_size = size;
	pool->unused = (char *)(chunk + 1);
	pool->unused_size = size - sizeof(*chunk);
}

void *ringnl_pool_alloc_slow(struct ringnl_pool *pool, size_t size)
{
	size_t class = ringnl_pool_get_class(size);

	if (class >= RINGNL_POOL_CLASS_COUNT)
		return check_allocation(malloc(size), size);
	size = (class + 1) * RINGNL_POOL_ALIGN;
	if (pool->unused_size < size)
		add_chunk(pool);
	pool->unused += size;
	pool->unused_size -= size;
	return pool->unused - size;
}

void ringnl_pool_destroy(struct ringnl_pool *pool)
{
	while (pool->chunks) {
		struct ringnl_pool_block *chunk = pool->chunks;

		pool->chunks = chunk->next;
		free(chunk);
	}
}
