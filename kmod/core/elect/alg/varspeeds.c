// SPDX-License-Identifier: GPL-2.0-only
/*
 * VariableSpeeds, after Frederickson and Lynch (1987). The token of id v makes one hop every 2^v
 * rounds, and is discarded by any node that has seen a smaller id. When the smallest token returns,
 * the second has travelled at most half the ring, and the third a quarter.
 */
#include "../alg.h"

enum {
	TOKEN
};

static const struct ringnl_msg_type types[] = {
	[TOKEN] = { .name = "TOKEN", .fields = { "id" } },
};

/* No election reaches round 2^63, so the token of this id or a larger one never moves. */
#define ROUND_BITS 63

struct varspeeds {
	u32 min_id; /* the smallest id seen */
	bool has_token; /* the token of min_id */
};

/* The token is sent in the next round that is a multiple of 2^min_id. */
static u64 get_last_hold_round(const struct varspeeds *state, u64 round)
{
	if (!state->has_token || state->min_id >= ROUND_BITS)
		return RINGNL_NEVER;
	return round | ((1ULL << state->min_id) - 1);
}

static void end_round(struct ringnl_self *self)
{
	struct varspeeds *state = self->state;

	if (get_last_hold_round(state, self->round) == self->round) {
		state->has_token = false;
		ringnl_send(self, RINGNL_NEXT, TOKEN, state->min_id);
		if (state->min_id != self->id)
			ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
	}
	ringnl_wake_after(self, get_last_hold_round(state, self->round));
}

static void start(struct ringnl_self *self)
{
	struct varspeeds *state = self->state;

	state->min_id = self->id;
	state->has_token = true;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	end_round(self);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct varspeeds *state = self->state;
	u32 id = ringnl_arg(msg, 0);

	if (id < state->min_id) {
		state->min_id = id;
		state->has_token = true;
		ringnl_show_role(self, RINGNL_ROLE_HOLDER);
	} else if (id == self->id) {
		ringnl_win(self);
	}
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return 2ULL * node_count - 1;
}

static u64 min_rounds(u32 node_count, u32 min_id)
{
	if (min_id >= ROUND_BITS || (u64)node_count >> (ROUND_BITS - min_id))
		return RINGNL_NEVER;
	return (u64)node_count << min_id;
}

const struct ringnl_alg ringnl_varspeeds = {
	.name = "varspeeds",
	.summary = "Frederickson and Lynch: the smaller the id, the faster it travels",
	.message_cost = "n to 2n-1",
	.time_cost = "n * 2^(smallest id) rounds",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_SMALLEST,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct varspeeds),
	.start = start,
	.receive = receive,
	.wake = end_round,
	.most_messages = most_messages,
	.min_rounds = min_rounds,
	.variables = {
		RINGNL_VARIABLE("min", struct varspeeds, min_id),
		RINGNL_VARIABLE("token", struct varspeeds, has_token),
	},
};
