// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"
#include "measure.h"
#include "report.h"
#include "output.h"

static void print_nodes(const struct ringnl_outcome *outcome)
{
	ringnl_emit_count("nodes", outcome->excluded_count ? nullptr : "nodes",
			  outcome->node_count);
	ringnl_emit_count("skipped", nullptr, outcome->excluded_count);
	if (outcome->excluded_count)
		ringnl_emit_text("nodes", "%u, without %s that did not reply", outcome->node_count,
				 ringnl_format_plural(outcome->excluded_count, "member"));
}

static void print_rounds(const struct ringnl_outcome *outcome)
{
	if (outcome->has_rounds)
		ringnl_emit_text("rounds", "%s of %s", ringnl_format_count(outcome->round_count),
				 ringnl_format_time(outcome->round_ns));
	if (outcome->round_ns)
		ringnl_emit_time("round_ns", outcome->has_rounds ? nullptr : "delay bound",
				 outcome->round_ns);
}

static void print_types(const struct ringnl_outcome *outcome)
{
	ringnl_out_open_object("messages_by_type");
	for (u32 i = 0; i < outcome->type_count; i++)
		ringnl_emit_count(outcome->types[i].name, nullptr, outcome->types[i].count);
	ringnl_out_close();
	ringnl_emit_text("by type", "%s",
			 ringnl_format_type_counts(outcome->types, outcome->type_count, 1));
}

static void print_measure(const struct ringnl_outcome *outcome, enum ringnl_measure measure)
{
	const struct ringnl_measure_info *info = &ringnl_measures[measure];
	u64 value = ringnl_get_measure(outcome, measure);

	if (!ringnl_has_measure(outcome, measure))
		return;
	ringnl_emit_count(info->key, nullptr, value);
	/* The lines of the messages and of the rounds have further values. */
	if (measure > RINGNL_MEASURE_ROUNDS)
		ringnl_emit_text(info->label, "%s",
				 measure < RINGNL_MEASURE_LINK_QUEUE ?
					 ringnl_format_count(value) :
					 ringnl_format_plural(value, info->unit));
}

void ringnl_print_outcome(const struct ringnl_outcome *outcome,
			  const struct ringnl_assignment_table *table)
{
	bool retried = outcome->attempt_count > 1 && outcome->fault.cause;

	if (outcome->leader)
		ringnl_emit_id("leader", "leader", outcome->leader);
	else if (outcome->superpeer_count > outcome->id_count)
		ringnl_emit_superpeers("superpeers", "superpeers", table);
	else
		ringnl_emit_ids("superpeers", "superpeers", outcome->ids, outcome->id_count);
	ringnl_emit_string("alg", "algorithm", outcome->alg);
	print_nodes(outcome);
	ringnl_emit_id("seed", "seed", outcome->seed);
	print_measure(outcome, RINGNL_MEASURE_MESSAGES);
	ringnl_emit_count("announce_messages", nullptr, outcome->announce_messages);
	ringnl_emit_text("messages", "%s to elect, %s to announce",
			 ringnl_format_count(outcome->election_messages),
			 ringnl_format_count(outcome->announce_messages));
	if (outcome->has_message_measures)
		print_types(outcome);
	print_measure(outcome, RINGNL_MEASURE_ROUNDS);
	print_rounds(outcome);
	for (int measure = RINGNL_MEASURE_BITS; measure < __RINGNL_MEASURE_COUNT; measure++)
		print_measure(outcome, measure);
	ringnl_emit_count("attempts", "attempts", outcome->attempt_count);
	if (retried) {
		ringnl_emit_string("retried_for", nullptr,
				   ringnl_get_cause_name(outcome->fault.cause));
		ringnl_emit_text("last retry", "%s", ringnl_format_cause(&outcome->fault));
	}
	ringnl_emit_count("frames", "frames", outcome->frame_count);
	ringnl_emit_time("elapsed_ns", "elapsed", outcome->elapsed_ns);
}
