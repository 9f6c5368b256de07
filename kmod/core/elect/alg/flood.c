// SPDX-License-Identifier: GPL-2.0-only
/*
 * OptFloodMax, from Lynch's Distributed Algorithms (1996), on a ring. A node forwards each id that
 * is larger than all it has seen. After as many rounds as the ring's diameter, every node knows the
 * largest id, so there is no announcement.
 */
#include "../alg.h"

enum {
	ID
};

static const struct ringnl_msg_type types[] = {
	[ID] = { .name = "ID", .fields = { "id" } },
};

struct flood {
	u32 max_id;
	u32 forward_port; /* where to forward max_id */
	bool has_new_info; /* max_id has changed in this round */
};

static u32 get_diameter(u32 node_count)
{
	return node_count / 2;
}

static void start(struct ringnl_self *self)
{
	struct flood *flood = self->state;

	if (get_diameter(self->nodes) == 0) {
		ringnl_decide(self, self->id);
		return;
	}
	flood->max_id = self->id;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	ringnl_send(self, RINGNL_NEXT, ID, self->id);
	ringnl_send(self, RINGNL_PREV, ID, self->id);
	ringnl_wake_after(self, get_diameter(self->nodes));
}

/* An id arrives on both ports at once only in the last round, when it is not forwarded. */
static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct flood *flood = self->state;
	u32 id = ringnl_arg(msg, 0);

	if (id <= flood->max_id)
		return;
	flood->max_id = id;
	flood->forward_port = ringnl_opposite(port);
	flood->has_new_info = true;
	ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
}

static void end_round(struct ringnl_self *self)
{
	struct flood *flood = self->state;

	if (self->round >= get_diameter(self->nodes))
		ringnl_decide(self, flood->max_id);
	else if (flood->has_new_info)
		ringnl_send(self, flood->forward_port, ID, flood->max_id);
	flood->has_new_info = false;
}

/* A sorted ring: the first round, the largest id in both directions, and all the other ids. */
static u64 most_messages(u32 node_count, u32 initiator_count)
{
	u64 n = node_count;

	return n < 2 ? 0 : 2 * n + 2 * (get_diameter(node_count) - 1) + (n - 2) * (n - 2) / 4;
}

static u64 min_rounds(u32 node_count, u32 min_id)
{
	return get_diameter(node_count);
}

const struct ringnl_alg ringnl_flood = {
	.name = "flood",
	.summary = "FloodMax: forward the largest id so far in both directions; fewest rounds",
	.message_cost = "about n ln n on average, n^2/4 + 2n at worst",
	.time_cost = "floor(n/2) rounds",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_TWO_WAY,
	.winner = RINGNL_WINNER_LARGEST,
	.flags = RINGNL_ALG_KNOWS_N,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct flood),
	.start = start,
	.receive = receive,
	.wake = end_round,
	.most_messages = most_messages,
	.min_rounds = min_rounds,
	.variables = {
		RINGNL_VARIABLE("max", struct flood, max_id, .is_nullable = true),
	},
};
