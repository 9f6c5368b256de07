// SPDX-License-Identifier: GPL-2.0-only
/* Implements core/host.h for the kernel: locking, memory, events and the transmit loop. */
#include <linux/random.h>

#include "core/lease/lease.h"
#include "ring.h"
#include "trace.h"
#include "tx_queue.h"

/* The core allocates memory for each unacknowledged frame, so a ring caches freed blocks. */
#define BLOCK_SIZE_BYTES 512
#define MAX_FREE_BLOCKS 48

/* Packets per drain_queues(): enough to reach every member, but finite if other CPUs enqueue. */
#define TX_BUDGET (2 * RINGNL_MAX_MEMBERS)

static void *pop_free_block(struct ringnl_ring *ring)
{
	void **block = ring->free_blocks;

	ring->free_blocks = *block;
	ring->free_block_count--;
	return block;
}

void *ringnl_host_alloc(struct ringnl_node *node, size_t size)
{
	struct ringnl_ring *ring = ringnl_node_to_ring(node);

	if (size <= BLOCK_SIZE_BYTES && ring->free_blocks)
		return pop_free_block(ring);
	return kmalloc(max_t(size_t, size, BLOCK_SIZE_BYTES), GFP_ATOMIC | __GFP_NOWARN);
}

void ringnl_host_free(struct ringnl_node *node, void *memory, size_t size)
{
	struct ringnl_ring *ring = ringnl_node_to_ring(node);

	if (size > BLOCK_SIZE_BYTES || ring->free_block_count == MAX_FREE_BLOCKS) {
		kfree(memory);
		return;
	}
	*(void **)memory = ring->free_blocks;
	ring->free_blocks = memory;
	ring->free_block_count++;
}

/* Returns the queue for the frame that the core is building, or NULL if that queue is full. */
static struct sk_buff_head *select_queue(struct ringnl_ring *ring)
{
	if (likely(!ring->node.is_priority_frame))
		return skb_queue_len(&ring->tx_queue) < RINGNL_MAX_QUEUE_LEN ? &ring->tx_queue :
									       NULL;
	if (ringnl_ring_get_priority_backlog(ring) < RINGNL_MAX_QUEUE_LEN)
		return &ring->priority_queue;
	return NULL;
}

void *ringnl_host_alloc_frame(struct ringnl_node *node, const struct ringnl_addr *to, size_t len)
{
	struct ringnl_ring *ring = ringnl_node_to_ring(node);
	struct ringnl_binding *binding = ringnl_bindings_find(ring->bindings, to->dev);
	struct sk_buff_head *queue;
	void *payload = NULL;

	lockdep_assert_held(&ring->lock);
	if (unlikely(!binding || binding->link_error)) {
		ringnl_count_drop(node, RINGNL_DROP_INTERFACE);
		return NULL;
	}
	queue = select_queue(ring);
	if (likely(queue))
		payload = ringnl_ether_queue_frame(binding, to->mac, len, queue, &ring->rx_skb);
	if (unlikely(!payload))
		ringnl_count_drop(node, RINGNL_DROP_NO_MEMORY);
	return payload;
}

u64 ringnl_host_get_random(struct ringnl_node *node)
{
	return get_random_u64();
}

u64 ringnl_host_get_wall_clock_us(struct ringnl_node *node)
{
	return ktime_to_us(ktime_get_real());
}

const char *ringnl_ring_get_link_error(const struct ringnl_ring *ring)
{
	for (u32 i = 0; i < ring->bindings->count; i++) {
		if (ring->bindings->entries[i].link_error)
			return ring->bindings->entries[i].link_error;
		if (!netif_carrier_ok(ring->bindings->entries[i].dev))
			return "the interface has no carrier: check its cable";
	}
	return NULL;
}

void ringnl_ring_report_event(struct ringnl_ring *ring, enum ringnl_event event, const char *reason,
			      u64 time_ns)
{
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(&ring->node);

	lockdep_assert_held(&ring->lock);
	/* The outcome of a call is attached to the first event after its end, and only to that. */
	if (outcome && outcome->state != RINGNL_CALL_RUNNING &&
	    outcome->call_id != ring->reported_call_id)
		ring->reported_call_id = outcome->call_id;
	else
		outcome = NULL;
	ring->event_seq++;
	ring->reported_link_error = ringnl_ring_get_link_error(ring);
	ringnl_trace_event(ring, event, reason, outcome);
	ring->event_ops->notify(ring, event, reason, outcome, time_ns);
}

void ringnl_host_emit_event(struct ringnl_node *node, enum ringnl_event event, const char *reason)
{
	ringnl_ring_report_event(ringnl_node_to_ring(node), event, reason,
				 event == RINGNL_EVENT_LOST ? ringnl_lease_get_lost_time_ns(node) :
							      node->now_ns);
}

u64 ringnl_ring_lock(struct ringnl_ring *ring) __acquires(&ring->lock)
{
	spin_lock_bh(&ring->lock);
	ring->node.tracing = ringnl_is_step_tracing_enabled();
	return ktime_get_boottime_ns();
}

