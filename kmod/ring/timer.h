/* SPDX-License-Identifier: GPL-2.0-only */
/* The timer that calls a ring's core at its deadline, on CLOCK_BOOTTIME. */
#ifndef RINGNL_RING_TIMER_H
#define RINGNL_RING_TIMER_H

#include <linux/hrtimer.h>
#include <linux/interrupt.h>

struct ringnl_ring;

/* The ring's lock protects the members from @armed_ns on. */
struct ringnl_timer {
	struct hrtimer hrtimer;
	struct tasklet_struct tasklet; /* resumes a deferred expiry, or transmission */
	u64 armed_ns; /* the programmed expiry, or RINGNL_NEVER */
	u64 deferred_ns; /* the expiry that is being deferred, or RINGNL_NEVER */
	u32 pending_frame_count; /* frames of tx_queue that it waits for */
	u64 firing_count;
	u64 late_total_ns;
	u64 late_max_ns;
};

void ringnl_timer_init(struct ringnl_timer *timer);

/* Under the ring's lock, when the core's deadline is earlier than armed_ns. */
void ringnl_timer_arm(struct ringnl_ring *ring);

/* Without the ring's lock, after the ring has left. */
void ringnl_timer_stop(struct ringnl_timer *timer);

#endif
