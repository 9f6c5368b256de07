// SPDX-License-Identifier: GPL-2.0-only
/* The benchmark's kernel module: a minimal token relay, and the debugfs files busy_ns and hog. */
#include <linux/debugfs.h>
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/tick.h>

#include "token.h"

static void forward_token(struct net_device *dev, const struct token *token)
{
	struct sk_buff *skb = alloc_skb(LL_RESERVED_SPACE(dev) + sizeof(*token), GFP_ATOMIC);
	u64 next_mac = ether_addr_to_u64(dev->dev_addr) + 1;
	struct token *next;

	if (!skb)
		return;
	if (next_mac == token->first_mac + token->node_count)
		next_mac = token->first_mac;
	skb_reserve(skb, LL_RESERVED_SPACE(dev));
	skb_set_network_header(skb, ETH_HLEN);
	next = skb_put_data(skb, token, sizeof(*token));
	u64_to_ether_addr(next_mac, next->eth.h_dest);
	ether_addr_copy(next->eth.h_source, dev->dev_addr);
	if (!--next->remaining_hops)
		next->eth.h_proto = htons(TOKEN_FOR_PROCESS);
	skb->protocol = next->eth.h_proto;
	skb->dev = dev;
	dev_queue_xmit(skb);
}

static int receive_token(struct sk_buff *skb, struct net_device *dev, struct packet_type *type,
			 struct net_device *orig_dev)
{
	if (skb->pkt_type == PACKET_HOST && skb_headlen(skb) >= sizeof(struct token) - ETH_HLEN)
		forward_token(dev, (struct token *)eth_hdr(skb));
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

static struct packet_type relay_type = { .type = cpu_to_be16(TOKEN_FOR_KERNEL),
					 .func = receive_token };

/* /proc has a resolution of only 10 ms. Time in interrupts counts as busy. */
static int get_busy_ns(void *unused, u64 *busy_ns)
{
	u64 now_us, idle_us = get_cpu_idle_time_us(0, &now_us);

	*busy_ns = (now_us - idle_us) * NSEC_PER_USEC;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(busy_fops, get_busy_ns, NULL, "%llu\n");

/*
 * Occupies the CPU until the reader is killed. The scheduler sees a spinning process, but the CPU
 * halts between interrupts, which is cheap to emulate.
 */
static int hog_cpu(void *unused, u64 *value)
{
	while (!signal_pending(current)) {
		local_irq_disable();
		if (need_resched())
			local_irq_enable();
		else
			safe_halt();
		cond_resched();
	}
	return -EINTR;
}
DEFINE_DEBUGFS_ATTRIBUTE(hog_fops, hog_cpu, NULL, "%llu\n");

static struct dentry *directory;

static int __init probe_init(void)
{
	directory = debugfs_create_dir("probe", NULL);
	debugfs_create_file_unsafe("busy_ns", 0400, directory, NULL, &busy_fops);
	debugfs_create_file_unsafe("hog", 0400, directory, NULL, &hog_fops);
	dev_add_pack(&relay_type);
	return 0;
}

static void __exit probe_exit(void)
{
	dev_remove_pack(&relay_type);
	debugfs_remove(directory);
}

module_init(probe_init);
module_exit(probe_exit);
MODULE_DESCRIPTION("Token relay and CPU probes for ringnl's benchmark");
MODULE_LICENSE("GPL");
