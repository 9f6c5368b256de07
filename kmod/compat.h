/* SPDX-License-Identifier: GPL-2.0-only */
/* Compatibility code for all supported kernel versions, 6.1 and later. */
#ifndef RINGNL_COMPAT_H
#define RINGNL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

/*
 * Before 6.5, softirqs are deferred to a runnable ksoftirqd, even if real-time tasks starve it,
 * unless a tasklet is pending. So on those kernels the hrtimer schedules a tasklet, which also lets
 * the pending receive softirq run.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0) && !defined(CONFIG_PREEMPT_RT)
#define RINGNL_SOFTIRQS_CAN_STARVE true
#else
#define RINGNL_SOFTIRQS_CAN_STARVE false
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 1, 0)
#include <net/ipv6_stubs.h>
#define ringnl_ndisc_send_na ipv6_stub->ndisc_send_na
#else
#include <net/ndisc.h>
#define ringnl_ndisc_send_na ndisc_send_na
#endif

#endif
