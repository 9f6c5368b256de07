/* SPDX-License-Identifier: GPL-2.0-only */
/* Pacing of the rings' transmit queues: each CPU sends one batch of frames per softirq pass. */
#ifndef RINGNL_RING_TX_QUEUE_H
#define RINGNL_RING_TX_QUEUE_H

#include <linux/interrupt.h>
#include <linux/percpu.h>

/* A backlog poll handles 64 packets, and a bridged frame enters the backlog twice. */
#define RINGNL_TX_BATCH_SIZE 32

/* Enough bridged frames to fill the backlog. */
#define RINGNL_TX_MAX_DEFICIT 512

struct ringnl_ring;

struct ringnl_tx_batch {
	u32 frame_count;
	u32 deficit; /* priority frames not yet deducted from a batch */
	struct tasklet_struct end_tasklet;
	spinlock_t lock; /* protects wait_list; taken with softirqs disabled */
	struct list_head wait_list; /* rings that found the batch full, oldest first */
};

DECLARE_PER_CPU(struct ringnl_tx_batch, ringnl_tx_batches);

/* Count one frame against this CPU's batch, or return false if it is full. Softirqs are off. */
static inline bool ringnl_tx_reserve_slot(void)
{
	if (unlikely(__this_cpu_read(ringnl_tx_batches.frame_count) >= RINGNL_TX_BATCH_SIZE))
		return false;
	if (unlikely(__this_cpu_inc_return(ringnl_tx_batches.frame_count) == RINGNL_TX_BATCH_SIZE))
		tasklet_schedule(this_cpu_ptr(&ringnl_tx_batches.end_tasklet));
	return true;
}

/* Count a frame that bypasses the batch. Softirqs are off. */
static inline void ringnl_tx_add_deficit(void)
{
	if (__this_cpu_read(ringnl_tx_batches.deficit) < RINGNL_TX_MAX_DEFICIT)
		__this_cpu_inc(ringnl_tx_batches.deficit);
}

/* Under the ring's lock. Add @ring to this CPU's wait list, or remove it from any. */
void ringnl_tx_enqueue_waiter(struct ringnl_ring *ring);
void ringnl_tx_dequeue_waiter(struct ringnl_ring *ring);

void ringnl_tx_batches_init(void);
void ringnl_tx_batches_exit(void);

#endif
