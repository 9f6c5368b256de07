// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "theory.h"

/* The probability of more candidates than this is below 1/32!, which is negligible in a double. */
#define MAX_CANDIDATES 32

static const struct ringnl_prediction unknown = { RINGNL_PREDICTION_NONE };

static struct ringnl_prediction make_exact(double value)
{
	return (struct ringnl_prediction){ RINGNL_PREDICTION_EXACT, value };
}

static struct ringnl_prediction make_mean(double value)
{
	return (struct ringnl_prediction){ RINGNL_PREDICTION_MEAN, value };
}

static struct ringnl_prediction make_bound(double value)
{
	return (struct ringnl_prediction){ RINGNL_PREDICTION_BOUND, value };
}

const char *ringnl_get_prediction_name(enum ringnl_prediction_kind kind)
{
	static const char *const names[] = {
		[RINGNL_PREDICTION_EXACT] = "exact",
		[RINGNL_PREDICTION_MEAN] = "mean",
		[RINGNL_PREDICTION_BOUND] = "bound",
		[RINGNL_PREDICTION_LOWER_BOUND] = "lower_bound",
	};

	return names[kind];
}

static double get_harmonic(u32 n)
{
	double sum = 0;

	for (; n; n--)
		sum += 1.0 / n;
	return sum;
}

/* Sets @probability[k] to that of k candidates, if each node is one with p = 1/@active_count. */
static void get_candidate_distribution(u32 active_count, double probability[MAX_CANDIDATES + 1])
{
	memset(probability, 0, (MAX_CANDIDATES + 1) * sizeof(*probability));
	if (active_count == 1) {
		probability[1] = 1;
		return;
	}
	probability[0] = exp(active_count * log1p(-1.0 / active_count));
	for (u32 k = 1; k <= active_count && k <= MAX_CANDIDATES; k++)
		probability[k] = probability[k - 1] * (active_count - k + 1) / k /
				 (active_count - 1);
}

/* @means[k] is the result for k < @active_count. With 0 or all as candidates, a phase repeats. */
static double compute_mean_phases(u32 active_count, const double *means, bool counts_empty_phases)
{
	double probability[MAX_CANDIDATES + 1], phases, progress;

	get_candidate_distribution(active_count, probability);
	phases = counts_empty_phases ? 1 : 1 - probability[0];
	progress = probability[1];
	for (u32 k = 2; k < active_count && k <= MAX_CANDIDATES; k++) {
		phases += probability[k] * means[k];
		progress += probability[k];
	}
	return phases / progress;
}

static double get_mean_phases(u32 node_count, bool counts_empty_phases)
{
	double means[MAX_CANDIDATES + 1] = {};

	for (u32 active_count = 2; active_count <= MAX_CANDIDATES; active_count++)
		means[active_count] = compute_mean_phases(active_count, means, counts_empty_phases);
	return compute_mean_phases(node_count, means, counts_empty_phases);
}

double ringnl_predict_mean_phases(u32 node_count)
{
	return get_mean_phases(node_count, true);
}

void ringnl_predict_phase_distribution(u32 node_count, double *probability, u32 count)
{
	/* The distribution of the active node count. Index 0 means all n, and 1 a winner. */
	double current[MAX_CANDIDATES + 1] = { 1 };

	for (u32 phase = 0; phase < count; phase++) {
		double next[MAX_CANDIDATES + 1] = {}, candidates[MAX_CANDIDATES + 1];

		for (u32 active_count = 0; active_count <= MAX_CANDIDATES; active_count++) {
			get_candidate_distribution(active_count ?: node_count, candidates);
			for (u32 k = 0; k <= MAX_CANDIDATES; k++)
				next[k ?: active_count] += current[active_count] * candidates[k];
		}
		probability[phase] = next[1];
		next[1] = 0;
		memcpy(current, next, sizeof(current));
	}
}

/* The hops from a node to the nearest larger id, by port; n for the largest id. */
struct distance {
	u32 hops[2];
};

