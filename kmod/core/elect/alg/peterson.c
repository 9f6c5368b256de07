// SPDX-License-Identifier: GPL-2.0-only
/*
 * Peterson (1982). In each phase an active node receives the temporary ids of the two preceding
 * active nodes. If the nearer one is the largest of the three, the node takes it as its temporary
 * id; otherwise it becomes a relay. At least half become relays in each phase.
 */
#include "../alg.h"

enum {
	ID
};

static const struct ringnl_msg_type types[] = {
	[ID] = { .name = "ID", .fields = { "id" } },
};

struct peterson {
	u32 phase;
	u32 temporary_id;
	u32 first_id; /* the first id received in this phase, or 0 */
	bool is_relay;
};

static void begin_phase(struct ringnl_self *self, u32 id)
{
	struct peterson *peterson = self->state;

	peterson->temporary_id = id;
	peterson->first_id = 0;
	ringnl_show_phase(self, ++peterson->phase);
	ringnl_send(self, RINGNL_NEXT, ID, id);
}

static void start(struct ringnl_self *self)
{
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	begin_phase(self, self->id);
}

static void on_first_id(struct ringnl_self *self, u32 id)
{
	struct peterson *peterson = self->state;

	if (id == peterson->temporary_id) {
		ringnl_win(self);
	} else {
		peterson->first_id = id;
		ringnl_send(self, RINGNL_NEXT, ID, id);
	}
}

static void on_second_id(struct ringnl_self *self, u32 id)
{
	struct peterson *peterson = self->state;

	if (peterson->first_id > peterson->temporary_id && peterson->first_id > id) {
		begin_phase(self, peterson->first_id);
	} else {
		peterson->is_relay = true;
		ringnl_show_role(self, RINGNL_ROLE_RELAY);
	}
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct peterson *peterson = self->state;

	if (peterson->is_relay)
		ringnl_forward(self, RINGNL_NEXT, msg);
	else if (!peterson->first_id)
		on_first_id(self, ringnl_arg(msg, 0));
	else
		on_second_id(self, ringnl_arg(msg, 0));
}

/* Two traversals for each halving, and one for the winner. */
static u64 most_messages(u32 node_count, u32 initiator_count)
{
	u64 traversal_count = 1;

	for (u32 active_count = node_count; active_count > 1; active_count /= 2)
		traversal_count += 2;
	return traversal_count * node_count;
}

const struct ringnl_alg ringnl_peterson = {
	.name = "peterson",
	.summary = "Peterson: only local maxima stay active, on a unidirectional ring",
	.message_cost = "at most n(2 floor(lg n) + 1)",
	.time_cost = "O(n) hops",
	.timing = RINGNL_TIMING_ASYNC,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_BY_ORDER,
	.flags = RINGNL_ALG_NEEDS_FIFO,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct peterson),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
	.variables = {
		RINGNL_VARIABLE("tid", struct peterson, temporary_id),
		RINGNL_VARIABLE("first", struct peterson, first_id, .is_nullable = true),
	},
};
