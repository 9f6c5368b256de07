// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netlink/route/link/vrf.h>

#include <linux/neighbour.h>
#include <linux/rtnetlink.h>

#include "address_table.h"
#include "routes.h"

u32 ringnl_find_route_table(struct nl_sock *socket, u32 ifindex)
{
	struct rtnl_link *link = nullptr;
	u32 table = RT_TABLE_MAIN;

	if (!ifindex || rtnl_link_get_kernel(socket, ifindex, nullptr, &link) || !link)
		return table;
	if (rtnl_link_is_vrf(link))
		rtnl_link_vrf_get_tableid(link, &table);
	else
		table = ringnl_find_route_table(socket, rtnl_link_get_master(link));
	rtnl_link_put(link);
	return table;
}

/* The metric depends on @address, so that addresses in one subnet never share a route. */
static u32 get_prefix_metric(const struct ringnl_address *address)
{
	return ringnl_get_virtual_metric(address->bytes, sizeof(address->bytes));
}

static struct nl_msg *new_prefix_route(int type, int flags, const struct ringnl_address *address,
				       u32 table)
{
	const struct rtmsg header = {
		.rtm_family = address->family,
		.rtm_dst_len = address->prefix_len,
		.rtm_protocol = RTPROT_STATIC,
		.rtm_scope = address->family == AF_INET ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE,
		.rtm_type = RTN_UNICAST,
	};
	struct nl_msg *message = ringnl_netlink_new(type, flags, &header, sizeof(header));
	struct ringnl_address subnet = ringnl_get_subnet(address, address->prefix_len);

	nla_put(message, RTA_DST, ringnl_get_address_len(address), subnet.bytes);
	nla_put_u32(message, RTA_OIF, address->ifindex);
	nla_put_u32(message, RTA_TABLE, table);
	nla_put_u32(message, RTA_PRIORITY, get_prefix_metric(address));
	return message;
}

/* With neither NLM_F_EXCL nor NLM_F_REPLACE, an existing route is renewed without an event. */
int ringnl_add_prefix_route(struct nl_sock *socket, const struct ringnl_address *address, u32 table,
			    __be32 ipv4_source, u32 lifetime_s)
{
	struct nl_msg *message = new_prefix_route(RTM_NEWROUTE, NLM_F_CREATE, address, table);
	int err;

	if (address->family == AF_INET)
		nla_put_u32(message, RTA_PREFSRC, ipv4_source);
	else
		nla_put_u32(message, RTA_EXPIRES, lifetime_s);
	err = ringnl_netlink_send(socket, message);
	return err == -EEXIST ? 0 : err;
}

void ringnl_delete_prefix_route(struct nl_sock *socket, const struct ringnl_address *address,
				u32 table)
{
	ringnl_netlink_send(socket, new_prefix_route(RTM_DELROUTE, 0, address, table));
}

static struct nlattr *find_route_attr(struct nlmsghdr *message, int type)
{
	return nlmsg_find_attr(message, sizeof(struct rtmsg), type);
}

bool ringnl_is_direct_route(struct nlmsghdr *message)
{
	const struct rtmsg *route = nlmsg_data(message);

	return route->rtm_flags & RTNH_F_ONLINK || !find_route_attr(message, RTA_GATEWAY);
}

/* A route to a nexthop object does not depend on addresses. */
static bool is_host_route(struct nlmsghdr *message, const void *unused)
{
	const struct rtmsg *route = nlmsg_data(message);

	return route->rtm_protocol != RTPROT_KERNEL && !(route->rtm_flags & RTM_F_CLONED) &&
	       !find_route_attr(message, RTA_NH_ID) &&
	       (ringnl_netlink_get_u32(message, sizeof(*route), RTA_PRIORITY) <
			RINGNL_MIN_VIRTUAL_METRIC ||
		!find_route_attr(message, RTA_PREFSRC));
}

static bool is_direct_host_route(struct nlmsghdr *message, const void *unused)
{
	return is_host_route(message, nullptr) && ringnl_is_direct_route(message);
}

static int dump_routes(struct nl_sock *socket, u8 family, u32 ifindex,
		       ringnl_message_filter *filter, const void *context,
		       struct ringnl_messages *routes)
{
	const struct rtmsg header = { .rtm_family = family };
	struct nl_msg *request = ringnl_netlink_new(RTM_GETROUTE, 0, &header, sizeof(header));

	nla_put_u32(request, RTA_OIF, ifindex);
	return ringnl_netlink_dump(socket, request, filter, context, routes);
}

int ringnl_find_direct_routes(struct nl_sock *socket, u32 ifindex, bool *has_routes)
{
	struct ringnl_messages routes = {};
	int err = dump_routes(socket, AF_INET, ifindex, is_direct_host_route, nullptr, &routes);

	*has_routes = routes.count;
	ringnl_messages_truncate(&routes, 0);
	return err;
}

