// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "output/output.h"
#include "state.h"

bool ringnl_state_apply_step(struct ringnl_shown_state *state, const struct ringnl_record *record)
{
	size_t size = record->arg_count * sizeof(*record->args);

	if (record->step == RINGNL_STEP_BEGIN) {
		*state = (struct ringnl_shown_state){ .role = RINGNL_ROLE_IDLE };
	} else if (record->step == RINGNL_STEP_TIMER) {
		state->timer = 0;
	} else if (record->step == RINGNL_STEP_ROLE) {
		if (state->role == record->value)
			return false;
		state->role = record->value;
	} else if (record->step == RINGNL_STEP_STATE) {
		if (state->timer == record->value && state->variable_count == record->arg_count &&
		    !memcmp(state->variables, record->args, size))
			return false;
		state->timer = record->value;
		state->variable_count = record->arg_count;
		memcpy(state->variables, record->args, size);
	}
	return true;
}

/* Returns nullptr if @value has no name. */
static const char *get_value_name(const struct ringnl_variable *variable, u32 value)
{
	for (u32 i = 0; variable->value_names && variable->value_names[i]; i++) {
		if (i == value)
			return variable->value_names[i];
	}
	return nullptr;
}

void ringnl_state_write_json(const struct ringnl_alg *alg, const struct ringnl_record *record)
{
	ringnl_out_open_object("variables");
	for (u32 i = 0; i < record->arg_count; i++) {
		const struct ringnl_variable *variable = &alg->variables[i];
		u32 value = be32_to_cpu(record->args[i]);
		const char *value_name = get_value_name(variable, value);

		if (variable->is_nullable && !value)
			ringnl_emit_null(variable->name, nullptr);
		else if (value_name)
			ringnl_emit_string(variable->name, nullptr, value_name);
		else
			ringnl_emit_id(variable->name, nullptr, value);
	}
	ringnl_out_close();
	if (record->value && alg->timing == RINGNL_TIMING_ROUNDS)
		ringnl_emit_id("timer_round", nullptr, record->value);
	else if (record->value)
		ringnl_emit_id("timer_ns", nullptr,
			       ringnl_add_saturating(record->time_ns, record->remaining_ns));
}

void ringnl_state_write_text(const struct ringnl_alg *alg, const struct ringnl_record *record)
{
	const char *separator = "has ";

	for (u32 i = 0; i < record->arg_count; i++, separator = ", ") {
		const struct ringnl_variable *variable = &alg->variables[i];
		u32 value = be32_to_cpu(record->args[i]);
		const char *value_name = variable->is_nullable && !value ?
						 "none" :
						 get_value_name(variable, value);

		printf("%s%s = %s", separator, variable->name,
		       value_name ?: ringnl_sprintf("%u", value));
	}
	if (record->value && alg->timing == RINGNL_TIMING_ROUNDS)
		printf("%sa timer for the end of round %llu", separator, record->value);
	else if (record->value)
		printf("%sa timer that fires in %s", separator,
		       ringnl_format_duration(record->remaining_ns));
	else if (!record->arg_count)
		printf("has no timer");
}
