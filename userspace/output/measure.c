// SPDX-License-Identifier: GPL-2.0-only
#include "measure.h"
#include "util/text.h"

#define FIELD(name) offsetof(struct ringnl_outcome, name)

/* clang-format off */
const struct ringnl_measure_info ringnl_measures[] = {
	[RINGNL_MEASURE_MESSAGES] = {
		"election_messages", "messages", "messages", "message", "", "Election messages",
		FIELD(election_messages) },
	[RINGNL_MEASURE_ROUNDS] = {
		"rounds", "rounds", "rounds", "round", "r.", "Rounds",
		FIELD(round_count), FIELD(has_rounds) },
	[RINGNL_MEASURE_BITS] = {
		"election_bits", "election_bits", "bits", "bit", "b.", "Election bits",
		FIELD(election_bits), FIELD(has_message_measures) },
	[RINGNL_MEASURE_DEPTH] = {
		"causal_depth", "causal_depth", "depth", "message", "d.", "Causal depth",
		FIELD(causal_depth), FIELD(has_message_measures) },
	[RINGNL_MEASURE_LINK_QUEUE] = {
		"max_link_queue", "max_link_queue", "max queue", "message", "q.",
		"Longest link queue", FIELD(max_link_queue), FIELD(has_sim_measures) },
	[RINGNL_MEASURE_STATE_BITS] = {
		"max_state_bits", "max_state_bits", "max state", "bit", "s.",
		"Most bits of state on a node", FIELD(max_state_bits), FIELD(has_sim_measures) },
};

/* clang-format on */

bool ringnl_has_measure(const struct ringnl_outcome *outcome, enum ringnl_measure measure)
{
	size_t offset = ringnl_measures[measure].presence_offset;

	return !offset || *(const bool *)((const char *)outcome + offset);
}

u64 ringnl_get_measure(const struct ringnl_outcome *outcome, enum ringnl_measure measure)
{
	if (!ringnl_has_measure(outcome, measure))
		return 0;
	return *(const u64 *)((const char *)outcome + ringnl_measures[measure].value_offset);
}

const char *ringnl_format_type_counts(const struct ringnl_type_count *types, u32 type_count,
				      u32 run_count)
{
	const char *text = "";

	for (u32 i = 0; i < type_count; i++)
		text = ringnl_sprintf("%s%s%s %.*f", text, i ? ", " : "", types[i].name,
				      run_count > 1, (double)types[i].count / run_count);
	return text;
}
