/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring: one node of the protocol core, with the lock, timer and queues that run it in the kernel.
 *
 * Lock order: RTNL, ringnl_mutex (registry.h), ring->lock, ringnl_tx_batch.lock. The receive path
 * and the timer find the ring under RCU, and take neither of the first two.
 */
#ifndef RINGNL_RING_RING_H
#define RINGNL_RING_RING_H

#include <linux/skbuff.h>

#include "transport/auth.h"
#include "core/node/node.h"
#include "transport/ether.h"
#include "timer.h"

struct ringnl_ring;

/* The limit of each queue. Pacing is bypassed at a quarter of it, so only a flood reaches it. */
#define RINGNL_MAX_QUEUE_LEN 4096

/**
 * struct ringnl_failover_ops - callbacks from a ring to its campaign owner
 * @sync: apply the lease's state to the fences and the command. Called under the ring's lock before
 *	any frame is sent, because a frame may be the release that lets the next holder start.
 * @kill_command: send SIGKILL to every process of the command. Called under ringnl_mutex.
 * @detach: end the campaign, leaving its fences installed and closed. Called under ringnl_mutex.
 */
struct ringnl_failover_ops {
	void (*sync)(struct ringnl_ring *ring);
	void (*kill_command)(struct ringnl_ring *ring);
	void (*detach)(struct ringnl_ring *ring);
};

/**
 * struct ringnl_event_ops - callbacks that deliver events, both called under the ring's lock
 * @notify: may append a message to the priority queue, as an skb whose dev is NULL
 * @send: consume such an skb; drops and retakes the lock
 */
struct ringnl_event_ops {
	void (*notify)(struct ringnl_ring *ring, enum ringnl_event event, const char *reason,
		       const struct ringnl_outcome *outcome, u64 time_ns);
	void (*send)(struct ringnl_ring *ring, struct sk_buff *skb);
};

/**
 * struct ringnl_ring - one node of one ring
 * @lock: protects the members from @node to @has_left
 * @node: the protocol state; writing its config also requires ringnl_mutex
 * @elect: the election's state, which @node points to
 * @bindings: the interfaces, primary first; writing also requires ringnl_mutex
 * @campaign_owner: the process that campaigns here, or NULL; writing also requires ringnl_mutex
 * @failover_ops: valid while @campaign_owner is set
 * @last_command: the init process of the most recent command's PID namespace, or NULL
 * @priority_queue: lease frames and all events, sent in order when @lock is released
 * @tx_queue: all other frames; paced, and sent in order while @priority_queue is empty
 * @rx_skb: the skb of the frame that the core is handling, if it can be reused for a reply
 * @rx_buffer: a copy of that frame, which the core reads while @rx_skb is overwritten
 * @free_blocks: cache of blocks that the core has freed, linked through their first word
 * @free_block_count: the length of @free_blocks
 * @stats: the core's counters
 * @timer: expires at the core's deadline
 * @event_seq: the sequence number of the last event
 * @reported_call_id: the last call whose outcome was attached to an event
 * @reported_link_error: the link error at the time of the last event
 * @flush_count: the packets at the head of @priority_queue that are exempt from the TX budget
 * @wait_cpu: the per-CPU batch in whose wait list the ring is, or NULL
 * @wait_node: in that wait list; also protected by the batch's lock
 * @is_transmitting: a CPU is draining the queues
 * @is_last_event_lost: the last event was not queued: allocation failed, or nobody listened
 * @has_left: the ring is being removed, and the core must not be called
 * @keys: replaced under ringnl_mutex
 * @event_ops: constant
 * @net: no reference is held: the ring is removed with its interfaces, and so before @net
 * @list: in ringnl_net.rings, under ringnl_mutex
 * @serial: increases along @list; the cursor of ring dumps
 * @config_generation: nonzero, and changes with @node's config; detects interrupted peer dumps
 * @name: constant
 */
struct ringnl_ring {
	spinlock_t lock; /* see above */
	struct ringnl_node node;
	struct ringnl_elect elect;
	struct ringnl_bindings *bindings;
	struct ringnl_campaign_owner *campaign_owner;
	const struct ringnl_failover_ops *failover_ops;
	struct pid *last_command;
	struct sk_buff_head priority_queue;
	struct sk_buff_head tx_queue;
	struct sk_buff *rx_skb;
	u8 rx_buffer[RINGNL_MAX_FRAME];
	void **free_blocks;
	u32 free_block_count;
	struct ringnl_stats stats;
	struct ringnl_timer timer;
	u64 event_seq;
	u64 reported_call_id;
	const char *reported_link_error;
	u32 flush_count;
	struct ringnl_tx_batch *wait_cpu;
	struct list_head wait_node;
	bool is_transmitting;
	bool is_last_event_lost;
	bool has_left;

	struct ringnl_keys __rcu *keys;
	const struct ringnl_event_ops *event_ops;
	struct net *net;
	struct list_head list;
	unsigned long serial;
	u32 config_generation;
	char name[RINGNL_NAME_SIZE];
};

static inline struct ringnl_ring *ringnl_node_to_ring(const struct ringnl_node *node)
{
	return container_of(node, struct ringnl_ring, node);
}

struct ringnl_ring *ringnl_ring_alloc(struct net *net, const char *name,
				      const struct ringnl_event_ops *event_ops);

/* @ring must have left or never joined, and must be unreachable by RCU readers. */
void ringnl_ring_free(struct ringnl_ring *ring);

/*
 * Every call into the core holds the lock. Locking returns the current time. Unlocking arms
 * the timer and transmits the queued packets, except those that pacing defers (tx_queue.c).
 */
u64 ringnl_ring_lock(struct ringnl_ring *ring) __acquires(&ring->lock);
void ringnl_ring_unlock_and_transmit(struct ringnl_ring *ring) __releases(&ring->lock);

/* The packet_type function to pass to ringnl_bindings_add(). */
ringnl_receive_fn ringnl_ring_receive;

/* Under the lock. Packets queued so far are sent by one RCU grace period after the unlock. */
void ringnl_ring_flush(struct ringnl_ring *ring);

/* Under the lock. Returns why one of the ring's interfaces passes no frames, or NULL. */
const char *ringnl_ring_get_link_error(const struct ringnl_ring *ring);

/* Under the lock. Assign a sequence number to an event, trace it, and queue it for listeners. */
void ringnl_ring_report_event(struct ringnl_ring *ring, enum ringnl_event event, const char *reason,
			      u64 time_ns);

/* Flushed packets do not count against the limit of the priority queue. */
static inline u32 ringnl_ring_get_priority_backlog(const struct ringnl_ring *ring)
{
	return skb_queue_len(&ring->priority_queue) - ring->flush_count;
}

#endif
