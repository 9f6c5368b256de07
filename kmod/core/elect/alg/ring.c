// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ring election of Tanenbaum and van Steen's Distributed Systems. A list traverses the ring
 * once to collect the ids of the live members, and again so that each can select the largest. Each
 * hop is acknowledged, and a member that does not acknowledge in time is skipped.
 */
#include "../alg.h"

enum {
	ELECTION,
	COORDINATOR,
	ACK
};

/* "ids" runs clockwise from the initiator. "lap" is 1 to ACK an ELECTION, 2 for a COORDINATOR. */
static const struct ringnl_msg_type types[] = {
	[ELECTION] = { .name = "ELECTION", .fields = { "ids" }, .is_list = true },
	[COORDINATOR] = { .name = "COORDINATOR",
			  .class = RINGNL_CLASS_ANNOUNCE,
			  .fields = { "ids" },
			  .is_list = true },
	[ACK] = { .name = "ACK", .class = RINGNL_CLASS_RECEIPT, .fields = { "initiator", "lap" } },
};

struct id_list {
	struct ringnl_set members;
	u8 initiator; /* its port */
	u8 type;
};

/* A list that was sent and is not yet acknowledged. */
struct hop {
	u64 deadline_ns; /* for the ACK; RINGNL_NEVER if none is outstanding */
	struct id_list list;
	u8 to;
	bool expects_coordinator; /* this node has appended its id to the ELECTION list */
};

struct ring {
	u64 restart_time_ns;
	struct ringnl_set skipped;
	bool has_restarted;
	u32 ids[RINGNL_MAX_MEMBERS]; /* a buffer for one message; too large for the stack */
	struct hop last_hops[]; /* indexed by the initiator's port */
};

static u64 get_ack_timeout_ns(const struct ringnl_self *self)
{
	return 3 * self->delay_ns;
}

static u32 get_traversal(const struct id_list *list)
{
	return list->type == ELECTION ? 1 : 2;
}

static u32 advance_port(const struct ringnl_self *self, u32 port, u32 distance)
{
	return (port + distance) % self->port_count;
}

/* Returns self->port_count if @id is not a member. */
static u32 find_port(const struct ringnl_self *self, u32 id)
{
	u32 port = 0;

	while (port < self->port_count && ringnl_port_id(self, port) != id)
		port++;
	return port;
}

/* Parses @msg into @list. Returns false unless its ids are members, in clockwise order. */
static bool read_list(struct ringnl_self *self, const struct ringnl_msg *msg, struct id_list *list)
{
	u32 initiator = find_port(self, ringnl_arg(msg, 0));
	u32 count = 0;

	if (initiator == self->port_count)
		return false;
	*list = (struct id_list){ .initiator = initiator, .type = msg->type };
	for (u32 i = 0; i < self->port_count && count < msg->arg_count; i++) {
		u32 port = advance_port(self, initiator, i);

		if (ringnl_port_id(self, port) == ringnl_arg(msg, count)) {
			ringnl_set_add(&list->members, port);
			count++;
		}
	}
	return count == msg->arg_count;
}

static void send_hop(struct ringnl_self *self, struct hop *hop, u32 to)
{
	struct ring *ring = self->state;
	u32 count = 0;

	for (u32 i = 0; i < self->port_count; i++) {
		u32 port = advance_port(self, hop->list.initiator, i);

		if (ringnl_set_has(&hop->list.members, port))
			ring->ids[count++] = ringnl_port_id(self, port);
	}
	hop->to = to;
	hop->deadline_ns = ringnl_get_time_ns(self) + get_ack_timeout_ns(self);
	if (to == self->own_port) /* the last live member needs no timeout for itself */
		hop->deadline_ns = RINGNL_NEVER;
	ringnl_send_args(self, to, hop->list.type, ring->ids, count);
}

/* An initiator's newer list replaces its older one, which was delivered or is obsolete. */
static void forward_list(struct ringnl_self *self, const struct id_list *list)
{
	struct ring *ring = self->state;
	struct hop *hop = &ring->last_hops[list->initiator];

	hop->list = *list;
	send_hop(self, hop, advance_port(self, self->own_port, 1));
}

/* A list is dropped if its initiator has failed, because it would circulate indefinitely. */
static void skip_member(struct ringnl_self *self, struct hop *hop)
{
	struct ring *ring = self->state;

	ringnl_set_add(&ring->skipped, hop->to);
	if (hop->to == hop->list.initiator)
		hop->deadline_ns = RINGNL_NEVER;
	else
		send_hop(self, hop, advance_port(self, hop->to, 1));
}

/* The election restarts at restart_time_ns, in case a node fails while it holds the list. */
static void append_and_forward(struct ringnl_self *self, struct id_list *list)
{
	struct ring *ring = self->state;

	ring->restart_time_ns = ringnl_get_time_ns(self) +
				2 * self->port_count * get_ack_timeout_ns(self);
	ring->last_hops[list->initiator].expects_coordinator = true;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	ringnl_set_add(&list->members, self->own_port);
	forward_list(self, list);
}

