// SPDX-License-Identifier: GPL-2.0-only
/* Commands that join, leave and query rings. A join changes nothing unless it is entirely valid. */
#include <linux/ctype.h>
#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>
#include <net/sock.h>

#include "core/lease/lease.h"
#include "family.h"
#include "ring/registry.h"

static int reject_request(struct genl_info *info, const char *error)
{
	return ringnl_set_extack(info->extack, -EINVAL, error);
}

static u32 count_attrs(struct genl_info *info, int type)
{
	const struct nlattr *attr;
	u32 count = 0;
	int remaining;

	for_each_request_attr(attr, info->nlhdr, remaining)
		count += nla_type(attr) == type;
	return count;
}

static const char *check_name(const struct nlattr *attr)
{
	const char *name = attr ? nla_data(attr) : "";

	if (!*name)
		return "the ring needs a name";
	for (; *name; name++) {
		if (isascii(*name) && iscntrl(*name))
			return "the ring name must not contain control characters";
	}
	return NULL;
}

static const char *check_keys(struct nlattr **attrs)
{
	const struct nlattr *keys = attrs[RINGNL_A_KEYS];

	if (!keys == !attrs[RINGNL_A_INSECURE])
		return "specify either a key or --insecure";
	if (keys && (!nla_len(keys) || nla_len(keys) % RINGNL_KEY_LEN))
		return "specify one or two keys of 16 bytes";
	for (int offset = 0; keys && offset < nla_len(keys); offset += RINGNL_KEY_LEN) {
		if (!memchr_inv(nla_data(keys) + offset, 0, RINGNL_KEY_LEN))
			return "invalid key: all 16 bytes are zero";
	}
	return NULL;
}

static const char *check_topology(struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	u64 lease_ns = ringnl_get_u64_default(attrs[RINGNL_A_LEASE_NS], RINGNL_DEFAULT_LEASE_NS);

	if (!attrs[RINGNL_A_IFINDEX])
		return "the ring needs an interface";
	if (!attrs[RINGNL_A_NEXT] == !attrs[RINGNL_A_MEMBER])
		return "specify either the next node or a member list";
	if (attrs[RINGNL_A_MEMBER] && attrs[RINGNL_A_PREV])
		return "a member list cannot be combined with --prev";
	if (attrs[RINGNL_A_LEASE_NS] && !attrs[RINGNL_A_MEMBER])
		return "a lease needs a member list";
	if (lease_ns < RINGNL_MIN_LEASE_NS || lease_ns > RINGNL_MAX_LEASE_NS)
		return "the lease length must be from 1ms to 5s";
	if (count_attrs(info, RINGNL_A_MEMBER) > RINGNL_MAX_MEMBERS)
		return "a member list can have at most 256 members";
	if (count_attrs(info, RINGNL_A_LINK) > RINGNL_MAX_LINKS)
		return "a node can have at most 254 links";
	return NULL;
}

static int add_binding(struct ringnl_settings *settings, struct genl_info *info, u32 ifindex)
{
	struct net *net = genl_info_net(info);
	struct net_device *dev = __dev_get_by_index(net, ifindex);

	if (!dev)
		return ringnl_set_extack(info->extack, -ENODEV, "there is no such interface");
	if (ringnl_validate_netdev(dev))
		return reject_request(info, ringnl_validate_netdev(dev));
	if (ringnl_bindings_add(settings->bindings, &ringnl_get_pernet(net)->devices, dev,
				ringnl_ring_receive))
		return ringnl_set_extack_nomem(info->extack);
	return 0;
}

