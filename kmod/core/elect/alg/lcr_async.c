// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chang and Roberts (1979), without rounds. The rules are those of lcr.c, but only the initiators
 * send at the start. Any other node sends its id only if the first id that it receives is smaller.
 * An id travels to the next larger one, so every FIFO schedule sends the same messages.
 */
#include "../alg.h"

enum {
	ID
};

static const struct ringnl_msg_type types[] = {
	[ID] = { .name = "ID", .fields = { "id" } },
};

struct lcr_async {
	bool has_sent;
};

static void send_own_id(struct ringnl_self *self)
{
	struct lcr_async *lcr = self->state;

	lcr->has_sent = true;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	ringnl_send(self, RINGNL_NEXT, ID, self->id);
}

static void start(struct ringnl_self *self)
{
	if (self->initiator)
		send_own_id(self);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct lcr_async *lcr = self->state;

	if (!lcr->has_sent && ringnl_arg(msg, 0) < self->id) {
		send_own_id(self);
		return;
	}
	lcr->has_sent = true;
	ringnl_lcr.receive(self, port, msg);
}

/*
 * The message of each initiator travels at most to the largest id, from 1 to n - 1 hops, and the
 * largest id then makes n hops.
 */
static u64 most_messages(u32 node_count, u32 initiator_count)
{
	u64 n = node_count, s = ringnl_min(initiator_count, node_count);

	return s * n - s * (s + 1) / 2 + n;
}

const struct ringnl_alg ringnl_lcr_async = {
	.name = "lcr-async",
	.summary = "Chang and Roberts: the rules of lcr, without rounds",
	.message_cost = "n H(n) on average, n(n+1)/2 at worst; n to 2n-1 for one initiator",
	.time_cost = "n hops; at most 2n-1 if not every node starts",
	.timing = RINGNL_TIMING_ASYNC,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_LARGEST,
	.flags = RINGNL_ALG_INITIATED | RINGNL_ALG_ALL_BY_DEFAULT,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct lcr_async),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
};
