/* SPDX-License-Identifier: GPL-2.0-only */
/* The frame of the kernel and process relays. The nodes have consecutive MACs from first_mac. */
#ifndef RINGNL_BENCH_TOKEN_H
#define RINGNL_BENCH_TOKEN_H

#include <linux/if_ether.h>
#include <linux/types.h>

#define TOKEN_FOR_KERNEL 0x88B6
#define TOKEN_FOR_PROCESS 0x88B7

struct token {
	struct ethhdr eth;
	__u64 first_mac;
	__u32 node_count;
	__u32 remaining_hops; /* in the kernel; the next hop goes to a process */
};

#endif
