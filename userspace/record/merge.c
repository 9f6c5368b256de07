// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hosts' clocks are not synchronised, but no frame arrives before it is sent. Each frame
 * therefore gives an upper bound on the offset of its receiver's clock from its sender's, and the
 * tightest bounds are the shortest paths between the hosts.
 */
#include <math.h>
#include <stdlib.h>

#include "util/text.h"
#include "recording.h"

struct frame_observation {
	u64 tag;
	struct ringnl_entry *entry;
	bool is_tx;
};

static int compare_observations(const void *first, const void *second)
{
	const struct frame_observation *a = first, *b = second;

	if (a->tag != b->tag)
		return a->tag < b->tag ? -1 : 1;
	return b->is_tx - a->is_tx;
}

static bool observe_frame(struct ringnl_entry *entry, struct frame_observation *observation)
{
	struct ringnl_frame_bytes frame;
	size_t len = ringnl_entry_get_frame(entry, &frame);
	__be64 tag;

	if (!len) {
		*observation = (struct frame_observation){ ringnl_entry_get_u64(entry, "tag"),
							   entry };
		return ringnl_entry_is(entry, "frame_received");
	}
	memcpy(&tag, (u8 *)&frame + len - sizeof(tag), sizeof(tag));
	*observation = (struct frame_observation){ be64_to_cpu(tag), entry, true };
	return true;
}

/* A tag identifies one transmission. A tag that was sent or received twice gives no time bound. */
static void match_frames(struct ringnl_recording *recording)
{
	struct frame_observation *all = ringnl_check_alloc(calloc(recording->count, sizeof(*all))),
				 *end = all;

	for (u32 i = 0; i < recording->count; i++)
		end += observe_frame(recording->entries[i], end);
	qsort(all, end - all, sizeof(*all), compare_observations);
	for (struct frame_observation *first = all, *last = all; first < end; first = ++last) {
		while (last + 1 < end && last[1].tag == first->tag)
			last++;
		if (last == first + 1 && first->is_tx && !last->is_tx)
			last->entry->tx_entry = first->entry;
		for (; first < last; first++)
			first->entry->was_received = !last->is_tx;
	}
	free(all);
}

/* Sets @max_offset_ns[a][b] to the maximum lead of b's clock over a's. False on a contradiction. */
static bool compute_offset_bounds(const struct ringnl_recording *recording, double slack_ns,
				  double (*max_offset_ns)[RINGNL_MAX_HOSTS])
{
	u32 host_count = recording->host_count;

	for (u32 a = 0; a < host_count; a++)
		for (u32 b = 0; b < host_count; b++)
			max_offset_ns[a][b] = a == b ? 0 : INFINITY;
	for (u32 i = 0; i < recording->count; i++) {
		const struct ringnl_entry *to = recording->entries[i], *from = to->tx_entry;

		if (from && from->host != to->host)
			max_offset_ns[from->host][to->host] =
				fmin(max_offset_ns[from->host][to->host],
				     to->time_ns - from->time_ns + slack_ns);
	}
	for (u32 via = 0; via < host_count; via++) {
		for (u32 a = 0; a < host_count; a++) {
			for (u32 b = 0; b < host_count; b++)
				max_offset_ns[a][b] =
					fmin(max_offset_ns[a][b],
					     max_offset_ns[a][via] + max_offset_ns[via][b]);
			if (max_offset_ns[a][a] < 0)
				return false;
		}
	}
	return true;
}

/* Makes the later floating-point rounding independent of the clocks' absolute offsets. */
static void start_clocks_at_zero(struct ringnl_recording *recording)
{
	s64 start_ns = 0;
	u32 host = RINGNL_MAX_HOSTS;

	for (u32 i = 0; i < recording->count; i++) {
		struct ringnl_entry *entry = recording->entries[i];

		if (entry->host != host)
			start_ns = entry->time_ns;
		host = entry->host;
		entry->time_ns -= start_ns;
	}
}

/* The midpoint of the bounds, averaged over all hosts, satisfies them all and favours no hop. */
static void align_clocks(struct ringnl_recording *recording)
{
	double (*max_offset_ns)[RINGNL_MAX_HOSTS] =
		ringnl_check_alloc(calloc(recording->host_count, sizeof(*max_offset_ns)));
	s64 offsets_ns[RINGNL_MAX_HOSTS];
	double slack_ns = 0;

	/* With clock drift no constant offset may fit, so relax the bounds until one does. */
	while (!compute_offset_bounds(recording, slack_ns, max_offset_ns))
		slack_ns = 2 * slack_ns + NSEC_PER_USEC;
	for (u32 host = 0; host < recording->host_count; host++) {
		double sum_ns = 0, count = 0;

		for (u32 other = 0; other < recording->host_count; other++) {
			double middle_ns =
				(max_offset_ns[other][host] - max_offset_ns[host][other]) / 2;

			if (isfinite(middle_ns)) {
				sum_ns += middle_ns;
				count++;
			}
		}
		offsets_ns[host] = floor(sum_ns / count / NSEC_PER_USEC) * NSEC_PER_USEC;
	}
	for (u32 i = 0; i < recording->count; i++)
		recording->entries[i]->time_ns -= offsets_ns[recording->entries[i]->host];
	free(max_offset_ns);
}

static int compare_entries(const void *first, const void *second)
{
	const struct ringnl_entry *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->host != b->host)
		return a->host < b->host ? -1 : 1;
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->line_number < b->line_number ? -1 : 1;
}

static bool is_blocked(const struct ringnl_entry *entry)
{
	return entry->tx_entry && !entry->tx_entry->is_merged;
}

static bool should_precede(const struct ringnl_entry *a, const struct ringnl_entry *b)
{
	return is_blocked(a) != is_blocked(b) ? is_blocked(b) : a->time_ns < b->time_ns;
}

static void interleave_hosts(struct ringnl_recording *recording)
{
	struct ringnl_entry **entries = recording->entries;
	struct ringnl_entry **merged =
		ringnl_check_alloc(calloc(recording->count, sizeof(*merged)));
	u32 next[RINGNL_MAX_HOSTS] = {}, end[RINGNL_MAX_HOSTS] = {};
	s64 origin_ns = 0, now_ns = 0;

	qsort(entries, recording->count, sizeof(*entries), compare_entries);
	for (u32 i = 0; i < recording->count; i++) {
		if (!end[entries[i]->host])
			next[entries[i]->host] = i;
		end[entries[i]->host] = i + 1;
	}
	for (u32 i = 0; i < recording->count; i++) {
		struct ringnl_entry *first = nullptr;

		for (u32 host = 0; host < recording->host_count; host++) {
			if (next[host] < end[host] &&
			    (!first || should_precede(entries[next[host]], first)))
				first = entries[next[host]];
		}
		next[first->host]++;
		if (!i)
			origin_ns = first->time_ns;
		now_ns = ringnl_max(now_ns, first->time_ns - origin_ns);
		first->time_ns = now_ns;
		first->is_merged = true;
		merged[i] = first;
	}
	free(entries);
	recording->entries = merged;
}

void ringnl_recording_merge(struct ringnl_recording *recording)
{
	if (!recording->count)
		return;
	match_frames(recording);
	start_clocks_at_zero(recording);
	align_clocks(recording);
	interleave_hosts(recording);
}
