// SPDX-License-Identifier: GPL-2.0-only
/* The network with faults enabled: each frame may be delayed, lost, duplicated or reordered. */
#include "util/text.h"
#include "engine.h"

static struct ringnl_sim_packet *copy_frame(struct ringnl_sim *sim,
					    const struct ringnl_sim_frame *frame)
{
	struct ringnl_sim_packet *packet = ringnl_sim_alloc_packet(sim, frame->from, frame->to,
								   frame->len);

	memcpy(packet->bytes, frame->header, frame->len);
	return packet;
}

static void schedule_delivery(struct ringnl_sim *sim, struct ringnl_sim_packet *packet,
			      u64 arrival_ns)
{
	packet->entry.deadline_ns = arrival_ns;
	ringnl_wheel_add(&sim->wheel, &packet->entry);
}

static void drop_packet(struct ringnl_sim *sim, struct ringnl_sim_packet *packet)
{
	struct ringnl_sim_frame frame = ringnl_sim_get_frame(packet);

	if (sim->setup.hooks.lost)
		sim->setup.hooks.lost(sim->setup.hooks.context, &frame);
	ringnl_sim_free_packet(sim, packet);
}

void ringnl_sim_enable_faults(struct ringnl_sim *sim)
{
	if (sim->faults)
		return;
	assert(!sim->setup.has_ideal_links);
	sim->faults = ringnl_sim_calloc(sim->setup.node_count, sizeof(*sim->faults));
	while (sim->tx_queue.head) {
		struct ringnl_sim_packet *packet = ringnl_sim_dequeue(&sim->tx_queue);

		schedule_delivery(sim, packet, packet->entry.deadline_ns);
	}
}

void ringnl_sim_set_network(struct ringnl_sim *sim, const struct ringnl_sim_network *network)
{
	struct ringnl_sim_network *current = &sim->setup.network;

	if (ringnl_sim_network_is_faulty(network) || sim->tx_queue.head)
		ringnl_sim_enable_faults(sim);
	*current = *network;
	current->delay_ns = current->delay_ns ?: RINGNL_SIM_DELAY_NS;
	current->reorder_ns = current->reorder_ns ?: 4 * current->delay_ns;
}

struct ringnl_edge *ringnl_sim_find_blocked_link(const struct ringnl_sim *sim, u32 from, u32 to)
{
	for (u32 i = 0; i < sim->blocked_link_count; i++)
		if (sim->blocked_links[i].a == from && sim->blocked_links[i].b == to)
			return &sim->blocked_links[i];
	return nullptr;
}

void ringnl_sim_set_part(struct ringnl_sim *sim, u32 index, u32 part)
{
	ringnl_sim_enable_faults(sim);
	sim->faults[index].part = part;
}

/* A frame may be injected from or addressed to an index outside the ring. */
u32 ringnl_sim_get_part(const struct ringnl_sim *sim, u32 index)
{
	return sim->faults && index < sim->setup.node_count ? sim->faults[index].part : 0;
}

static bool is_blocked(const struct ringnl_sim *sim, u32 from, u32 to)
{
	return ringnl_sim_get_part(sim, from) != ringnl_sim_get_part(sim, to) ||
	       ringnl_sim_find_blocked_link(sim, from, to);
}

static int compare_links(const void *left, const void *right)
{
	const struct ringnl_sim_link *a = left, *b = right;

	return (a->from > b->from) - (a->from < b->from) ?: (a->to > b->to) - (a->to < b->to);
}

static struct ringnl_sim_link *find_delayed_link(const struct ringnl_sim *sim, u32 from, u32 to)
{
	const struct ringnl_sim_link key = { from, to };

	if (!sim->delayed_link_count)
		return nullptr;
	return bsearch(&key, sim->delayed_links, sim->delayed_link_count, sizeof(key),
		       compare_links);
}

static void insert_delayed_link(struct ringnl_sim *sim, struct ringnl_sim_link link)
{
	struct ringnl_sim_link *links = ringnl_grow_array(sim->delayed_links,
							  sim->delayed_link_count, sizeof(link));
	u32 index;

	for (index = sim->delayed_link_count++;
	     index && compare_links(&links[index - 1], &link) > 0; index--)
		links[index] = links[index - 1];
	links[index] = link;
	sim->delayed_links = links;
}

bool ringnl_sim_set_link_delay(struct ringnl_sim *sim, u32 a, u32 b, u64 delay_ns)
{
	u32 node_count = sim->setup.node_count;

	if (sim->setup.shape != RINGNL_SIM_MEMBERS && !ringnl_sim_has_edge(sim, a, b) &&
	    (a + 1) % node_count != b && (b + 1) % node_count != a)
		return false;
	ringnl_sim_enable_faults(sim);
	insert_delayed_link(sim, (struct ringnl_sim_link){ a, b, delay_ns });
	insert_delayed_link(sim, (struct ringnl_sim_link){ b, a, delay_ns });
	return true;
}

u64 ringnl_sim_get_delay_ns(const struct ringnl_sim *sim, u32 from, u32 to)
{
	const struct ringnl_sim_link *link = find_delayed_link(sim, from, to);

	return link ? link->delay_ns : sim->setup.network.delay_ns;
}

static void record_frame(struct ringnl_sim *sim, const struct ringnl_sim_frame *frame)
{
	struct ringnl_sim_packet **slot =
		&sim->recording[sim->recorded_count++ % sim->setup.replay_capacity];

	if (*slot)
		ringnl_sim_free_packet(sim, *slot);
	*slot = copy_frame(sim, frame);
}