/* Splicing into one queue ensures that @flush_count covers exactly the packets queued so far. */
void ringnl_ring_flush(struct ringnl_ring *ring)
{
	lockdep_assert_held(&ring->lock);
	skb_queue_splice_tail_init(&ring->tx_queue, &ring->priority_queue);
	ring->flush_count = skb_queue_len(&ring->priority_queue);
	if (ring->timer.pending_frame_count) {
		ring->timer.pending_frame_count = 0;
		tasklet_schedule(&ring->timer.tasklet);
	}
}

/* When this or an admit_*() function returns false, it has scheduled transmission to resume. */
static bool check_tx_budget(struct ringnl_ring *ring, u32 sent_count)
{
	if (likely(sent_count < TX_BUDGET))
		return true;
	tasklet_schedule(&ring->timer.tasklet);
	return false;
}

static bool admit_priority_skb(struct ringnl_ring *ring, u32 sent_count)
{
	if (!ring->flush_count)
		return check_tx_budget(ring, sent_count);
	ring->flush_count--;
	return true;
}

static bool admit_paced_frame(struct ringnl_ring *ring, u32 sent_count)
{
	if (!check_tx_budget(ring, sent_count))
		return false;
	if (ringnl_tx_reserve_slot() || skb_queue_len(&ring->tx_queue) > RINGNL_MAX_QUEUE_LEN / 4)
		return true;
	ringnl_tx_enqueue_waiter(ring);
	return false;
}

static __always_inline void send_frame(struct ringnl_ring *ring, struct sk_buff *skb)
	__must_hold(&ring->lock)
{
	struct ethhdr *eth = (struct ethhdr *)skb->data;
	bool is_sent;

	spin_unlock(&ring->lock);
	ringnl_write_auth_tag(rcu_dereference_bh(ring->keys), eth, skb->len - RINGNL_TAG_LEN);
	trace_ringnl_frame_sent(skb->dev, eth);
	trace_ringnl_frame_bytes(skb);
	is_sent = ringnl_ether_send_frame(skb);
	spin_lock(&ring->lock);
	if (unlikely(!is_sent))
		ringnl_count_drop(&ring->node, RINGNL_DROP_SEND_FAILED);
}

static void send_from_priority_queue(struct ringnl_ring *ring) __must_hold(&ring->lock)
{
	struct sk_buff *skb = __skb_dequeue(&ring->priority_queue);

	if (!skb->dev) {
		ring->event_ops->send(ring, skb);
		return;
	}
	ringnl_tx_add_deficit();
	send_frame(ring, skb);
}

static void send_from_tx_queue(struct ringnl_ring *ring) __must_hold(&ring->lock)
{
	if (unlikely(ring->timer.pending_frame_count) && !--ring->timer.pending_frame_count)
		tasklet_schedule(&ring->timer.tasklet);
	send_frame(ring, __skb_dequeue(&ring->tx_queue));
}

/*
 * Drivers are called without the ring's lock. To preserve order, only one CPU transmits at a time,
 * and it also sends what other CPUs enqueue meanwhile. Softirqs stay disabled, which is an RCU
 * read-side critical section that keeps the interfaces and keys valid.
 */
static void drain_queues(struct ringnl_ring *ring) __must_hold(&ring->lock)
{
	ring->is_transmitting = true;
	for (u32 sent_count = 0;; sent_count++) {
		if (unlikely(!skb_queue_empty(&ring->priority_queue))) {
			if (!admit_priority_skb(ring, sent_count))
				break;
			send_from_priority_queue(ring);
		} else {
			if (skb_queue_empty(&ring->tx_queue) ||
			    !admit_paced_frame(ring, sent_count))
				break;
			send_from_tx_queue(ring);
		}
	}
	ring->is_transmitting = false;
}

void ringnl_ring_unlock_and_transmit(struct ringnl_ring *ring) __releases(&ring->lock)
{
	if (ring->campaign_owner)
		ring->failover_ops->sync(ring);
	if (ring->node.deadline_ns < ring->timer.armed_ns)
		ringnl_timer_arm(ring);
	if (!ring->is_transmitting)
		drain_queues(ring);
	spin_unlock_bh(&ring->lock);
}

struct ringnl_ring *ringnl_ring_alloc(struct net *net, const char *name,
				      const struct ringnl_event_ops *event_ops)
{
	struct ringnl_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL);

	if (!ring)
		return NULL;
	spin_lock_init(&ring->lock);
	__skb_queue_head_init(&ring->priority_queue);
	__skb_queue_head_init(&ring->tx_queue);
	ringnl_timer_init(&ring->timer);
	ring->node.stats = &ring->stats;
	ring->node.elect = &ring->elect;
	ring->node.deadline_ns = RINGNL_NEVER;
	ring->event_ops = event_ops;
	ring->net = net;
	strscpy(ring->name, name, sizeof(ring->name));
	return ring;
}

void ringnl_ring_free(struct ringnl_ring *ring)
{
	WARN_ON_ONCE(ring->wait_cpu);
	ringnl_timer_stop(&ring->timer);
	while (ring->free_blocks)
		kfree(pop_free_block(ring));
	kvfree(ring->node.config.peers);
	kvfree(ring->node.config.lease);
	ringnl_keys_free(rcu_dereference_protected(ring->keys, true));
	kfree(ring);
}
