// SPDX-License-Identifier: GPL-2.0-only
/*
 * Frames between nodes in one kernel pass through the CPU's backlog, which holds 1,000 packets by
 * default. A large ring that closes round 1, or a bully election in which every node sends to all,
 * would overflow it. So each CPU sends in batches, and the next batch starts in the next softirq
 * pass, after the backlog has been polled.
 *
 * A ring that finds the batch full joins a FIFO wait list. The cost of a pass is then independent
 * of the number of waiters, and a ring that replies to a flood gets no more than its share.
 *
 * A full batch adds as much to the backlog as one pass removes. Lease frames bypass the batches, so
 * they are counted as a deficit that shortens later batches; otherwise the backlog would grow.
 */
#include "tx_queue.h"
#include "ring.h"

/* Leaves a quarter of each batch, so that a flood of priority frames cannot stall elections. */
#define MAX_DEDUCTED_FRAMES (RINGNL_TX_BATCH_SIZE * 3 / 4)

DEFINE_PER_CPU(struct ringnl_tx_batch, ringnl_tx_batches);

void ringnl_tx_enqueue_waiter(struct ringnl_ring *ring)
{
	struct ringnl_tx_batch *batch = this_cpu_ptr(&ringnl_tx_batches);

	lockdep_assert_held(&ring->lock);
	if (ring->wait_cpu)
		return;
	ring->wait_cpu = batch;
	spin_lock(&batch->lock);
	list_add_tail(&ring->wait_node, &batch->wait_list);
	spin_unlock(&batch->lock);
	/* Already pending, unless CPU hotplug migrated the tasklet to another CPU. */
	tasklet_schedule(&batch->end_tasklet);
}

void ringnl_tx_dequeue_waiter(struct ringnl_ring *ring)
{
	lockdep_assert_held(&ring->lock);
	if (!ring->wait_cpu)
		return;
	spin_lock(&ring->wait_cpu->lock);
	list_del_init(&ring->wait_node);
	spin_unlock(&ring->wait_cpu->lock);
	ring->wait_cpu = NULL;
}

static struct ringnl_ring *peek_waiter(struct ringnl_tx_batch *batch)
{
	struct ringnl_ring *ring;

	spin_lock(&batch->lock);
	ring = list_first_entry_or_null(&batch->wait_list, struct ringnl_ring, wait_node);
	spin_unlock(&batch->lock);
	return ring;
}

/* Softirqs are disabled, so RCU keeps a ring valid between peek_waiter() and its lock. */
static void end_batch(struct tasklet_struct *tasklet)
{
	struct ringnl_tx_batch *batch = container_of(tasklet, struct ringnl_tx_batch, end_tasklet);
	struct ringnl_ring *ring;

	batch->frame_count = min_t(u32, batch->deficit, MAX_DEDUCTED_FRAMES);
	batch->deficit -= batch->frame_count;
	while ((ring = peek_waiter(batch))) {
		/* After CPU hotplug, move all waiters of the offline CPU to this one. */
		if (batch == this_cpu_ptr(&ringnl_tx_batches) &&
		    batch->frame_count >= RINGNL_TX_BATCH_SIZE)
			break;
		ringnl_ring_lock(ring);
		ringnl_tx_dequeue_waiter(ring);
		ringnl_ring_unlock_and_transmit(ring);
	}
}

void __init ringnl_tx_batches_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ringnl_tx_batch *batch = per_cpu_ptr(&ringnl_tx_batches, cpu);

		tasklet_setup(&batch->end_tasklet, end_batch);
		spin_lock_init(&batch->lock);
		INIT_LIST_HEAD(&batch->wait_list);
	}
}

void ringnl_tx_batches_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		tasklet_kill(per_cpu_ptr(&ringnl_tx_batches.end_tasklet, cpu));
}