/* Skips over a smaller id by its own known distance, which makes the total time linear. */
static void measure_distances(const struct ringnl_theory_case *election, u32 max_index,
			      struct distance *distances, u32 port)
{
	u64 n = election->node_count, step = port == RINGNL_NEXT ? 1 : n - 1;

	distances[max_index].hops[port] = n;
	for (u64 offset = 1; offset < n; offset++) {
		u64 node = (max_index + (n - offset) * step) % n, hops = 1, other;

		while (other = (node + hops * step) % n, election->ids[other] < election->ids[node])
			hops += distances[other].hops[port];
		distances[node].hops[port] = hops;
	}
}

/*
 * The sum of @cost over all ids, for an algorithm in which it depends only on struct distance. With
 * @is_in_bits, each cost is multiplied by the bit length of its id.
 */
static struct ringnl_prediction sum_over_ids(const struct ringnl_theory_case *election,
					     u64 (*cost)(u32 n, u32 next_hops, u32 prev_hops),
					     bool is_in_bits)
{
	struct distance *distances = calloc(election->node_count, sizeof(*distances));
	u32 max_index = 0;
	u64 sum = 0;

	if (!distances)
		return unknown;
	for (u32 i = 1; i < election->node_count; i++)
		if (election->ids[i] > election->ids[max_index])
			max_index = i;
	measure_distances(election, max_index, distances, RINGNL_NEXT);
	measure_distances(election, max_index, distances, RINGNL_PREV);
	for (u32 i = 0; i < election->node_count; i++)
		sum += cost(election->node_count, distances[i].hops[RINGNL_NEXT],
			    distances[i].hops[RINGNL_PREV]) *
		       (is_in_bits ? fls(election->ids[i]) : 1);
	free(distances);
	return make_exact(sum);
}

static u64 get_lcr_cost(u32 n, u32 next_hops, u32 prev_hops)
{
	return next_hops;
}

static struct ringnl_prediction predict_lcr(const struct ringnl_theory_case *election)
{
	if (election->ids)
		return sum_over_ids(election, get_lcr_cost, false);
	return make_mean(election->node_count * get_harmonic(election->node_count));
}

/*
 * A node sends its id if it is an initiator, or if its id exceeds that of the first message from
 * its predecessor. The ids must be known, and the initiators named.
 */
static struct ringnl_prediction count_lcr_async(const struct ringnl_theory_case *election)
{
	struct distance *distances = calloc(election->node_count, sizeof(*distances));
	u32 n = election->node_count, max_index = 0, first_index = 0, first_sent_id = 0;
	u64 sum = 0;

	if (!distances)
		return unknown;
	for (u32 i = 0; i < n; i++) {
		if (election->ids[i] > election->ids[max_index])
			max_index = i;
		if (election->ids[i] == election->initiator_ids[0])
			first_index = i;
	}
	measure_distances(election, max_index, distances, RINGNL_NEXT);
	for (u32 hops = 0; hops < n; hops++) {
		u32 index = (first_index + hops) % n, id = election->ids[index];
		bool sends_own_id = id > first_sent_id;

		for (u32 i = 0; i < election->initiator_count; i++)
			sends_own_id |= election->initiator_ids[i] == id;
		if (sends_own_id) {
			first_sent_id = id;
			sum += distances[index].hops[RINGNL_NEXT];
		}
	}
	free(distances);
	return make_exact(sum);
}

static struct ringnl_prediction predict_lcr_async(const struct ringnl_theory_case *election)
{
	u32 n = election->node_count;

	if (election->initiator_count == n)
		return predict_lcr(election);
	if (!election->initiator_ids)
		return unknown;
	if (election->ids)
		return count_lcr_async(election);
	if (election->initiator_count > 1)
		return unknown;
	/* One message travels to the largest id, which is 1 to n - 1 hops away, or is its own. */
	return election->initiator_ids[0] == n ? make_exact(n) : make_mean(1.5 * n);
}

static u64 get_hs_cost(u32 n, u32 next_hops, u32 prev_hops)
{
	u64 sum = 0;

	for (u64 range = 1;; range *= 2) {
		sum += next_hops <= range ? next_hops : 2 * range;
		sum += prev_hops <= range ? prev_hops : 2 * range;
		if (next_hops <= range || prev_hops <= range)
			return sum;
	}
}

