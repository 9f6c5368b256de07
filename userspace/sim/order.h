/* SPDX-License-Identifier: GPL-2.0-only */
/* Generates the ids 1 to n in a given order, and looks up the index of an id. */
#ifndef RINGNL_SIM_ORDER_H
#define RINGNL_SIM_ORDER_H

#include "core/base.h"

enum ringnl_order {
	RINGNL_ORDER_RANDOM,
	RINGNL_ORDER_ASCENDING,
	RINGNL_ORDER_DESCENDING,
	RINGNL_ORDER_BIT_REVERSAL,
	__RINGNL_ORDER_COUNT
};

extern const char *const ringnl_order_names[__RINGNL_ORDER_COUNT];

void ringnl_order_ids(enum ringnl_order order, u64 seed, u32 *ids, u32 count);

struct ringnl_id_index {
	u32 id;
	u32 index;
};

/* Returns @ids with their indices, sorted by id. The caller frees the array. */
struct ringnl_id_index *ringnl_sort_ids(const u32 *ids, u32 count);

/* Returns NULL if @id is not in @sorted. */
const struct ringnl_id_index *ringnl_find_id(const struct ringnl_id_index *sorted, u32 count,
					     u32 id);

#endif
