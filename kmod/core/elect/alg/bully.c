// SPDX-License-Identifier: GPL-2.0-only
/*
 * Garcia-Molina (1982), in the textbook form. A node sends ELECTION to all larger ids. Each live
 * receiver replies OK and does the same; a node that receives no OK wins.
 *
 * A missing reply implies a failure only while the delay bound holds. A node that detects a
 * violation of the bound aborts the attempt, so that it is repeated with a longer one.
 */
#include "../alg.h"

enum {
	ELECTION,
	OK,
	COORDINATOR
};

/* The messages have no fields, because the port identifies the sender. */
static const struct ringnl_msg_type types[] = {
	[ELECTION] = { .name = "ELECTION" },
	[OK] = { .name = "OK" },
	[COORDINATOR] = { .name = "COORDINATOR", .class = RINGNL_CLASS_ANNOUNCE },
};

/* In multiples of D. The largest id also waits, so that no ELECTION arrives after it has won. */
#define OK_TIMEOUT 3
#define COORDINATOR_TIMEOUT 6

enum mode {
	IDLE,
	AWAITING_OK,
	AWAITING_COORDINATOR
};

static const char *const mode_names[] = {
	[IDLE] = "idle",
	[AWAITING_OK] = "calling",
	[AWAITING_COORDINATOR] = "waiting",
	NULL,
};

struct bully {
	enum mode mode;
	bool has_won;
	bool has_seen_larger_id; /* a node with a larger id has sent a message */
	struct ringnl_set election_senders;
};

static void set_mode(struct ringnl_self *self, enum mode mode, u32 timeout_hops)
{
	struct bully *bully = self->state;

	bully->mode = mode;
	ringnl_wake_at(self, ringnl_get_time_ns(self) + timeout_hops * self->delay_ns);
}

static void start_election(struct ringnl_self *self)
{
	struct bully *bully = self->state;

	bully->has_won = false;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	for (u32 port = 0; port < self->port_count; port++)
		if (ringnl_port_id(self, port) > self->id)
			ringnl_send(self, port, ELECTION);
	set_mode(self, AWAITING_OK, OK_TIMEOUT);
}

static void accept_leader(struct ringnl_self *self, u32 leader)
{
	struct bully *bully = self->state;

	bully->mode = IDLE;
	bully->has_won = leader == self->id;
	ringnl_wake_at(self, RINGNL_NEVER);
	ringnl_decide(self, leader);
}

static void announce_victory(struct ringnl_self *self)
{
	accept_leader(self, self->id);
	for (u32 port = 0; port < self->port_count; port++)
		if (port != self->own_port)
			ringnl_send(self, port, COORDINATOR);
}

static void start(struct ringnl_self *self)
{
	if (self->initiator)
		start_election(self);
}

static void on_election(struct ringnl_self *self, u32 port)
{
	struct bully *bully = self->state;

	/* Only the failure of a larger id explains a late or repeated ELECTION. */
	if (!bully->has_seen_larger_id &&
	    (bully->has_won || ringnl_set_has(&bully->election_senders, port))) {
		ringnl_too_slow(self);
		return;
	}
	ringnl_set_add(&bully->election_senders, port);
	ringnl_send(self, port, OK);
	if (bully->mode == IDLE)
		start_election(self);
}

static void on_ok(struct ringnl_self *self)
{
	struct bully *bully = self->state;

	bully->has_seen_larger_id = true;
	if (bully->has_won) {
		ringnl_too_slow(self);
	} else if (bully->mode == AWAITING_OK) {
		ringnl_show_role(self, RINGNL_ROLE_DEFEATED);
		set_mode(self, AWAITING_COORDINATOR, COORDINATOR_TIMEOUT);
	}
}

static void on_coordinator(struct ringnl_self *self, u32 id)
{
	struct bully *bully = self->state;

	/* No node recovers during an attempt, so a smaller winner timed out too early. */
	if (id < self->id || bully->has_won) {
		ringnl_too_slow(self);
		return;
	}
	bully->has_seen_larger_id = true;
	accept_leader(self, id);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	if (msg->type == ELECTION)
		on_election(self, port);
	else if (msg->type == OK)
		on_ok(self);
	else
		on_coordinator(self, ringnl_port_id(self, port));
}

static void on_timeout(struct ringnl_self *self)
{
	struct bully *bully = self->state;

	if (bully->mode == AWAITING_OK)
		announce_victory(self);
	else
		start_election(self);
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return (u64)node_count * (node_count - 1);
}

const struct ringnl_alg ringnl_bully = {
	.name = "bully",
	.summary = "Garcia-Molina: send to all larger ids, and win if none replies",
	.message_cost = "at most n(n-1)",
	.time_cost = "at most 5 D",
	.timing = RINGNL_TIMING_TIMERS,
	.topology = RINGNL_TOPOLOGY_MEMBERS,
	.winner = RINGNL_WINNER_LARGEST,
	.flags = RINGNL_ALG_KNOWS_N | RINGNL_ALG_INITIATED,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct bully),
	.start = start,
	.receive = receive,
	.wake = on_timeout,
	.most_messages = most_messages,
	.variables = {
		RINGNL_VARIABLE("mode", struct bully, mode, .value_names = mode_names),
	},
};
