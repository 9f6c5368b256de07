// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include <linux/rtnetlink.h>

#include "routes.h"
#include "util/clock.h"
#include "vips.h"

/* A renewal is an event for every listener on the host, so it is as rare as the lifetime allows. */
#define LIFETIME_S 20
#define ROUTE_LIFETIME_S (LIFETIME_S - 2)
#define RENEW_INTERVAL_NS (11 * NSEC_PER_SEC)

/* Let a series of changes finish: `ip address flush` fails if an address keeps reappearing. */
#define SYNC_DELAY_NS (20 * NSEC_PER_MSEC)

const char *ringnl_vips_open(struct ringnl_vips *vips, const char *ring)
{
	*vips = (struct ringnl_vips){
		.socket = ringnl_netlink_open(NETLINK_ROUTE),
		.event_socket = ringnl_netlink_open(NETLINK_ROUTE),
		.sync_time_ns = RINGNL_NEVER,
		.metric = ringnl_get_virtual_metric(ring, strlen(ring)),
	};
	if (!vips->socket || !vips->event_socket ||
	    nl_socket_add_memberships(vips->event_socket, RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV6_IFADDR,
				      0))
		return ringnl_sprintf("cannot open a routing socket: %m");
	return nullptr;
}

void ringnl_vips_close(struct ringnl_vips *vips)
{
	ringnl_vips_remove_all(vips);
	free(vips->aborter.addresses);
	free(vips->host_table.entry);
	nl_socket_free(vips->event_socket);
	nl_socket_free(vips->socket);
}

static void delete_route(struct ringnl_vips *vips, u32 index)
{
	struct ringnl_vip_state *state = &vips->state[index];

	if (state->has_route)
		ringnl_delete_prefix_route(vips->socket, &vips->configured.address[index],
					   state->table);
	state->has_route = false;
}

/*
 * With an interface's last IPv4 address, the kernel deletes all routes over it. Another ring's
 * address does not prevent that, as it may be deleted at the same moment. If the deletion fails,
 * the address is still fenced.
 */
static void delete_address(struct ringnl_vips *vips, const struct ringnl_address *address)
{
	struct ringnl_address_context context = ringnl_address_table_find(&vips->host_table,
									  address);
	struct ringnl_messages saved = {};

	if (!context.is_present && vips->host_table.is_complete)
		return;
	if (address->family == AF_INET && !context.has_own)
		ringnl_save_routes(vips->socket, address->ifindex, &saved);
	ringnl_delete_virtual_address(vips->socket, address);
	ringnl_restore_routes(vips->socket, &saved, true);
}

static void remove_addresses(struct ringnl_vips *vips, u64 mask)
{
	for (u32 i = 0; i < vips->configured.count; i++) {
		if (!ringnl_has_bit(mask, i))
			continue;
		delete_route(vips, i);
		delete_address(vips, &vips->configured.address[i]);
		ringnl_aborter_add(&vips->aborter, &vips->configured.address[i]);
	}
	vips->added_mask &= ~mask;
}

void ringnl_vips_remove_all(struct ringnl_vips *vips)
{
	struct pollfd events = { .events = POLLIN };

	if (!vips->added_mask)
		return;
	events.fd = nl_socket_get_fd(vips->event_socket);
	/* Skip the dump, whose cost grows with the host's addresses, unless they changed. */
	if (vips->sync_time_ns != RINGNL_NEVER || poll(&events, 1, 0))
		ringnl_address_table_read(vips->socket, &vips->host_table);
	remove_addresses(vips, vips->added_mask);
}

/* An earlier process may have had an address in another ring, or on another interface. */
static bool is_leftover(const struct ringnl_vips *vips, const struct ringnl_addresses *addresses,
			const struct ringnl_address_entry *entry)
{
	if (!entry->is_virtual || ringnl_find_assignment(&vips->configured, &entry->address) >= 0)
		return false;
	for (u32 i = 0; i < addresses->count; i++) {
		if (ringnl_is_same_scoped_ip(&addresses->address[i], &entry->address))
			return true;
	}
	return entry->metric == vips->metric;
}

static void remove_leftovers(struct ringnl_vips *vips, const struct ringnl_addresses *addresses)
{
	const struct ringnl_address_table *table = &vips->host_table;

	for (const struct ringnl_address_entry *entry = table->entry;
	     entry < table->entry + table->count; entry++) {
		if (!is_leftover(vips, addresses, entry))
			continue;
		ringnl_flush_prefix_routes(vips->socket, &entry->address);
		delete_address(vips, &entry->address);
		ringnl_aborter_add(&vips->aborter, &entry->address);
	}
}