void ringnl_sim_inject(struct ringnl_sim *sim, const struct ringnl_sim_frame *frame, u64 delay_ns)
{
	ringnl_sim_enable_faults(sim);
	schedule_delivery(sim, copy_frame(sim, frame), sim->now_ns + delay_ns);
}

static u64 get_random(struct ringnl_sim *sim, u64 max)
{
	return max ? ringnl_splitmix(&sim->rng_state) % (max + 1) : 0;
}

/* A link with its own delay has its own order, so that it holds back no frame on another link. */
static u64 draw_arrival_ns(struct ringnl_sim *sim, u32 from, u32 to)
{
	const struct ringnl_sim_network *network = &sim->setup.network;
	struct ringnl_sim_link *link = find_delayed_link(sim, from, to);
	u64 delay_ns = link ? link->delay_ns : network->delay_ns;
	u64 arrival_ns = sim->now_ns + delay_ns + get_random(sim, network->jitter_ns);
	u64 *last_arrival_ns = link ? &link->last_arrival_ns : &sim->faults[from].last_arrival_ns;

	*last_arrival_ns = ringnl_max(*last_arrival_ns, arrival_ns);
	if (ringnl_sim_get_random_bool(sim, network->reorder_ppm))
		return *last_arrival_ns + 1 + get_random(sim, network->reorder_ns - 1);
	return *last_arrival_ns;
}

static void transmit_packet(struct ringnl_sim *sim, struct ringnl_sim_packet *packet)
{
	const struct ringnl_sim_network *network = &sim->setup.network;
	const struct ringnl_sim_hooks *hooks = &sim->setup.hooks;
	struct ringnl_sim_frame frame = ringnl_sim_get_frame(packet);

	if (sim->recording)
		record_frame(sim, &frame);
	if (hooks->frame && !hooks->frame(hooks->context, &frame)) {
		ringnl_sim_free_packet(sim, packet);
	} else if (frame.from == frame.to) {
		schedule_delivery(sim, packet, packet->entry.deadline_ns);
	} else if (is_blocked(sim, frame.from, frame.to) ||
		   ringnl_sim_get_random_bool(sim, network->loss_ppm)) {
		drop_packet(sim, packet);
	} else {
		schedule_delivery(sim, packet, draw_arrival_ns(sim, frame.from, frame.to));
		if (ringnl_sim_get_random_bool(sim, network->duplicate_ppm))
			schedule_delivery(sim, copy_frame(sim, &frame),
					  draw_arrival_ns(sim, frame.from, frame.to));
	}
}

void ringnl_sim_transmit_queued(struct ringnl_sim *sim)
{
	while (sim->tx_queue.head)
		transmit_packet(sim, ringnl_sim_dequeue(&sim->tx_queue));
}

/* Use the earlier deferred frames' time even if the stall was extended, to preserve the order. */
static void defer_delivery(struct ringnl_sim *sim, struct ringnl_sim_packet *packet)
{
	struct ringnl_sim_fault_state *faults = &sim->faults[packet->to];

	if (faults->deferred_until_ns <= sim->now_ns)
		faults->deferred_until_ns = faults->stalled_until_ns;
	schedule_delivery(sim, packet, faults->deferred_until_ns);
}

/* Returns true if the core should receive @packet now. Otherwise frees or defers it. */
bool ringnl_sim_admit_packet(struct ringnl_sim *sim, struct ringnl_sim_packet *packet)
{
	const struct ringnl_header *header = (const void *)packet->bytes;
	enum ringnl_drop drop_reason = RINGNL_DROP_TRUNCATED;

	if (packet->to >= sim->setup.node_count || !ringnl_sim_is_up(sim, packet->to) ||
	    is_blocked(sim, packet->from, packet->to)) {
		drop_packet(sim, packet);
		return false;
	}
	if (ringnl_sim_is_stalled(sim, packet->to)) {
		defer_delivery(sim, packet);
		return false;
	}
	if (packet->len >= sizeof(*header) &&
	    ringnl_wire_is_frame(header, packet->len + RINGNL_TAG_LEN, &drop_reason)) {
		if (header->ring == cpu_to_be32(RINGNL_SIM_RING_HASH))
			return true;
		drop_reason = RINGNL_DROP_FOREIGN_RING;
	}
	sim->stats.dropped[drop_reason]++;
	ringnl_sim_free_packet(sim, packet);
	return false;
}

/* With faults enabled, every node must be down, so that the wheel holds only packets. */
void ringnl_sim_free_network(struct ringnl_sim *sim)
{
	struct ringnl_wheel_entry *entry;

	while (sim->tx_queue.head)
		ringnl_sim_free_packet(sim, ringnl_sim_dequeue(&sim->tx_queue));
	while (sim->direct_head) {
		struct ringnl_packet *packet = sim->direct_head;

		sim->direct_head = packet->next;
		ringnl_sim_free_memory(sim, packet, sizeof(*packet) + packet->len);
	}
	while (sim->faults && (entry = ringnl_wheel_pop(&sim->wheel, RINGNL_NEVER)))
		ringnl_sim_free_packet(sim, (struct ringnl_sim_packet *)entry);
	for (u64 i = 0; i < ringnl_min(sim->recorded_count, sim->setup.replay_capacity); i++)
		ringnl_sim_free_packet(sim, sim->recording[i]);
	free(sim->recording);
	free(sim->delayed_links);
	free(sim->blocked_links);
	free(sim->faults);
}
