// SPDX-License-Identifier: GPL-2.0-only
/*
 * FloodMax, from Lynch's Distributed Algorithms (1996), on any connected graph. In every round each
 * node sends the largest id that it has seen to all its neighbours. After as many rounds as the
 * graph's diameter, every node knows the largest id, so there is no announcement. An upper bound on
 * the diameter serves as well: by default it is n - 1.
 */
#include "../alg.h"

enum {
	ID
};

static const struct ringnl_msg_type types[] = {
	[ID] = { .name = "ID", .fields = { "id" } },
};

struct floodmax {
	u32 max_id;
};

static void end_round(struct ringnl_self *self)
{
	struct floodmax *floodmax = self->state;

	if (self->round >= ringnl_get_diameter_bound(self->nodes, self->diameter)) {
		ringnl_decide(self, floodmax->max_id);
		return;
	}
	for (u32 port = 0; port < self->port_count; port++)
		if (ringnl_has_edge(self, port))
			ringnl_send(self, port, ID, floodmax->max_id);
	ringnl_wake_after(self, self->round + 1);
}

static void start(struct ringnl_self *self)
{
	struct floodmax *floodmax = self->state;

	floodmax->max_id = self->id;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	end_round(self);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct floodmax *floodmax = self->state;
	u32 id = ringnl_arg(msg, 0);

	if (id <= floodmax->max_id)
		return;
	if (floodmax->max_id == self->id)
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
	floodmax->max_id = id;
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return 2ULL * node_count * (node_count - 1);
}

const struct ringnl_alg ringnl_floodmax = {
	.name = "floodmax",
	.summary = "FloodMax on any graph: every round, send the largest id so far on every edge",
	.message_cost = "2m in each round, on m edges",
	.time_cost = "--diameter rounds, by default n-1",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_GRAPH,
	.winner = RINGNL_WINNER_LARGEST,
	.flags = RINGNL_ALG_KNOWS_N | RINGNL_ALG_KNOWS_DIAMETER,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct floodmax),
	.start = start,
	.receive = receive,
	.wake = end_round,
	.most_messages = most_messages,
};
