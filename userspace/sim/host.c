// SPDX-License-Identifier: GPL-2.0-only
/* The simulator's implementation of core/host.h. */
#include "engine.h"

static struct ringnl_sim *get_sim(const struct ringnl_node *node)
{
	return (struct ringnl_sim *)node->stats;
}

static u32 get_index(const struct ringnl_node *node)
{
	return (const struct ringnl_sim_host *)node - get_sim(node)->hosts;
}

static bool should_fail_alloc(const struct ringnl_node *node)
{
	struct ringnl_sim *sim = get_sim(node);

	return unlikely(sim->faults) &&
	       ringnl_sim_get_random_bool(sim, sim->faults[get_index(node)].alloc_failure_ppm);
}

void *ringnl_host_alloc(struct ringnl_node *node, size_t size)
{
	struct ringnl_sim *sim = get_sim(node);

	if (should_fail_alloc(node))
		return nullptr;
	sim->allocated_bytes += size;
	return ringnl_pool_alloc(&sim->pool, size);
}

void ringnl_host_free(struct ringnl_node *node, void *memory, size_t size)
{
	ringnl_sim_free_memory(get_sim(node), memory, size);
}

void *ringnl_host_alloc_frame(struct ringnl_node *node, const struct ringnl_addr *to, size_t len)
{
	struct ringnl_sim *sim = get_sim(node);
	struct ringnl_sim_packet *packet;

	if (should_fail_alloc(node))
		return nullptr;
	packet = ringnl_sim_alloc_packet(sim, ringnl_sim_get_index(node->config.mac),
					 ringnl_sim_get_index(to->mac), len);
	packet->entry.deadline_ns = sim->now_ns + sim->setup.network.delay_ns;
	packet->entry.next = nullptr;
	*sim->tx_queue.tail = &packet->entry;
	sim->tx_queue.tail = &packet->entry.next;
	return packet->bytes;
}

/* neighbours[0] is next and [1] is prev, so the receiver has the sender in the opposite slot. */
void ringnl_sim_send_direct(struct ringnl_node *node, struct ringnl_peer *peer,
			    struct ringnl_packet *packet)
{
	struct ringnl_sim *sim = get_sim(node);

	node->packet_count--;
	node->frames_sent++;
	packet->peer = 2 * ringnl_sim_get_index(peer->addr.mac) + (peer == node->config.peers);
	packet->queued_ns = sim->now_ns + sim->setup.network.delay_ns;
	*sim->direct_tail = packet;
	sim->direct_tail = &packet->next;
}

static void schedule_start(struct ringnl_node *caller, u64 attempt_id, u64 delay_ns)
{
	struct ringnl_sim *sim = get_sim(caller);

	for (u32 index = 0; index < sim->setup.node_count; index++) {
		ringnl_elect_set_start_time(&sim->hosts[index].node, attempt_id,
					    ringnl_sim_get_clock_ns(sim, index) + delay_ns);
		ringnl_sim_update_timer(sim, index);
	}
}

const struct ringnl_start_ops ringnl_sim_start_ops = { .schedule = schedule_start };

u64 ringnl_host_get_random(struct ringnl_node *node)
{
	return ringnl_splitmix(&get_sim(node)->rng_state);
}

u64 ringnl_host_get_wall_clock_us(struct ringnl_node *node)
{
	struct ringnl_sim *sim = get_sim(node);
	u64 offset_us = sim->faults ? sim->faults[get_index(node)].wall_clock_offset_us : 0;

	return RINGNL_SIM_WALL_CLOCK_START_US + sim->now_ns / NSEC_PER_USEC + offset_us;
}

void ringnl_host_emit_event(struct ringnl_node *node, enum ringnl_event event, const char *reason)
{
	const struct ringnl_sim_hooks *hooks = &get_sim(node)->setup.hooks;

	if (hooks->event)
		hooks->event(hooks->context, get_index(node), event, reason);
}

void ringnl_host_emit_trace(struct ringnl_node *node, const struct ringnl_trace *trace)
{
	const struct ringnl_sim_hooks *hooks = &get_sim(node)->setup.hooks;

	if (hooks->trace)
		hooks->trace(hooks->context, get_index(node), trace);
}
