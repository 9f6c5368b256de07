// SPDX-License-Identifier: GPL-2.0-only
#include "counters.h"
#include "output.h"

const char *const ringnl_kind_names[] = { RINGNL_KINDS(RINGNL_ROW_NAME) };
const char *const ringnl_class_names[] = { RINGNL_CLASSES(RINGNL_ROW_NAME) };
const char *const ringnl_drop_names[] = { RINGNL_DROPS(RINGNL_ROW_NAME) };

static u64 sum_counters(const u64 *counters, size_t count)
{
	u64 total = 0;

	while (count--)
		total += counters[count];
	return total;
}

static void emit_counters(const char *key, const char *const *names, const u64 *counters,
			  size_t count)
{
	ringnl_out_open_object(key);
	for (size_t i = 0; i < count; i++)
		ringnl_emit_count(names[i], nullptr, counters[i]);
	ringnl_out_close();
}

static void print_traffic(const char *key, const char *label, u64 sent, u64 received)
{
	ringnl_emit_count(ringnl_sprintf("%s_sent", key), nullptr, sent);
	ringnl_emit_count(ringnl_sprintf("%s_received", key), nullptr, received);
	ringnl_emit_text(label, "%s sent, %s received", ringnl_format_count(sent),
			 ringnl_format_count(received));
}

static void print_timer(const struct ringnl_ring_stats *stats)
{
	u64 firing_count = stats->timer_firing_count;

	ringnl_out_open_object("timer");
	ringnl_emit_count("firings", firing_count ? nullptr : "timer firings", firing_count);
	ringnl_emit_time("late_total_ns", nullptr, stats->timer_late_total_ns);
	ringnl_emit_time("late_max_ns", nullptr, stats->timer_late_max_ns);
	ringnl_out_close();
	if (firing_count)
		ringnl_emit_text("timer firings", "%s, late by %s on average and %s at worst",
				 ringnl_format_count(firing_count),
				 ringnl_format_time(stats->timer_late_total_ns / firing_count),
				 ringnl_format_time(stats->timer_late_max_ns));
}

/* Prints the non-zero rows, in text only. If @second is NULL, there is one counter column. */
static void print_table(const char *heading, const char *const *names, const u64 *first,
			const u64 *second, size_t count)
{
	ringnl_emit_blank_line();
	ringnl_out_open_table(nullptr);
	for (size_t i = 0; i < count; i++) {
		if (!first[i] && !(second && second[i]))
			continue;
		ringnl_out_open_object(nullptr);
		ringnl_emit_string(nullptr, heading, names[i]);
		ringnl_emit_count(nullptr, second ? "sent" : "frames", first[i]);
		if (second)
			ringnl_emit_count(nullptr, "received", second[i]);
		ringnl_out_close();
	}
	ringnl_out_close();
}

static void print_breakdown(const char *key, const char *heading, const char *const *names,
			    const u64 *sent, const u64 *received, size_t count)
{
	emit_counters(ringnl_sprintf("%s_sent_by_kind", key), names, sent, count);
	emit_counters(ringnl_sprintf("%s_received_by_kind", key), names, received, count);
	print_table(heading, names, sent, received, count);
}

void ringnl_print_sample(const struct ringnl_sample *sample)
{
	const struct ringnl_stats *counts = &sample->stats.counts;

	ringnl_emit_blank_line();
	ringnl_out_open_object(nullptr);
	ringnl_emit_string("ring", "ring", sample->ring.name);
	ringnl_emit_count("elections", "elections", counts->elections);
	ringnl_emit_count("voided_attempts", "aborted attempts", counts->aborted_attempts);
	/* Receipts are the last class, and are not counted as messages. */
	print_traffic("messages", "messages",
		      sum_counters(counts->messages_sent, RINGNL_CLASS_RECEIPT),
		      sum_counters(counts->messages_received, RINGNL_CLASS_RECEIPT));
	print_traffic("frames", "frames", sum_counters(counts->frames_sent, __RINGNL_KIND_COUNT),
		      sum_counters(counts->frames_received, __RINGNL_KIND_COUNT));
	ringnl_emit_count("retransmissions", "retransmissions", counts->retransmissions);
	ringnl_emit_count(nullptr, "dropped", sum_counters(counts->dropped, __RINGNL_DROP_COUNT));
	print_timer(&sample->stats);

	print_breakdown("messages", "message", ringnl_class_names, counts->messages_sent,
			counts->messages_received, __RINGNL_CLASS_COUNT);
	print_breakdown("frames", "frame", ringnl_kind_names, counts->frames_sent,
			counts->frames_received, __RINGNL_KIND_COUNT);
	emit_counters("dropped", ringnl_drop_names, counts->dropped, __RINGNL_DROP_COUNT);
	print_table("dropped as", ringnl_drop_names, counts->dropped, nullptr, __RINGNL_DROP_COUNT);
	ringnl_out_close();
}
