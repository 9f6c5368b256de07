// SPDX-License-Identifier: GPL-2.0-only
#include <netlink/route/link.h>

#include "join_options.h"

static const char *set_dev(void *field, const char *text)
{
	return ringnl_parse_dev(text, field);
}

static const char *set_neighbour(void *field, const char *text)
{
	struct ringnl_neighbour *neighbour = field;
	int mac_len = strcspn(text, "%");
	const char *error = ringnl_parse_mac(ringnl_sprintf("%.*s", mac_len, text),
					     &neighbour->mac);

	neighbour->dev[0] = '\0';
	return error		     ?:
		       text[mac_len] ? ringnl_parse_dev(text + mac_len + 1, neighbour->dev) :
				       nullptr;
}

static const char *add_link(void *context, char *item)
{
	struct ringnl_join_settings *settings = context;

	if (settings->link_count == RINGNL_MAX_LINKS)
		return ringnl_sprintf("a node can have at most %d links", RINGNL_MAX_LINKS);
	return set_neighbour(&settings->links[settings->link_count++], item);
}

static const char *add_member(void *context, char *item)
{
	struct ringnl_join_settings *settings = context;
	struct ringnl_peer_settings member = {};
	char *id = strsep(&item, "=");
	const char *error;

	if (!item)
		return ringnl_sprintf("'%s' is not of the form ID=MAC", id);
	error = ringnl_parse_id(ringnl_trim_space(id), &member.id) ?:
			ringnl_parse_mac(ringnl_trim_space(item), &member.mac);
	if (error)
		return error;
	for (u32 i = 0; i < settings->member_count; i++) {
		if (settings->members[i].id == member.id)
			return ringnl_sprintf("duplicate id %u, for %s and %s: ids must be unique",
					      member.id,
					      ringnl_format_mac(settings->members[i].mac),
					      ringnl_format_mac(member.mac));
		if (settings->members[i].mac == member.mac)
			return ringnl_sprintf("members %u and %u both have the MAC address %s",
					      settings->members[i].id, member.id,
					      ringnl_format_mac(member.mac));
	}
	if (settings->member_count == RINGNL_MAX_MEMBERS)
		return ringnl_sprintf("a member list can have at most %d members",
				      RINGNL_MAX_MEMBERS);
	settings->members[settings->member_count++] = member;
	return nullptr;
}

static const char *set_lease(void *field, const char *text)
{
	return ringnl_parse_duration(text, RINGNL_MIN_LEASE_NS, RINGNL_MAX_LEASE_NS, field);
}

#define FIELD(member) offsetof(struct ringnl_join_settings, member)

const struct ringnl_option ringnl_join_options[] = {
	{ "dev", "IF", "the Ethernet interface to use", set_dev, FIELD(dev) },
	{ "key-file", "FILE", "one or two keys: the first is for sending, and either is accepted",
	  ringnl_set_string, FIELD(key_file) },
	{ "insecure", nullptr, "use no key, so that anyone on the LAN can interfere",
	  ringnl_set_flag, FIELD(insecure) },
	{ "members", "ID=MAC,...", "the whole ring clockwise, the same on every host",
	  .add_item = add_member, .is_repeatable = true },
	{ "lease", "TIME", "the members' lease, 1ms to 5s (default: 500ms)", set_lease,
	  FIELD(lease_ns) },
	{ "id", "N", "this node's id (default: from --members, or the MAC's low 32 bits)",
	  ringnl_set_id, FIELD(id) },
	{ "capacity", "N", "this node's rank in echo (default: 0)", ringnl_set_u32,
	  FIELD(capacity) },
	{}
};

const struct ringnl_option ringnl_neighbour_options[] = {
	{ "next", "MAC[%IF]", "the neighbour clockwise", set_neighbour, FIELD(next) },
	{ "prev", "MAC[%IF]", "the neighbour anticlockwise, for bidirectional algorithms",
	  set_neighbour, FIELD(prev) },
	{ "link", "MAC[%IF]", "an edge, for algorithms on a graph; may be repeated",
	  .add_item = add_link, .is_repeatable = true },
	{}
};

