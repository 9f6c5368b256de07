// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include <linux/rtnetlink.h>

#include "address_table.h"

u32 ringnl_get_virtual_metric(const void *key, size_t len)
{
	u64 hash = 0;

	for (const u8 *byte = key; len--; byte++) {
		u64 state = hash ^ *byte;

		hash = ringnl_splitmix(&state);
	}
	return RINGNL_MIN_VIRTUAL_METRIC | hash;
}

static bool is_ip_address(struct nlmsghdr *message, const void *unused)
{
	const struct ifaddrmsg *header = nlmsg_data(message);

	return header->ifa_family == AF_INET || header->ifa_family == AF_INET6;
}

struct ringnl_address_entry ringnl_parse_address_entry(struct nlmsghdr *message)
{
	const struct ifaddrmsg *header = nlmsg_data(message);
	struct ringnl_address_entry entry = {
		.address = { .ifindex = header->ifa_index,
			     .family = header->ifa_family,
			     .prefix_len = header->ifa_prefixlen },
		.is_global = header->ifa_scope == RT_SCOPE_UNIVERSE,
	};
	size_t len = ringnl_get_address_len(&entry.address);

	nla_memcpy(entry.address.bytes,
		   nlmsg_find_attr(message, sizeof(*header), IFA_LOCAL) ?:
			   nlmsg_find_attr(message, sizeof(*header), IFA_ADDRESS),
		   len);
	entry.metric = ringnl_netlink_get_u32(message, sizeof(*header), IFA_RT_PRIORITY);
	entry.is_virtual = header->ifa_prefixlen == 8 * len &&
			   entry.metric >= RINGNL_MIN_VIRTUAL_METRIC;
	return entry;
}

int ringnl_address_table_read(struct nl_sock *socket, struct ringnl_address_table *table)
{
	const struct ifaddrmsg header = { .ifa_family = AF_UNSPEC };
	struct ringnl_messages replies = {};
	int err = ringnl_netlink_dump(socket,
				      ringnl_netlink_new(RTM_GETADDR, 0, &header, sizeof(header)),
				      is_ip_address, nullptr, &replies);

	table->count = replies.count;
	table->is_complete = !err;
	free(table->entry);
	table->entry = ringnl_check_alloc(calloc(replies.count + 1, sizeof(*table->entry)));
	for (u32 i = 0; i < replies.count; i++)
		table->entry[i] = ringnl_parse_address_entry(nlmsg_hdr(replies.message[i]));
	ringnl_messages_truncate(&replies, 0);
	return err;
}

/* Whether the subnet of @address contains @other. */
static bool is_in_subnet(const struct ringnl_address *address, const struct ringnl_address *other)
{
	struct ringnl_address subnet = ringnl_get_subnet(address, address->prefix_len);
	struct ringnl_address other_subnet = ringnl_get_subnet(other, address->prefix_len);

	return ringnl_is_same_ip(&subnet, &other_subnet);
}

struct ringnl_address_context ringnl_address_table_find(const struct ringnl_address_table *table,
							const struct ringnl_address *address)
{
	struct ringnl_address_context context = {};
	bool has_own_global = false;

	for (const struct ringnl_address_entry *entry = table->entry;
	     entry < table->entry + table->count; entry++) {
		if (entry->is_virtual) {
			context.is_present |= ringnl_is_same_assignment(&entry->address, address);
			continue;
		}
		context.is_duplicate |= ringnl_is_same_scoped_ip(&entry->address, address);
		if (address->family != AF_INET || entry->address.family != AF_INET ||
		    entry->address.ifindex != address->ifindex)
			continue;
		context.has_own = true;
		context.has_covering_own |= entry->address.prefix_len <= address->prefix_len &&
					    is_in_subnet(&entry->address, address);
		if (!context.own_in_subnet && is_in_subnet(address, &entry->address))
			memcpy(&context.own_in_subnet, entry->address.bytes, sizeof(__be32));
		context.precedes_own |= entry->is_global && !has_own_global && context.is_present;
		has_own_global |= entry->is_global;
	}
	return context;
}

static struct nl_msg *new_request(int type, int flags, const struct ringnl_address *address)
{
	size_t len = ringnl_get_address_len(address);
	const struct ifaddrmsg header = {
		.ifa_family = address->family,
		.ifa_prefixlen = 8 * len,
		.ifa_index = address->ifindex,
	};
	struct nl_msg *request = ringnl_netlink_new(type, flags, &header, sizeof(header));

	nla_put(request, IFA_LOCAL, len, address->bytes);
	/* Without it, an IPv4 deletion would match any prefix length. */
	nla_put(request, IFA_ADDRESS, len, address->bytes);
	return request;
}

int ringnl_add_virtual_address(struct nl_sock *socket, const struct ringnl_address *address,
			       u32 metric, u32 lifetime_s)
{
	struct nl_msg *request = new_request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, address);
	bool is_ipv6 = address->family == AF_INET6;
	/* Deprecate IPv6, so that outgoing connections do not use it and fail on its removal. */
	const struct ifa_cacheinfo lifetimes = { .ifa_prefered = is_ipv6 ? 0 : lifetime_s,
						 .ifa_valid = lifetime_s };

	nla_put(request, IFA_CACHEINFO, sizeof(lifetimes), &lifetimes);
	nla_put_u32(request, IFA_FLAGS, IFA_F_NOPREFIXROUTE | (is_ipv6 ? IFA_F_NODAD : 0));
	nla_put_u32(request, IFA_RT_PRIORITY, metric);
	return ringnl_netlink_send(socket, request);
}

int ringnl_delete_virtual_address(struct nl_sock *socket, const struct ringnl_address *address)
{
	return ringnl_netlink_send(socket, new_request(RTM_DELADDR, 0, address));
}