/* Parse @nest into peers[peer_count], without incrementing peer_count. */
static int parse_peer(struct ringnl_settings *settings, struct genl_info *info,
		      const struct nlattr *nest)
{
	struct ringnl_peer *peer = &settings->config.peers[settings->config.peer_count];
	const struct nlattr *mac = nla_find_nested(nest, RINGNL_PEER_A_MAC);

	if (!mac || !is_valid_ether_addr(nla_data(mac)))
		return reject_request(info, "a peer's MAC address must be unicast, and not zero");
	peer->addr.mac = ether_addr_to_u64(nla_data(mac));
	peer->addr.dev = ringnl_get_u32_default(nla_find_nested(nest, RINGNL_PEER_A_IFINDEX),
						nla_get_u32(info->attrs[RINGNL_A_IFINDEX]));
	peer->id = ringnl_get_u32_default(nla_find_nested(nest, RINGNL_PEER_A_ID), 0);
	return add_binding(settings, info, peer->addr.dev);
}

/* Returns the neighbour's index in peers[], reusing an entry that has the same address. */
static int add_neighbour(struct ringnl_settings *settings, struct genl_info *info,
			 const struct nlattr *nest)
{
	struct ringnl_config *config = &settings->config;
	struct ringnl_peer *peer = &config->peers[config->peer_count];
	int err = parse_peer(settings, info, nest);

	if (err)
		return err;
	for (u16 index = 0; index < config->peer_count; index++) {
		if (ringnl_addr_equal(&config->peers[index].addr, &peer->addr)) {
			*peer = (struct ringnl_peer){};
			return index;
		}
	}
	peer->is_edge = true;
	return config->peer_count++;
}

static int parse_neighbours(struct ringnl_settings *settings, struct genl_info *info)
{
	struct ringnl_config *config = &settings->config;
	const struct nlattr *attr, *prev = info->attrs[RINGNL_A_PREV];
	int index, remaining;

	config->id = ringnl_get_u32_default(info->attrs[RINGNL_A_ID], lower_32_bits(config->mac));
	config->has_static_prev = prev;
	index = add_neighbour(settings, info, info->attrs[RINGNL_A_NEXT]);
	if (index < 0)
		return index;
	config->next = index;
	index = prev ? add_neighbour(settings, info, prev) : config->peer_count++;
	if (index < 0)
		return index;
	config->prev = index;
	for_each_request_attr(attr, info->nlhdr, remaining) {
		index = nla_type(attr) == RINGNL_A_LINK ? add_neighbour(settings, info, attr) : 0;
		if (index < 0)
			return index;
	}
	return 0;
}

static int mark_link(struct ringnl_config *config, struct genl_info *info,
		     const struct nlattr *nest)
{
	const struct nlattr *mac = nla_find_nested(nest, RINGNL_PEER_A_MAC);

	if (nla_find_nested(nest, RINGNL_PEER_A_IFINDEX))
		return reject_request(info, "with a member list, a link cannot name an interface");
	for (u16 index = 0; mac && index < config->peer_count; index++) {
		if (index != config->self &&
		    config->peers[index].addr.mac == ether_addr_to_u64(nla_data(mac))) {
			config->peers[index].is_edge = true;
			config->has_links = true;
			return 0;
		}
	}
	return reject_request(info, "with a member list, each link must be another member");
}

static int parse_members(struct ringnl_settings *settings, struct genl_info *info)
{
	struct ringnl_config *config = &settings->config;
	const struct nlattr *attr;
	int err, remaining;

	for_each_request_attr(attr, info->nlhdr, remaining) {
		if (nla_type(attr) != RINGNL_A_MEMBER)
			continue;
		err = parse_peer(settings, info, attr);
		if (err)
			return err;
		if (config->peers[config->peer_count].addr.mac == config->mac)
			config->self = config->peer_count;
		config->peer_count++;
	}
	if (config->peers[config->self].addr.mac != config->mac)
		return reject_request(info,
				      "the interface's MAC address is not in the member list");
	config->id = config->peers[config->self].id;
	if (ringnl_get_u32_default(info->attrs[RINGNL_A_ID], config->id) != config->id)
		return reject_request(info, "the member list has another id for this node");
	for_each_request_attr(attr, info->nlhdr, remaining) {
		err = nla_type(attr) == RINGNL_A_LINK ? mark_link(config, info, attr) : 0;
		if (err)
			return err;
	}
	config->has_members = true;
	config->lease_ns = ringnl_get_u64_default(info->attrs[RINGNL_A_LEASE_NS],
						  RINGNL_DEFAULT_LEASE_NS);
	config->lease = kvzalloc(sizeof(*config->lease), GFP_KERNEL);
	return config->lease ? 0 : ringnl_set_extack_nomem(info->extack);
}