const char *ringnl_join_validate(const struct ringnl_join_settings *settings)
{
	bool has_neighbours = settings->next.mac || settings->prev.mac;

	if (!settings->dev[0])
		return "name the interface with --dev";
	if (settings->key_file && settings->insecure)
		return "specify --key-file or --insecure, not both";
	if (!settings->key_file && !settings->insecure)
		return "specify --key-file (see 'ringnl keygen'), or else --insecure";
	if (settings->member_count && has_neighbours)
		return "--members defines the whole ring: omit --next and --prev";
	if (!settings->member_count && !settings->next.mac)
		return "name the next node with --next, or the whole ring with --members";
	if (!settings->member_count && settings->lease_ns)
		return "--lease needs --members";
	return nullptr;
}

static const char *find_dev(const char *dev, u32 *ifindex)
{
	*ifindex = if_nametoindex(dev);
	if (!*ifindex)
		return ringnl_sprintf("there is no interface '%s': 'ip link' lists them", dev);
	return nullptr;
}

static const char *find_peer(const struct ringnl_neighbour *neighbour,
			     struct ringnl_peer_settings *peer)
{
	peer->mac = neighbour->mac;
	return neighbour->dev[0] ? find_dev(neighbour->dev, &peer->ifindex) : nullptr;
}

static const char *find_devs(const struct ringnl_join_settings *settings,
			     struct ringnl_ring_settings *ring)
{
	const char *error = find_dev(settings->dev, &ring->ifindex);

	error = error ?: find_peer(&settings->next, &ring->next);
	error = error ?: find_peer(&settings->prev, &ring->prev);
	for (u32 i = 0; i < settings->link_count && !error; i++)
		error = find_peer(&settings->links[i], &ring->links[i]);
	return error;
}

/* Return the bridge or bond of which @ifindex is a port, or 0. The module accepts a VRF's port. */
static u32 get_master_ifindex(u32 ifindex)
{
	struct nl_sock *sock = nl_socket_alloc();
	struct rtnl_link *link;
	u32 master = 0;

	if (sock && !nl_connect(sock, NETLINK_ROUTE) &&
	    !rtnl_link_get_kernel(sock, ifindex, nullptr, &link)) {
		if (strcmp(rtnl_link_get_slave_type(link) ?: "", "vrf"))
			master = rtnl_link_get_master(link);
		rtnl_link_put(link);
	}
	nl_socket_free(sock);
	return master;
}

/* An extack is a constant on Linux 6.1, so the module cannot name a port's master. */
static const char *check_no_master(const struct ringnl_ring_settings *request)
{
	const u32 ifindexes[] = { request->ifindex, request->next.ifindex, request->prev.ifindex };
	char port[IF_NAMESIZE], master[IF_NAMESIZE];

	for (size_t i = 0; i < ARRAY_SIZE(ifindexes); i++) {
		if (if_indextoname(ifindexes[i], port) &&
		    if_indextoname(get_master_ifindex(ifindexes[i]), master))
			return ringnl_sprintf(
				"interface %s is a port of a bridge or bond: use its master, %s",
				port, master);
	}
	return nullptr;
}

const char *ringnl_join_apply(struct ringnl_client *client, const char *ring,
			      const struct ringnl_join_settings *settings,
			      const struct ringnl_keys *keys)
{
	struct ringnl_ring_settings request = {
		.id = settings->id,
		.capacity = settings->capacity,
		.lease_ns = settings->lease_ns,
		.keys = *keys,
		.insecure = settings->insecure,
		.link_count = settings->link_count,
		.member_count = settings->member_count,
	};
	const char *error = find_devs(settings, &request);
	int err = 0;

	memcpy(request.members, settings->members, sizeof(request.members));
	if (!error && !client->request_socket)
		err = ringnl_client_open(client);
	if (!error && !err)
		err = ringnl_client_join(client, ring, &request);
	explicit_bzero(&request.keys, sizeof(request.keys));
	if (err == -EINVAL)
		error = check_no_master(&request);
	return err && !error ? client->error : error;
}