/* An id makes a hop if it is the largest of the m ids it has met, with probability 1/m. */
static struct ringnl_prediction predict_hs(const struct ringnl_theory_case *election)
{
	double sum = 0;
	u64 n = election->node_count;

	if (election->ids)
		return sum_over_ids(election, get_hs_cost, false);
	for (u64 range = 1, last_range = 0; last_range < n; last_range = range, range *= 2) {
		for (u64 hop = 0; hop < ringnl_min(range, n); hop++)
			sum += 1.0 / ringnl_min(n, 1 + last_range + ringnl_max(last_range, hop));
		if (range < n)
			sum += (double)range / ringnl_min(n, 1 + last_range + range);
	}
	return make_mean(2 * n * sum);
}

/* The node r hops away forwards an id if there is no larger id within 2r hops. */
static u64 get_flood_cost(u32 n, u32 next_hops, u32 prev_hops)
{
	return 2 + ringnl_min((next_hops - 1) / 2, n / 2 - 1) +
	       ringnl_min((prev_hops - 1) / 2, n / 2 - 1);
}

static struct ringnl_prediction predict_flood(const struct ringnl_theory_case *election)
{
	u32 n = election->node_count;
	double sum = 0;

	if (n == 1)
		return make_exact(0);
	if (election->ids)
		return sum_over_ids(election, get_flood_cost, false);
	for (u32 r = 0; r < n / 2; r++)
		sum += 1.0 / (2 * r + 1);
	return make_mean(2.0 * n * sum);
}

/* Compacts the ring @ids to its local maxima, and returns their count. */
static u32 keep_local_maxima(u32 *ids, u32 count)
{
	u32 first = ids[0], before = ids[count - 1], kept_count = 0;

	for (u32 i = 0; i < count; i++) {
		u32 id = ids[i], after = i + 1 < count ? ids[i + 1] : first;

		if (id > before && id > after)
			ids[kept_count++] = id;
		before = id;
	}
	return kept_count;
}

static struct ringnl_prediction predict_peterson(const struct ringnl_theory_case *election)
{
	u32 *ids = election->ids ? calloc(election->node_count, sizeof(*ids)) : nullptr;
	u64 traversal_count = 1;

	if (!ids)
		return unknown;
	memcpy(ids, election->ids, election->node_count * sizeof(*ids));
	for (u32 count = election->node_count; count > 1; count = keep_local_maxima(ids, count))
		traversal_count += 2;
	free(ids);
	return make_exact(traversal_count * election->node_count);
}

static struct ringnl_prediction predict_timeslice(const struct ringnl_theory_case *election)
{
	return make_exact(election->node_count);
}

/* A phase takes n rounds and has one candidate on average, so also n messages. */
static struct ringnl_prediction predict_lasvegas(const struct ringnl_theory_case *election)
{
	return make_mean(election->node_count * ringnl_predict_mean_phases(election->node_count));
}

/* All candidates come from the first draw that yields any. Equal tickets are neglected. */
static struct ringnl_prediction predict_lasvegas_async(const struct ringnl_theory_case *election)
{
	double probability[MAX_CANDIDATES + 1], traversal_count = 0;

	get_candidate_distribution(election->node_count, probability);
	for (u32 candidates = 1; candidates <= MAX_CANDIDATES; candidates++)
		traversal_count += probability[candidates] * get_harmonic(candidates);
	return make_mean(election->node_count * traversal_count / (1 - probability[0]));
}

static u32 find_min_id(const u32 *ids, u32 count)
{
	u32 min_id = U32_MAX;

	while (count--)
		min_id = ringnl_min(min_id, ids[count]);
	return min_id;
}

/* Each pair of the w nodes from the smallest initiator upwards exchanges ELECTION and OK. */
static struct ringnl_prediction predict_bully(const struct ringnl_theory_case *election)
{
	const u32 *initiator_ids = election->initiator_ids ?: election->ids;
	double n = election->node_count, s = election->initiator_count, w = 0;
	u32 min_id;