static void start_election(struct ringnl_self *self)
{
	struct id_list list = { .initiator = self->own_port, .type = ELECTION };

	append_and_forward(self, &list);
}

static void restart_election(struct ringnl_self *self)
{
	struct ring *ring = self->state;

	ring->has_restarted = true;
	for (u32 port = 0; port < self->port_count; port++)
		ring->last_hops[port].expects_coordinator = false;
	start_election(self);
}

static void on_election(struct ringnl_self *self, struct id_list *list)
{
	if (list->initiator != self->own_port) {
		append_and_forward(self, list);
		return;
	}
	list->type = COORDINATOR;
	forward_list(self, list);
}

static void on_coordinator(struct ringnl_self *self, const struct id_list *list)
{
	struct ring *ring = self->state;
	u32 max_id = 0;

	/* This list was presumed lost, but was only delayed. */
	if (ring->has_restarted && !ring->last_hops[list->initiator].expects_coordinator) {
		ringnl_too_slow(self);
		return;
	}
	ring->last_hops[list->initiator].expects_coordinator = false;

	for (u32 port = 0; port < self->port_count; port++)
		if (ringnl_set_has(&list->members, port))
			max_id = ringnl_max(max_id, ringnl_port_id(self, port));
	ringnl_decide(self, max_id);
	ring->restart_time_ns = RINGNL_NEVER;

	if (list->initiator != self->own_port)
		forward_list(self, list);
	if (!ringnl_set_has(&list->members, self->own_port))
		start_election(self);
}

static void on_ack(struct ringnl_self *self, u32 port, u32 initiator_id, u32 traversal)
{
	u32 initiator = find_port(self, initiator_id);
	struct ring *ring = self->state;
	struct hop *hop;

	if (initiator == self->port_count)
		return;
	hop = &ring->last_hops[initiator];
	if (hop->to == port && get_traversal(&hop->list) == traversal)
		hop->deadline_ns = RINGNL_NEVER;
}

static void set_timer(struct ringnl_self *self)
{
	struct ring *ring = self->state;
	u64 deadline_ns = ring->restart_time_ns;

	for (u32 port = 0; port < self->port_count; port++)
		deadline_ns = ringnl_min(deadline_ns, ring->last_hops[port].deadline_ns);
	ringnl_wake_at(self, deadline_ns);
}

static void start(struct ringnl_self *self)
{
	struct ring *ring = self->state;

	ring->restart_time_ns = RINGNL_NEVER;
	for (u32 port = 0; port < self->port_count; port++)
		ring->last_hops[port].deadline_ns = RINGNL_NEVER;
	if (self->initiator)
		start_election(self);
	set_timer(self);
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct ring *ring = self->state;
	struct id_list list;

	/* This member was presumed to have failed, but was only slow. */
	if (ringnl_set_has(&ring->skipped, port)) {
		ringnl_too_slow(self);
		return;
	}
	if (msg->type == ACK) {
		on_ack(self, port, ringnl_arg(msg, 0), ringnl_arg(msg, 1));
	} else if (read_list(self, msg, &list)) {
		ringnl_send(self, port, ACK, ringnl_arg(msg, 0), get_traversal(&list));
		if (list.type == ELECTION)
			on_election(self, &list);
		else
			on_coordinator(self, &list);
	}
	set_timer(self);
}

static void on_timeout(struct ringnl_self *self)
{
	u64 now_ns = ringnl_get_time_ns(self);
	struct ring *ring = self->state;

	for (u32 port = 0; port < self->port_count; port++)
		if (ring->last_hops[port].deadline_ns <= now_ns)
			skip_member(self, &ring->last_hops[port]);
	if (ring->restart_time_ns <= now_ns)
		restart_election(self);
	set_timer(self);
}

static u64 most_messages(u32 node_count, u32 initiator_count)
{
	return (u64)node_count * initiator_count;
}

const struct ringnl_alg ringnl_ring = {
	.name = "ring",
	.summary = "The textbook ring: a list collects the live members and skips failed ones",
	.message_cost = "n for each initiator",
	.time_cost = "2n hops, and 6 D for each failed member",
	.timing = RINGNL_TIMING_TIMERS,
	.topology = RINGNL_TOPOLOGY_MEMBERS,
	.winner = RINGNL_WINNER_LARGEST,
	.flags = RINGNL_ALG_KNOWS_N | RINGNL_ALG_NEEDS_FIFO | RINGNL_ALG_INITIATED,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct ring),
	.port_state_size = sizeof(struct hop),
	.start = start,
	.receive = receive,
	.wake = on_timeout,
	.most_messages = most_messages,
};
