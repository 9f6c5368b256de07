// SPDX-License-Identifier: GPL-2.0-only
/* Creates and frees a simulation, configures each node's peers, and joins and removes nodes. */
#include "core/lease/lease.h"
#include "engine.h"

#define INITIAL_COOKIE 2 /* the core generates only odd cookies */

bool ringnl_sim_is_up(const struct ringnl_sim *sim, u32 index)
{
	return sim->hosts[index].node.stats;
}

enum ringnl_sim_shape ringnl_sim_get_shape(const struct ringnl_alg *alg)
{
	if (alg->topology == RINGNL_TOPOLOGY_MEMBERS)
		return RINGNL_SIM_MEMBERS;
	return alg->topology == RINGNL_TOPOLOGY_ONE_WAY ? RINGNL_SIM_ONE_WAY : RINGNL_SIM_TWO_WAY;
}

static const char *reject_node(const struct ringnl_sim *sim, u32 index, const char *error)
{
	if (sim->setup.rejected_id)
		*sim->setup.rejected_id = ringnl_sim_get_setup_id(sim, index);
	return error;
}

static const char *check_connected(const struct ringnl_sim *sim)
{
	u32 *queue = ringnl_sim_calloc(sim->setup.node_count, sizeof(*queue));
	bool *is_reached = ringnl_sim_calloc(sim->setup.node_count, sizeof(*is_reached));
	u32 count = 1, unreached = 0;

	is_reached[0] = true;
	for (u32 head = 0; head < count; head++) {
		const u32 *first = &sim->first_adjacent[queue[head]];

		for (u32 i = first[0]; i < first[1]; i++) {
			if (!is_reached[sim->adjacent[i]])
				queue[count++] = sim->adjacent[i];
			is_reached[sim->adjacent[i]] = true;
		}
	}
	while (unreached < sim->setup.node_count && is_reached[unreached])
		unreached++;
	free(is_reached);
	free(queue);
	if (count == sim->setup.node_count)
		return nullptr;
	return reject_node(sim, unreached, "the edges do not connect it to the first node");
}

static const char *build_adjacency(struct ringnl_sim *sim)
{
	const struct ringnl_edge *edges = sim->setup.edges, *edge;
	const struct ringnl_edge *end = edges + sim->setup.edge_count;
	u32 node_count = sim->setup.node_count, *first;

	first = ringnl_sim_calloc(node_count + 1, sizeof(*first));
	sim->first_adjacent = first;
	sim->adjacent = ringnl_sim_calloc(2 * sim->setup.edge_count, sizeof(*sim->adjacent));
	for (edge = edges; edge < end; edge++) {
		if (edge->a >= node_count || edge->b >= node_count || edge->a == edge->b)
			return "an edge must connect two different nodes of the ring";
		if (++first[edge->a] > RINGNL_MAX_LINKS || ++first[edge->b] > RINGNL_MAX_LINKS)
			return reject_node(sim,
					   first[edge->a] > RINGNL_MAX_LINKS ? edge->a : edge->b,
					   "a node may have at most 254 edges");
	}
	for (u32 index = 1; index <= node_count; index++)
		first[index] += first[index - 1];
	while (edge-- > edges) {
		sim->adjacent[--first[edge->a]] = edge->b;
		sim->adjacent[--first[edge->b]] = edge->a;
	}
	return check_connected(sim);
}

static u16 add_peer(struct ringnl_config *config, u32 index)
{
	u64 mac = ringnl_sim_get_mac(index);

	config->peers[config->peer_count] = (struct ringnl_peer){
		.addr = { .mac = mac, .dev = RINGNL_SIM_DEV },
		.is_self = mac == config->mac,
	};
	return config->peer_count++;
}

/* Returns the position in @config->peers of the node at @index, adding it if it is absent. */
static u16 find_or_add_peer(struct ringnl_config *config, u32 index)
{
	for (u16 i = 0; i < config->peer_count; i++)
		if (config->peers[i].addr.mac == ringnl_sim_get_mac(index))
			return i;
	return add_peer(config, index);
}

static void add_members(const struct ringnl_sim *sim, const struct ringnl_sim_settings *settings,
			struct ringnl_config *config)
{
	u32 count = settings->member_count ?: sim->setup.node_count;

	for (u32 i = 0; i < count; i++) {
		u32 index = settings->member_count ? settings->members[i] : i;
		struct ringnl_peer *peer = &config->peers[add_peer(config, index)];

		peer->id = ringnl_sim_get_setup_id(sim, index);
		if (peer->is_self)
			config->self = peer - config->peers;
	}
	config->id = config->peers[config->self].id;
	config->has_members = true;
	config->lease_ns = settings->lease_ns ?: sim->setup.lease_ns;
	config->next = (config->self + 1) % config->peer_count;
	config->prev = (config->self + config->peer_count - 1) % config->peer_count;
}

