// SPDX-License-Identifier: GPL-2.0-only
/*
 * Higham and Przytycka (1996). Ids travel in envelopes, and a node stores only the last envelope
 * that it sent. Of two envelopes of the same level, the smaller id survives at odd levels and the
 * larger at even levels. An envelope that is certain to survive is promoted early: by a witness at
 * an even level, or by distance at an odd level.
 */
#include "../alg.h"

enum {
	ENVELOPE
};

static const struct ringnl_msg_type types[] = {
	[ENVELOPE] = { .name = "ENVELOPE", .fields = { "id", "level", "left" } },
};

struct envelope {
	u32 id;
	s32 level;
	u32 remaining_hops; /* at an odd level, until promotion by distance */
};

/* Saturates at U32_MAX, which exceeds the length of any ring. */
static u32 get_fibonacci(u32 index)
{
	u32 number = 0, next = 1;

	while (index--) {
		u32 sum = ringnl_min((u64)number + next, U32_MAX);

		number = next;
		next = sum;
	}
	return number;
}

static bool is_eliminated(const struct envelope *envelope, const struct envelope *last)
{
	if (envelope->level != last->level)
		return false;
	return envelope->level % 2 ? envelope->id > last->id : envelope->id < last->id;
}

static bool is_promoted(const struct envelope *envelope, const struct envelope *last)
{
	if (envelope->level % 2)
		return envelope->remaining_hops == 0 || envelope->level == last->level;
	return envelope->level == last->level + 1 && envelope->id > last->id;
}

static void process_envelope(struct ringnl_self *self, struct envelope envelope)
{
	struct envelope *last = self->state;

	if (envelope.id == last->id && envelope.level == last->level) {
		ringnl_win(self);
		return;
	}
	if (is_eliminated(&envelope, last)) {
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
		return;
	}
	if (is_promoted(&envelope, last)) {
		envelope.level++;
		envelope.remaining_hops = get_fibonacci(envelope.level + 2);
		ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	} else {
		ringnl_show_role(self, RINGNL_ROLE_RELAY);
	}
	if (envelope.level != last->level)
		ringnl_show_phase(self, envelope.level);
	*last = envelope;
	ringnl_send(self, RINGNL_NEXT, ENVELOPE, envelope.id, envelope.level,
		    envelope.remaining_hops ? envelope.remaining_hops - 1 : 0);
}

static void start(struct ringnl_self *self)
{
	struct envelope *last = self->state;

	last->level = -1;
	process_envelope(self, (struct envelope){ .id = self->id });
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct envelope envelope = { ringnl_arg(msg, 0), ringnl_arg(msg, 1), ringnl_arg(msg, 2) };

	if (envelope.level < 0 || envelope.level > RINGNL_MAX_PHASES)
		ringnl_give_up(self);
	else
		process_envelope(self, envelope);
}

/*
 * The paper's 1.271 n lg n + O(n) does not specify the linear term. This bound is simpler: a level
 * costs at most n messages, and reaching it requires Fib(level + 1) nodes.
 */
static u64 most_messages(u32 node_count, u32 initiator_count)
{
	u32 level_count = 1;

	while (get_fibonacci(level_count + 2) <= ringnl_min(node_count, U32_MAX - 1))
		level_count++;
	return (u64)node_count * level_count;
}

const struct ringnl_alg ringnl_hp = {
	.name = "hp",
	.summary = "Higham and Przytycka: minima and maxima survive alternately; early promotion",
	.message_cost = "at most 1.271 n lg n + O(n)",
	.time_cost = "O(n) hops",
	.timing = RINGNL_TIMING_ASYNC,
	.topology = RINGNL_TOPOLOGY_ONE_WAY,
	.winner = RINGNL_WINNER_BY_ORDER,
	.flags = RINGNL_ALG_NEEDS_FIFO,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct envelope),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
	.variables = {
		RINGNL_VARIABLE("id", struct envelope, id),
		RINGNL_VARIABLE("level", struct envelope, level),
	},
};
