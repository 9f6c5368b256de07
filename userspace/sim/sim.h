/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The simulator runs kmod/core in virtual time, on a network with injectable faults. The setup and
 * the sequence of calls determine every result. Simulations share no state, so each may run on its
 * own thread.
 *
 * A node is identified by its index: 0 to node_count - 1, clockwise.
 */
#ifndef RINGNL_SIM_SIM_H
#define RINGNL_SIM_SIM_H

#include "core/node/node.h"
#include "trace/record.h"

#define RINGNL_SIM_MAX_NODES (1U << 20)
#define RINGNL_SIM_START_NS 1000000000ULL /* the initial virtual time */
#define RINGNL_SIM_DELAY_NS 10000ULL
#define RINGNL_SIM_RING_HASH 0x73696d00

struct ringnl_sim;

enum ringnl_sim_shape {
	RINGNL_SIM_TWO_WAY, /* each node is configured with next and prev */
	RINGNL_SIM_ONE_WAY, /* only next */
	RINGNL_SIM_MEMBERS,
};

/* A frame that a node sends to itself gets delay_ns and no fault. */
struct ringnl_sim_network {
	u64 delay_ns; /* 0 for RINGNL_SIM_DELAY_NS */
	u64 jitter_ns; /* maximum extra delay; each sender's frames stay in order */
	u64 reorder_ns; /* maximum delay of a reordered frame; 0 for 4 * delay_ns */
	u32 loss_ppm;
	u32 duplicate_ppm;
	u32 reorder_ppm;
};

static inline bool ringnl_sim_network_is_faulty(const struct ringnl_sim_network *network)
{
	return network->jitter_ns || network->loss_ppm || network->duplicate_ppm ||
	       network->reorder_ppm;
}

struct ringnl_sim_frame {
	u32 from;
	u32 to;
	size_t len;
	const struct ringnl_header *header; /* the body follows; there is no tag */
};

/* Every hook is optional. A hook may read the simulation, but must not modify it. */
struct ringnl_sim_hooks {
	void *context;
	void (*event)(void *context, u32 index, enum ringnl_event event, const char *reason);
	void (*trace)(void *context, u32 index, const struct ringnl_trace *trace);
	/* Called for each frame that is sent. Returns false to drop it. */
	bool (*frame)(void *context, const struct ringnl_sim_frame *frame);
	/* Called for each frame lost at random, on a blocked link, or for lack of a receiver. */
	void (*lost)(void *context, const struct ringnl_sim_frame *frame);
};

/* 0 selects the default, except in node_count. The arrays must outlive the simulation. */
struct ringnl_sim_setup {
	u32 node_count;
	const u32 *ids; /* by default 1 to node_count */
	const u32 *capacities;
	enum ringnl_sim_shape shape;
	const struct ringnl_edge *edges; /* pairs of indices; by default the ring's edges */
	u32 edge_count;
	u64 seed; /* for the network and the hosts; an election has its own */
	u64 lease_ns;
	u64 link_timeout_ns;
	/*
	 * Deliver packets directly, without sessions, ACKs or keepalives. Requires a two-way ring
	 * of at least three nodes, with no edges and no faults.
	 */
	bool has_ideal_links;
	bool has_simultaneous_start; /* otherwise START starts the nodes, as in the kernel */
	bool has_shared_seed; /* every node's algorithm draws the same random numbers */
	u32 replay_capacity; /* number of recent frames kept for ringnl_sim_replay() */
	struct ringnl_sim_network network;
	struct ringnl_sim_hooks hooks;
	struct ringnl_observer *observer; /* optional; of every node */
	u32 *rejected_id; /* optional; receives the node that an error in @edges refers to */
};

/* Overrides of the setup for one node. 0 keeps the setup's value. */
struct ringnl_sim_settings {
	u32 id; /* ignored with a member list */
	u32 capacity;
	const u32 *members; /* node indices, clockwise, including this node's */
	u32 member_count;
	u64 lease_ns;
};

