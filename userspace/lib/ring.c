// SPDX-License-Identifier: GPL-2.0-only
/* Joining and leaving a ring, and reading its state and its peers. */
#include <stdlib.h>

#include "request.h"

static int put_peers(struct nl_msg *msg, int type, const struct ringnl_peer_settings *peers,
		     u32 count)
{
	for (const struct ringnl_peer_settings *peer = peers; peer < peers + count; peer++) {
		struct nlattr *nest = nla_nest_start(msg, type);

		if (!nest || ringnl_put_mac(msg, RINGNL_PEER_A_MAC, peer->mac) ||
		    ringnl_put_u32(msg, RINGNL_PEER_A_IFINDEX, peer->ifindex) ||
		    ringnl_put_u32(msg, RINGNL_PEER_A_ID, peer->id) || nla_nest_end(msg, nest))
			return -1;
	}
	return 0;
}

static int fill_settings(struct nl_msg *msg, const void *request)
{
	const struct ringnl_ring_settings *settings = request;
	const struct ringnl_keys *keys = &settings->keys;

	if (ringnl_put_u32(msg, RINGNL_A_IFINDEX, settings->ifindex) ||
	    ringnl_put_u32(msg, RINGNL_A_ID, settings->id) ||
	    ringnl_put_u32(msg, RINGNL_A_CAPACITY, settings->capacity) ||
	    ringnl_put_u64(msg, RINGNL_A_LEASE_NS, settings->lease_ns) ||
	    ringnl_put_flag(msg, RINGNL_A_INSECURE, settings->insecure) ||
	    put_peers(msg, RINGNL_A_NEXT, &settings->next, !!settings->next.mac) ||
	    put_peers(msg, RINGNL_A_PREV, &settings->prev, !!settings->prev.mac) ||
	    put_peers(msg, RINGNL_A_LINK, settings->links, settings->link_count) ||
	    put_peers(msg, RINGNL_A_MEMBER, settings->members, settings->member_count))
		return -1;
	return keys->count ? nla_put(msg, RINGNL_A_KEYS, keys->count * RINGNL_KEY_LEN, keys->key) :
			     0;
}

int ringnl_client_join(struct ringnl_client *client, const char *ring,
		       const struct ringnl_ring_settings *settings)
{
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_RING_SET,
		.ring = ring,
		.fill = fill_settings,
		.request = settings,
	};

	return ringnl_transact(client, &transaction, nullptr);
}

int ringnl_client_leave(struct ringnl_client *client, const char *ring)
{
	const struct ringnl_transaction transaction = { .cmd = RINGNL_CMD_RING_DEL, .ring = ring };

	return ringnl_transact(client, &transaction, nullptr);
}

static int parse_election(struct nlattr *nest, struct ringnl_election_state *election)
{
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_RESULT_A_ALG, election->alg),
		RINGNL_FIELD(RINGNL_RESULT_A_LEADER, election->leader),
		RINGNL_FIELD(RINGNL_RESULT_A_NODE_COUNT, election->node_count),
		RINGNL_FIELD(RINGNL_RESULT_A_SEED, election->seed),
		RINGNL_FIELD(RINGNL_RESULT_A_WATCH_NS, election->watch_ns),
		RINGNL_FIELD(RINGNL_RESULT_A_SUPERPEER_COUNT, election->superpeer_count),
		RINGNL_FIELD(RINGNL_RESULT_A_SERVED_COUNT, election->served_count),
		RINGNL_FIELD(RINGNL_RESULT_A_MAX_PEERS, election->max_peers),
	};

	return ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields));
}

static int parse_lease(struct nlattr *nest, struct ringnl_lease_state *lease)
{
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_LEASE_A_HOLDER, lease->holder),
		RINGNL_FIELD(RINGNL_LEASE_A_TOKEN, lease->token),
		RINGNL_FIELD(RINGNL_LEASE_A_HELD, lease->held),
		RINGNL_FIELD(RINGNL_LEASE_A_SPARE_VOTES, lease->spare_votes),
		RINGNL_FIELD(RINGNL_LEASE_A_STOPPING, lease->stopping),
		RINGNL_FIELD(RINGNL_LEASE_A_ABSTAIN_NS, lease->abstain_ns),
		RINGNL_FIELD(RINGNL_LEASE_A_BACKOFF_NS, lease->backoff_ns),
		RINGNL_FIELD(RINGNL_LEASE_A_COMMAND_ALIVE, lease->command_alive),
		RINGNL_FIELD(RINGNL_LEASE_A_INELIGIBLE_REASON, lease->ineligible_reason),
		RINGNL_FIELD(RINGNL_LEASE_A_CONFLICT, lease->conflict),
	};

	return ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields));
}

