// SPDX-License-Identifier: GPL-2.0-only
#include "util/text.h"
#include "pool.h"
#include "schedule.h"

void ringnl_schedule_insert(struct ringnl_schedule *schedule, struct ringnl_change change)
{
	struct ringnl_change *changes = ringnl_grow_array(schedule->changes, schedule->count,
							  sizeof(change));
	u32 *ids = ringnl_sim_calloc(change.id_count, sizeof(*ids)), index;

	for (u32 i = 0; i < change.id_count; i++)
		ids[i] = change.ids[i];
	change.ids = ids;
	for (index = schedule->count++; index && changes[index - 1].time_ns > change.time_ns;
	     index--)
		changes[index] = changes[index - 1];
	changes[index] = change;
	schedule->changes = changes;
}

const struct ringnl_change *ringnl_schedule_find(const struct ringnl_schedule *schedule,
						 enum ringnl_change_kind min_kind,
						 enum ringnl_change_kind max_kind)
{
	for (u32 i = 0; i < schedule->count; i++)
		if (schedule->changes[i].kind >= min_kind && schedule->changes[i].kind <= max_kind)
			return &schedule->changes[i];
	return nullptr;
}

const char *ringnl_format_change(const struct ringnl_change *change)
{
	static const char *const option_names[] = {
		[RINGNL_CHANGE_CRASH] = "crash",
		[RINGNL_CHANGE_RESTART] = "restart",
		[RINGNL_CHANGE_PARTITION] = "partition",
		[RINGNL_CHANGE_HEAL] = "heal",
		[RINGNL_CHANGE_ADD_EDGE] = "add-edge",
		[RINGNL_CHANGE_REMOVE_EDGE] = "remove-edge",
	};
	const char *separator = ringnl_is_edge_change(change) ? "-" : ",";

	return ringnl_sprintf("--%s %s%s%s", option_names[change->kind],
			      ringnl_format_ids(change->ids, change->id_count, separator),
			      change->id_count ? "@" : "",
			      change->time_ns ? ringnl_format_duration(change->time_ns) : "0");
}
