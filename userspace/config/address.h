/* SPDX-License-Identifier: GPL-2.0-only */
/* Comparison and subnet arithmetic of virtual addresses. */
#ifndef RINGNL_CONFIG_ADDRESS_H
#define RINGNL_CONFIG_ADDRESS_H

#include "lib/client.h"

static inline bool ringnl_is_same_ip(const struct ringnl_address *a, const struct ringnl_address *b)
{
	return a->family == b->family && !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

/* IPv6 only: the kernel treats an IPv4 link-local address as belonging to the whole host. */
static inline bool ringnl_is_link_local(const struct ringnl_address *address)
{
	return address->family == AF_INET6 && address->bytes[0] == 0xfe &&
	       (address->bytes[1] & 0xc0) == 0x80;
}

/* Whether the host treats @a and @b as one address. A link-local one is per interface. */
static inline bool ringnl_is_same_scoped_ip(const struct ringnl_address *a,
					    const struct ringnl_address *b)
{
	return ringnl_is_same_ip(a, b) && (!ringnl_is_link_local(a) || a->ifindex == b->ifindex);
}

static inline bool ringnl_is_same_assignment(const struct ringnl_address *a,
					     const struct ringnl_address *b)
{
	return ringnl_is_same_ip(a, b) && a->ifindex == b->ifindex;
}

/* Return the index of the entry with the IP address and ifindex of @address, or -1. */
static inline int ringnl_find_assignment(const struct ringnl_addresses *addresses,
					 const struct ringnl_address *address)
{
	for (u32 i = 0; i < addresses->count; i++) {
		if (ringnl_is_same_assignment(&addresses->address[i], address))
			return i;
	}
	return -1;
}

static inline struct ringnl_address ringnl_get_subnet(const struct ringnl_address *address,
						      u8 prefix_len)
{
	struct ringnl_address subnet = *address;

	for (u32 bit = prefix_len; bit < 8 * sizeof(subnet.bytes); bit++)
		subnet.bytes[bit / 8] &= ~(0x80 >> bit % 8);
	return subnet;
}

/* In a mask, bit i represents entry i of a struct ringnl_addresses. */
static inline bool ringnl_has_bit(u64 mask, u32 index)
{
	return mask >> index & 1;
}

/* Return the mask of the entries of @addresses that are not in @others. */
static inline u64 ringnl_get_missing_mask(const struct ringnl_addresses *addresses,
					  const struct ringnl_addresses *others)
{
	u64 mask = 0;

	for (u32 i = 0; i < addresses->count; i++)
		mask |= (u64)(ringnl_find_assignment(others, &addresses->address[i]) < 0) << i;
	return mask;
}

#endif