/* The prefix route must not make the virtual address the source of the host's connections. */
static struct ringnl_address_context update_state(struct ringnl_vips *vips, u32 index)
{
	const struct ringnl_address *address = &vips->configured.address[index];
	struct ringnl_address_context context = ringnl_address_table_find(&vips->host_table,
									  address);
	__be32 ipv4_source = context.own_in_subnet;

	if (!ipv4_source)
		memcpy(&ipv4_source, address->bytes, sizeof(ipv4_source));
	if (ipv4_source != vips->state[index].ipv4_source)
		delete_route(vips, index);
	vips->state[index].ipv4_source = ipv4_source;
	vips->state[index].needs_route = address->prefix_len <
						 8 * ringnl_get_address_len(address) &&
					 !context.has_covering_own;
	vips->duplicate_mask &= ~(1ULL << index);
	vips->duplicate_mask |= (u64)context.is_duplicate << index;
	return context;
}

void ringnl_vips_set(struct ringnl_vips *vips, const struct ringnl_addresses *addresses)
{
	u64 dropped_mask = ringnl_get_missing_mask(&vips->configured, addresses);
	struct ringnl_vips old;

	ringnl_address_table_read(vips->socket, &vips->host_table);
	remove_addresses(vips, vips->added_mask & dropped_mask);
	remove_leftovers(vips, addresses);

	old = *vips;
	vips->configured = *addresses;
	vips->added_mask = 0;
	vips->duplicate_mask = 0;
	for (u32 i = 0; i < addresses->count; i++) {
		const struct ringnl_address *address = &addresses->address[i];
		int old_index = ringnl_find_assignment(&old.configured, address);
		u32 route_table = ringnl_find_route_table(vips->socket, address->ifindex);

		if (old_index < 0) {
			vips->state[i] = (struct ringnl_vip_state){ .table = route_table };
			/* The route and the connections may have outlived the address. */
			ringnl_delete_prefix_route(vips->socket, address, route_table);
			ringnl_aborter_add(&vips->aborter, address);
		} else {
			if (old.configured.address[old_index].prefix_len != address->prefix_len)
				delete_route(&old, old_index);
			vips->state[i] = old.state[old_index];
			vips->state[i].table = route_table;
			vips->added_mask |= (u64)ringnl_has_bit(old.added_mask, old_index) << i;
		}
		update_state(vips, i);
	}
	ringnl_vips_schedule_sync(vips);
}

/* An interface that is down accepts no route. A sync follows when it comes up. */
static int update_route(struct ringnl_vips *vips, u32 index)
{
	struct ringnl_vip_state *state = &vips->state[index];
	int err;

	if (!state->needs_route) {
		delete_route(vips, index);
		return 0;
	}
	err = ringnl_add_prefix_route(vips->socket, &vips->configured.address[index], state->table,
				      state->ipv4_source, ROUTE_LIFETIME_S);
	state->has_route = !err;
	return err == -ENETDOWN ? 0 : err;
}

static int add_address(struct ringnl_vips *vips, u32 index)
{
	u32 lifetime_s = vips->state[index].is_permanent ? RINGNL_INFINITE_LIFETIME : LIFETIME_S;
	int err = ringnl_add_virtual_address(vips->socket, &vips->configured.address[index],
					     vips->metric, lifetime_s);

	/* The event for a new IPv6 address comes later, from a work item. */
	vips->host_table.is_complete = false;
	return err ?: update_route(vips, index);
}

static const char *describe_error(const struct ringnl_address *address, int err)
{
	bool lacks_ipv6 = err == -EACCES && address->family == AF_INET6;

	return ringnl_sprintf("cannot add %s: %s", ringnl_format_address(address),
			      lacks_ipv6 ? "IPv6 is disabled on the interface" : strerror(-err));
}

const char *ringnl_vips_add(struct ringnl_vips *vips, u64 mask)
{
	if (!vips->added_mask)
		vips->renew_time_ns = ringnl_get_boottime_ns() + RENEW_INTERVAL_NS;
	for (u32 i = 0; i < vips->configured.count; i++) {
		int err;

		if (!ringnl_has_bit(mask, i))
			continue;
		ringnl_aborter_remove(&vips->aborter, &vips->configured.address[i]);
		vips->added_mask |= 1ULL << i;
		err = add_address(vips, i);
		if (err)
			return describe_error(&vips->configured.address[i], err);
	}
	return nullptr;
}

/* Move the address after the host's own, and preserve the routes that have it as their source. */
static int reorder_address(struct ringnl_vips *vips, u32 index)
{
	const struct ringnl_address *address = &vips->configured.address[index];
	struct ringnl_messages saved = {};
	int err;

	ringnl_save_routes(vips->socket, address->ifindex, &saved);
	delete_route(vips, index);
	ringnl_delete_virtual_address(vips->socket, address);
	err = add_address(vips, index);
	ringnl_restore_routes(vips->socket, &saved, false);
	return err;
}

