// SPDX-License-Identifier: GPL-2.0-only
/*
 * On the caller of an election on a graph. A failed link excludes a member only provisionally: if
 * SURVEY finds that a participant reaches it, the next attempt visits it on a detour. The algorithm
 * starts only when no participant reaches an excluded member, and the edges connect all of them.
 */
#include "call.h"
#include "graph.h"

static void set_identity(u8 *indexes)
{
	for (u16 index = 0; index < RINGNL_MAX_MEMBERS; index++)
		indexes[index] = index;
}

void ringnl_call_reset_route(struct ringnl_call *call)
{
	set_identity(call->route.via);
}

/* Exclude each member whose detour passes through an excluded member. */
void ringnl_call_exclude_detours(struct ringnl_node *node)
{
	struct ringnl_call *call = node->elect->call;
	u8 *via = call->route.via;
	bool has_changed;

	do {
		has_changed = false;
		for (u16 index = 0; index < node->config.peer_count; index++) {
			if (ringnl_set_has(&call->excluded, index)) {
				via[index] = index;
			} else if (ringnl_set_has(&call->excluded, via[index])) {
				ringnl_set_add(&call->excluded, index);
				call->outcome.excluded_count++;
				has_changed = true;
			}
		}
	} while (has_changed);
}

void ringnl_call_send_survey(struct ringnl_attempt *attempt)
{
	struct ringnl_wire_survey survey = { .attempt = cpu_to_be64(attempt->id) };

	set_identity(survey.parts);
	set_identity(survey.via);
	ringnl_graph_queue_survey(attempt, &survey);
}

/* Give a detour to each excluded member that a participant reaches. Returns one, or NULL. */
static const struct ringnl_peer *add_detours(struct ringnl_attempt *attempt,
					     const struct ringnl_wire_survey *survey)
{
	const struct ringnl_config *config = &attempt->node->config;
	const struct ringnl_set *excluded = &attempt->membership->excluded;
	struct ringnl_call *call = attempt->node->elect->call;
	const struct ringnl_peer *member = NULL;

	for (u16 index = 0; index < config->peer_count; index++) {
		u8 via = survey->via[index];

		if (!ringnl_set_has(excluded, index) || via >= config->peer_count ||
		    ringnl_set_has(excluded, via))
			continue;
		ringnl_set_remove(&call->excluded, index);
		call->outcome.excluded_count--;
		call->route.via[index] = via;
		member = &config->peers[index];
	}
	return member;
}

/* Stores the part of each of outcome->ids, and returns the number of parts. */
static u32 store_parts(struct ringnl_node *node, const struct ringnl_wire_survey *survey)
{
	struct ringnl_outcome *outcome = &node->elect->call->outcome;
	struct ringnl_set parts = {};
	u32 part_count = 0;

	for (u32 i = 0; i < outcome->id_count; i++) {
		const struct ringnl_peer *member = ringnl_find_member(&node->config,
								      outcome->ids[i]);

		outcome->parts[i] = survey->parts[ringnl_get_peer_index(node, member)];
		part_count += !ringnl_set_has(&parts, outcome->parts[i]);
		ringnl_set_add(&parts, outcome->parts[i]);
	}
	return part_count;
}

/* Returns true if the algorithm may start. Otherwise aborts the attempt. */
bool ringnl_call_check_survey(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_peer *member = add_detours(attempt, frame->body);
	struct ringnl_node *node = attempt->node;
	struct ringnl_fault fault = ringnl_call_check_majority(node);
	u32 part_count = store_parts(node, frame->body);

	if (member) {
		fault = (struct ringnl_fault){ .cause = RINGNL_CAUSE_GRAPH_CHANGED,
					       .id = member->id,
					       .mac = member->addr.mac };
	} else if (!fault.cause && part_count > 1) {
		fault = ringnl_make_fault(node, RINGNL_CAUSE_GRAPH_SPLIT, NULL);
		fault.value = part_count;
	}
	if (fault.cause)
		ringnl_attempt_abort(node, &fault);
	return !fault.cause;
}
