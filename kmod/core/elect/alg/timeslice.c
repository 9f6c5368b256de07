// SPDX-License-Identifier: GPL-2.0-only
/*
 * TimeSlice, from Lynch's Distributed Algorithms (1996). The node with id u sends its id in the
 * u-th slice of n rounds, unless it has received a message. So only the smallest id is ever sent.
 */
#include "../alg.h"

enum {
	TOKEN
};

static const struct ringnl_msg_type types[] = {
	[TOKEN] = { .name = "TOKEN", .fields = { "id" } },
};

struct timeslice {
	bool has_received;
};

static void end_round(struct ringnl_self *self)
{
	u64 rounds_before_slice = (u64)(self->id - 1) * self->nodes;
	struct timeslice *timeslice = self->state;

	if (timeslice->has_received)
		return;
	if (self->round < rounds_before_slice) {
		ringnl_wake_after(self, rounds_before_slice);
		return;
	}
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	ringnl_send(self, RINGNL_NEXT, TOKEN, self->id);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct timeslice *timeslice = self->state;

	timeslice->has_received = true;
	ringnl_wake_after(self, RINGNL_NEVER);
	if (ringnl_arg(msg, 0) == self->id) {
		ringnl_win(self);
	} else {
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
		ringnl_forward(self, RINGNL_NEXT, msg);
	}
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return node_count;
}

static u64 min_rounds(u32 node_count, u32 min_id)
{
	return (u64)node_count * min_id;
}

const struct ringnl_alg ringnl_timeslice = {
	.name = "timeslice",
	.summary = "TimeSlice: each id waits for its time slice, so only the smallest is sent",
	.message_cost = "n",
	.time_cost = "n * smallest id rounds",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_SMALLEST,
	.flags = RINGNL_ALG_KNOWS_N,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct timeslice),
	.start = end_round,
	.receive = receive,
	.wake = end_round,
	.most_messages = most_messages,
	.min_rounds = min_rounds,
	.variables = {
		RINGNL_VARIABLE("received", struct timeslice, has_received),
	},
};
