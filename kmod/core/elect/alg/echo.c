// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chang's echo (1982) with extinction, as used by Vasudevan, Kurose and Towsley (2004). A wave
 * builds a spanning tree, and the replies carry the highest rank up to its root. Where waves meet,
 * only that of the larger initiator id continues.
 */
#include "../alg.h"

enum {
	WAVE,
	REPLY,
	ANNOUNCE
};

static const struct ringnl_msg_type types[] = {
	[WAVE] = { .name = "WAVE", .fields = { "wave" } },
	[REPLY] = { .name = "REPLY", .fields = { "wave", "capacity", "id" } },
	[ANNOUNCE] = { .name = "ANNOUNCE", .class = RINGNL_CLASS_ANNOUNCE, .fields = { "leader" } },
};

#define NO_PARENT U32_MAX

enum edge {
	NOT_CHILD,
	PENDING,
	CHILD
};

struct rank {
	u32 capacity;
	u32 id;
};

struct echo {
	u32 wave; /* the id of its initiator; 0 before the first wave */
	u32 parent;
	u32 pending_count;
	struct rank best;
	u8 edges[]; /* enum edge, by port */
};

static bool has_higher_rank(struct rank a, struct rank b)
{
	return a.capacity != b.capacity ? a.capacity > b.capacity : a.id > b.id;
}

static void announce_leader(struct ringnl_self *self, u32 leader)
{
	struct echo *echo = self->state;

	ringnl_decide(self, leader);
	for (u32 port = 0; port < self->port_count; port++)
		if (echo->edges[port] == CHILD)
			ringnl_send(self, port, ANNOUNCE, leader);
}

static void reply_if_complete(struct ringnl_self *self)
{
	struct echo *echo = self->state;
	struct rank best = echo->best;

	if (echo->pending_count)
		return;
	if (echo->parent == NO_PARENT)
		announce_leader(self, best.id);
	else
		ringnl_send(self, echo->parent, REPLY, echo->wave, best.capacity, best.id);
}

static void join_wave(struct ringnl_self *self, u32 wave, u32 parent)
{
	struct echo *echo = self->state;

	echo->wave = wave;
	echo->parent = parent;
	echo->pending_count = 0;
	echo->best = (struct rank){ .capacity = self->capacity, .id = self->id };
	for (u32 port = 0; port < self->port_count; port++) {
		echo->edges[port] = NOT_CHILD;
		if (port == parent || !ringnl_has_edge(self, port))
			continue;
		echo->edges[port] = PENDING;
		echo->pending_count++;
		ringnl_send(self, port, WAVE, wave);
	}
	reply_if_complete(self);
}

static void start(struct ringnl_self *self)
{
	if (!self->initiator)
		return;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	join_wave(self, self->id, NO_PARENT);
}

/* A child responds with REPLY, and any other neighbour with its own copy of the WAVE. */
static void on_response(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct echo *echo = self->state;

	if (msg->type == REPLY) {
		struct rank rank = { .capacity = ringnl_arg(msg, 1), .id = ringnl_arg(msg, 2) };

		if (has_higher_rank(rank, echo->best))
			echo->best = rank;
	}
	echo->edges[port] = msg->type == REPLY ? CHILD : NOT_CHILD;
	echo->pending_count--;
	reply_if_complete(self);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct echo *echo = self->state;
	u32 wave = ringnl_arg(msg, 0);

	if (msg->type == ANNOUNCE) {
		if (port == echo->parent)
			announce_leader(self, ringnl_arg(msg, 0));
	} else if (msg->type == WAVE && wave > echo->wave) {
		ringnl_show_role(self, RINGNL_ROLE_RELAY);
		ringnl_show_parent(self, port);
		join_wave(self, wave, port);
	} else if (wave == echo->wave && echo->edges[port] == PENDING) {
		on_response(self, port, msg);
	}
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return 2ULL * node_count * initiator_count;
}

const struct ringnl_alg ringnl_echo = {
	.name = "echo",
	.summary = "Chang's echo: a wave over any graph finds the highest capacity",
	.message_cost = "2m on m edges, for each initiator at most",
	.time_cost = "at most 3n hops for one initiator",
	.timing = RINGNL_TIMING_ASYNC,
	.topology = RINGNL_TOPOLOGY_GRAPH,
	.winner = RINGNL_WINNER_BY_CAPACITY,
	.flags = RINGNL_ALG_INITIATED,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct echo),
	.port_state_size = sizeof(u8),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
	.variables = {
		RINGNL_VARIABLE("wave", struct echo, wave, .is_nullable = true),
		RINGNL_VARIABLE("pending", struct echo, pending_count),
		RINGNL_VARIABLE("best", struct echo, best.id, .is_nullable = true),
	},
};
