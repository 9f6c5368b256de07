/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fixture for the lease tests: members that run `ringnl run` (the daemon), a client that probes
 * their virtual addresses, and a record of the members' events and of the frames that the client
 * receives. The member at index i has the id i + 1.
 */
#ifndef RINGNL_TESTS_LEASE_H
#define RINGNL_TESTS_LEASE_H

#include "../lib/harness.h"
#include "core/lease/lease.h"

#define MAX_MEMBER_COUNT 5
#define SECONDS(count) MS(1000 * (count))

#define PROBE_NS MS(250) /* covers conflict detection before the first use of an address */

#define VIP4 "192.0.2.10"
#define VIP6 "2001:db8::10"
#define CLIENT4 "192.0.2.100"
#define CLIENT6 "2001:db8::100"
#define VIPS "--vip " VIP4 "/24 --vip " VIP6 "/64"

/* One leadership, reconstructed from the events of its member. */
struct leadership {
	u32 index;
	u64 token;
	u64 acquired_ns;
	u64 stopping_ns; /* 0 if there was no STOPPING event */
	u64 lost_ns; /* RINGNL_NEVER while it is active */
	char end_reason[RINGNL_STRING_SIZE];
};

enum probe {
	PROBE_ARP,
	PROBE_IPV4,
	PROBE_ND,
	PROBE_IPV6,
	PROBE_KIND_COUNT
};

struct member {
	pid_t daemon_pid; /* 0 if it is not running */
	u64 seq; /* of its last event */
	u32 reported_holder; /* in that event */
	u64 last_rx_ns[PROBE_KIND_COUNT]; /* of its last frame from a virtual address */
};

struct vip_frame {
	u64 time_ns;
	u32 index;
};

struct netns_cluster {
	struct lan *lan; /* the members, and then the client */
	u32 member_count;
	u64 lease_ns;
	u64 probe_interval_ns; /* 0 disables probing */
	struct member member[MAX_MEMBER_COUNT];
	u32 leadership_count;
	struct leadership *leaderships; /* sorted by acquired_ns after cluster_check_safety() */
	u32 vip_frame_count;
	struct vip_frame *vip_frames;
	int capture_fd;
};

extern struct netns_cluster cluster;

#define NODE(index) (&cluster.lan->node[index])
#define CLIENT NODE(cluster.member_count)
#define LEASES(count) ((u64)(cluster.lease_ns * (count)))

/* lease_cluster.c */

/* True without -icount. Emulation is then slow relative to the clock, so leases must be long. */
bool is_clock_real(void);

/* Joins @count members, and waits until they vote. @lease_ns 0 selects a default for the guest. */
void cluster_new(u32 count, u64 lease_ns);
void cluster_join(u32 index);

/*
 * cmocka teardowns, of a test and of a group. The latter asserts that the module can be unloaded.
 */
int cluster_free(void **state);
int cluster_unload(void **state);
#define CLUSTER_TEST(test) cmocka_unit_test_teardown(test, cluster_free)

/*
 * Starts `ringnl run` with the shell arguments @format, $NODE_INDEX set, and its output in
 * /tmp/log<index>.
 */
FORMAT(2, 3) void cluster_start_daemon(u32 index, const char *format, ...);

/* Sends @signal, unless it is 0, and returns the result of wait_for_exit(). */
int cluster_stop_daemon(u32 index, int signal);

/* Starts a daemon on every member, such that node 0 holds the lease and node 1 is the successor. */
void cluster_start_daemons(const char *options);

/* Drop the ringnl frames that member @index sends, receives, or both. Other traffic passes. */
void cluster_block_tx(u32 index);
void cluster_block_rx(u32 index);
void cluster_isolate(u32 index);
void cluster_unblock(u32 index);

/* Waits for @duration_ns, while sending probes and recording events and frames. */
void cluster_run_for(u64 duration_ns);

/* Like cluster_run_for(), until a member holds a token above @token. Fails after @timeout_ns. */
struct leadership cluster_wait_for_holder(u64 token, u64 timeout_ns);
struct leadership cluster_get_leadership(u64 token); /* reads pending events first */

/* Asserts that leaderships do not overlap, tokens rise, and only holders used a virtual address. */
void cluster_check_safety(void);

/*
 * Asserts safety, that all joined members report node @index as the holder, and that there have
 * been @leadership_count leaderships.
 */
void assert_stable_holder(u32 index, u32 leadership_count);

bool has_address(u32 index, const char *address);
const char *read_text_file(const char *path); /* valid until the next call */

/*
 * lease_probe.c: the client. It sends to a member's MAC address, as with a stale neighbour cache.
 */

int probe_open(const struct node *client);
void probe_send(int capture_fd, u64 from_mac, u64 to_mac, enum probe kind);

/* Reads the next frame whose source is a virtual address. Returns false if none is queued. */
bool probe_read(int capture_fd, u64 *from_mac, enum probe *kind, u64 *time_ns);

#endif
