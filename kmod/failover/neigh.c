// SPDX-License-Identifier: GPL-2.0-only
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ndisc.h>

#include "compat.h"
#include "neigh.h"

struct arp_ether {
	struct arphdr header;
	u8 sender_mac[ETH_ALEN];
	__be32 sender_ip;
	u8 target_mac[ETH_ALEN];
	__be32 target_ip;
} __packed;

struct nonce_option {
	struct nd_opt_hdr header;
	u8 nonce[ETH_ALEN];
};

static bool is_ethernet(const struct net_device *dev)
{
	return dev->type == ARPHRD_ETHER && dev->addr_len == ETH_ALEN;
}

static void send_arp(struct net_device *dev, const struct ringnl_neigh_message *message)
{
	__be32 ip = message->addr.s6_addr32[3];

	if (message->type == RINGNL_NEIGH_REQUEST)
		arp_send(ARPOP_REQUEST, ETH_P_ARP, ip, dev, ip, NULL, NULL, NULL);
	else if (message->type == RINGNL_NEIGH_REPLY)
		arp_send(ARPOP_REPLY, ETH_P_ARP, ip, dev, ip, NULL, NULL, dev->dev_addr);
	else if (is_ethernet(dev))
		arp_send(ARPOP_REQUEST, ETH_P_ARP, ip, dev, 0, NULL, NULL, message->mac);
}

static void send_solicitation(struct net_device *dev, const struct ringnl_neigh_message *probe)
{
	struct in6_addr group;
	struct sk_buff *skb;
	u64 nonce = 0;

	memcpy(&nonce, probe->mac, ETH_ALEN);
	addrconf_addr_solict_mult(&probe->addr, &group);
	skb = ndisc_ns_create(dev, &probe->addr, &in6addr_any, nonce);
	if (skb)
		ndisc_send_skb(skb, &group, &in6addr_any);
}

static void send_icmpv6(struct net_device *dev, const struct ringnl_neigh_message *message)
{
	const struct inet6_dev *idev = __in6_dev_get(dev);

	if (!idev)
		return;
	if (message->type == RINGNL_NEIGH_PROBE) {
		if (is_ethernet(dev))
			send_solicitation(dev, message);
	} else if (ipv6_chk_addr(dev_net(dev), &message->addr, dev, true)) {
		ringnl_ndisc_send_na(dev, &in6addr_linklocal_allnodes, &message->addr,
				     READ_ONCE(idev->cnf.forwarding), false, true, true);
	}
}

void ringnl_neigh_send(struct net_device *dev, const struct ringnl_neigh_message *message)
{
	if (!IS_ENABLED(CONFIG_IPV6) || ipv6_addr_v4mapped(&message->addr))
		send_arp(dev, message);
	else
		send_icmpv6(dev, message);
}

/* arp_rcv() has checked the lengths against those of the device, and pulled the packet. */
bool ringnl_neigh_parse_arp(const struct sk_buff *skb, struct ringnl_neigh_message *message)
{
	const struct arp_ether *arp = (const void *)arp_hdr(skb);
	bool is_reply;

	if (!is_ethernet(skb->dev) || arp->header.ar_pro != htons(ETH_P_IP))
		return false;
	is_reply = arp->header.ar_op == htons(ARPOP_REPLY);
	if (!is_reply && !arp->sender_ip) {
		message->type = RINGNL_NEIGH_PROBE;
		ipv6_addr_set_v4mapped(arp->target_ip, &message->addr);
		memcpy(message->mac, arp->target_mac, ETH_ALEN);
		return true;
	}
	/* A gratuitous reply is not a response to a probe. */
	message->type = is_reply && arp->sender_ip != arp->target_ip ? RINGNL_NEIGH_REPLY :
								       RINGNL_NEIGH_REQUEST;
	ipv6_addr_set_v4mapped(arp->sender_ip, &message->addr);
	memcpy(message->mac, arp->sender_mac, ETH_ALEN);
	return true;
}

static bool parse_nonce(const struct sk_buff *skb, int offset, u8 *nonce)
{
	struct nonce_option option;

	if (skb_copy_bits(skb, offset, &option, sizeof(option)) ||
	    option.header.nd_opt_type != ND_OPT_NONCE)
		return false;
	memcpy(nonce, option.nonce, sizeof(option.nonce));
	return true;
}

bool ringnl_neigh_parse_icmpv6(const struct sk_buff *skb, struct ringnl_neigh_message *message)
{
	int offset = skb_network_offset(skb) + sizeof(struct ipv6hdr);
	const struct ipv6hdr *ip = ipv6_hdr(skb);
	struct nd_msg nd;

	if (ip->hop_limit != 255 || !is_ethernet(skb->dev) || !skb_mac_header_was_set(skb) ||
	    skb_copy_bits(skb, offset, &nd, sizeof(nd)))
		return false;
	message->addr = nd.target;
	memcpy(message->mac, eth_hdr(skb)->h_source, ETH_ALEN);
	if (nd.icmph.icmp6_type == NDISC_NEIGHBOUR_ADVERTISEMENT) {
		message->type = RINGNL_NEIGH_REPLY;
	} else if (nd.icmph.icmp6_type != NDISC_NEIGHBOUR_SOLICITATION) {
		return false;
	} else if (!ipv6_addr_any(&ip->saddr)) {
		message->type = RINGNL_NEIGH_REQUEST;
		message->addr = ip->saddr;
	} else {
		message->type = RINGNL_NEIGH_PROBE;
		if (!parse_nonce(skb, offset + sizeof(nd), message->mac))
			return false;
	}
	return !ipv6_addr_v4mapped(&message->addr);
}
