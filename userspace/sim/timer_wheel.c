// SPDX-License-Identifier: GPL-2.0-only
#include "timer_wheel.h"

void ringnl_wheel_add(struct ringnl_timer_wheel *wheel, struct ringnl_wheel_entry *entry)
{
	u64 deadline_ns = entry->deadline_ns;
	u32 highest_bit = 63 - __builtin_clzll((deadline_ns ^ wheel->base_ns) | 1);
	u32 level = highest_bit / RINGNL_WHEEL_DIGIT_BITS;
	u32 digit = (deadline_ns >> level * RINGNL_WHEEL_DIGIT_BITS) % RINGNL_WHEEL_SLOTS;
	struct ringnl_wheel_entry *slot = &wheel->slots[level][digit];

	if (!(wheel->slots_used[level] >> digit & 1)) {
		wheel->slots_used[level] |= 1ULL << digit;
		wheel->levels_used |= 1U << level;
		slot->prev = slot;
		slot->deadline_ns = deadline_ns;
	}
	slot->deadline_ns = ringnl_min(slot->deadline_ns, deadline_ns);
	entry->next = slot;
	entry->prev = slot->prev;
	slot->prev->next = entry;
	slot->prev = entry;
	wheel->earliest_ns = ringnl_min(wheel->earliest_ns, deadline_ns);
}

static void clear_first_slot(struct ringnl_timer_wheel *wheel, u32 level)
{
	wheel->slots_used[level] &= wheel->slots_used[level] - 1;
	if (!wheel->slots_used[level])
		wheel->levels_used &= ~(1U << level);
}

/* base_ns has reached @slot, so move its entries to lower levels. */
static void cascade_slot(struct ringnl_timer_wheel *wheel, struct ringnl_wheel_entry *slot)
{
	struct ringnl_wheel_entry *entry, *next;

	for (entry = slot->next; entry != slot; entry = next) {
		next = entry->next;
		__builtin_prefetch(next);
		ringnl_wheel_add(wheel, entry);
	}
}

struct ringnl_wheel_entry *ringnl_wheel_pop(struct ringnl_timer_wheel *wheel, u64 limit_ns)
{
	while (wheel->levels_used) {
		u32 level = __builtin_ctz(wheel->levels_used);
		u32 digit = __builtin_ctzll(wheel->slots_used[level]);
		struct ringnl_wheel_entry *slot = &wheel->slots[level][digit], *first = slot->next;
		bool is_ready = !level || first->next == slot;

		if (first == slot) {
			clear_first_slot(wheel, level);
			continue;
		}
		wheel->earliest_ns = is_ready ? first->deadline_ns : slot->deadline_ns;
		if (wheel->earliest_ns > limit_ns)
			return nullptr;
		wheel->base_ns = wheel->earliest_ns;
		if (first->next == slot || !is_ready)
			clear_first_slot(wheel, level);
		if (is_ready) {
			ringnl_wheel_remove(first);
			return first;
		}
		cascade_slot(wheel, slot);
	}
	wheel->earliest_ns = RINGNL_NEVER;
	return nullptr;
}
