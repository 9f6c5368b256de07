// SPDX-License-Identifier: GPL-2.0-only
/* Builds the client's ARP, ND and ICMP echo probes, and classifies the replies. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/if_ether.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netpacket/packet.h>
#include <time.h>

#include "lease.h"

struct frame {
	u8 pad[2]; /* aligns what follows the Ethernet header */
	struct ether_header ether;
	union {
		struct ether_arp arp;
		struct {
			struct iphdr ip;
			struct icmphdr icmp;
		};
		struct {
			struct ip6_hdr ip6;
			struct nd_neighbor_solicit icmp6; /* an echo request may have any body */
		};
	};
};

static struct in_addr vip4, client4;
static struct in6_addr vip6, client6;

int probe_open(const struct node *client)
{
	struct sockaddr_ll link = { AF_PACKET, htons(ETH_P_ALL), client->ifindex };
	int capture_fd, enabled = 1, buffer_size = 1 << 24;

	inet_pton(AF_INET, VIP4, &vip4);
	inet_pton(AF_INET, CLIENT4, &client4);
	inet_pton(AF_INET6, VIP6, &vip6);
	inet_pton(AF_INET6, CLIENT6, &client6);
	node_enter(client);
	capture_fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	node_enter(nullptr);
	assert_int_equal(setsockopt(capture_fd, SOL_SOCKET, SO_TIMESTAMPNS, &enabled,
				    sizeof(enabled)),
			 0);
	assert_int_equal(setsockopt(capture_fd, SOL_SOCKET, SO_RCVBUFFORCE, &buffer_size,
				    sizeof(buffer_size)),
			 0);
	assert_int_equal(bind(capture_fd, (struct sockaddr *)&link, sizeof(link)), 0);
	return capture_fd;
}

static u16 compute_checksum(const void *data, size_t len, u32 sum)
{
	for (const u16 *word = data; len; len -= sizeof(*word))
		sum += *word++;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return ~sum;
}

static void put_mac(u8 *bytes, u64 mac)
{
	__be64 be_mac = cpu_to_be64(mac);

	memcpy(bytes, (u8 *)&be_mac + 2, ETH_ALEN);
}

static void fill_arp(struct frame *frame)
{
	frame->ether.ether_type = htons(ETH_P_ARP);
	frame->arp.ea_hdr = (struct arphdr){ htons(ARPHRD_ETHER), htons(ETH_P_IP), ETH_ALEN,
					     sizeof(vip4), htons(ARPOP_REQUEST) };
	memcpy(frame->arp.arp_sha, frame->ether.ether_shost, ETH_ALEN);
	memcpy(frame->arp.arp_spa, &client4, sizeof(client4));
	memcpy(frame->arp.arp_tpa, &vip4, sizeof(vip4));
}

static void fill_ipv4(struct frame *frame)
{
	static u16 id;

	frame->ether.ether_type = htons(ETH_P_IP);
	frame->ip = (struct iphdr){ .version = 4, .ihl = 5, .ttl = 64, .protocol = IPPROTO_ICMP };
	frame->ip.tot_len = htons(sizeof(frame->ip) + sizeof(frame->icmp));
	frame->ip.saddr = client4.s_addr;
	frame->ip.daddr = vip4.s_addr;
	frame->ip.check = compute_checksum(&frame->ip, sizeof(frame->ip), 0);
	frame->icmp = (struct icmphdr){ .type = ICMP_ECHO, .un.echo.id = ++id };
	frame->icmp.checksum = compute_checksum(&frame->icmp, sizeof(frame->icmp), 0);
}

