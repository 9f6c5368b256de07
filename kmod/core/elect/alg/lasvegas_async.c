// SPDX-License-Identifier: GPL-2.0-only
/*
 * Itai and Rodeh (1990), without rounds. Each candidate sends a random ticket, and tickets are
 * compared like the ids of lcr. A hop count shows when a ticket has returned to its sender.
 * Candidates that drew the same best ticket repeat with new tickets.
 *
 * The first stage is not in the paper: every n D, an idle node becomes a candidate with probability
 * 1/n. With few candidates the mean cost is linear. The timer affects only that cost, so no delay
 * can make the result wrong.
 */
#include "../alg.h"

enum {
	BID
};

/* "clash" is set by another candidate that drew the same ticket. */
static const struct ringnl_msg_type types[] = {
	[BID] = { .name = "BID", .fields = { "phase", "ticket", "hops", "clash" } },
};

#define TICKET_COUNT (U32_MAX + 1ULL)

struct lasvegas_async {
	enum ringnl_role role;
	u32 phase;
	u32 ticket;
};

static u64 make_key(u32 phase, u32 ticket)
{
	return phase * TICKET_COUNT + ticket;
}

static void set_role(struct ringnl_self *self, enum ringnl_role role)
{
	struct lasvegas_async *state = self->state;

	state->role = role;
	ringnl_show_role(self, role);
	ringnl_wake_at(self, RINGNL_NEVER);
}

static void begin_phase(struct ringnl_self *self)
{
	struct lasvegas_async *state = self->state;

	if (state->phase == RINGNL_MAX_PHASES) {
		ringnl_give_up(self);
		return;
	}
	ringnl_show_phase(self, ++state->phase);
	state->ticket = ringnl_draw(self, TICKET_COUNT);
	ringnl_send(self, RINGNL_NEXT, BID, state->phase, state->ticket, 1, false);
}

static void draw_candidacy(struct ringnl_self *self)
{
	u64 traversal_ns = ringnl_mul_saturating(self->nodes, self->delay_ns);

	if (ringnl_draw(self, self->nodes) == 0) {
		set_role(self, RINGNL_ROLE_CANDIDATE);
		begin_phase(self);
	} else {
		ringnl_wake_at(self, ringnl_add_saturating(ringnl_get_time_ns(self), traversal_ns));
	}
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	u32 phase = ringnl_arg(msg, 0), ticket = ringnl_arg(msg, 1), hop_count = ringnl_arg(msg, 2);
	struct lasvegas_async *state = self->state;
	u64 own_key = make_key(state->phase, state->ticket);
	u64 key = make_key(phase, ticket);
	bool has_collision = ringnl_arg(msg, 3);

	if (state->role == RINGNL_ROLE_IDLE)
		set_role(self, RINGNL_ROLE_RELAY);
	else if (state->role == RINGNL_ROLE_CANDIDATE && key > own_key)
		set_role(self, RINGNL_ROLE_DEFEATED);

	if (state->role != RINGNL_ROLE_CANDIDATE) {
		if (hop_count < self->nodes)
			ringnl_send(self, RINGNL_NEXT, BID, phase, ticket, hop_count + 1,
				    has_collision);
		return;
	}
	if (key < own_key)
		return;

	if (hop_count < self->nodes)
		ringnl_send(self, RINGNL_NEXT, BID, phase, ticket, hop_count + 1, true);
	else if (has_collision)
		begin_phase(self);
	else
		ringnl_win(self);
}

const struct ringnl_alg ringnl_lasvegas_async = {
	.name = "lasvegas-async",
	.summary = "Itai and Rodeh: a few anonymous candidates compare random tickets",
	.message_cost = "about 1.26 n on average",
	.time_cost = "about 1.6 n D on average",
	.timing = RINGNL_TIMING_TIMERS,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_RANDOM,
	.flags = RINGNL_ALG_ANONYMOUS | RINGNL_ALG_KNOWS_N,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct lasvegas_async),
	.start = draw_candidacy,
	.receive = receive,
	.wake = draw_candidacy,
	.variables = {
		RINGNL_VARIABLE("phase", struct lasvegas_async, phase, .is_nullable = true),
		RINGNL_VARIABLE("ticket", struct lasvegas_async, ticket, .is_nullable = true),
	},
};
