// SPDX-License-Identifier: GPL-2.0-only
/* Reports a node's variables and timer to the host. Runs only while tracing is enabled. */
#include "attempt.h"

static u32 read_variable(const void *state, const struct ringnl_variable *variable)
{
	const void *field = (const u8 *)state + variable->offset;

	if (variable->size == sizeof(u8))
		return *(const u8 *)field;
	return variable->size == sizeof(u16) ? *(const u16 *)field : *(const u32 *)field;
}

void ringnl_trace_emit_state(const struct ringnl_attempt *attempt)
{
	const struct ringnl_alg *alg = attempt->alg;
	u64 now_ns = attempt->node->now_ns;
	__be32 values[RINGNL_MAX_VARIABLES];
	struct ringnl_trace trace = {
		.step = RINGNL_STEP_STATE,
		.alg = alg,
		.attempt = attempt->id,
		.round = attempt->self.round,
		.value = attempt->wake_at == RINGNL_NEVER ? 0 : attempt->wake_at,
		.variables = values,
		.variable_count = ringnl_count_variables(alg),
	};

	if (!trace.variable_count && !alg->wake)
		return;
	if (alg->timing != RINGNL_TIMING_ROUNDS)
		trace.remaining_ns = ringnl_max(trace.value, now_ns) - now_ns;
	for (u32 i = 0; i < trace.variable_count; i++)
		values[i] = cpu_to_be32(read_variable(attempt->self.state, &alg->variables[i]));
	ringnl_host_emit_trace(attempt->node, &trace);
}