static bool is_static_neighbour(struct nlmsghdr *message, const void *unused)
{
	const struct ndmsg *neighbour = nlmsg_data(message);

	return neighbour->ndm_state & NUD_PERMANENT || neighbour->ndm_flags & NTF_PROXY;
}

static int dump_neighbours(struct nl_sock *socket, u32 ifindex, u8 flags,
			   struct ringnl_messages *neighbours)
{
	const struct ndmsg header = { .ndm_family = AF_INET, .ndm_flags = flags };
	struct nl_msg *request = ringnl_netlink_new(RTM_GETNEIGH, 0, &header, sizeof(header));

	nla_put_u32(request, NDA_IFINDEX, ifindex);
	return ringnl_netlink_dump(socket, request, is_static_neighbour, nullptr, neighbours);
}

int ringnl_save_routes(struct nl_sock *socket, u32 ifindex, struct ringnl_messages *saved)
{
	return dump_routes(socket, AF_INET, ifindex, is_host_route, nullptr, saved) ?:
		       dump_neighbours(socket, ifindex, 0, saved)		    ?:
		       dump_neighbours(socket, ifindex, NTF_PROXY, saved);
}

static int replay_message(struct nl_sock *socket, struct nlmsghdr *saved, int type, int flags)
{
	struct nl_msg *request = ringnl_check_alloc(nlmsg_convert(saved));

	nlmsg_hdr(request)->nlmsg_type = type;
	nlmsg_hdr(request)->nlmsg_flags = flags;
	return ringnl_netlink_send(socket, request);
}

static bool is_prefix_route(struct nlmsghdr *message, const void *address)
{
	return ringnl_netlink_get_u32(message, sizeof(struct rtmsg), RTA_PRIORITY) ==
	       get_prefix_metric(address);
}

void ringnl_flush_prefix_routes(struct nl_sock *socket, const struct ringnl_address *address)
{
	struct ringnl_messages routes = {};

	dump_routes(socket, address->family, address->ifindex, is_prefix_route, address, &routes);
	for (u32 i = 0; i < routes.count; i++)
		replay_message(socket, nlmsg_hdr(routes.message[i]), RTM_DELROUTE, 0);
	ringnl_messages_truncate(&routes, 0);
}

/* RTM_NEWROUTE rejects the state flags that a dump reports, so clear them. */
static int add_saved_route(struct nl_sock *socket, struct nlmsghdr *message)
{
	struct nlattr *multipath = find_route_attr(message, RTA_MULTIPATH);
	struct rtnexthop *hop = multipath ? nla_data(multipath) : nullptr;
	struct rtmsg *route = nlmsg_data(message);

	route->rtm_flags &= RTNH_F_ONLINK;
	for (int len = hop ? nla_len(multipath) : 0; len >= (int)sizeof(*hop);
	     hop = RTNH_NEXT(hop)) {
		hop->rtnh_flags &= RTNH_F_ONLINK;
		len -= RTNH_ALIGN(hop->rtnh_len);
	}
	return replay_message(socket, message, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_APPEND);
}

/* A gateway is valid only once a route of link scope leads to it. */
static void add_saved_routes(struct nl_sock *socket, const struct ringnl_messages *saved)
{
	for (int needs_gateway = 0; needs_gateway <= 1; needs_gateway++) {
		for (u32 i = 0; i < saved->count; i++) {
			struct nlmsghdr *message = nlmsg_hdr(saved->message[i]);
			const struct rtmsg *route = nlmsg_data(message);
			bool has_gateway = route->rtm_scope < RT_SCOPE_LINK;

			if (message->nlmsg_type == RTM_NEWROUTE && has_gateway == needs_gateway)
				add_saved_route(socket, message);
		}
	}
}

/*
 * A multipath route survives with a dead next hop, and must be deleted and added again. EEXIST
 * shows that the kernel will accept it. Routes share equal next hops, so delete all of them first.
 */
void ringnl_restore_routes(struct nl_sock *socket, struct ringnl_messages *saved,
			   bool has_dead_hops)
{
	bool has_deleted = false;

	add_saved_routes(socket, saved);
	for (u32 i = 0; i < saved->count; i++) {
		struct nlmsghdr *message = nlmsg_hdr(saved->message[i]);

		if (message->nlmsg_type == RTM_NEWNEIGH)
			replay_message(socket, message, RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_EXCL);
		else if (has_dead_hops && find_route_attr(message, RTA_MULTIPATH) &&
			 add_saved_route(socket, message) == -EEXIST)
			has_deleted |= !replay_message(socket, message, RTM_DELROUTE, 0);
	}
	if (has_deleted)
		add_saved_routes(socket, saved);
	ringnl_messages_truncate(saved, 0);
}
