// SPDX-License-Identifier: GPL-2.0-only
/* Collects the measures of all nodes in the PUBLISH traversal, and stores them in the outcome. */
#include "measures.h"

void ringnl_measures_add(const struct ringnl_attempt *attempt, struct ringnl_wire_publish *publish)
{
	publish->election_bits =
		cpu_to_be64(be64_to_cpu(publish->election_bits) + attempt->election_bits);
	publish->causal_depth =
		cpu_to_be32(ringnl_max(be32_to_cpu(publish->causal_depth), attempt->sent_depth));
	for (u32 type = 0; type < attempt->alg->type_count; type++)
		publish->type_counts[type] = cpu_to_be64(be64_to_cpu(publish->type_counts[type]) +
							 attempt->type_counts[type]);
}

void ringnl_measures_name_types(struct ringnl_outcome *outcome, const struct ringnl_alg *alg)
{
	u64 announce_count = outcome->announce_messages;
	u32 type;

	for (type = 0; type < alg->type_count; type++) {
		memcpy(outcome->types[type].name, alg->types[type].name, RINGNL_TYPE_NAME_SIZE);
		if (alg->types[type].class == RINGNL_CLASS_ANNOUNCE)
			announce_count -= outcome->types[type].count;
	}
	if (announce_count) {
		memcpy(outcome->types[type].name, ringnl_announce_type.name, RINGNL_TYPE_NAME_SIZE);
		outcome->types[type++].count = announce_count;
	}
	outcome->type_count = type;
}

void ringnl_measures_store(struct ringnl_outcome *outcome, const struct ringnl_alg *alg,
			   const struct ringnl_wire_publish *publish)
{
	outcome->has_message_measures = true;
	outcome->election_bits = be64_to_cpu(publish->election_bits);
	outcome->causal_depth = be32_to_cpu(publish->causal_depth);
	for (u32 type = 0; type < alg->type_count; type++)
		outcome->types[type].count = be64_to_cpu(publish->type_counts[type]);
	ringnl_measures_name_types(outcome, alg);
}
