// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hirschberg and Sinclair (1980). In phase p a candidate sends its id 2^p hops in each direction,
 * and continues only if both copies return. A node with a larger id discards them, so each phase
 * doubles the minimum distance between candidates.
 */
#include "../alg.h"

enum {
	OUT,
	IN
};

static const struct ringnl_msg_type types[] = {
	[OUT] = { .name = "OUT", .fields = { "id", "left" } },
	[IN] = { .name = "IN", .fields = { "id" } },
};

/* 2^31 hops exceed the length of any ring. */
#define LAST_PHASE 31

struct hs {
	u32 phase;
	u32 reply_count;
};

static void begin_phase(struct ringnl_self *self, u32 phase)
{
	struct hs *hs = self->state;

	if (phase > LAST_PHASE) {
		ringnl_give_up(self);
		return;
	}
	hs->phase = phase;
	hs->reply_count = 0;
	ringnl_show_phase(self, phase);
	ringnl_send(self, RINGNL_NEXT, OUT, self->id, 1U << phase);
	ringnl_send(self, RINGNL_PREV, OUT, self->id, 1U << phase);
}

static void start(struct ringnl_self *self)
{
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	begin_phase(self, 0);
}

static void on_out(struct ringnl_self *self, u32 port, u32 id, u32 remaining_hops)
{
	if (id > self->id) {
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
		if (remaining_hops > 1)
			ringnl_send(self, ringnl_opposite(port), OUT, id, remaining_hops - 1);
		else
			ringnl_send(self, port, IN, id);
	} else if (id == self->id) {
		ringnl_win(self); /* the second copy returns too, which has no effect */
	}
}

static void on_in(struct ringnl_self *self, u32 port, u32 id)
{
	struct hs *hs = self->state;

	if (id != self->id)
		ringnl_send(self, ringnl_opposite(port), IN, id);
	else if (++hs->reply_count == 2)
		begin_phase(self, hs->phase + 1);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	if (msg->type == OUT)
		on_out(self, port, ringnl_arg(msg, 0), ringnl_arg(msg, 1));
	else
		on_in(self, port, ringnl_arg(msg, 0));
}

/* The first phase whose messages travel around the whole ring: ceil(lg n). */
static u32 get_winning_phase(u32 node_count)
{
	u32 phase = 0;

	while (1ULL << phase < node_count)
		phase++;
	return phase;
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return 8ULL * node_count * (1 + get_winning_phase(node_count));
}

static u64 min_rounds(u32 node_count, u32 min_id)
{
	return 2 * ((1ULL << get_winning_phase(node_count)) - 1) + node_count;
}

const struct ringnl_alg ringnl_hs = {
	.name = "hs",
	.summary = "Hirschberg and Sinclair: probe both ways, twice as far in each phase",
	.message_cost = "at most 8n(1 + ceil(lg n))",
	.time_cost = "3n-2 to 5n rounds",
	.timing = RINGNL_TIMING_ROUNDS,
	.topology = RINGNL_TOPOLOGY_TWO_WAY,
	.winner = RINGNL_WINNER_LARGEST,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct hs),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
	.min_rounds = min_rounds,
	.variables = {
		RINGNL_VARIABLE("phase", struct hs, phase),
		RINGNL_VARIABLE("replies", struct hs, reply_count),
	},
};