static void fill_ipv6(struct frame *frame, enum probe kind)
{
	frame->ether.ether_type = htons(ETH_P_IPV6);
	frame->ip6 = (struct ip6_hdr){ .ip6_src = client6, .ip6_dst = vip6 };
	frame->ip6.ip6_vfc = 6 << 4;
	frame->ip6.ip6_plen = htons(sizeof(frame->icmp6));
	frame->ip6.ip6_nxt = IPPROTO_ICMPV6;
	frame->ip6.ip6_hlim = 255;
	frame->icmp6.nd_ns_type = kind == PROBE_ND ? ND_NEIGHBOR_SOLICIT : ICMP6_ECHO_REQUEST;
	frame->icmp6.nd_ns_target = vip6;
	/*
	 * Sent to the solicited-node group, so that only the fence's output hook can stop the
	 * reply.
	 */
	if (kind == PROBE_ND)
		inet_pton(AF_INET6, "ff02::1:ff00:10", &frame->ip6.ip6_dst);
	frame->icmp6.nd_ns_cksum = compute_checksum(&frame->ip6.ip6_src,
						    2 * sizeof(vip6) + sizeof(frame->icmp6),
						    frame->ip6.ip6_plen + htons(IPPROTO_ICMPV6));
}

void probe_send(int capture_fd, u64 from_mac, u64 to_mac, enum probe kind)
{
	struct frame frame;

	memset(&frame, 0, sizeof(frame));
	put_mac(frame.ether.ether_shost, from_mac);
	put_mac(frame.ether.ether_dhost, to_mac);
	if (kind == PROBE_ARP)
		fill_arp(&frame);
	else if (kind == PROBE_IPV4)
		fill_ipv4(&frame);
	else
		fill_ipv6(&frame, kind);
	assert_true(send(capture_fd, &frame.ether, sizeof(frame) - sizeof(frame.pad), 0) > 0);
}

static enum probe classify_frame(const struct frame *frame)
{
	u16 type = ntohs(frame->ether.ether_type);

	if (type == ETH_P_ARP && !memcmp(frame->arp.arp_spa, &vip4, sizeof(vip4)))
		return PROBE_ARP;
	if (type == ETH_P_IP && frame->ip.saddr == vip4.s_addr)
		return PROBE_IPV4;
	if (type == ETH_P_IPV6 && IN6_ARE_ADDR_EQUAL(&frame->ip6.ip6_src, &vip6))
		return frame->icmp6.nd_ns_type == ND_NEIGHBOR_ADVERT ? PROBE_ND : PROBE_IPV6;
	return PROBE_KIND_COUNT;
}

/* @timestamp is in CLOCK_REALTIME. The clocks are read again if the thread was interrupted. */
static u64 convert_to_boot_time_ns(const struct timespec *timestamp)
{
	struct timespec wall_time;
	u64 before_ns, after_ns;

	do {
		before_ns = get_time_ns();
		clock_gettime(CLOCK_REALTIME, &wall_time);
		after_ns = get_time_ns();
	} while (after_ns - before_ns > LEASES(0.002));
	return after_ns - (wall_time.tv_sec - timestamp->tv_sec) * NSEC_PER_SEC -
	       (wall_time.tv_nsec - timestamp->tv_nsec);
}

bool probe_read(int capture_fd, u64 *from_mac, enum probe *kind, u64 *time_ns)
{
	struct frame frame;
	struct iovec body = { &frame.ether, sizeof(frame) - sizeof(frame.pad) };
	struct {
		struct cmsghdr header;
		struct timespec timestamp;
	} control;
	__be64 mac = 0;

	do {
		struct msghdr message = { nullptr, 0, &body, 1, &control, sizeof(control) };

		if (recvmsg(capture_fd, &message, 0) < 0) {
			assert_int_equal(errno, EAGAIN);
			return false;
		}
		*kind = classify_frame(&frame);
	} while (*kind == PROBE_KIND_COUNT);
	memcpy((u8 *)&mac + 2, frame.ether.ether_shost, ETH_ALEN);
	*from_mac = be64_to_cpu(mac);
	*time_ns = convert_to_boot_time_ns(&control.timestamp);
	return true;
}