int ringnl_parse_ring(struct nlmsghdr *nlh, void *state)
{
	struct nlattr *name = nullptr, *lease = nullptr, *result = nullptr;
	struct ringnl_ring_state *ring = state;
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_A_NAME, name),
		RINGNL_FIELD(RINGNL_A_NAME, ring->name),
		RINGNL_FIELD(RINGNL_A_IFNAME, ring->ifname),
		RINGNL_FIELD(RINGNL_A_LINK_ERROR, ring->link_error),
		RINGNL_FIELD(RINGNL_A_IFINDEX, ring->ifindex),
		RINGNL_MAC_FIELD(RINGNL_A_MAC, ring->mac),
		RINGNL_FIELD(RINGNL_A_ID, ring->id),
		RINGNL_FIELD(RINGNL_A_CAPACITY, ring->capacity),
		RINGNL_FIELD(RINGNL_A_KEY_COUNT, ring->key_count),
		RINGNL_FIELD(RINGNL_A_LEASE_NS, ring->lease.length_ns),
		RINGNL_FIELD(RINGNL_A_LEASE, lease),
		RINGNL_FIELD(RINGNL_A_RESULT, result),
	};

	if (ringnl_parse_message(nlh, fields, ARRAY_SIZE(fields)) || !name ||
	    nla_len(name) > RINGNL_NAME_SIZE)
		return -1;
	ring->has_lease = lease;
	if (lease && parse_lease(lease, &ring->lease))
		return -1;
	return result ? parse_election(result, &ring->election) : 0;
}

static struct ringnl_transaction make_ring_transaction(const char *ring)
{
	return (struct ringnl_transaction){
		.cmd = RINGNL_CMD_RING_GET,
		.dump = !ring,
		.ring = ring,
		.parse = ringnl_parse_ring,
		.reply_size = sizeof(struct ringnl_ring_state),
	};
}

int ringnl_client_get_ring(struct ringnl_client *client, const char *ring,
			   struct ringnl_ring_state *state)
{
	const struct ringnl_transaction transaction = make_ring_transaction(ring);

	return ringnl_transact(client, &transaction, state);
}

static int compare_names(const void *first, const void *second)
{
	const struct ringnl_ring_state *a = first, *b = second;

	return strcmp(a->name, b->name);
}

int ringnl_client_list_rings(struct ringnl_client *client, const char *ring,
			     struct ringnl_ring_state **rings)
{
	const struct ringnl_transaction transaction = make_ring_transaction(ring);
	int count = ringnl_transact_all(client, &transaction, rings);

	if (count > 0)
		qsort(*rings, count, sizeof(**rings), compare_names);
	return count;
}

static int parse_peer(struct nlmsghdr *nlh, void *reply)
{
	struct ringnl_peer_state *peer = reply;
	const struct ringnl_field fields[] = {
		RINGNL_MAC_FIELD(RINGNL_PEER_A_MAC, peer->mac),
		RINGNL_FIELD(RINGNL_PEER_A_ID, peer->id),
		RINGNL_FIELD(RINGNL_PEER_A_IFNAME, peer->ifname),
		RINGNL_FIELD(RINGNL_PEER_A_SELF, peer->is_self),
		RINGNL_FIELD(RINGNL_PEER_A_LAST_RX_AGE_NS, peer->last_rx_age_ns),
		RINGNL_FIELD(RINGNL_PEER_A_RTT_NS, peer->rtt_ns),
		RINGNL_FIELD(RINGNL_PEER_A_ALIVE, peer->alive),
		RINGNL_FIELD(RINGNL_PEER_A_LIST_DIFFERS, peer->list_differs),
		RINGNL_FIELD(RINGNL_PEER_A_LINK, peer->is_link),
		RINGNL_FIELD(RINGNL_PEER_A_SUPERPEER, peer->superpeer),
	};

	peer->last_rx_age_ns = RINGNL_NEVER;
	peer->rtt_ns = RINGNL_NEVER;
	for (peer->role = RINGNL_A_NEXT; peer->role <= RINGNL_A_MEMBER; peer->role++) {
		struct nlattr *nest = nlmsg_find_attr(nlh, GENL_HDRLEN, peer->role);

		if (nest)
			return ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields));
	}
	return -1;
}

int ringnl_client_list_peers(struct ringnl_client *client, const char *ring,
			     struct ringnl_peer_state **peers)
{
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_PEER_GET,
		.dump = true,
		.ring = ring,
		.parse = parse_peer,
		.reply_size = sizeof(**peers),
	};

	return ringnl_transact_all(client, &transaction, peers);
}
