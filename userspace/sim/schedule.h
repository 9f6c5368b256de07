/* SPDX-License-Identifier: GPL-2.0-only */
/* A schedule lists the timed changes to the nodes, the network and the graph of a scenario. */
#ifndef RINGNL_SIM_SCHEDULE_H
#define RINGNL_SIM_SCHEDULE_H

#include "core/base.h"

/* Each comment says what ringnl_change.ids holds. */
enum ringnl_change_kind {
	RINGNL_CHANGE_CRASH, /* the node */
	RINGNL_CHANGE_RESTART, /* the node, which crashes first if it is up */
	RINGNL_CHANGE_PARTITION, /* the nodes of a new part, which reach only each other */
	RINGNL_CHANGE_HEAL, /* nothing: all parts merge */
	RINGNL_CHANGE_ADD_EDGE, /* the two ends */
	RINGNL_CHANGE_REMOVE_EDGE,
};

struct ringnl_change {
	enum ringnl_change_kind kind;
	u32 id_count;
	const u32 *ids;
	u64 time_ns; /* since the algorithm first started on any node; 0 is before the call */
};

struct ringnl_schedule {
	struct ringnl_change *changes; /* sorted by time, and then in the order of insertion */
	u32 count;
};

static inline bool ringnl_is_edge_change(const struct ringnl_change *change)
{
	return change->kind == RINGNL_CHANGE_ADD_EDGE || change->kind == RINGNL_CHANGE_REMOVE_EDGE;
}

static inline bool ringnl_is_same_edge(const u32 *a, const u32 *b)
{
	return (a[0] == b[0] && a[1] == b[1]) || (a[0] == b[1] && a[1] == b[0]);
}

/* Copies @change and its ids. */
void ringnl_schedule_insert(struct ringnl_schedule *schedule, struct ringnl_change change);

/* Returns the first change whose kind is from @min_kind to @max_kind, or NULL. */
const struct ringnl_change *ringnl_schedule_find(const struct ringnl_schedule *schedule,
						 enum ringnl_change_kind min_kind,
						 enum ringnl_change_kind max_kind);

/* Returns the first restart, partition or heal, each of which may need a further call, or NULL. */
static inline const struct ringnl_change *ringnl_schedule_find_call_trigger(
	const struct ringnl_schedule *schedule)
{
	return ringnl_schedule_find(schedule, RINGNL_CHANGE_RESTART, RINGNL_CHANGE_HEAL);
}

/* Returns the first change that needs a member list, which is any but a crash, or NULL. */
static inline const struct ringnl_change *ringnl_schedule_find_member_change(
	const struct ringnl_schedule *schedule)
{
	return ringnl_schedule_find(schedule, RINGNL_CHANGE_RESTART, RINGNL_CHANGE_REMOVE_EDGE);
}

/* Returns the option that schedules @change, such as "--crash 3@1ms". */
const char *ringnl_format_change(const struct ringnl_change *change);

#endif
