// SPDX-License-Identifier: GPL-2.0-only
#include "output.h"
#include "state.h"
#include "report.h"

struct status_view {
	const struct ringnl_ring_state *ring;
	const struct ringnl_peer_state *peers;
	int peer_count;
};

static const char *format_last_rx(const struct ringnl_peer_state *peer)
{
	if (peer->is_self)
		return "-";
	if (peer->last_rx_age_ns == RINGNL_NEVER)
		return "never";
	return ringnl_sprintf("%s ago", ringnl_format_time(peer->last_rx_age_ns));
}

/* Members exchange no frames while none campaigns, so a missing reply then indicates no failure. */
static bool is_lease_in_use(const struct ringnl_lease_state *lease)
{
	return lease->holder || lease->spare_votes < 0;
}

static const char *get_member_state(const struct ringnl_peer_state *member,
				    const struct ringnl_lease_state *lease)
{
	if (member->is_self)
		return "this node";
	if (member->list_differs)
		return "list differs";
	if (member->alive)
		return "alive";
	return is_lease_in_use(lease) ? "no reply" : "-";
}

static void emit_time_or_null(const char *key, u64 ns)
{
	if (ns == RINGNL_NEVER)
		ringnl_emit_null(key, nullptr);
	else
		ringnl_emit_time(key, nullptr, ns);
}

static void emit_peer(const char *key, const struct ringnl_peer_state *peer)
{
	if (!peer) {
		ringnl_emit_null(key, nullptr);
		return;
	}
	ringnl_out_open_object(key);
	if (peer->role == RINGNL_A_MEMBER) {
		ringnl_emit_id("id", nullptr, peer->id);
		ringnl_emit_bool("alive", nullptr, peer->alive);
		ringnl_emit_bool("list_differs", nullptr, peer->list_differs);
	}
	ringnl_emit_string("mac", nullptr, ringnl_format_mac(peer->mac));
	ringnl_emit_string("dev", nullptr, peer->ifname);
	ringnl_emit_bool("self", nullptr, peer->is_self);
	emit_time_or_null("last_heard_ago_ns", peer->last_rx_age_ns);
	emit_time_or_null("rtt_ns", peer->rtt_ns);
	ringnl_out_close();
}

/* Returns the peer with @role or, in a member list, the member @step positions from this node. */
static const struct ringnl_peer_state *find_neighbour(const struct status_view *view, int role,
						      int step)
{
	for (int i = 0; i < view->peer_count; i++) {
		const struct ringnl_peer_state *peer = &view->peers[i];

		if (peer->role == role)
			return peer;
		if (peer->role == RINGNL_A_MEMBER && peer->is_self)
			return &view->peers[(i + step + view->peer_count) % view->peer_count];
	}
	return nullptr;
}

static void emit_peers(const char *key, const struct status_view *view, int role)
{
	ringnl_out_open_list(key);
	for (int i = 0; i < view->peer_count; i++) {
		if (view->peers[i].role == role ||
		    (role == RINGNL_A_LINK && view->peers[i].is_link))
			emit_peer(nullptr, &view->peers[i]);
	}
	ringnl_out_close();
}

static void print_peer(const struct ringnl_peer_state *peer, const struct ringnl_lease_state *lease)
{
	static const char *const roles[] = { "next", "prev", "link" };
	bool is_member = peer->role == RINGNL_A_MEMBER;

	ringnl_out_open_object(nullptr);
	if (is_member)
		ringnl_emit_id(nullptr, "member", peer->id);
	else
		ringnl_emit_string(nullptr, "peer", roles[peer->role - RINGNL_A_NEXT]);
	ringnl_emit_string(nullptr, "address", ringnl_format_mac(peer->mac));
	if (is_member)
		ringnl_emit_string(nullptr, "state", get_member_state(peer, lease));
	else
		ringnl_emit_string(nullptr, "dev", peer->ifname);
	ringnl_emit_string(nullptr, "last frame", format_last_rx(peer));
	ringnl_emit_string(nullptr, "round trip",
			   peer->rtt_ns == RINGNL_NEVER ? nullptr :
							  ringnl_format_time(peer->rtt_ns));
	ringnl_out_close();
}

static const char *format_spare_votes(const struct ringnl_lease_state *lease)
{
	s32 spare = lease->spare_votes;

	if (!spare && !is_lease_in_use(lease))
		return "none counted: the lease has no holder";
	if (spare < 0)
		return ringnl_sprintf("none, and %d short of a majority", -spare);
	if (!spare)
		return "none: no further member may fail";
	return ringnl_sprintf("%s may fail", ringnl_format_plural(spare, "more member"));
}