static void mark_self_peers(struct ringnl_settings *settings)
{
	for (u16 index = 0; index < settings->config.peer_count; index++) {
		struct ringnl_peer *peer = &settings->config.peers[index];

		for (u32 i = 0; i < settings->bindings->count; i++)
			peer->is_self |= peer->addr.mac ==
					 ether_addr_to_u64(settings->bindings->entries[i].mac);
	}
}

static int parse_settings(struct ringnl_settings *settings, struct genl_info *info)
{
	const struct nlattr *keys = info->attrs[RINGNL_A_KEYS];
	struct ringnl_config *config = &settings->config;
	u32 neighbour_count = 2 + count_attrs(info, RINGNL_A_LINK);
	int err;

	settings->keys = keys ? ringnl_keys_alloc(nla_data(keys), nla_len(keys) / RINGNL_KEY_LEN) :
				ringnl_keys_alloc(NULL, 0);
	settings->bindings = kvzalloc(struct_size(settings->bindings, entries, 1 + neighbour_count),
				      GFP_KERNEL);
	config->peers = kvcalloc(count_attrs(info, RINGNL_A_MEMBER) ?: neighbour_count,
				 sizeof(*config->peers), GFP_KERNEL);
	if (!settings->keys || !settings->bindings || !config->peers)
		return ringnl_set_extack_nomem(info->extack);
	err = add_binding(settings, info, nla_get_u32(info->attrs[RINGNL_A_IFINDEX]));
	if (err)
		return err;

	config->mac = ether_addr_to_u64(settings->bindings->entries[0].mac);
	config->capacity = ringnl_get_u32_default(info->attrs[RINGNL_A_CAPACITY], 0);
	config->link_timeout_ns = RINGNL_LINK_TIMEOUT_NS;
	config->max_nodes = RINGNL_MAX_NODES;
	err = info->attrs[RINGNL_A_MEMBER] ? parse_members(settings, info) :
					     parse_neighbours(settings, info);
	mark_self_peers(settings);
	return err;
}

static const char *check_request(struct genl_info *info)
{
	const char *error = ringnl_check_duplicate_attrs(info->nlhdr);

	error = error ?: check_name(info->attrs[RINGNL_A_NAME]);
	error = error ?: check_keys(info->attrs);
	return error ?: check_topology(info);
}

static int join_ring(struct genl_info *info)
{
	const char *name = nla_data(info->attrs[RINGNL_A_NAME]);
	struct ringnl_settings settings = {};
	int err;

	rtnl_lock();
	err = parse_settings(&settings, info);
	if (!err) {
		mutex_lock(&ringnl_mutex);
		err = ringnl_rings_join(genl_info_net(info), name, &settings,
					&ringnl_netlink_event_ops, info->extack);
		mutex_unlock(&ringnl_mutex);
	}
	ringnl_settings_free(&settings);
	rtnl_unlock();
	return err;
}

int ringnl_join_doit(struct sk_buff *skb, struct genl_info *info)
{
	int remaining, err = reject_request(info, check_request(info)) ?: join_ring(info);
	const struct nlattr *attr;

	/* Wipe the keys: netlink echoes the request in an error, and frees it uncleared. */
	for_each_request_attr(attr, info->nlhdr, remaining) {
		if (nla_type(attr) == RINGNL_A_KEYS)
			memzero_explicit(nla_data(attr), nla_len(attr));
	}
	return err;
}

