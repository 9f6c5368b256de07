/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The simulator's internal state. A simulation is fault-free until the first fault or frame hook:
 * every frame has the same delay, so the network is one FIFO queue, and a node has no state but the
 * core's. After that, sim->faults is allocated, and frames are scheduled on the timer wheel. A
 * simulation with ideal links stays fault-free, and queues the core's own packets.
 */
#ifndef RINGNL_SIM_ENGINE_H
#define RINGNL_SIM_ENGINE_H

#include "timer_wheel.h"
#include "pool.h"
#include "sim.h"

#define RINGNL_SIM_DEV 1
#define RINGNL_SIM_WALL_CLOCK_START_US 1800000000000000ULL

/* A frame in transit. */
struct ringnl_sim_packet {
	struct ringnl_wheel_entry entry;
	u32 from;
	u32 to;
	size_t len;
	u8 bytes[];
};

/* A FIFO of packets, linked through entry.next. */
struct ringnl_sim_queue {
	struct ringnl_wheel_entry *head;
	struct ringnl_wheel_entry **tail;
};

struct ringnl_sim_host {
	struct ringnl_node node;
	struct ringnl_elect elect;
	struct ringnl_wheel_entry timer; /* on the wheel unless its deadline is RINGNL_NEVER */
	struct ringnl_peer neighbours[2]; /* storage for config.peers, if there are at most two */
};

/* The faults injected into one host. All but a stall persist across a crash. */
struct ringnl_sim_fault_state {
	u64 clock_set_at_ns;
	u64 clock_set_to_ns;
	u64 wall_clock_offset_us;
	u64 stalled_until_ns;
	u64 deferred_until_ns; /* delivery time of the frames received during a stall */
	u64 last_arrival_ns; /* latest arrival time of a frame from this host */
	u32 part; /* frames pass only between hosts of the same part */
	s32 drift_ppm;
	u32 alloc_failure_ppm;
};

/* One direction of a link that has its own delay. */
struct ringnl_sim_link {
	u32 from;
	u32 to;
	u64 delay_ns;
	u64 last_arrival_ns;
};

struct ringnl_sim {
	struct ringnl_stats stats; /* must be first: get_sim() casts node->stats */
	u64 now_ns;
	u64 rng_state;
	size_t allocated_bytes;
	struct ringnl_sim_host *hosts;
	struct ringnl_sim_fault_state *faults; /* one per node; NULL while fault-free */
	struct ringnl_sim_queue tx_queue; /* with faults, emptied by each ringnl_sim_flush_node() */
	struct ringnl_packet *direct_head; /* bypasses the link layer; arrives at queued_ns */
	struct ringnl_packet **direct_tail;
	struct ringnl_link_ops link_ops;
	struct ringnl_sim_setup setup;
	struct ringnl_pool pool;
	bool is_built; /* every node has joined for the first time */

	/* Node i's neighbours are adjacent[first_adjacent[i] .. first_adjacent[i + 1] - 1]. */
	u32 *first_adjacent;
	u32 *adjacent;

	struct ringnl_sim_link *delayed_links; /* sorted by from, and then by to */
	u32 delayed_link_count;
	struct ringnl_edge *blocked_links; /* from a to b */
	u32 blocked_link_count;
	struct ringnl_sim_packet **recording;
	u64 recorded_count;

	struct ringnl_timer_wheel wheel;
};

/* A later join may give the node another id. */
static inline u32 ringnl_sim_get_setup_id(const struct ringnl_sim *sim, u32 index)
{
	return sim->setup.ids ? sim->setup.ids[index] : index + 1;
}

/* Requires adjacency lists, which a plain ring does not have. */
static inline u32 ringnl_sim_get_degree(const struct ringnl_sim *sim, u32 index)
{
	return sim->first_adjacent[index + 1] - sim->first_adjacent[index];
}

static inline struct ringnl_sim_packet *ringnl_sim_alloc_packet(struct ringnl_sim *sim, u32 from,
								u32 to, size_t len)
{
	struct ringnl_sim_packet *packet = ringnl_pool_alloc(&sim->pool, sizeof(*packet) + len);

	packet->from = from;
	packet->to = to;
	packet->len = len;
	return packet;
}

static inline void ringnl_sim_free_packet(struct ringnl_sim *sim, struct ringnl_sim_packet *packet)
{
	ringnl_pool_free(&sim->pool, packet, sizeof(*packet) + packet->len);
}

static inline struct ringnl_sim_frame ringnl_sim_get_frame(const struct ringnl_sim_packet *packet)
{
	return (struct ringnl_sim_frame){
		.from = packet->from,
		.to = packet->to,
		.len = packet->len,
		.header = (const void *)packet->bytes,
	};
}

static inline struct ringnl_sim_packet *ringnl_sim_dequeue(struct ringnl_sim_queue *queue)
{
	struct ringnl_wheel_entry *first = queue->head;

	queue->head = first->next;
	if (!queue->head)
		queue->tail = &queue->head;
	return (struct ringnl_sim_packet *)first;
}

static inline bool ringnl_sim_get_random_bool(struct ringnl_sim *sim, u32 ppm)
{
	return ppm && ringnl_splitmix(&sim->rng_state) % RINGNL_MILLION < ppm;
}

/* Frees memory from ringnl_host_alloc(). */
static inline void ringnl_sim_free_memory(struct ringnl_sim *sim, void *memory, size_t size)
{
	sim->allocated_bytes -= size;
	ringnl_pool_free(&sim->pool, memory, size);
}

/* sim.c */
void ringnl_sim_update_timer(struct ringnl_sim *sim, u32 index);

/* host.c */
extern const struct ringnl_start_ops ringnl_sim_start_ops;
void ringnl_sim_send_direct(struct ringnl_node *node, struct ringnl_peer *peer,
			    struct ringnl_packet *packet);

/* ring.c */
void ringnl_sim_reset_host(struct ringnl_sim *sim, u32 index);

/* network.c */
void ringnl_sim_enable_faults(struct ringnl_sim *sim);
struct ringnl_edge *ringnl_sim_find_blocked_link(const struct ringnl_sim *sim, u32 from, u32 to);
u64 ringnl_sim_get_delay_ns(const struct ringnl_sim *sim, u32 from, u32 to);
void ringnl_sim_transmit_queued(struct ringnl_sim *sim);
bool ringnl_sim_admit_packet(struct ringnl_sim *sim, struct ringnl_sim_packet *packet);
void ringnl_sim_free_network(struct ringnl_sim *sim);

/* clock.c */
u64 ringnl_sim_get_wakeup_ns(const struct ringnl_sim *sim, u32 index);

#endif
