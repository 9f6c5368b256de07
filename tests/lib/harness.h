/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Harness for tests that run in a guest. It builds a LAN whose nodes are network namespaces, each
 * with a veth eth0 on one bridge, and runs commands and elections on them. An error in any of these
 * functions fails the running test.
 */
#ifndef RINGNL_TESTS_HARNESS_H
#define RINGNL_TESTS_HARNESS_H

#include <sys/types.h>

#include "asserts.h"
#include "core/node/node.h"
#include "lib/client.h"

#define RING "default"
#define FAILSLAB "/sys/kernel/debug/failslab/" /* only on the debug kernel */
#define KEY_FILE "/tmp/test.key" /* contains test_keys; lan_new() writes it */

#define US(count) ((u64)(NSEC_PER_USEC * (count)))
#define MS(count) ((u64)(NSEC_PER_MSEC * (count)))

#define FORMAT(text, args) __attribute__((format(printf, text, args)))

struct node {
	int netns;
	u32 ifindex; /* of eth0 */
	u64 mac;
	struct ringnl_client client;
};

/* The bridge br0 is in the namespace @hub. The veth peer of node i's eth0 is its port p<i>. */
struct lan {
	struct node hub;
	u32 back_ifindex; /* of each node's eth1; set by lan_new_cabled() */
	u32 node_count;
	struct node node[];
};

enum shape {
	TWO_WAY,
	ONE_WAY,
	MEMBERS
};

extern const struct ringnl_keys test_keys;

/* lan.c */

bool is_debug_kernel(void);

/* Returns @default_count, or a tenth of it on the debug kernel, which is about 20 times slower. */
u32 scale_iterations(u32 default_count);

/*
 * Debug kernel only: fail @percent of the slab allocations that have the module on the stack. Those
 * that may sleep fail only if @includes_sleeping.
 */
void fail_allocations(u32 percent, bool includes_sleeping);
void stop_failing_allocations(void);

void module_load(void);
int module_unload(void); /* 0, or a negative errno */

/* Loads the module if necessary. The nodes have no IP address, so the LAN has no other traffic. */
struct lan *lan_new(u32 count);
void lan_free(struct lan *lan);

/* For more nodes than a bridge has ports: each eth0 is the veth peer of the next node's eth1. */
struct lan *lan_new_cabled(u32 count);

/* cmocka teardowns, of a test and of its group. The group's state must be its LAN. */
int lan_reset(void **state); /* reconnects every node, and leaves RING */
int lan_tear_down(void **state);

/* Required after the module has been reloaded. */
void lan_reopen_clients(struct lan *lan);

/* Detach the port of node @index from the bridge, or reattach it. The node keeps its carrier. */
void lan_disconnect(struct lan *lan, u32 index);
void lan_reconnect(struct lan *lan, u32 index);

/* Applies netem @options to the frames that the first @count nodes receive. NULL removes netem. */
void lan_set_netem(struct lan *lan, u32 count, const char *options);

/* Moves this thread to the namespace of @node, or with NULL to the test's initial namespace. */
void node_enter(const struct node *node);

u32 node_get_ifindex(const struct node *node, const char *ifname); /* 0 if it does not exist */

/* Drops the references to the namespace of @node, which the kernel then deletes. */
void node_delete(struct node *node);

/* process.c: shell commands in the namespace of @node, or with NULL in the initial namespace. */

FORMAT(2, 3) void node_exec(const struct node *node, const char *format, ...); /* must succeed */

/* Returns the exit status; @output gets stdout and stderr. */
FORMAT(4, 5)
int node_run(const struct node *node, char *output, size_t size, const char *format, ...);

/* Returns the shell's pid, which is also the command's if @format begins with "exec". */
FORMAT(2, 3) pid_t node_spawn(const struct node *node, const char *format, ...);
int wait_for_exit(pid_t pid); /* returns the exit status, or 128 plus the signal */

bool move_to_cpu(int cpu); /* pins this thread; false if @cpu is offline */

u64 get_time_ns(void); /* CLOCK_BOOTTIME, as in events */
void sleep_ns(u64 duration_ns);

/* Evaluates @counter every @pause_ns until two consecutive values are equal. Returns that value. */
#define wait_until_stable(counter, pause_ns)                      \
	({                                                        \
		u64 before = ~0ULL, now;                          \
		for (; (now = (counter)) != before; before = now) \
			sleep_ns(pause_ns);                       \
		now;                                              \
	})

/* election.c: RING consists of the first @count nodes, with @ids or, if NULL, ids 1 to @count. */

void init_ring_settings(const struct lan *lan, u32 index, const u32 *ids, u32 count,
			enum shape shape, struct ringnl_ring_settings *settings);
void ring_join(struct lan *lan, const u32 *ids, u32 count, enum shape shape);
void ring_leave(struct lan *lan); /* every node that has joined */
void assert_ring_leader(struct lan *lan, u32 count, u32 leader);

void node_join(struct node *node, const struct ringnl_ring_settings *settings);
struct ringnl_ring_state node_get_state(struct node *node);
struct ringnl_stats node_get_stats(struct node *node);

/*
 * @params may be NULL. node_start_election() returns the call id. node_elect() starts an election,
 * waits for it and asserts that it succeeds.
 */
u64 node_start_election(struct node *node, const char *alg,
			const struct ringnl_elect_params *params);
struct ringnl_outcome node_wait_for_outcome(struct node *node, u64 call_id);
struct ringnl_outcome node_elect(struct node *node, const char *alg,
				 const struct ringnl_elect_params *params);

/* Runs an election, and asserts that its counts and each node's leader match the simulator's. */
struct ringnl_outcome elect_and_compare_with_sim(struct lan *lan,
						 const struct ringnl_elect_params *params,
						 const u32 *ids, u32 node_count, enum shape shape);

#define assert_client_ok(node, call)                          \
	do {                                                  \
		if ((call) < 0)                               \
			fail_msg("%s", (node)->client.error); \
	} while (0)

/* capture.c: captures the ringnl frames that arrive on any interface of a namespace. */

struct raw_frame {
	size_t len;
	u8 bytes[1600]; /* starts with the Ethernet header */
};

int capture_open(const struct node *node);

/* Returns false if no frame is queued. Fails the test if the socket has dropped a frame. */
bool capture_read(int capture_fd, struct raw_frame *frame);
const struct ringnl_header *get_frame_header(const struct raw_frame *frame);

#endif