static void add_neighbours(const struct ringnl_sim *sim, u32 index, struct ringnl_config *config)
{
	u32 node_count = sim->setup.node_count;

	config->next = find_or_add_peer(config, index + 1 < node_count ? index + 1 : 0);
	config->has_static_prev = sim->setup.shape != RINGNL_SIM_ONE_WAY || sim->adjacent;
	if (config->has_static_prev) {
		config->prev = find_or_add_peer(config, (index ?: node_count) - 1);
	} else {
		config->prev = config->peer_count++;
		config->peers[config->prev] = (struct ringnl_peer){};
	}
}

static void mark_edges(const struct ringnl_sim *sim, u32 index, struct ringnl_config *config)
{
	struct ringnl_peer *peers = config->peers;

	if (!sim->adjacent) {
		peers[config->next].is_edge = !peers[config->next].is_self;
		peers[config->prev].is_edge = !peers[config->prev].is_self;
		return;
	}
	config->has_links = config->has_members && sim->is_built;
	for (u32 i = sim->first_adjacent[index]; i < sim->first_adjacent[index + 1]; i++)
		peers[find_or_add_peer(config, sim->adjacent[i])].is_edge = true;
}

static struct ringnl_peer *alloc_peers(struct ringnl_sim *sim, u32 index, u32 member_count)
{
	struct ringnl_sim_host *host = &sim->hosts[index];
	u32 count = member_count ?: ARRAY_SIZE(host->neighbours);

	if (sim->adjacent)
		count += ringnl_sim_get_degree(sim, index);
	if (count <= ARRAY_SIZE(host->neighbours) && host->node.config.peers != host->neighbours)
		return host->neighbours;
	return ringnl_sim_calloc(count, sizeof(struct ringnl_peer));
}

/* Frees the allocations of @old, except for a lease that @kept shares. */
static void free_config(struct ringnl_sim_host *host, const struct ringnl_config *old,
			const struct ringnl_config *kept)
{
	if (old->peers != host->neighbours)
		free(old->peers);
	if (old->lease != kept->lease)
		free(old->lease);
}

void ringnl_sim_reset_host(struct ringnl_sim *sim, u32 index)
{
	struct ringnl_sim_host *host = &sim->hosts[index];
	struct ringnl_config config = host->node.config;

	host->elect = (struct ringnl_elect){};
	host->node = (struct ringnl_node){ .elect = &host->elect };
	free_config(host, &config, &host->node.config);
	ringnl_sim_flush_node(sim, index);
}

static const char *join_node(struct ringnl_sim *sim, u32 index,
			     const struct ringnl_sim_settings *settings, bool is_validated)
{
	static const struct ringnl_sim_settings defaults;
	const struct ringnl_sim_setup *setup = &sim->setup;
	struct ringnl_sim_host *host = &sim->hosts[index];
	struct ringnl_config old = host->node.config;
	struct ringnl_config config = {
		.link_timeout_ns = setup->link_timeout_ns,
		.mac = ringnl_sim_get_mac(index),
		.id = ringnl_sim_get_setup_id(sim, index),
		.capacity = setup->capacities ? setup->capacities[index] : 0,
		.ring_hash = RINGNL_SIM_RING_HASH,
		.max_nodes = RINGNL_SIM_MAX_NODES,
	};
	u64 clock_ns = ringnl_sim_get_clock_ns(sim, index);
	const char *error;

	settings = settings ?: &defaults;
	config.id = settings->id ?: config.id;
	config.capacity = settings->capacity ?: config.capacity;
	if (settings->member_count || setup->shape == RINGNL_SIM_MEMBERS) {
		config.peers = alloc_peers(sim, index, settings->member_count ?: setup->node_count);
		config.lease = old.lease ?: ringnl_sim_calloc(1, sizeof(*config.lease));
		add_members(sim, settings, &config);
	} else {
		config.peers = alloc_peers(sim, index, 0);
		add_neighbours(sim, index, &config);
	}
	mark_edges(sim, index, &config);

	host->node.stats = &sim->stats;
	host->node.elect = &host->elect;
	host->node.link_ops = &sim->link_ops;
	host->node.observer = setup->observer;
	host->node.start_ops = setup->has_simultaneous_start ? &ringnl_sim_start_ops : nullptr;
	host->node.has_shared_seed = setup->has_shared_seed;
	host->node.tracing = setup->hooks.trace;
	error = is_validated ? nullptr : ringnl_node_check_config(&host->node, &config, clock_ns);
	if (error) {
		free_config(host, &config, &old);
	} else {
		ringnl_node_configure(&host->node, &config, clock_ns);
		free_config(host, &old, &config);
	}
	if (error && !old.peers)
		ringnl_sim_reset_host(sim, index);
	ringnl_sim_flush_node(sim, index);
	return error;
}

const char *ringnl_sim_join(struct ringnl_sim *sim, u32 index,
			    const struct ringnl_sim_settings *settings)
{
	return join_node(sim, index, settings, false);
}