static int sync_address(struct ringnl_vips *vips, u32 index,
			const struct ringnl_address_context *context, bool is_renewal)
{
	const struct ringnl_address *address = &vips->configured.address[index];
	struct ringnl_vip_state *state = &vips->state[index];
	bool was_permanent = state->is_permanent;

	state->is_permanent = false;
	if (address->family == AF_INET && !context->has_own)
		ringnl_find_direct_routes(vips->socket, address->ifindex, &state->is_permanent);
	if (context->precedes_own)
		return reorder_address(vips, index);
	if (!context->is_present || is_renewal || state->is_permanent != was_permanent)
		return add_address(vips, index);
	/* An IPv6 route is renewed only with its address, which it must not outlive. */
	if (address->family == AF_INET6 && state->has_route)
		return 0;
	return update_route(vips, index);
}

static void watch_routes(struct ringnl_vips *vips, bool is_needed)
{
	if (is_needed && !vips->watches_routes)
		nl_socket_add_membership(vips->event_socket, RTNLGRP_IPV4_ROUTE);
	else if (!is_needed && vips->watches_routes)
		nl_socket_drop_membership(vips->event_socket, RTNLGRP_IPV4_ROUTE);
	vips->watches_routes = is_needed;
}

const char *ringnl_vips_sync(struct ringnl_vips *vips, u64 now_ns, bool *has_restored)
{
	bool is_renewal = now_ns >= vips->renew_time_ns, has_unnumbered = false;
	const char *error = nullptr;

	vips->sync_time_ns = RINGNL_NEVER;
	if (ringnl_address_table_read(vips->socket, &vips->host_table)) {
		/* The table may be incomplete, so it is used for renewals alone. */
		vips->sync_time_ns = now_ns + SYNC_DELAY_NS;
		if (is_renewal)
			error = ringnl_vips_add(vips, vips->added_mask);
		goto out;
	}
	for (u32 i = 0; i < vips->configured.count && !error; i++) {
		struct ringnl_address_context context = update_state(vips, i);
		int err;

		if (!ringnl_has_bit(vips->added_mask, i) || context.is_duplicate)
			continue;
		if (vips->configured.address[i].family == AF_INET && !context.has_own) {
			has_unnumbered = true;
			watch_routes(vips, true);
		}
		*has_restored |= !context.is_present;
		err = sync_address(vips, i, &context, is_renewal);
		if (err)
			error = describe_error(&vips->configured.address[i], err);
	}
	watch_routes(vips, has_unnumbered);
out:
	if (is_renewal)
		vips->renew_time_ns = now_ns + RENEW_INTERVAL_NS;
	return error;
}

void ringnl_vips_schedule_sync(struct ringnl_vips *vips)
{
	vips->sync_time_ns = ringnl_min(vips->sync_time_ns,
					ringnl_get_boottime_ns() + SYNC_DELAY_NS);
}

u64 ringnl_vips_get_deadline(const struct ringnl_vips *vips)
{
	return ringnl_min(vips->sync_time_ns,
			  vips->added_mask ? vips->renew_time_ns : RINGNL_NEVER);
}

int ringnl_vips_get_event_fd(const struct ringnl_vips *vips)
{
	return nl_socket_get_fd(vips->event_socket);
}

/* Whether @address is a virtual address, or is on the interface of one. */
static bool affects_addresses(const struct ringnl_vips *vips, const struct ringnl_address *address)
{
	for (u32 i = 0; i < vips->configured.count; i++) {
		if (vips->configured.address[i].ifindex == address->ifindex ||
		    ringnl_is_same_ip(&vips->configured.address[i], address))
			return true;
	}
	return false;
}

/* A multipath route names no single interface. */
static bool is_relevant_event(const struct ringnl_vips *vips, struct nlmsghdr *event)
{
	struct ringnl_address address = {};

	if (event->nlmsg_type == RTM_NEWADDR || event->nlmsg_type == RTM_DELADDR) {
		address = ringnl_parse_address_entry(event).address;
		return affects_addresses(vips, &address);
	}
	address.ifindex = ringnl_netlink_get_u32(event, sizeof(struct rtmsg), RTA_OIF);
	return ringnl_is_direct_route(event) &&
	       (!address.ifindex || affects_addresses(vips, &address));
}

/* Read one event per call, so that a flood of events does not starve the loop. */
void ringnl_vips_read_events(struct ringnl_vips *vips)
{
	struct nlmsghdr event[256];
	ssize_t len = recv(ringnl_vips_get_event_fd(vips), event, sizeof(event), MSG_DONTWAIT);

	if (len < 0 && errno != ENOBUFS)
		return;
	if (len < 0 || !nlmsg_ok(event, len) || is_relevant_event(vips, event))
		ringnl_vips_schedule_sync(vips);
}
