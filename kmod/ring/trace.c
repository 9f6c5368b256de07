// SPDX-License-Identifier: GPL-2.0-only
#define CREATE_TRACE_POINTS
#include "trace.h"

/* Every enum value must have a printed name. */
#define SYMBOL_COUNT(list) ARRAY_SIZE(((struct trace_print_flags[]){ list(RINGNL_SYMBOL) }))
static_assert(SYMBOL_COUNT(RINGNL_KINDS) == __RINGNL_KIND_COUNT);
static_assert(SYMBOL_COUNT(RINGNL_CLASSES) == __RINGNL_CLASS_COUNT);
static_assert(SYMBOL_COUNT(RINGNL_CAUSES) == __RINGNL_CAUSE_COUNT);
static_assert(SYMBOL_COUNT(RINGNL_EVENTS) == __RINGNL_EVENT_COUNT);

void ringnl_host_emit_trace(struct ringnl_node *node, const struct ringnl_trace *trace)
{
	switch (trace->step) {
	case RINGNL_STEP_ATTEMPT:
		trace_ringnl_attempt(node, trace);
		break;
	case RINGNL_STEP_BEGIN:
		trace_ringnl_begin(node, trace);
		break;
	case RINGNL_STEP_SEND:
		trace_ringnl_send(node, trace);
		break;
	case RINGNL_STEP_RECEIVE:
		trace_ringnl_receive(node, trace);
		break;
	case RINGNL_STEP_ROUND:
		trace_ringnl_round(node, trace);
		break;
	case RINGNL_STEP_TIMER:
		trace_ringnl_timer(node, trace);
		break;
	case RINGNL_STEP_ROLE:
		trace_ringnl_role(node, trace);
		break;
	case RINGNL_STEP_PHASE:
		trace_ringnl_phase(node, trace);
		break;
	case RINGNL_STEP_PARENT:
		trace_ringnl_parent(node, trace);
		break;
	case RINGNL_STEP_DECIDE:
		trace_ringnl_decide(node, trace);
		break;
	case RINGNL_STEP_STATE:
		trace_ringnl_state(node, trace);
		break;
	case RINGNL_STEP_ABORT:
		trace_ringnl_void(node, trace);
		break;
	}
}

void ringnl_trace_event(const struct ringnl_ring *ring, enum ringnl_event event, const char *reason,
			const struct ringnl_outcome *outcome)
{
	if (ringnl_is_lease_event(event) && ring->node.config.lease)
		trace_ringnl_lease(&ring->node, event, reason ?: "");
	else
		trace_ringnl_event(&ring->node, event, reason ?: "");
	if (outcome)
		trace_ringnl_outcome(ring, outcome);
}
