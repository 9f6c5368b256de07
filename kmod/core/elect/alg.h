/* SPDX-License-Identifier: GPL-2.0-only */
/* The complete interface of an algorithm: its state, ports, random numbers and timer. */
#ifndef RINGNL_CORE_ALG_H
#define RINGNL_CORE_ALG_H

#include "core/wire.h"

/*
 * The ports on a ring; a message sent on NEXT arrives on PREV. On a graph or a member list the
 * ports are 0 to self->port_count - 1, and a member's port is its index in the list.
 */
enum {
	RINGNL_NEXT,
	RINGNL_PREV
};

static inline u32 ringnl_opposite(u32 port)
{
	return port == RINGNL_NEXT ? RINGNL_PREV : RINGNL_NEXT;
}

#define RINGNL_MAX_PHASES 128
#define RINGNL_MAX_FIELDS 4

/* One node, as its algorithm sees it. */
struct ringnl_self {
	void *state; /* initially zero */
	u64 round; /* the round being closed; 0 in start() */
	u64 delay_ns; /* the upper bound D on the delay of one hop */
	u32 id; /* 0 if anonymous */
	u32 nodes; /* the node count n with RINGNL_ALG_KNOWS_N, or else 0 */
	u32 capacity; /* the node's rank, from --capacity */
	u32 initiator_count;
	u32 initiator_index; /* the number of initiators before this node, from the caller on */
	u16 port_count;
	u16 own_port; /* on a member list */
	u16 diameter; /* from --diameter, or else 0 */
	bool initiator;
};

/* No connected graph has a diameter above n - 1, which is also the default if @diameter is 0. */
static inline u32 ringnl_get_diameter_bound(u32 node_count, u32 diameter)
{
	return diameter && diameter < node_count ? diameter : node_count - 1;
}

struct ringnl_msg_type {
	char name[RINGNL_TYPE_NAME_SIZE];
	enum ringnl_class class;
	const char *fields[RINGNL_MAX_FIELDS];
	bool is_list; /* the one field is repeated, 1 to RINGNL_MAX_MEMBERS times */
};

/* @arg_count has been checked against the type, but the argument values are untrusted. */
struct ringnl_msg {
	const struct ringnl_wire_message *wire;
	u32 type;
	u32 arg_count;
};

static inline u32 ringnl_arg(const struct ringnl_msg *msg, u32 index)
{
	return be32_to_cpu(msg->wire->args[index]);
}

#define RINGNL_MAX_VARIABLES 6

/* An unsigned field of the state, of at most 32 bits, that traces show after each callback. */
struct ringnl_variable {
	const char *name;
	const char *const *value_names; /* optional: by value, and terminated by NULL */
	u16 offset;
	u8 size : 3; /* in bytes; 8 overflows, so a 64-bit field causes a compiler warning */
	bool is_nullable; /* 0 means that it has no value */
};

/* Takes more initializers: RINGNL_VARIABLE("first", struct foo, first_id, .is_nullable = true). */
#define RINGNL_VARIABLE(label, type, field, ...) \
	{ .name = label,                         \
	  .offset = offsetof(type, field),       \
	  .size = sizeof(((type *)0)->field),    \
	  __VA_ARGS__ }

/**
 * struct ringnl_alg - an election algorithm
 * @name: what users type
 * @summary: a one-line description
 * @message_cost: display text, such as "n H(n) on average, n(n+1)/2 at worst"
 * @time_cost: display text, such as "n rounds"
 * @timing: with ROUNDS and TIMERS all nodes start together
 * @topology: which ports it has
 * @winner: checked before a result is published, where that is possible
 * @flags: enum ringnl_alg_flags
 * @types: its messages, indexed by type
 * @type_count: the length of @types, at most RINGNL_MAX_TYPES
 * @state_size: bytes at self->state
 * @port_state_size: more bytes for each port, for a flexible array at the end
 * @start: runs on every node, initiator or not, before any message arrives
 * @receive: in rounds, runs as the message's round closes
 * @wake: optional; runs when the timer fires. In rounds, it runs last in each round that had a
 *	message or was passed to ringnl_wake_after().
 * @most_messages: the worst-case number of election messages on a ring; NULL if unbounded
 * @min_rounds: optional; a lower bound on the rounds, or RINGNL_NEVER on overflow. Used to reject
 *	an election that would exceed its timeout.
 * @variables: optional; what traces show of the state
 */
struct ringnl_alg {
	char name[RINGNL_ALG_NAME_SIZE];
	const char *summary;
	const char *message_cost;
	const char *time_cost;
	enum ringnl_timing timing;
	enum ringnl_topology topology;
	enum ringnl_winner winner;
	u32 flags;
	const struct ringnl_msg_type *types;
	u32 type_count;
	u32 state_size;
	u32 port_state_size;
	void (*start)(struct ringnl_self *self);
	void (*receive)(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg);
	void (*wake)(struct ringnl_self *self);
	u64 (*most_messages)(u32 node_count, u32 initiator_count);
	u64 (*min_rounds)(u32 node_count, u32 min_id);
	struct ringnl_variable variables[RINGNL_MAX_VARIABLES];
};

