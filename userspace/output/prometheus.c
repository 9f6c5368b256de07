// SPDX-License-Identifier: GPL-2.0-only
/* The Prometheus text format, which requires the samples of each metric to be contiguous. */
#include <stdio.h>

#include "counters.h"
#include "util/text.h"

#define STAT(member) offsetof(struct ringnl_ring_stats, member)

static const struct counter {
	const char *name;
	const char *help;
	size_t offset;
	const char *label; /* this and the next two members are set only for an array */
	const char *const *label_values;
	size_t count;
} counters[] = {
	{ "frames_sent_total", "Frames sent.", STAT(counts.frames_sent), "kind", ringnl_kind_names,
	  __RINGNL_KIND_COUNT },
	{ "frames_received_total", "Frames received.", STAT(counts.frames_received), "kind",
	  ringnl_kind_names, __RINGNL_KIND_COUNT },
	{ "frames_dropped_total", "Frames dropped.", STAT(counts.dropped), "reason",
	  ringnl_drop_names, __RINGNL_DROP_COUNT },
	{ "messages_sent_total", "Messages that algorithms sent.", STAT(counts.messages_sent),
	  "kind", ringnl_class_names, __RINGNL_CLASS_COUNT },
	{ "messages_received_total", "Messages that algorithms received.",
	  STAT(counts.messages_received), "kind", ringnl_class_names, __RINGNL_CLASS_COUNT },
	{ "retransmissions_total", "Frames sent again.", STAT(counts.retransmissions) },
	{ "elections_total", "Elections completed.", STAT(counts.elections) },
	{ "voided_attempts_total", "Election attempts that were aborted.",
	  STAT(counts.aborted_attempts) },
	{ "timer_firings_total", "Firings of the ring's timer.", STAT(timer_firing_count) },
};

struct metric {
	const char *name;
	const char *help;
	const char *value;
	bool needs_lease; /* omitted for a ring without a member list */
};

/* The metrics that are not in counters[]. The name is NULL for the @index after the last. */
static struct metric get_metric(size_t index, const struct ringnl_sample *sample)
{
	const struct ringnl_ring_state *ring = &sample->ring;
	const struct metric metrics[] = {
		{ "interface_up", "Whether the ring's interfaces pass frames.",
		  ring->link_error[0] ? "0" : "1" },
		{ "has_leader", "Whether this node knows an elected leader.",
		  ring->election.leader ? "1" : "0" },
		{ "is_leader", "Whether this node is the elected leader.",
		  ring->election.leader == ring->id ? "1" : "0" },
		{ "timer_late_seconds_total", "How late the timer has fired, in all.",
		  ringnl_format_decimal(sample->stats.timer_late_total_ns, NSEC_PER_SEC) },
		{ "timer_late_max_seconds", "How late the timer has fired at worst.",
		  ringnl_format_decimal(sample->stats.timer_late_max_ns, NSEC_PER_SEC) },
		{ "lease_has_holder", "Whether this node knows a holder of the lease.",
		  ring->lease.holder ? "1" : "0", .needs_lease = true },
		{ "lease_held", "Whether this node holds the lease.", ring->lease.held ? "1" : "0",
		  .needs_lease = true },
		{ "lease_spare_votes",
		  "How many more members may fail; negative without a majority.",
		  ringnl_sprintf("%d", ring->lease.spare_votes), .needs_lease = true },
		{}
	};

	return metrics[index];
}

static void print_metadata(const char *name, const char *help)
{
	printf("# HELP ringnl_%s %s\n", name, help);
	printf("# TYPE ringnl_%s %s\n", name, strstr(name, "_total") ? "counter" : "gauge");
}

/* The format also escapes newlines, but a ring name cannot contain one. */
static void print_value(const char *name, const struct ringnl_sample *sample, const char *labels,
			const char *value)
{
	printf("ringnl_%s{ring=\"%s\"%s} %s\n", name,
	       ringnl_escape_text(sample->ring.name, "\\\"", '\\'), labels, value);
}

static void print_counter(const struct counter *counter, const struct ringnl_sample *sample)
{
	const u64 *values = (const void *)&sample->stats + counter->offset;

	if (!counter->label)
		print_value(counter->name, sample, "", ringnl_sprintf("%llu", *values));
	for (size_t i = 0; i < counter->count; i++)
		print_value(counter->name, sample,
			    ringnl_sprintf(",%s=\"%s\"", counter->label, counter->label_values[i]),
			    ringnl_sprintf("%llu", values[i]));
}

void ringnl_print_prometheus(const struct ringnl_sample *samples, int count)
{
	static const struct ringnl_sample empty; /* the metadata is printed even without samples */
	struct metric metric;

	for (size_t index = 0; (metric = get_metric(index, &empty)).name; index++) {
		print_metadata(metric.name, metric.help);
		for (int i = 0; i < count; i++) {
			if (!metric.needs_lease || samples[i].ring.has_lease)
				print_value(metric.name, &samples[i], "",
					    get_metric(index, &samples[i]).value);
		}
	}
	for (size_t index = 0; index < ARRAY_SIZE(counters); index++) {
		print_metadata(counters[index].name, counters[index].help);
		for (int i = 0; i < count; i++)
			print_counter(&counters[index], &samples[i]);
	}
}
