/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the kernel's table of IP addresses, and adds and deletes virtual addresses. These are /32
 * or /128, so they share no subnet with another address: deleting the first IPv4 address of a
 * subnet deletes the others. Functions that return an int return 0 or a negative errno.
 */
#ifndef RINGNL_DAEMON_ADDRESS_TABLE_H
#define RINGNL_DAEMON_ADDRESS_TABLE_H

#include "config/address.h"
#include "netlink.h"

/*
 * Virtual addresses and their routes have the highest metrics. An address's metric identifies its
 * ring: with IFA_F_NOPREFIXROUTE it has no other effect.
 */
#define RINGNL_MIN_VIRTUAL_METRIC 0xf0000000
#define RINGNL_INFINITE_LIFETIME U32_MAX

struct ringnl_address_entry {
	struct ringnl_address address;
	u32 metric;
	bool is_virtual; /* of any ring */
	bool is_global;
};

/* In the kernel's order, which is also the order of preference for an IPv4 source address. */
struct ringnl_address_table {
	struct ringnl_address_entry *entry;
	u32 count;
	bool is_complete;
};

/* How a virtual address relates to the other entries. */
struct ringnl_address_context {
	bool is_present;
	bool is_duplicate; /* the host also has it as an ordinary address */
	/* IPv4 only. "Own" means an ordinary address of the host on the same interface. */
	bool has_own;
	bool has_covering_own; /* whose subnet includes that of the virtual address */
	bool precedes_own; /* so the kernel would prefer it as a source */
	__be32 own_in_subnet; /* the first inside the subnet of the virtual address, or 0 */
};

/* Hash the @len bytes at @key to a metric of at least RINGNL_MIN_VIRTUAL_METRIC. */
u32 ringnl_get_virtual_metric(const void *key, size_t len);

/* @message is an RTM_NEWADDR or RTM_DELADDR. */
struct ringnl_address_entry ringnl_parse_address_entry(struct nlmsghdr *message);

/* Replace the contents of @table, also on an error. The caller frees the last @table->entry. */
int ringnl_address_table_read(struct nl_sock *socket, struct ringnl_address_table *table);
struct ringnl_address_context ringnl_address_table_find(const struct ringnl_address_table *table,
							const struct ringnl_address *address);

/* If @address is already present, this renews its lifetime. */
int ringnl_add_virtual_address(struct nl_sock *socket, const struct ringnl_address *address,
			       u32 metric, u32 lifetime_s);
int ringnl_delete_virtual_address(struct nl_sock *socket, const struct ringnl_address *address);

#endif