	if (!election->initiator_count)
		return unknown;
	/* w is the largest of s numbers drawn from 1 to n: E[w(w+1)] - 2 E[w]. */
	if (!initiator_ids)
		return make_mean(s * (n + 1) * (n + 2) / (s + 2) - 2 * s * (n + 1) / (s + 1));

	min_id = find_min_id(initiator_ids, election->initiator_count);
	for (u32 i = 0; i < election->node_count; i++)
		w += (election->ids ? election->ids[i] : i + 1) >= min_id;
	return make_exact(w * (w - 1));
}

static struct ringnl_prediction predict_ring(const struct ringnl_theory_case *election)
{
	if (!election->initiator_count)
		return unknown;
	return make_exact((double)election->node_count * election->initiator_count);
}

static u64 count_edges(const struct ringnl_theory_case *election)
{
	u32 n = election->node_count;

	return election->edge_count ?: (n > 2 ? n : n - 1);
}

static struct ringnl_prediction predict_floodmax_rounds(const struct ringnl_theory_case *election)
{
	return make_exact(ringnl_get_diameter_bound(election->node_count, election->diameter));
}

static struct ringnl_prediction predict_floodmax(const struct ringnl_theory_case *election)
{
	return make_exact(2.0 * count_edges(election) * predict_floodmax_rounds(election).value);
}

static struct ringnl_prediction predict_echo(const struct ringnl_theory_case *election)
{
	u32 n = election->node_count, max_initiators = election->initiator_count ?: n;
	double wave_cost = 2.0 * count_edges(election);

	return max_initiators == 1 ? make_exact(wave_cost) : make_bound(wave_cost * max_initiators);
}

static struct ringnl_prediction predict_ghs(const struct ringnl_theory_case *election)
{
	double n = election->node_count, m = election->edge_count ?: (n > 2 ? n : n - 1);

	return make_bound(floor(5 * n * log2(n)) + 2 * m);
}

/* The cost of one candidate. How many more there are depends on the delays. */
static struct ringnl_prediction predict_raft(const struct ringnl_theory_case *election)
{
	return (struct ringnl_prediction){ RINGNL_PREDICTION_LOWER_BOUND,
					   2.0 * (election->node_count - 1) };
}

/* No token moves if there is only one, or if every node has one. */
static struct ringnl_prediction predict_superpeer(const struct ringnl_theory_case *election)
{
	if (election->initiator_count == 1 || election->initiator_count == election->node_count)
		return make_exact(election->node_count - election->initiator_count);
	return unknown;
}

static struct ringnl_prediction predict_min_rounds(const struct ringnl_theory_case *election)
{
	u32 min_id = election->ids ? find_min_id(election->ids, election->node_count) : 1;
	u64 round_count = election->alg->min_rounds(election->node_count, min_id);

	return round_count == RINGNL_NEVER ? unknown : make_exact(round_count);
}

static const struct theory {
	const struct ringnl_alg *alg;
	struct ringnl_prediction (*messages)(const struct ringnl_theory_case *election);
	struct ringnl_prediction (*rounds)(const struct ringnl_theory_case *election);
} theories[] = {
	{ &ringnl_lcr, predict_lcr, predict_min_rounds },
	{ &ringnl_hs, predict_hs, predict_min_rounds },
	{ &ringnl_timeslice, predict_timeslice, predict_min_rounds },
	{ &ringnl_varspeeds, nullptr, predict_min_rounds },
	{ &ringnl_lasvegas, predict_lasvegas, predict_lasvegas },
	{ &ringnl_lcr_async, predict_lcr_async },
	{ &ringnl_peterson, predict_peterson },
	{ &ringnl_lasvegas_async, predict_lasvegas_async },
	{ &ringnl_flood, predict_flood, predict_min_rounds },
	{ &ringnl_bully, predict_bully },
	{ &ringnl_ring, predict_ring },
	{ &ringnl_echo, predict_echo },
	{ &ringnl_floodmax, predict_floodmax, predict_floodmax_rounds },
	{ &ringnl_raft, predict_raft },
	{ &ringnl_ghs, predict_ghs },
	{ &ringnl_superpeer, predict_superpeer },
};