void ringnl_sim_open_sessions(struct ringnl_sim *sim)
{
	for (u32 index = 0; index < sim->setup.node_count; index++) {
		struct ringnl_node *node = &sim->hosts[index].node;

		for (u16 i = 0; i < node->config.peer_count; i++) {
			struct ringnl_peer *peer = &node->config.peers[i];

			if (peer->is_self || i == node->config.next || i == node->config.prev)
				continue;
			peer->session.local_cookie = INITIAL_COOKIE;
			peer->session.remote_cookie = INITIAL_COOKIE;
			ringnl_link_update_rtt(peer,
					       2 * ringnl_sim_get_delay_ns(sim, index,
									   ringnl_sim_get_index(
										   peer->addr
											   .mac)));
			ringnl_stream_restart(node, peer);
		}
	}
}

static void halt_node(struct ringnl_sim *sim, u32 index)
{
	struct ringnl_sim_hooks hooks = sim->setup.hooks;

	if (!ringnl_sim_is_up(sim, index))
		return;
	sim->setup.hooks = (struct ringnl_sim_hooks){};
	ringnl_node_leave(&sim->hosts[index].node, ringnl_sim_get_clock_ns(sim, index));
	sim->setup.hooks = hooks;
	while (sim->tx_queue.head)
		ringnl_sim_free_packet(sim, ringnl_sim_dequeue(&sim->tx_queue));
	ringnl_sim_reset_host(sim, index);
}

void ringnl_sim_crash(struct ringnl_sim *sim, u32 index)
{
	ringnl_sim_enable_faults(sim);
	sim->faults[index].stalled_until_ns = 0;
	sim->faults[index].deferred_until_ns = 0;
	halt_node(sim, index);
}

static const char *check_size(const struct ringnl_sim_setup *setup)
{
	if (!setup->node_count || setup->node_count > RINGNL_SIM_MAX_NODES)
		return "a simulated ring has 1 to 1048576 nodes";
	if (setup->shape == RINGNL_SIM_MEMBERS && setup->node_count > RINGNL_MAX_MEMBERS)
		return "a member list has at most 256 nodes";
	return nullptr;
}

struct ringnl_sim *ringnl_sim_new(const struct ringnl_sim_setup *setup, const char **error)
{
	struct ringnl_sim *sim;

	*error = check_size(setup);
	if (*error)
		return nullptr;
	sim = ringnl_sim_calloc(1, sizeof(*sim));
	sim->setup = *setup;
	sim->setup.hooks = (struct ringnl_sim_hooks){};
	sim->setup.lease_ns = setup->lease_ns ?: RINGNL_DEFAULT_LEASE_NS;
	sim->setup.link_timeout_ns = setup->link_timeout_ns ?: RINGNL_LINK_TIMEOUT_NS;
	sim->link_ops = ringnl_node_link_ops;
	if (setup->has_ideal_links) {
		sim->link_ops.send = ringnl_sim_send_direct;
		sim->setup.link_timeout_ns = RINGNL_NEVER / 4;
	}
	sim->now_ns = RINGNL_SIM_START_NS;
	/* Mix the seed, so that the network is independent of an election with the same seed. */
	sim->rng_state = ~setup->seed;
	sim->rng_state = ringnl_splitmix(&sim->rng_state);
	sim->tx_queue.tail = &sim->tx_queue.head;
	sim->direct_tail = &sim->direct_head;
	sim->hosts = ringnl_sim_calloc(setup->node_count, sizeof(*sim->hosts));
	if (setup->replay_capacity)
		sim->recording = ringnl_sim_calloc(setup->replay_capacity, sizeof(*sim->recording));
	if (setup->replay_capacity || setup->hooks.frame)
		ringnl_sim_enable_faults(sim);
	ringnl_sim_set_network(sim, &setup->network);

	if (setup->edge_count)
		*error = build_adjacency(sim);
	for (u32 index = 0; index < setup->node_count && !*error; index++) {
		sim->hosts[index].timer.deadline_ns = RINGNL_NEVER;
		/* Validating a member list is quadratic, so do it only for the first node. */
		*error = join_node(sim, index, nullptr,
				   index && setup->shape == RINGNL_SIM_MEMBERS);
		sim->hosts[index].node.tracing = setup->hooks.trace;
		/* Set only now, so that the first join is not announced to the neighbours. */
		sim->hosts[index].node.config.has_links = setup->shape == RINGNL_SIM_MEMBERS &&
							  sim->adjacent;
	}
	if (*error) {
		ringnl_sim_free(sim);
		return nullptr;
	}
	sim->is_built = true;
	sim->setup.hooks = setup->hooks;
	return sim;
}

static bool has_allocations(const struct ringnl_sim_host *host)
{
	const struct ringnl_node *node = &host->node;

	return node->packet_count || host->elect.attempt || host->elect.call ||
	       node->config.peers != host->neighbours || node->config.lease;
}

size_t ringnl_sim_free(struct ringnl_sim *sim)
{
	size_t leaked_bytes;

	for (u32 index = 0; index < sim->setup.node_count; index++)
		if (sim->faults || has_allocations(&sim->hosts[index]))
			halt_node(sim, index);
	ringnl_sim_free_network(sim);
	leaked_bytes = sim->allocated_bytes;
	ringnl_pool_destroy(&sim->pool);
	free(sim->first_adjacent);
	free(sim->adjacent);
	free(sim->hosts);
	free(sim);
	return leaked_bytes;
}