static void print_lease(const struct status_view *view)
{
	const struct ringnl_lease_state *lease = &view->ring->lease;
	const char *wait = "";

	if (lease->abstain_ns && is_lease_in_use(lease))
		wait = ringnl_sprintf("; this node may vote in %s",
				      ringnl_format_time(lease->abstain_ns));
	ringnl_emit_text("lease", "%s%s", ringnl_format_time(lease->length_ns), wait);
	ringnl_emit_text("holder", "%s", ringnl_format_holder(view->ring));
	ringnl_emit_text("spare votes", "%s", format_spare_votes(lease));
	if (lease->ineligible_reason[0])
		ringnl_emit_text("ineligible", "%s", lease->ineligible_reason);
	if (lease->conflict[0])
		ringnl_emit_text("conflict", "%s", lease->conflict);
	if (view->peer_count == 2)
		ringnl_emit_string("warning", "warning", RINGNL_TWO_MEMBER_WARNING);
}

static void print_links(const struct status_view *view)
{
	u32 ids[RINGNL_MAX_MEMBERS], count = 0;

	for (int i = 0; i < view->peer_count && count < ARRAY_SIZE(ids); i++) {
		if (view->peers[i].is_link)
			ids[count++] = view->peers[i].id;
	}
	if (count)
		ringnl_emit_text("links", "%s", ringnl_format_ids(ids, count, ", "));
}

static void print_superpeer(const struct ringnl_election_state *election)
{
	const char *limit = "";

	if (election->max_peers)
		limit = ringnl_sprintf(", each for at most %s",
				       ringnl_format_plural(election->max_peers, "node"));
	ringnl_emit_text("superpeer", "%u, one of %s%s", election->leader,
			 ringnl_format_count(election->superpeer_count), limit);
	if (election->served_count)
		ringnl_emit_text("serves", "%s, including itself",
				 ringnl_format_plural(election->served_count, "node"));
}

/* Only members know the superpeers of other nodes. */
static void print_assignment(const struct status_view *view)
{
	struct ringnl_assignment_table table = {};

	for (int i = 0; i < view->peer_count; i++)
		ringnl_assignment_table_add(&table, view->peers[i].id, view->peers[i].superpeer);
	ringnl_emit_assignment("assignment", "superpeer", &table);
	ringnl_assignment_table_free(&table);
}

static void print_ring(const struct status_view *view)
{
	static const char *const keys[] = { "none (insecure)", "one",
					    "two; sending with the first" };
	const struct ringnl_ring_state *ring = view->ring;

	ringnl_emit_text("ring", "%s", ring->name);
	ringnl_emit_text("node", "%u, %s on %s", ring->id, ringnl_format_mac(ring->mac),
			 ring->ifname);
	if (ring->link_error[0])
		ringnl_emit_text("problem", "%s", ring->link_error);
	if (ring->capacity)
		ringnl_emit_text("capacity", "%u", ring->capacity);
	print_links(view);
	ringnl_emit_text("keys", "%s", keys[ringnl_min(ring->key_count, RINGNL_MAX_KEYS)]);
	ringnl_emit_text("leader", "%s", ringnl_format_leader(ring));
	if (ring->election.superpeer_count)
		print_superpeer(&ring->election);
	if (ring->has_lease)
		print_lease(view);
	print_assignment(view);

	ringnl_emit_blank_line();
	ringnl_out_open_table(nullptr);
	for (int i = 0; i < view->peer_count; i++)
		print_peer(&view->peers[i], &ring->lease);
	ringnl_out_close();
	ringnl_emit_blank_line();
}

void ringnl_print_status(const struct ringnl_ring_state *ring,
			 const struct ringnl_peer_state *peers, int peer_count)
{
	const struct status_view view = { ring, peers, peer_count };

	ringnl_out_open_object(nullptr);
	ringnl_emit_state(ring);
	emit_peer("next", find_neighbour(&view, RINGNL_A_NEXT, 1));
	emit_peer("prev", find_neighbour(&view, RINGNL_A_PREV, -1));
	emit_peers("links", &view, RINGNL_A_LINK);
	emit_peers("members", &view, RINGNL_A_MEMBER);
	print_ring(&view);
	ringnl_out_close();
}
