// SPDX-License-Identifier: GPL-2.0-only
/*
 * The election of Ongaro and Ousterhout's Raft (2014), without the log. A node whose randomised
 * timeout expires begins a new term and requests votes. Each node votes once per term and a leader
 * needs a majority of all members, so a term has at most one leader, whatever the delays.
 *
 * The election must end, so a leader sends only its first HEARTBEAT, which stops the receiver's
 * timer. A later term starts that timer again.
 */
#include "../alg.h"

enum {
	REQUEST_VOTE,
	VOTE,
	HEARTBEAT
};

static const struct ringnl_msg_type types[] = {
	[REQUEST_VOTE] = { .name = "REQUEST_VOTE", .fields = { "term" } },
	[VOTE] = { .name = "VOTE", .fields = { "term", "granted" } },
	[HEARTBEAT] = { .name = "HEARTBEAT", .class = RINGNL_CLASS_ANNOUNCE, .fields = { "term" } },
};

/*
 * In multiples of D. The range grows with the member count, so that the two earliest timeouts are
 * about 2 D apart in a cluster of any size. Five members use 10 D to 20 D.
 */
#define MIN_TIMEOUT 10
#define TIMEOUT_RANGE_PER_MEMBER 2
#define TIMEOUT_FRACTION_BITS 16

struct raft {
	u32 term;
	u32 voted_for; /* an id, or 0 before this node has voted in this term */
	u32 vote_count;
	bool is_candidate;
	struct ringnl_set voters; /* the ports that have granted their vote in this term */
};

static void restart_timer(struct ringnl_self *self)
{
	u64 range_ns = self->delay_ns * TIMEOUT_RANGE_PER_MEMBER * self->port_count;
	u64 fraction = ringnl_draw(self, 1 << TIMEOUT_FRACTION_BITS);
	u64 timeout_ns = MIN_TIMEOUT * self->delay_ns +
			 (range_ns * fraction >> TIMEOUT_FRACTION_BITS);

	ringnl_wake_at(self, ringnl_get_time_ns(self) + timeout_ns);
}

static void enter_term(struct ringnl_self *self, u32 term, bool is_candidate)
{
	struct raft *raft = self->state;

	*raft = (struct raft){ .term = term,
			       .voted_for = is_candidate ? self->id : 0,
			       .is_candidate = is_candidate };
	ringnl_show_phase(self, term);
	ringnl_show_role(self, is_candidate ? RINGNL_ROLE_CANDIDATE : RINGNL_ROLE_IDLE);
	restart_timer(self);
}

static void broadcast_term(struct ringnl_self *self, u32 type)
{
	struct raft *raft = self->state;

	for (u32 port = 0; port < self->port_count; port++)
		if (port != self->own_port)
			ringnl_send(self, port, type, raft->term);
}

static void accept_leader(struct ringnl_self *self, u32 leader)
{
	struct raft *raft = self->state;

	raft->is_candidate = false;
	ringnl_wake_at(self, RINGNL_NEVER);
	ringnl_decide(self, leader);
}

/* port_count includes the members that have failed. */
static void count_vote(struct ringnl_self *self, u32 port)
{
	struct raft *raft = self->state;

	if (!raft->is_candidate || ringnl_set_has(&raft->voters, port))
		return;
	ringnl_set_add(&raft->voters, port);
	if (++raft->vote_count <= self->port_count / 2)
		return;
	accept_leader(self, self->id);
	broadcast_term(self, HEARTBEAT);
}

static void on_timeout(struct ringnl_self *self)
{
	struct raft *raft = self->state;

	if (raft->term >= RINGNL_MAX_PHASES) {
		ringnl_give_up(self);
		return;
	}
	enter_term(self, raft->term + 1, true);
	broadcast_term(self, REQUEST_VOTE);
	count_vote(self, self->own_port);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct raft *raft = self->state;
	u32 term = ringnl_arg(msg, 0);

	if (term > raft->term)
		enter_term(self, term, false);
	if (msg->type == REQUEST_VOTE) {
		bool is_granted = term == raft->term && !raft->voted_for;

		if (is_granted)
			raft->voted_for = ringnl_port_id(self, port);
		ringnl_send(self, port, VOTE, raft->term, is_granted);
	} else if (term == raft->term && msg->type == HEARTBEAT) {
		accept_leader(self, ringnl_port_id(self, port));
	} else if (term == raft->term && ringnl_arg(msg, 1)) {
		count_vote(self, port);
	}
}

const struct ringnl_alg ringnl_raft = {
	.name = "raft",
	.summary = "Raft's election: after a random timeout, ask a majority for votes",
	.message_cost = "2(n-1) for each candidate in each term",
	.time_cost = "about 15 D if the first term has a winner",
	.timing = RINGNL_TIMING_TIMERS,
	.topology = RINGNL_TOPOLOGY_MEMBERS,
	.winner = RINGNL_WINNER_RANDOM,
	.flags = RINGNL_ALG_KNOWS_N | RINGNL_ALG_NEEDS_MAJORITY,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct raft),
	.start = restart_timer,
	.receive = receive,
	.wake = on_timeout,
	.variables = {
		RINGNL_VARIABLE("term", struct raft, term),
		RINGNL_VARIABLE("voted_for", struct raft, voted_for, .is_nullable = true),
		RINGNL_VARIABLE("votes", struct raft, vote_count, .is_nullable = true),
	},
};
