/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Measures the bits, the causal depth and the types of an algorithm's messages. Each node counts
 * what it sends, and PUBLISH collects the totals. docs/algorithms.md has the definitions.
 */
#ifndef RINGNL_CORE_ELECT_MEASURES_H
#define RINGNL_CORE_ELECT_MEASURES_H

#include "attempt.h"

/**
 * struct ringnl_observer - callbacks for measures that only a host with all nodes can take
 * @send: an election message is sent on @port to @peer
 * @receive: the algorithm receives an election message that @peer sent on its port @port
 * @step: the algorithm's state may have changed
 */
struct ringnl_observer {
	void (*send)(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer, u8 port);
	void (*receive)(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer,
			u8 port);
	void (*step)(const struct ringnl_attempt *attempt);
};

/* Counts a message that is about to be sent to @peer, and sets its depth. */
static __always_inline void ringnl_measure_send(struct ringnl_attempt *attempt,
						const struct ringnl_peer *peer,
						struct ringnl_wire_message *wire, u32 arg_count)
{
	u32 bit_count = fls(attempt->alg->type_count - 1);

	if (wire->type == RINGNL_ANNOUNCE)
		return;
	attempt->type_counts[wire->type]++;
	if (wire->class != RINGNL_CLASS_ELECTION)
		return;

	for (u32 i = 0; i < arg_count; i++)
		bit_count += fls(be32_to_cpu(wire->args[i]));
	attempt->election_bits += bit_count ?: 1;
	attempt->sent_depth = attempt->received_depth + 1;
	wire->depth = cpu_to_be32(attempt->sent_depth);
	if (unlikely(attempt->node->observer))
		attempt->node->observer->send(attempt, peer, wire->port);
}

static __always_inline void ringnl_measure_receive(struct ringnl_attempt *attempt,
						   const struct ringnl_peer *peer,
						   const struct ringnl_wire_message *wire)
{
	if (wire->class != RINGNL_CLASS_ELECTION)
		return;
	attempt->received_depth = ringnl_max(attempt->received_depth, be32_to_cpu(wire->depth));
	if (unlikely(attempt->node->observer))
		attempt->node->observer->receive(attempt, peer, wire->port);
}

/* The length of a PUBLISH with a count for each type of @alg, up to any assignment. */
static inline size_t ringnl_get_publish_len(const struct ringnl_alg *alg)
{
	return sizeof(struct ringnl_wire_publish) + alg->type_count * sizeof(__be64);
}

/* Adds this node's measures to @publish, whose length is ringnl_get_publish_len(). */
void ringnl_measures_add(const struct ringnl_attempt *attempt, struct ringnl_wire_publish *publish);

/* Stores the totals of a PUBLISH that has returned. Needs outcome->announce_messages. */
void ringnl_measures_store(struct ringnl_outcome *outcome, const struct ringnl_alg *alg,
			   const struct ringnl_wire_publish *publish);

/*
 * Completes outcome->types, of which the counts of the types that @alg declares must be set. Adds
 * the names, and a type for the announcement of ringnl_win() if there was one.
 */
void ringnl_measures_name_types(struct ringnl_outcome *outcome, const struct ringnl_alg *alg);

#endif
