// SPDX-License-Identifier: GPL-2.0-only
/*
 * Le Lann (1977), Chang and Roberts (1979). Every id is sent clockwise and is discarded by the
 * first node with a larger id, so only the largest returns to its sender.
 */
#include "../alg.h"

enum {
	ID
};

static const struct ringnl_msg_type types[] = {
	[ID] = { .name = "ID", .fields = { "id" } },
};

static void start(struct ringnl_self *self)
{
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	ringnl_send(self, RINGNL_NEXT, ID, self->id);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	u32 id = ringnl_arg(msg, 0);

	if (id == self->id) {
		ringnl_win(self);
	} else if (id > self->id) {
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
		ringnl_forward(self, RINGNL_NEXT, msg);
	}
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return (u64)node_count * (node_count + 1) / 2;
}

static u64 min_rounds(u32 node_count, u32 min_id)
{
	return node_count;
}

const struct ringnl_alg ringnl_lcr = {
	.name = "lcr",
	.summary = "Le Lann, Chang and Roberts: only the largest id returns to its sender",
	.message_cost = "n H(n) on average, n(n+1)/2 at worst",
	.time_cost = "n rounds",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_LARGEST,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
	.min_rounds = min_rounds,
};
