// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "core/base.h"
#include "pidns.h"

/* A batch runs with softirqs disabled. Frames and timers are handled between batches. */
#define BATCH_PID_COUNT 32
#define BATCH_INTERVAL_NS (10 * NSEC_PER_USEC)

struct pid *ringnl_pidns_get_child(pid_t nr)
{
	struct pid *pid, *init = NULL;
	struct task_struct *task;

	rcu_read_lock();
	pid = find_vpid(nr);
	task = pid_task(pid, PIDTYPE_TGID);
	if (task && is_child_reaper(pid) && ns_of_pid(pid) != task_active_pid_ns(current) &&
	    same_thread_group(rcu_dereference(task->real_parent), current))
		init = get_pid(pid);
	rcu_read_unlock();
	return init;
}

/* Init becomes a zombie only after all other processes of its namespace have been reaped. */
bool ringnl_pidns_has_processes(struct pid *init)
{
	struct task_struct *task;
	bool is_alive;

	rcu_read_lock();
	task = pid_task(init, PIDTYPE_TGID);
	is_alive = task && !READ_ONCE(task->exit_state);
	rcu_read_unlock();
	return is_alive;
}

/*
 * Killing only init would end the other processes too, but not until init is scheduled. Init's exit
 * still kills any child that is forked behind this iteration.
 */
u64 ringnl_pidns_kill_batch(struct ringnl_pidns *pidns, u64 deadline_ns)
{
	struct pid_namespace *ns = ns_of_pid(pidns->init);
	u64 now_ns = ktime_get_boottime_ns();
	u32 pid_count = now_ns < deadline_ns ? BATCH_PID_COUNT : U32_MAX;
	struct pid *pid;

	if (now_ns < min(pidns->next_batch_ns, deadline_ns))
		return min(pidns->next_batch_ns, deadline_ns);

	rcu_read_lock();
	while ((pid = find_ge_pid(pidns->next_nr, ns)) && pid_count--) {
		pidns->next_nr = pid_nr_ns(pid, ns) + 1;
		if (pid_has_task(pid, PIDTYPE_TGID))
			kill_pid(pid, SIGKILL, true);
	}
	rcu_read_unlock();

	pidns->next_batch_ns = ktime_get_boottime_ns() + BATCH_INTERVAL_NS;
	return pid ? min(pidns->next_batch_ns, deadline_ns) : RINGNL_NEVER;
}