int ringnl_leave_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ringnl_ring *ring;
	LIST_HEAD(free_list);

	rtnl_lock();
	mutex_lock(&ringnl_mutex);
	ring = ringnl_find_request_ring(genl_info_net(info), info->nlhdr, info->extack);
	if (!IS_ERR(ring))
		ringnl_rings_leave(ring, NULL, &free_list);
	mutex_unlock(&ringnl_mutex);
	ringnl_rings_free(&free_list);
	rtnl_unlock();
	return PTR_ERR_OR_ZERO(ring);
}

int ringnl_handle_ring_get(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			   u64 now_ns)
{
	return ringnl_put_ring(reply, ring, now_ns);
}

int ringnl_handle_stats_get(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			    u64 now_ns)
{
	return ringnl_put_stats(reply, ring);
}

/*
 * This and put_peers() return 0 after the last message. NLMSG_DONE then goes into the same skb, so
 * a dump that fits in one skb cannot be interrupted.
 */
static int put_rings(struct sk_buff *skb, struct netlink_callback *cb, struct ringnl_net *pernet)
{
	struct ringnl_ring *ring;

	/* 1 + the number of rings removed. A join only appends, so the cursor stays valid. */
	cb->seq = pernet->last_serial - pernet->ring_count + 1;
	list_for_each_entry(ring, &pernet->rings, list) {
		void *header;
		int err;

		if (ring->serial <= cb->args[0])
			continue;
		header = ringnl_begin_dump_message(skb, cb, RINGNL_CMD_RING_GET);
		if (!header)
			return skb->len;
		err = ringnl_put_ring(skb, ring, ringnl_ring_lock(ring));
		ringnl_ring_unlock_and_transmit(ring);
		if (!ringnl_end_dump_message(skb, cb, header, err))
			return skb->len;
		cb->args[0] = ring->serial;
	}
	return 0;
}

int ringnl_dump_rings(struct sk_buff *skb, struct netlink_callback *cb)
{
	int ret;

	mutex_lock(&ringnl_mutex);
	ret = put_rings(skb, cb, ringnl_get_pernet(sock_net(skb->sk)));
	mutex_unlock(&ringnl_mutex);
	return ret;
}

/*
 * Maps @cursor to a peer @index, and returns its attribute type, or 0 to skip it. Cursors 0 and 1
 * are next and prev, which may share an index. The rest cover peers[] in order.
 */
static int get_peer_attr_type(const struct ringnl_config *config, long cursor, u16 *index)
{
	if (cursor < 2) {
		*index = cursor ? config->prev : config->next;
		if (config->has_members || (cursor && !config->has_static_prev))
			return 0;
		return cursor ? RINGNL_A_PREV : RINGNL_A_NEXT;
	}
	*index = cursor - 2;
	if (config->has_members)
		return RINGNL_A_MEMBER;
	return *index == config->next || *index == config->prev ? 0 : RINGNL_A_LINK;
}

static int put_peers(struct sk_buff *skb, struct netlink_callback *cb, struct ringnl_ring *ring)
{
	cb->seq = ring->config_generation;
	for (; cb->args[0] < 2 + ring->node.config.peer_count; cb->args[0]++) {
		u16 index;
		int type = get_peer_attr_type(&ring->node.config, cb->args[0], &index), err;
		void *header;

		if (!type)
			continue;
		header = ringnl_begin_dump_message(skb, cb, RINGNL_CMD_PEER_GET);
		if (!header)
			return skb->len;
		err = ringnl_put_peer(skb, ring, type, index, ringnl_ring_lock(ring));
		ringnl_ring_unlock_and_transmit(ring);
		if (!ringnl_end_dump_message(skb, cb, header, err))
			return skb->len;
	}
	return 0;
}

int ringnl_dump_peers(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ringnl_ring *ring;
	int ret;

	mutex_lock(&ringnl_mutex);
	ring = ringnl_find_request_ring(sock_net(cb->skb->sk), cb->nlh, cb->extack);
	ret = PTR_ERR_OR_ZERO(ring) ?: put_peers(skb, cb, ring);
	mutex_unlock(&ringnl_mutex);
	return ret;
}
