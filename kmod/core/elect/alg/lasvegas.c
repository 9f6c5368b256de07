// SPDX-License-Identifier: GPL-2.0-only
/*
 * Itai and Rodeh (1990), in rounds. Each of the a active nodes becomes a candidate with probability
 * 1/a, and sends a pebble, an empty message, around the ring. After n rounds every node has counted
 * the pebbles: a single candidate wins, and if there are several, only they stay active.
 */
#include "../alg.h"

enum {
	PEBBLE
};

static const struct ringnl_msg_type types[] = {
	[PEBBLE] = { .name = "PEBBLE" },
};

struct lasvegas {
	u64 last_round; /* of the phase */
	u32 phase;
	u32 active_count;
	u32 pebble_count;
	bool is_active;
	bool is_candidate;
};

static void begin_phase(struct ringnl_self *self)
{
	struct lasvegas *state = self->state;

	if (state->phase == RINGNL_MAX_PHASES) {
		ringnl_give_up(self);
		return;
	}
	ringnl_show_phase(self, ++state->phase);
	state->pebble_count = 0;
	state->last_round = self->round + self->nodes;
	ringnl_wake_after(self, state->last_round);

	state->is_candidate = ringnl_draw(self, state->active_count) == 0;
	ringnl_show_role(self, state->is_candidate ? RINGNL_ROLE_CANDIDATE : RINGNL_ROLE_IDLE);
	if (state->is_candidate)
		ringnl_send(self, RINGNL_NEXT, PEBBLE);
}

static void start(struct ringnl_self *self)
{
	struct lasvegas *state = self->state;

	state->is_active = true;
	state->active_count = self->nodes;
	begin_phase(self);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct lasvegas *state = self->state;

	state->pebble_count++;
	if (state->is_active && !state->is_candidate) {
		state->is_active = false;
		ringnl_wake_after(self, RINGNL_NEVER);
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
	}
	/* Pebbles return to their senders in the last round, so inactive nodes always forward. */
	if (self->round != state->last_round)
		ringnl_forward(self, RINGNL_NEXT, msg);
}

static void end_round(struct ringnl_self *self)
{
	struct lasvegas *state = self->state;

	if (!state->is_active || self->round < state->last_round)
		return;

	if (state->pebble_count == 0) {
		begin_phase(self);
	} else if (state->pebble_count == 1) {
		state->is_active = false;
		ringnl_win(self);
	} else {
		state->active_count = state->pebble_count;
		begin_phase(self);
	}
}

static u64 min_rounds(u32 node_count, u32 min_id)
{
	return node_count;
}

const struct ringnl_alg ringnl_lasvegas = {
	.name = "lasvegas",
	.summary = "Itai and Rodeh: anonymous nodes become candidates at random until one is left",
	.message_cost = "under 2.442 n on average",
	.time_cost = "under 2.442 n rounds on average",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_RANDOM,
	.flags = RINGNL_ALG_ANONYMOUS | RINGNL_ALG_KNOWS_N,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct lasvegas),
	.start = start,
	.receive = receive,
	.wake = end_round,
	.min_rounds = min_rounds,
	.variables = {
		RINGNL_VARIABLE("a", struct lasvegas, active_count),
		RINGNL_VARIABLE("c", struct lasvegas, pebble_count),
	},
};