static struct theory find_theory(const struct ringnl_theory_case *election)
{
	for (size_t i = 0; i < ARRAY_SIZE(theories); i++)
		if (theories[i].alg == election->alg)
			return theories[i];
	return (struct theory){};
}

struct ringnl_prediction ringnl_predict_messages(const struct ringnl_theory_case *election)
{
	struct theory theory = find_theory(election);
	struct ringnl_prediction prediction = theory.messages ? theory.messages(election) : unknown;
	u32 n = election->node_count;

	if (prediction.kind && !election->has_crashes)
		return prediction;
	/* The declared bound assumes a plain ring, and that no crash prolongs the election. */
	if (!election->alg->most_messages ||
	    (election->has_crashes && !ringnl_is_on_ring(election->alg)))
		return unknown;
	return make_bound(election->alg->most_messages(n, election->initiator_count ?: n));
}

struct ringnl_prediction ringnl_predict_rounds(const struct ringnl_theory_case *election)
{
	struct theory theory = find_theory(election);

	return theory.rounds && !election->has_crashes ? theory.rounds(election) : unknown;
}

/* Bits and causal depth. */

static u32 count_id_bits(const struct ringnl_theory_case *election)
{
	u32 max_id = election->ids ? 0 : election->node_count;

	for (u32 i = 0; election->ids && i < election->node_count; i++)
		max_id = ringnl_max(max_id, election->ids[i]);
	return fls(max_id);
}

/* The prediction for messages that all have @bit_count bits. */
static struct ringnl_prediction scale_messages(const struct ringnl_theory_case *election,
					       u32 bit_count)
{
	struct ringnl_prediction messages = ringnl_predict_messages(election);

	return (struct ringnl_prediction){ messages.kind, messages.value * bit_count };
}

/* The bound for messages that have at most @bit_count bits. */
static struct ringnl_prediction bound_bits(const struct ringnl_theory_case *election, u32 bit_count)
{
	struct ringnl_prediction messages = ringnl_predict_messages(election);
	u32 n = election->node_count;

	if (messages.kind == RINGNL_PREDICTION_MEAN)
		messages.value = election->alg->most_messages(n, election->initiator_count ?: n);
	return messages.kind ? make_bound(messages.value * bit_count) : unknown;
}

static struct ringnl_prediction bound_id_bits(const struct ringnl_theory_case *election)
{
	return bound_bits(election, count_id_bits(election));
}

static bool has_all_initiators(const struct ringnl_theory_case *election)
{
	return election->alg == &ringnl_lcr || election->initiator_count == election->node_count;
}

/* In random order, the k-th largest id makes n/k hops on average. */
static struct ringnl_prediction predict_lcr_bits(const struct ringnl_theory_case *election)
{
	u32 n = election->node_count;
	double sum = 0;

	if (!has_all_initiators(election))
		return bound_id_bits(election);
	if (election->ids)
		return sum_over_ids(election, get_lcr_cost, true);
	for (u32 id = 1; id <= n; id++)
		sum += (double)fls(id) * n / (n - id + 1);
	return make_mean(sum);
}

/* OUT has a type bit, an id, and a hop count below 2n. */
static struct ringnl_prediction predict_hs_bits(const struct ringnl_theory_case *election)
{
	return bound_bits(election,
			  1 + count_id_bits(election) + fls(2 * election->node_count - 1));
}

static struct ringnl_prediction predict_timeslice_bits(const struct ringnl_theory_case *election)
{
	return scale_messages(election, election->ids ? fls(find_min_id(election->ids,
									election->node_count)) :
							1);
}

static struct ringnl_prediction predict_flood_bits(const struct ringnl_theory_case *election)
{
	if (election->ids && election->node_count > 1)
		return sum_over_ids(election, get_flood_cost, true);
	return bound_id_bits(election);
}

static struct ringnl_prediction predict_bully_bits(const struct ringnl_theory_case *election)
{
	return scale_messages(election, 2);
}