static inline u32 ringnl_count_variables(const struct ringnl_alg *alg)
{
	u32 count = 0;

	while (count < RINGNL_MAX_VARIABLES && alg->variables[count].name)
		count++;
	return count;
}

static inline bool ringnl_is_on_ring(const struct ringnl_alg *alg)
{
	return alg->topology <= RINGNL_TOPOLOGY_TWO_WAY;
}

/* Whether every node is an initiator of @alg, if the call selects them by @mode. */
static inline bool ringnl_is_started_by_all(const struct ringnl_alg *alg,
					    enum ringnl_initiator_mode mode)
{
	if (mode != RINGNL_INITIATORS_DEFAULT)
		return mode == RINGNL_INITIATORS_ALL;
	return !(alg->flags & RINGNL_ALG_INITIATED) || alg->flags & RINGNL_ALG_ALL_BY_DEFAULT;
}

#define RINGNL_ALG(name) extern const struct ringnl_alg ringnl_##name;
#include "core/elect/alg/list.h"
#undef RINGNL_ALG

extern const struct ringnl_alg *const ringnl_algs[];
extern const u32 ringnl_alg_count;

/* NULL if the name is unknown. Both read at most RINGNL_ALG_NAME_SIZE bytes. */
const struct ringnl_alg *ringnl_alg_find(const char *name);
const struct ringnl_alg *ringnl_alg_find_padded(const char *padded_name);

/* The message type of the announcement that ringnl_win() sends around the ring. */
#define RINGNL_ANNOUNCE 255
extern const struct ringnl_msg_type ringnl_announce_type;

/* NULL if the algorithm has no such type. */
static inline const struct ringnl_msg_type *ringnl_get_msg_type(const struct ringnl_alg *alg,
								u32 type)
{
	if (type < alg->type_count)
		return &alg->types[type];
	return type == RINGNL_ANNOUNCE ? &ringnl_announce_type : NULL;
}

static inline bool ringnl_is_valid_arg_count(const struct ringnl_msg_type *type, u32 arg_count)
{
	if (type->is_list)
		return arg_count;
	return arg_count <= RINGNL_MAX_FIELDS && (!arg_count || type->fields[arg_count - 1]) &&
	       (arg_count == RINGNL_MAX_FIELDS || !type->fields[arg_count]);
}

/* In rounds, a sent message belongs to the round after self->round. */
void ringnl_send_args(struct ringnl_self *self, u32 port, u32 type, const u32 *args, u32 arg_count);
void ringnl_forward(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg);

/* Takes any number of arguments: ringnl_send(self, RINGNL_NEXT, OUT, id, remaining_hops). */
#define ringnl_send(self, port, type, ...)                                            \
	({                                                                            \
		const u32 args_[] = { 0, ##__VA_ARGS__ };                             \
		ringnl_send_args(self, port, type, args_ + 1, ARRAY_SIZE(args_) - 1); \
	})

/* Make this node the leader, and announce it. The announcement does not reach receive(). */
void ringnl_win(struct ringnl_self *self);

/* For an algorithm that distributes the result itself. A later call overrides an earlier one. */
void ringnl_decide(struct ringnl_self *self, u32 leader);

/* With several winners: a winner counts the nodes that decide on it, including itself. */
void ringnl_add_served_nodes(struct ringnl_self *self, u32 node_count);

/* Abort the attempt: a message exceeded the delay bound, or too many phases had no winner. */
void ringnl_too_slow(struct ringnl_self *self);
void ringnl_give_up(struct ringnl_self *self);

/* A random number below @bound, from this node's own generator. */
u32 ringnl_draw(struct ringnl_self *self, u64 bound);

/*
 * A node has one timer, set for the end of a round or else for a time on the clock of
 * ringnl_get_time_ns(). RINGNL_NEVER cancels it. The election ends when every node has decided, no
 * timer is set and no message is in flight.
 */
void ringnl_wake_after(struct ringnl_self *self, u64 round);
void ringnl_wake_at(struct ringnl_self *self, u64 time_ns);
u64 ringnl_get_time_ns(const struct ringnl_self *self);

/* On a graph, not every port has a neighbour. */
bool ringnl_has_edge(const struct ringnl_self *self, u32 port);

/* On a member list, the id of the member at @port, even if it has failed. */
u32 ringnl_port_id(const struct ringnl_self *self, u32 port);

/* Roles affect only traces, like all ringnl_show_ functions. Deciding sets LEADER or FOLLOWER. */
enum ringnl_role {
	RINGNL_ROLE_IDLE,
	RINGNL_ROLE_CANDIDATE,
	RINGNL_ROLE_DEFEATED,
	RINGNL_ROLE_RELAY,
	RINGNL_ROLE_HOLDER, /* of a token */
	RINGNL_ROLE_LEADER,
	RINGNL_ROLE_FOLLOWER,
};

void ringnl_show_role(struct ringnl_self *self, enum ringnl_role role);
void ringnl_show_phase(struct ringnl_self *self, u32 phase);
void ringnl_show_parent(struct ringnl_self *self, u32 port);

#endif
