// SPDX-License-Identifier: GPL-2.0-only
/* The event loop: advances virtual time to the next frame or timer, and runs it. */
#include "engine.h"

#define CACHE_LINE_SIZE 64
#define ATTEMPT_PREFETCH_SIZE (4 * CACHE_LINE_SIZE)

static inline void set_timer(struct ringnl_sim *sim, struct ringnl_sim_host *host, u64 deadline_ns)
{
	if (deadline_ns == host->timer.deadline_ns)
		return;
	if (host->timer.deadline_ns != RINGNL_NEVER)
		ringnl_wheel_remove(&host->timer);
	host->timer.deadline_ns = ringnl_max(deadline_ns, sim->now_ns);
	if (deadline_ns != RINGNL_NEVER)
		ringnl_wheel_add(&sim->wheel, &host->timer);
}

void ringnl_sim_update_timer(struct ringnl_sim *sim, u32 index)
{
	set_timer(sim, &sim->hosts[index], ringnl_sim_get_wakeup_ns(sim, index));
}

void ringnl_sim_flush_node(struct ringnl_sim *sim, u32 index)
{
	if (sim->faults)
		ringnl_sim_transmit_queued(sim);
	ringnl_sim_update_timer(sim, index);
}

static inline void receive_frame(struct ringnl_sim *sim, struct ringnl_node *node,
				 struct ringnl_sim_packet *packet, u64 clock_ns)
{
	struct ringnl_addr from = { .mac = ringnl_sim_get_mac(packet->from),
				    .dev = RINGNL_SIM_DEV };

	ringnl_node_receive(node, &from, (const void *)packet->bytes, clock_ns);
	ringnl_sim_free_packet(sim, packet);
}

static bool is_timer_entry(const struct ringnl_sim *sim, const struct ringnl_wheel_entry *entry)
{
	return (size_t)entry - (size_t)sim->hosts < sim->setup.node_count * sizeof(*sim->hosts);
}

static struct ringnl_sim_host *expire_timer(struct ringnl_wheel_entry *entry)
{
	entry->deadline_ns = RINGNL_NEVER;
	return (void *)((char *)entry - offsetof(struct ringnl_sim_host, timer));
}

static bool advance_clock(struct ringnl_sim *sim, u64 until_ns)
{
	if (until_ns != RINGNL_NEVER)
		sim->now_ns = ringnl_max(sim->now_ns, until_ns);
	return false;
}

static bool step_with_faults(struct ringnl_sim *sim, u64 until_ns)
{
	struct ringnl_wheel_entry *entry = ringnl_wheel_pop(&sim->wheel, until_ns);
	struct ringnl_sim_packet *packet = (struct ringnl_sim_packet *)entry;
	u32 index;

	if (!entry)
		return advance_clock(sim, until_ns);
	sim->now_ns = entry->deadline_ns;
	if (is_timer_entry(sim, entry)) {
		index = expire_timer(entry) - sim->hosts;
		ringnl_node_run_timer(&sim->hosts[index].node, ringnl_sim_get_clock_ns(sim, index));
	} else if (ringnl_sim_admit_packet(sim, packet)) {
		index = packet->to;
		receive_frame(sim, &sim->hosts[index].node, packet,
			      ringnl_sim_get_clock_ns(sim, index));
	} else {
		return true;
	}
	ringnl_sim_flush_node(sim, index);
	return true;
}

/* @next is the host of the next step, and is already in the cache. @later is the one after it. */
static inline void prefetch_hosts(const struct ringnl_sim_host *next,
				  const struct ringnl_sim_host *later)
{
	const char *attempt = (const char *)next->elect.attempt;

	if (attempt) {
		for (size_t offset = 0; offset < ATTEMPT_PREFETCH_SIZE; offset += CACHE_LINE_SIZE)
			__builtin_prefetch(attempt + offset);
	}
#pragma GCC unroll 16
	for (size_t offset = 0; offset < sizeof(*later); offset += CACHE_LINE_SIZE)
		__builtin_prefetch((const char *)later + offset);
}

/* Most frames trigger a frame to the next node, which on a large ring is not in the cache. */
static inline void prefetch_next_hosts(const struct ringnl_sim *sim, u32 index)
{
	if (index + 2 < sim->setup.node_count)
		prefetch_hosts(&sim->hosts[index + 1], &sim->hosts[index + 2]);
}

