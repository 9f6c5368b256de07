// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reprogramming an hrtimer costs about as much as a frame, so the expiry only ever moves earlier.
 * An expiry at which the core has nothing to do is harmless.
 */
#include "compat.h"
#include "ring.h"

#define TIMER_MODE (RINGNL_SOFTIRQS_CAN_STARVE ? HRTIMER_MODE_ABS : HRTIMER_MODE_ABS_SOFT)

/* Clamp a past deadline to just after now_ns, or the timer softirq would loop on it. */
void ringnl_timer_arm(struct ringnl_ring *ring)
{
	u64 expiry_ns = clamp_t(u64, ring->node.deadline_ns, ring->node.now_ns + 1, KTIME_MAX);
	struct ringnl_timer *timer = &ring->timer;

	/* A past deadline may have been clamped and armed by an earlier call. */
	if (expiry_ns >= timer->armed_ns)
		return;
	timer->armed_ns = expiry_ns;
	hrtimer_start(&timer->hrtimer, ns_to_ktime(expiry_ns), TIMER_MODE);
}

/*
 * Frames in tx_queue are not lost, and must not be retransmitted. So the core's timer is deferred
 * until the frames queued at expiry have been sent; the last of them schedules the tasklet. The
 * lease does not use tx_queue and cannot wait, so meanwhile the hrtimer runs the lease's timer
 * alone.
 */
static void run_core_timer(struct ringnl_ring *ring, u64 now_ns)
{
	struct ringnl_timer *timer = &ring->timer;

	if (timer->deferred_ns == RINGNL_NEVER) {
		timer->deferred_ns = timer->armed_ns;
		timer->pending_frame_count = skb_queue_len(&ring->tx_queue);
	}
	timer->armed_ns = RINGNL_NEVER;
	if (timer->pending_frame_count) {
		ringnl_node_run_lease_timer(&ring->node, now_ns);
		return;
	}
	timer->firing_count++;
	timer->late_total_ns += now_ns - timer->deferred_ns;
	timer->late_max_ns = max(timer->late_max_ns, now_ns - timer->deferred_ns);
	timer->deferred_ns = RINGNL_NEVER;
	ringnl_node_run_timer(&ring->node, now_ns);
}

static void run_timer(struct ringnl_timer *timer)
{
	struct ringnl_ring *ring = container_of(timer, struct ringnl_ring, timer);
	u64 now_ns = ringnl_ring_lock(ring);

	/* The receive path may have taken the lock first and rearmed the timer. */
	if (!ring->has_left && now_ns >= min(timer->armed_ns, timer->deferred_ns))
		run_core_timer(ring, now_ns);
	ringnl_ring_unlock_and_transmit(ring);
}

static void handle_tasklet(struct tasklet_struct *tasklet)
{
	run_timer(container_of(tasklet, struct ringnl_timer, tasklet));
}

static enum hrtimer_restart handle_hrtimer(struct hrtimer *hrtimer)
{
	struct ringnl_timer *timer = container_of(hrtimer, struct ringnl_timer, hrtimer);

	if (RINGNL_SOFTIRQS_CAN_STARVE)
		tasklet_schedule(&timer->tasklet);
	else
		run_timer(timer);
	return HRTIMER_NORESTART;
}

void ringnl_timer_init(struct ringnl_timer *timer)
{
	hrtimer_setup(&timer->hrtimer, handle_hrtimer, CLOCK_BOOTTIME, TIMER_MODE);
	tasklet_setup(&timer->tasklet, handle_tasklet);
	timer->armed_ns = RINGNL_NEVER;
	timer->deferred_ns = RINGNL_NEVER;
}

void ringnl_timer_stop(struct ringnl_timer *timer)
{
	hrtimer_cancel(&timer->hrtimer);
	tasklet_kill(&timer->tasklet);
}