static struct ringnl_prediction predict_ring_bits(const struct ringnl_theory_case *election)
{
	return bound_bits(election, 2 + election->node_count * count_id_bits(election));
}

/* A message has two type bits, and a term of at least 1. */
static struct ringnl_prediction predict_raft_bits(const struct ringnl_theory_case *election)
{
	return scale_messages(election, 3);
}

/* INITIATE is the longest: four type bits, a level of at most lg n, two ids and a flag. */
static struct ringnl_prediction predict_ghs_bits(const struct ringnl_theory_case *election)
{
	return bound_bits(election,
			  5 + fls(fls(election->node_count) - 1) + 2 * count_id_bits(election));
}

/* The winner's id goes once around the ring, after at most n - 1 hops that start the winner. */
static struct ringnl_prediction predict_lcr_depth(const struct ringnl_theory_case *election)
{
	double n = election->node_count;

	return has_all_initiators(election) ? make_exact(n) : make_bound(2 * n - 1);
}

static struct ringnl_prediction predict_token_depth(const struct ringnl_theory_case *election)
{
	return make_exact(election->node_count);
}

/* The largest id travels in every round. */
static struct ringnl_prediction predict_flood_depth(const struct ringnl_theory_case *election)
{
	return election->node_count > 1 ? ringnl_predict_rounds(election) : make_exact(0);
}

/* Each phase with a candidate adds n to the chain. */
static struct ringnl_prediction predict_lasvegas_depth(const struct ringnl_theory_case *election)
{
	return make_mean(election->node_count * get_mean_phases(election->node_count, false));
}

static struct ringnl_prediction predict_ring_depth(const struct ringnl_theory_case *election)
{
	return election->initiator_count == 1 ? make_exact(election->node_count) : unknown;
}

/* In one wave each node sends when it joins and, except for the initiator, when it replies. */
static struct ringnl_prediction predict_echo_depth(const struct ringnl_theory_case *election)
{
	return election->initiator_count == 1 ? make_bound(2.0 * election->node_count - 1) :
						unknown;
}

static const struct message_theory {
	const struct ringnl_alg *alg;
	struct ringnl_prediction (*bits)(const struct ringnl_theory_case *election);
	struct ringnl_prediction (*depth)(const struct ringnl_theory_case *election);
} message_theories[] = {
	{ &ringnl_lcr, predict_lcr_bits, predict_lcr_depth },
	{ &ringnl_hs, predict_hs_bits, ringnl_predict_rounds },
	{ &ringnl_timeslice, predict_timeslice_bits, predict_token_depth },
	{ &ringnl_varspeeds, bound_id_bits, predict_token_depth },
	{ &ringnl_lasvegas, predict_lasvegas, predict_lasvegas_depth },
	{ &ringnl_lcr_async, predict_lcr_bits, predict_lcr_depth },
	{ &ringnl_peterson, bound_id_bits },
	{ &ringnl_flood, predict_flood_bits, predict_flood_depth },
	{ &ringnl_bully, predict_bully_bits },
	{ &ringnl_ring, predict_ring_bits, predict_ring_depth },
	{ &ringnl_echo, nullptr, predict_echo_depth },
	{ &ringnl_floodmax, bound_id_bits, predict_flood_depth },
	{ &ringnl_raft, predict_raft_bits },
	{ &ringnl_ghs, predict_ghs_bits },
};

struct ringnl_prediction ringnl_predict_measure(const struct ringnl_theory_case *election,
						enum ringnl_measure measure)
{
	if (measure == RINGNL_MEASURE_MESSAGES)
		return ringnl_predict_messages(election);
	if (measure == RINGNL_MEASURE_ROUNDS)
		return ringnl_predict_rounds(election);
	for (size_t i = 0; i < ARRAY_SIZE(message_theories); i++) {
		const struct message_theory *theory = &message_theories[i];

		if (theory->alg != election->alg || election->has_crashes)
			continue;
		if (measure == RINGNL_MEASURE_BITS && theory->bits)
			return theory->bits(election);
		if (measure == RINGNL_MEASURE_DEPTH && theory->depth)
			return theory->depth(election);
	}
	return unknown;
}
