// SPDX-License-Identifier: GPL-2.0-only
#include "order.h"
#include "pool.h"

/* Makes the order independent of the random numbers of an election with the same seed. */
#define ORDER_SALT 0x4f52444552ULL

const char *const ringnl_order_names[] = {
	[RINGNL_ORDER_RANDOM] = "random",
	[RINGNL_ORDER_ASCENDING] = "ascending",
	[RINGNL_ORDER_DESCENDING] = "descending",
	[RINGNL_ORDER_BIT_REVERSAL] = "bit-reversal",
};

static void shuffle_ids(u64 seed, u32 *ids, u32 count)
{
	u64 rng_state = seed ^ ORDER_SALT << 24;

	rng_state = ringnl_splitmix(&rng_state);
	for (u32 i = 0; i < count; i++) {
		u32 other = ringnl_splitmix(&rng_state) % (i + 1);

		ids[i] = ids[other];
		ids[other] = i + 1;
	}
}

/* Counts in bit-reversed order, and skips the values of @count and above. */
static void reverse_bits(u32 *ids, u32 count)
{
	u32 highest_bit = 1, value = 0;

	while (2 * highest_bit < count)
		highest_bit *= 2;
	for (u32 i = 0; i < count;) {
		u32 bit = highest_bit;

		if (value < count)
			ids[i++] = value + 1;
		for (; value & bit; bit /= 2)
			value ^= bit;
		value |= bit;
	}
}

void ringnl_order_ids(enum ringnl_order order, u64 seed, u32 *ids, u32 count)
{
	if (order == RINGNL_ORDER_RANDOM)
		shuffle_ids(seed, ids, count);
	else if (order == RINGNL_ORDER_BIT_REVERSAL)
		reverse_bits(ids, count);
	else
		for (u32 i = 0; i < count; i++)
			ids[i] = order == RINGNL_ORDER_ASCENDING ? i + 1 : count - i;
}

static int compare_ids(const void *left, const void *right)
{
	const struct ringnl_id_index *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

struct ringnl_id_index *ringnl_sort_ids(const u32 *ids, u32 count)
{
	struct ringnl_id_index *sorted = ringnl_sim_calloc(count, sizeof(*sorted));

	for (u32 index = 0; index < count; index++)
		sorted[index] = (struct ringnl_id_index){ ids[index], index };
	qsort(sorted, count, sizeof(*sorted), compare_ids);
	return sorted;
}

const struct ringnl_id_index *ringnl_find_id(const struct ringnl_id_index *sorted, u32 count,
					     u32 id)
{
	const struct ringnl_id_index key = { .id = id };

	return bsearch(&key, sorted, count, sizeof(key), compare_ids);
}
