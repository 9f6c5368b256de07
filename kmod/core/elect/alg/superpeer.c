// SPDX-License-Identifier: GPL-2.0-only
/*
 * Superpeers by repelling tokens, after Lo and others (2005), made exact for a ring. Each of the k
 * tokens pushes any token within its range clockwise. The ranges sum to n, so the tokens stop only
 * when they are evenly spaced. A node whose token has been stationary for a traversal becomes a
 * superpeer, and claims the nodes nearest to it.
 */
#include "../alg.h"

enum {
	PUSH,
	TOKEN,
	CLAIM
};

/* "reach" is the range of a token, and "left" the remaining hops. */
static const struct ringnl_msg_type types[] = {
	[PUSH] = { .name = "PUSH", .fields = { "left" } },
	[TOKEN] = { .name = "TOKEN", .fields = { "reach", "left" } },
	[CLAIM] = { .name = "CLAIM", .class = RINGNL_CLASS_ANNOUNCE, .fields = { "id", "hops" } },
};

struct claim {
	u32 id; /* 0 until received */
	u32 hop_count;
};

struct superpeer {
	u32 range; /* of the token held; 0 without one */
	bool has_seen_claim;
	struct claim claims[2]; /* by port */
};

static void hold_token(struct ringnl_self *self, u32 range)
{
	/* One traversal, plus one delay for the nodes that started later. */
	u64 hold_ns = ringnl_mul_saturating(self->nodes + 1ULL, self->delay_ns);
	struct superpeer *state = self->state;

	state->range = range;
	ringnl_show_role(self, RINGNL_ROLE_HOLDER);
	if (range > 1)
		ringnl_send(self, RINGNL_NEXT, PUSH, range - 1);
	ringnl_wake_at(self, ringnl_add_saturating(ringnl_get_time_ns(self), hold_ns));
}

static void release_token(struct ringnl_self *self, u32 hop_count)
{
	struct superpeer *state = self->state;

	ringnl_send(self, RINGNL_NEXT, TOKEN, state->range, hop_count);
	state->range = 0;
	ringnl_show_role(self, RINGNL_ROLE_IDLE);
	ringnl_wake_at(self, RINGNL_NEVER);
}

static void start(struct ringnl_self *self)
{
	u64 n = self->nodes, k = self->initiator_count, j = self->initiator_index;

	if (self->initiator && j < k)
		hold_token(self, div64_u64((j + 1) * n, k) - div64_u64(j * n, k));
}

static void on_push(struct ringnl_self *self, u32 remaining_hops)
{
	struct superpeer *state = self->state;

	if (state->range)
		release_token(self, remaining_hops);
	else if (remaining_hops > 1)
		ringnl_send(self, RINGNL_NEXT, PUSH, remaining_hops - 1);
}

static void on_token(struct ringnl_self *self, u32 range, u32 remaining_hops)
{
	struct superpeer *state = self->state;

	/* Tokens never overtake: the held one moves just beyond the arriving one's range. */
	if (state->range)
		release_token(self, remaining_hops - 1 + range);
	if (remaining_hops > 1)
		ringnl_send(self, RINGNL_NEXT, TOKEN, range, remaining_hops - 1);
	else
		hold_token(self, range);
}

static void become_superpeer(struct ringnl_self *self)
{
	struct superpeer *state = self->state;

	state->has_seen_claim = true;
	ringnl_decide(self, self->id);
	ringnl_add_served_nodes(self, 1);
	ringnl_send(self, RINGNL_NEXT, CLAIM, self->id, 1);
	ringnl_send(self, RINGNL_PREV, CLAIM, self->id, 1);
}

static void on_claim(struct ringnl_self *self, u32 port, u32 id, u32 hop_count)
{
	struct superpeer *state = self->state;
	const struct claim *prev_claim = &state->claims[RINGNL_PREV];
	const struct claim *next_claim = &state->claims[RINGNL_NEXT];

	state->has_seen_claim = true;
	if (state->claims[port].id)
		return;
	state->claims[port] = (struct claim){ .id = id, .hop_count = hop_count };
	if (state->range) {
		/* Half of the gap to the adjacent superpeer. A tie goes to the preceding one. */
		ringnl_add_served_nodes(self, (hop_count - (port == RINGNL_PREV)) / 2);
		return;
	}
	ringnl_send(self, ringnl_opposite(port), CLAIM, id, hop_count + 1);
	if (!prev_claim->id || !next_claim->id)
		return;

	port = prev_claim->hop_count <= next_claim->hop_count ? RINGNL_PREV : RINGNL_NEXT;
	ringnl_show_parent(self, port);
	ringnl_decide(self, state->claims[port].id);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct superpeer *state = self->state;

	if (msg->type == CLAIM)
		on_claim(self, port, ringnl_arg(msg, 0), ringnl_arg(msg, 1));
	else if (state->has_seen_claim) /* no token may move after the first CLAIM */
		ringnl_too_slow(self);
	else if (msg->type == PUSH)
		on_push(self, ringnl_arg(msg, 0));
	else
		on_token(self, ringnl_arg(msg, 0), ringnl_arg(msg, 1));
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return (u64)initiator_count * (node_count - 1);
}

const struct ringnl_alg ringnl_superpeer = {
	.name = "superpeer",
	.summary = "Repelling tokens: k evenly spaced leaders, each with its nearest nodes",
	.message_cost = "n-k to k(n-1)",
	.time_cost = "at most (2n + n/k + 2) D",
	.timing = RINGNL_TIMING_TIMERS,
	.topology = RINGNL_TOPOLOGY_TWO_WAY,
	.winner = RINGNL_WINNER_SEVERAL,
	.flags = RINGNL_ALG_KNOWS_N | RINGNL_ALG_NEEDS_FIFO | RINGNL_ALG_INITIATED,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct superpeer),
	.start = start,
	.receive = receive,
	.wake = become_superpeer,
	.most_messages = most_messages,
	.variables = {
		RINGNL_VARIABLE("reach", struct superpeer, range, .is_nullable = true),
	},
};
