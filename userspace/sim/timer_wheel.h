/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The simulator's event queue: a hierarchical timer wheel with nanosecond resolution, whose cost
 * per operation does not depend on the entry count. Entries with equal deadlines are FIFO.
 */
#ifndef RINGNL_SIM_TIMER_WHEEL_H
#define RINGNL_SIM_TIMER_WHEEL_H

#include "core/base.h"

#define RINGNL_WHEEL_DIGIT_BITS 6
#define RINGNL_WHEEL_SLOTS (1 << RINGNL_WHEEL_DIGIT_BITS)
#define RINGNL_WHEEL_LEVELS 11

struct ringnl_wheel_entry {
	struct ringnl_wheel_entry *next;
	struct ringnl_wheel_entry *prev;
	u64 deadline_ns;
};

/*
 * An entry's level is the highest digit in which its deadline differs from base_ns, and its slot is
 * the value of that digit. Each slot is a list head, whose deadline_ns is a lower bound for its
 * entries. Initialise with zeros.
 */
struct ringnl_timer_wheel {
	u64 base_ns;
	u64 earliest_ns; /* a lower bound for every deadline */
	u32 levels_used;
	u64 slots_used[RINGNL_WHEEL_LEVELS]; /* bitmaps; a set bit's slot may have become empty */
	struct ringnl_wheel_entry slots[RINGNL_WHEEL_LEVELS][RINGNL_WHEEL_SLOTS];
};

/* @entry->deadline_ns must not precede the last popped entry, or the limit of a failed pop. */
void ringnl_wheel_add(struct ringnl_timer_wheel *wheel, struct ringnl_wheel_entry *entry);

static inline void ringnl_wheel_remove(struct ringnl_wheel_entry *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
}

/* Removes and returns the earliest entry, or NULL if none has a deadline at or before @limit_ns. */
struct ringnl_wheel_entry *ringnl_wheel_pop(struct ringnl_timer_wheel *wheel, u64 limit_ns);

#endif
