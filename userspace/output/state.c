// SPDX-License-Identifier: GPL-2.0-only
#include "output.h"
#include "state.h"

static void emit_election(const struct ringnl_election_state *election)
{
	if (!election->leader) {
		ringnl_emit_null("election", nullptr);
		return;
	}
	ringnl_out_open_object("election");
	ringnl_emit_string("alg", nullptr, election->alg);
	ringnl_emit_id("leader", nullptr, election->leader);
	ringnl_emit_count("nodes", nullptr, election->node_count);
	ringnl_emit_id("seed", nullptr, election->seed);
	ringnl_emit_id_or_null("watch_ns", election->watch_ns);
	if (election->superpeer_count) {
		ringnl_emit_id("superpeer", nullptr, election->leader);
		ringnl_emit_count("superpeer_count", nullptr, election->superpeer_count);
		ringnl_emit_count("served_nodes", nullptr, election->served_count);
		ringnl_emit_id_or_null("max_peers", election->max_peers);
	}
	ringnl_out_close();
}

static void emit_lease(const struct ringnl_lease_state *lease)
{
	ringnl_out_open_object("lease");
	ringnl_emit_id_or_null("holder", lease->holder);
	ringnl_emit_id_or_null("token", lease->token);
	ringnl_emit_bool("held", nullptr, lease->held);
	ringnl_emit_bool("stopping", nullptr, lease->stopping);
	ringnl_emit_signed("spare_votes", nullptr, lease->spare_votes);
	ringnl_emit_time("length_ns", nullptr, lease->length_ns);
	ringnl_emit_time("votes_in_ns", nullptr, lease->abstain_ns);
	ringnl_emit_string("ineligible", nullptr,
			   lease->ineligible_reason[0] ? lease->ineligible_reason : nullptr);
	ringnl_emit_string("conflict", nullptr, lease->conflict[0] ? lease->conflict : nullptr);
	ringnl_out_close();
}

void ringnl_emit_state(const struct ringnl_ring_state *ring)
{
	ringnl_emit_string("ring", nullptr, ring->name);
	ringnl_emit_string("dev", nullptr, ring->ifname);
	ringnl_emit_string("mac", nullptr, ringnl_format_mac(ring->mac));
	ringnl_emit_id("id", nullptr, ring->id);
	ringnl_emit_id("capacity", nullptr, ring->capacity);
	ringnl_emit_count("keys", nullptr, ring->key_count);
	ringnl_emit_string("problem", nullptr, ring->link_error[0] ? ring->link_error : nullptr);
	emit_election(&ring->election);
	if (ring->has_lease)
		emit_lease(&ring->lease);
	else
		ringnl_emit_null("lease", nullptr);
}

static const char *format_node(const struct ringnl_ring_state *ring, u32 id)
{
	return ringnl_sprintf("%u%s", id, id == ring->id ? " (this node)" : "");
}

const char *ringnl_format_leader(const struct ringnl_ring_state *ring)
{
	const struct ringnl_election_state *election = &ring->election;
	const char *watch = "";

	if (!election->leader)
		return "none";
	if (election->watch_ns)
		watch = ringnl_sprintf(", watched every %s",
				       ringnl_format_time(election->watch_ns));
	return ringnl_sprintf("%s, by %s among %s%s", format_node(ring, election->leader),
			      election->alg, ringnl_format_plural(election->node_count, "node"),
			      watch);
}

const char *ringnl_format_holder(const struct ringnl_ring_state *ring)
{
	const struct ringnl_lease_state *lease = &ring->lease;

	if (!lease->holder)
		return "none";
	return ringnl_sprintf("%s, token %llu%s", format_node(ring, lease->holder), lease->token,
			      lease->stopping ? ", stopping" : "");
}
