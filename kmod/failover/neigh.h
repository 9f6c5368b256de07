/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ARP and IPv6 neighbour discovery for virtual addresses: announcements, probes (RFC 5227 and
 * RFC 4862), and the received messages that show which host uses an address.
 */
#ifndef RINGNL_FAILOVER_NEIGH_H
#define RINGNL_FAILOVER_NEIGH_H

#include <linux/netdevice.h>

enum ringnl_neigh_type {
	RINGNL_NEIGH_REQUEST, /* the sender uses the address */
	RINGNL_NEIGH_REPLY, /* the same, as a response to a probe */
	RINGNL_NEIGH_PROBE, /* the sender tests whether any host uses the address */
};

/**
 * struct ringnl_neigh_message - an ARP or neighbour discovery message about one address
 * @addr: the virtual address, IPv4-mapped for IPv4
 * @type: IPv6 sends the same advertisement for a request and for a reply
 * @mac: the sender's MAC address. In a probe, its MAC address in the member list, carried as ARP's
 *	target hardware address or as the RFC 7527 nonce; other hosts ignore both.
 */
struct ringnl_neigh_message {
	struct in6_addr addr;
	enum ringnl_neigh_type type;
	u8 mac[ETH_ALEN];
};

/* Under RCU. Announcements pass netfilter, and so the fence. Only a probe uses @message->mac. */
void ringnl_neigh_send(struct net_device *dev, const struct ringnl_neigh_message *message);

/* For NF_ARP_IN and NF_INET_PRE_ROUTING. Return false if @skb is not such a message. */
bool ringnl_neigh_parse_arp(const struct sk_buff *skb, struct ringnl_neigh_message *message);
bool ringnl_neigh_parse_icmpv6(const struct sk_buff *skb, struct ringnl_neigh_message *message);

#endif
