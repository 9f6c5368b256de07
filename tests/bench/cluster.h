/* SPDX-License-Identifier: GPL-2.0-only */
/* Three nodes that run one failover tool, and an observer that detects changes of leader. */
#ifndef RINGNL_BENCH_CLUSTER_H
#define RINGNL_BENCH_CLUSTER_H

#include "bench.h"

#define MEMBER_COUNT 3
#define HOST_PREFIX "192.0.2." /* node i has the host number i + 1 */
#define VIRTUAL_ADDRESS HOST_PREFIX "100"

struct member {
	pid_t pid;
	int event_fd; /* its log, or an rtnetlink socket for address changes */
	char line[512];
	size_t line_len;
	bool is_leader;
};

struct bench_cluster {
	const struct tool_config *tool;
	struct lan *lan; /* the members, and one client node */
	struct member member[MEMBER_COUNT];
	u32 takeover_count;
	u64 takeover_ns; /* time of the last takeover */
};

/* A failover tool and its settings. */
struct tool_config {
	const char *name;
	pid_t (*start)(struct bench_cluster *cluster, u32 index, int log);
	const char *options;
	u64 lease_ns;
	u32 priority; /* of the first member; each further one has one less */
	u32 cpu_priority; /* real-time, or 0 */
	u64 period_ns; /* a multiple of its heartbeat interval */
	u64 settle_ns; /* time for a reconnected member to resynchronize */
	/* Log text on becoming leader or follower. If NULL, the virtual address shows the role. */
	const char *leader_text;
	const char *follower_text;
};

/* tools.c */

const struct tool_config *find_tool_config(const char *name);

/* cluster.c */

struct bench_cluster *cluster_new(void);
void cluster_start(struct bench_cluster *cluster, const char *tool_name); /* waits until stable */
void cluster_free(struct bench_cluster *cluster);

void cluster_watch(struct bench_cluster *cluster, u64 duration_ns);
void cluster_wait_for_takeover(struct bench_cluster *cluster);

/* Waits until exactly one member has been leader for settle_ns, and returns its index. */
u32 cluster_wait_until_stable(struct bench_cluster *cluster);

#endif