/* Returns a ring with every node joined, or NULL and sets *@error. Calls no hook. */
struct ringnl_sim *ringnl_sim_new(const struct ringnl_sim_setup *setup, const char **error);

/* Calls no hook. Returns the number of bytes that the core leaked, which should be 0. */
size_t ringnl_sim_free(struct ringnl_sim *sim);

/*
 * Gives a new simulation a session on each link that a traversal does not open, so that no
 * handshake delays the first message on that link.
 */
void ringnl_sim_open_sessions(struct ringnl_sim *sim);

/* Returns the simplest shape on which @alg runs. */
enum ringnl_sim_shape ringnl_sim_get_shape(const struct ringnl_alg *alg);

static inline u64 ringnl_sim_get_mac(u32 index)
{
	return 0x020000000001ULL + index;
}

static inline u32 ringnl_sim_get_index(u64 mac)
{
	return mac - ringnl_sim_get_mac(0);
}

/* Inspection. */

u64 ringnl_sim_get_time_ns(const struct ringnl_sim *sim);
bool ringnl_sim_is_up(const struct ringnl_sim *sim, u32 index);
bool ringnl_sim_is_stalled(const struct ringnl_sim *sim, u32 index);

/*
 * A node that is down is zeroed. To call the core on a node that is up, pass it the time from
 * ringnl_sim_get_clock_ns(), and call ringnl_sim_flush_node() afterwards.
 */
struct ringnl_node *ringnl_sim_get_node(struct ringnl_sim *sim, u32 index);
u64 ringnl_sim_get_clock_ns(const struct ringnl_sim *sim, u32 index);
void ringnl_sim_flush_node(struct ringnl_sim *sim, u32 index);

/* Execution. */

/*
 * Delivers one frame or fires one timer. If none is due by @until_ns, advances the time to
 * @until_ns (unless it is RINGNL_NEVER) and returns false.
 */
bool ringnl_sim_step(struct ringnl_sim *sim, u64 until_ns);

/* Calls an election from the node at @index. Returns an error message or NULL. */
const char *ringnl_sim_call(struct ringnl_sim *sim, u32 index,
			    const struct ringnl_elect_params *params);

/* Runs until the call of the node at @index ends. Returns NULL if it has none, as after a crash. */
const struct ringnl_outcome *ringnl_sim_wait_for_outcome(struct ringnl_sim *sim, u32 index);

/* Fault injection. */

/* Ignores a node that is down. Sends no frame and calls no hook. */
void ringnl_sim_crash(struct ringnl_sim *sim, u32 index);

/* Starts or reconfigures a node. @settings may be NULL. Returns an error message or NULL. */
const char *ringnl_sim_join(struct ringnl_sim *sim, u32 index,
			    const struct ringnl_sim_settings *settings);

/*
 * Adds or removes the edge between the nodes at indices @a and @b, and reconfigures those that are
 * up. Only RINGNL_SIM_MEMBERS lets an election follow the change. Returns an error message or NULL.
 */
const char *ringnl_sim_set_edge(struct ringnl_sim *sim, u32 a, u32 b, bool is_present);
bool ringnl_sim_has_edge(const struct ringnl_sim *sim, u32 a, u32 b);

void ringnl_sim_set_network(struct ringnl_sim *sim, const struct ringnl_sim_network *network);

/*
 * Replaces network.delay_ns in both directions between the nodes at @a and @b, at most once.
 * Returns false if they have no link.
 */
bool ringnl_sim_set_link_delay(struct ringnl_sim *sim, u32 a, u32 b, u64 delay_ns);

/* Frames pass only within a part, even those in transit. Every node is initially in part 0. */
void ringnl_sim_set_part(struct ringnl_sim *sim, u32 index, u32 part);
u32 ringnl_sim_get_part(const struct ringnl_sim *sim, u32 index);

/* Delivers a copy of @frame, which may be malformed, after @delay_ns, as if authenticated. */
void ringnl_sim_inject(struct ringnl_sim *sim, const struct ringnl_sim_frame *frame, u64 delay_ns);

#endif