static inline struct ringnl_sim_host *deliver_frame(struct ringnl_sim *sim)
{
	struct ringnl_sim_packet *packet = ringnl_sim_dequeue(&sim->tx_queue);
	struct ringnl_sim_host *host = &sim->hosts[packet->to];

	prefetch_next_hosts(sim, packet->to);
	receive_frame(sim, &host->node, packet, sim->now_ns);
	return host;
}

static inline struct ringnl_sim_host *deliver_direct(struct ringnl_sim *sim)
{
	struct ringnl_packet *packet = sim->direct_head, *next = packet->next;
	struct ringnl_sim_host *host = &sim->hosts[packet->peer / 2];
	const struct ringnl_frame frame = {
		.from = host->neighbours + packet->peer % 2, /* peer is 2 * host + neighbour */
		.kind = packet->kind,
		.body = packet->body,
		.len = packet->len,
	};

	sim->direct_head = next;
	if (!sim->direct_head)
		sim->direct_tail = &sim->direct_head;
	/* With many packets in flight, the following steps are far apart on the ring. */
	if (next && next->next) {
		prefetch_hosts(&sim->hosts[next->peer / 2], &sim->hosts[next->next->peer / 2]);
		__builtin_prefetch(next->next->next);
	} else {
		prefetch_next_hosts(sim, packet->peer / 2);
	}
	host->node.now_ns = sim->now_ns;
	ringnl_elect_receive(&host->node, &frame);
	ringnl_host_free(&host->node, packet, sizeof(*packet) + packet->len);
	return host;
}

static inline u64 get_next_arrival_ns(const struct ringnl_sim *sim)
{
	if (sim->direct_head)
		return sim->direct_head->queued_ns;
	return sim->tx_queue.head ? sim->tx_queue.head->deadline_ns : RINGNL_NEVER;
}

static __always_inline bool step_fault_free(struct ringnl_sim *sim, u64 until_ns)
{
	u64 arrival_ns = get_next_arrival_ns(sim),
	    timers_until_ns = ringnl_min(arrival_ns, until_ns);
	struct ringnl_wheel_entry *timer = nullptr;
	struct ringnl_sim_host *host;

	if (sim->wheel.earliest_ns <= timers_until_ns)
		timer = ringnl_wheel_pop(&sim->wheel, timers_until_ns);
	if (timer) {
		sim->now_ns = timer->deadline_ns;
		host = expire_timer(timer);
		ringnl_node_run_timer(&host->node, sim->now_ns);
	} else if (arrival_ns <= until_ns && arrival_ns != RINGNL_NEVER) {
		sim->now_ns = arrival_ns;
		host = sim->direct_head ? deliver_direct(sim) : deliver_frame(sim);
	} else {
		return advance_clock(sim, until_ns);
	}
	set_timer(sim, host, host->node.deadline_ns);
	return true;
}

static __always_inline bool run_step(struct ringnl_sim *sim, u64 until_ns)
{
	return sim->faults ? step_with_faults(sim, until_ns) : step_fault_free(sim, until_ns);
}

bool ringnl_sim_step(struct ringnl_sim *sim, u64 until_ns)
{
	return run_step(sim, until_ns);
}

const char *ringnl_sim_call(struct ringnl_sim *sim, u32 index,
			    const struct ringnl_elect_params *params)
{
	const char *error;

	if (!ringnl_sim_is_up(sim, index))
		return "the calling node is down";
	ringnl_elect_call(&sim->hosts[index].node, params, ringnl_sim_get_clock_ns(sim, index),
			  &error);
	ringnl_sim_flush_node(sim, index);
	return error;
}

const struct ringnl_outcome *ringnl_sim_wait_for_outcome(struct ringnl_sim *sim, u32 index)
{
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(&sim->hosts[index].node);

	while (outcome && outcome->state == RINGNL_CALL_RUNNING && run_step(sim, RINGNL_NEVER))
		;
	return outcome;
}

u64 ringnl_sim_get_time_ns(const struct ringnl_sim *sim)
{
	return sim->now_ns;
}

struct ringnl_node *ringnl_sim_get_node(struct ringnl_sim *sim, u32 index)
{
	return &sim->hosts[index].node;
}
