// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gallager, Humblet and Spira (1983). Fragments of the minimum spanning tree combine over their
 * lightest outgoing edges until one is left. A fragment has a level, and is named by the weight of
 * its core: the edge over which two fragments of the previous level merged. Of the two ends of the
 * last core, the larger id wins.
 *
 * The paper puts a message that cannot be processed yet back on the node's queue. At most one
 * CONNECT and one TEST per edge can wait, and one REPORT on the core, so they are stored in place.
 */
#include "../alg.h"

enum {
	ID,
	CONNECT,
	INITIATE,
	TEST,
	ACCEPT,
	REJECT,
	REPORT,
	CHANGE_ROOT,
	ANNOUNCE
};

/* The paper assumes that a node knows its weights, so ID is not an election message. */
static const struct ringnl_msg_type types[] = {
	[ID] = { .name = "ID", .class = RINGNL_CLASS_RECEIPT, .fields = { "id", "port" } },
	[CONNECT] = { .name = "CONNECT", .fields = { "level" } },
	[INITIATE] = { .name = "INITIATE", .fields = { "level", "low", "high", "find" } },
	[TEST] = { .name = "TEST", .fields = { "level", "low", "high" } },
	[ACCEPT] = { .name = "ACCEPT" },
	[REJECT] = { .name = "REJECT" },
	[REPORT] = { .name = "REPORT", .fields = { "low", "high" } },
	[CHANGE_ROOT] = { .name = "CHANGE_ROOT" },
	[ANNOUNCE] = { .name = "ANNOUNCE", .class = RINGNL_CLASS_ANNOUNCE, .fields = { "leader" } },
};

#define NO_PORT U32_MAX
#define MAX_LEVEL 32 /* a fragment of level l has at least 2^l nodes */

/* The ids at the ends of an edge, compared in this order. Zeroes are the infinite weight. */
struct weight {
	u32 low;
	u32 high;
};

enum edge_state {
	NO_EDGE,
	AWAITING_ID,
	BASIC,
	BRANCH,
	REJECTED
};

struct edge {
	u32 neighbour_id;
	struct weight test_core;
	u16 low_port; /* the edge's port at the end that has the smaller id */
	u8 test_level; /* of the pending TEST; 0 if there is none */
	u8 connect_level;
	bool has_connect;
	u8 state; /* enum edge_state */
};

struct ghs {
	u32 level;
	struct weight core;
	struct weight best; /* the lightest outgoing edge found in this node's subtree */
	struct weight core_report; /* the same for the other side of the core */
	u32 best_port;
	u32 test_port;
	u32 parent; /* the port towards the core */
	u32 missing_id_count;
	u32 missing_report_count;
	bool is_finding;
	bool has_core_report;
	bool has_decided;
	struct edge edges[]; /* by port */
};

static bool is_lighter(struct weight a, struct weight b)
{
	if (!a.low || !b.low)
		return a.low;
	return a.low != b.low ? a.low < b.low : a.high < b.high;
}

static bool is_same_weight(struct weight a, struct weight b)
{
	return a.low == b.low && a.high == b.high;
}

static struct weight get_weight(const struct ringnl_self *self, u32 port)
{
	const struct ghs *ghs = self->state;
	u32 id = ghs->edges[port].neighbour_id;

	return (struct weight){ .low = ringnl_min(self->id, id), .high = ringnl_max(self->id, id) };
}

static struct weight read_weight(const struct ringnl_msg *msg, u32 index)
{
	return (struct weight){ .low = ringnl_arg(msg, index), .high = ringnl_arg(msg, index + 1) };
}

static u32 find_lightest_basic_port(const struct ringnl_self *self)
{
	const struct ghs *ghs = self->state;
	u32 lightest = NO_PORT;

	for (u32 port = 0; port < self->port_count; port++) {
		if (ghs->edges[port].state != BASIC)
			continue;
		if (lightest == NO_PORT ||
		    is_lighter(get_weight(self, port), get_weight(self, lightest)))
			lightest = port;
	}
	return lightest;
}

/* Send @leader over every edge of the tree but @from_port. */
static void announce_leader(struct ringnl_self *self, u32 leader, u32 from_port)
{
	struct ghs *ghs = self->state;

	if (ghs->has_decided)
		return;
	ghs->has_decided = true;
	ringnl_decide(self, leader);
	for (u32 port = 0; port < self->port_count; port++)
		if (port != from_port && ghs->edges[port].state == BRANCH)
			ringnl_send(self, port, ANNOUNCE, leader);
}

static void send_initiate(struct ringnl_self *self, u32 port)
{
	struct ghs *ghs = self->state;

	ringnl_send(self, port, INITIATE, ghs->level, ghs->core.low, ghs->core.high,
		    ghs->is_finding);
	ghs->missing_report_count += ghs->is_finding;
}

static void report_if_complete(struct ringnl_self *self)
{
	struct ghs *ghs = self->state;

	if (!ghs->is_finding || ghs->missing_report_count || ghs->test_port != NO_PORT)
		return;
	ghs->is_finding = false;
	ringnl_send(self, ghs->parent, REPORT, ghs->best.low, ghs->best.high);
}

static void test_next_edge(struct ringnl_self *self)
{
	struct ghs *ghs = self->state;

	ghs->test_port = find_lightest_basic_port(self);
	if (ghs->test_port != NO_PORT)
		ringnl_send(self, ghs->test_port, TEST, ghs->level, ghs->core.low, ghs->core.high);
	report_if_complete(self);
}

static void update_best(struct ringnl_self *self, u32 port, struct weight weight)
{
	struct ghs *ghs = self->state;

	if (is_lighter(weight, ghs->best)) {
		ghs->best = weight;
		ghs->best_port = port;
	}
	report_if_complete(self);
}

/* Follow best_port to the fragment's lightest outgoing edge, and connect over it. */
static void change_root(struct ringnl_self *self)
{
	struct ghs *ghs = self->state;
	u32 port = ghs->best_port;

	if (port == NO_PORT)
		return;
	if (ghs->edges[port].state == BRANCH)
		ringnl_send(self, port, CHANGE_ROOT);
	else
		ringnl_send(self, port, CONNECT, ghs->level);
	ghs->edges[port].state = BRANCH;
	ghs->best_port = NO_PORT;
}

static void start(struct ringnl_self *self)
{
	struct ghs *ghs = self->state;

	ghs->best_port = NO_PORT;
	ghs->test_port = NO_PORT;
	ghs->parent = NO_PORT;
	ringnl_show_role(self, RINGNL_ROLE_CANDIDATE);
	for (u32 port = 0; port < self->port_count; port++) {
		if (!ringnl_has_edge(self, port))
			continue;
		ghs->edges[port].state = AWAITING_ID;
		ghs->missing_id_count++;
		ringnl_send(self, port, ID, self->id, port);
	}
	if (!ghs->missing_id_count)
		announce_leader(self, self->id, NO_PORT);
}

/* Two links between the same nodes have equal weights. Both ends keep the smaller low_port. */
static void reject_parallel_edge(struct ringnl_self *self, struct edge *edge)
{
	struct ghs *ghs = self->state;

	for (struct edge *other = ghs->edges; other < ghs->edges + self->port_count; other++) {
		if (other != edge && other->state == BASIC &&
		    other->neighbour_id == edge->neighbour_id)
			(other->low_port < edge->low_port ? edge : other)->state = REJECTED;
	}
}

/* With the last ID a node knows its weights, and connects as a fragment of level 0. */
static void on_id(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct ghs *ghs = self->state;
	struct edge *edge = &ghs->edges[port];

	edge->neighbour_id = ringnl_arg(msg, 0);
	edge->low_port = self->id < edge->neighbour_id ? port : ringnl_arg(msg, 1);
	edge->state = BASIC;
	reject_parallel_edge(self, edge);
	if (--ghs->missing_id_count)
		return;
	ghs->best_port = find_lightest_basic_port(self);
	change_root(self);
}

static void on_initiate(struct ringnl_self *self, u32 parent, const struct ringnl_msg *msg)
{
	struct ghs *ghs = self->state;
	bool is_on_core;

	ghs->level = ringnl_arg(msg, 0);
	ghs->core = read_weight(msg, 1);
	ghs->is_finding = ringnl_arg(msg, 3);
	ghs->parent = parent;
	ghs->best = (struct weight){};
	ghs->best_port = NO_PORT;
	is_on_core = is_same_weight(ghs->core, get_weight(self, parent));
	ringnl_show_phase(self, ghs->level);
	ringnl_show_role(self, is_on_core ? RINGNL_ROLE_CANDIDATE : RINGNL_ROLE_DEFEATED);
	ringnl_show_parent(self, parent);
	for (u32 port = 0; port < self->port_count; port++)
		if (port != parent && ghs->edges[port].state == BRANCH)
			send_initiate(self, port);
	if (ghs->is_finding)
		test_next_edge(self);
}

static void on_report(struct ringnl_self *self, u32 port, struct weight weight)
{
	struct ghs *ghs = self->state;

	if (port == ghs->parent) {
		ghs->core_report = weight;
		ghs->has_core_report = true;
	} else if (ghs->missing_report_count) {
		ghs->missing_report_count--;
		update_best(self, port, weight);
	}
}

/* Both ends of the edge are in one fragment. Returns true if this node was testing that edge. */
static bool reject_edge(struct ringnl_self *self, u32 port)
{
	struct ghs *ghs = self->state;

	if (ghs->edges[port].state == BASIC)
		ghs->edges[port].state = REJECTED;
	if (port != ghs->test_port)
		return false;
	test_next_edge(self);
	return true;
}

/* A TEST from a higher level waits: this node may be in that fragment without knowing it yet. */
static void process_test(struct ringnl_self *self, u32 port)
{
	struct ghs *ghs = self->state;
	struct edge *edge = &ghs->edges[port];

	if (!edge->test_level || edge->test_level > ghs->level)
		return;
	edge->test_level = 0;
	if (!is_same_weight(edge->test_core, ghs->core))
		ringnl_send(self, port, ACCEPT);
	else if (!reject_edge(self, port)) /* otherwise this node's own TEST is the reply */
		ringnl_send(self, port, REJECT);
}

/* The REPORT from the other side of the core waits until this side has reported. */
static void process_core_report(struct ringnl_self *self)
{
	struct ghs *ghs = self->state;

	if (!ghs->has_core_report || ghs->is_finding)
		return;
	ghs->has_core_report = false;
	if (is_lighter(ghs->best, ghs->core_report))
		change_root(self);
	else if (!ghs->core_report.low && self->id == ghs->core.high)
		announce_leader(self, self->id, NO_PORT);
}

/* Absorb a lower level at once. An equal level waits until this fragment chooses the same edge. */
static void process_connect(struct ringnl_self *self, u32 port)
{
	struct ghs *ghs = self->state;
	struct edge *edge = &ghs->edges[port];

	if (!edge->has_connect)
		return;
	if (edge->connect_level < ghs->level) {
		edge->has_connect = false;
		edge->state = BRANCH;
		send_initiate(self, port);
	} else if (edge->state == BRANCH) {
		struct weight core = get_weight(self, port);

		edge->has_connect = false;
		ringnl_send(self, port, INITIATE, ghs->level + 1, core.low, core.high, true);
	}
}

/* One pass suffices: a TEST can unblock the REPORT, and that a CONNECT, but not the reverse. */
static void process_pending_messages(struct ringnl_self *self)
{
	for (u32 port = 0; port < self->port_count; port++)
		process_test(self, port);
	process_core_report(self);
	for (u32 port = 0; port < self->port_count; port++)
		process_connect(self, port);
}

/* A correct neighbour sends no other messages. */
static bool is_expected(const struct ghs *ghs, u32 port, const struct ringnl_msg *msg)
{
	enum edge_state state = ghs->edges[port].state;

	if (state == NO_EDGE || state == AWAITING_ID)
		return state == AWAITING_ID && msg->type == ID && ringnl_arg(msg, 0);
	switch (msg->type) {
	case CONNECT:
	case TEST:
		return ringnl_arg(msg, 0) < MAX_LEVEL;
	case INITIATE:
		return state == BRANCH && ringnl_arg(msg, 0) > ghs->level &&
		       ringnl_arg(msg, 0) < MAX_LEVEL;
	case ACCEPT:
	case REJECT:
		return port == ghs->test_port;
	case REPORT:
		return state == BRANCH;
	case CHANGE_ROOT:
	case ANNOUNCE:
		return port == ghs->parent;
	default:
		return false;
	}
}

static void receive(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct ghs *ghs = self->state;
	struct edge *edge = &ghs->edges[port];

	if (!is_expected(ghs, port, msg))
		return;
	switch (msg->type) {
	case ID:
		on_id(self, port, msg);
		break;
	case CONNECT:
		edge->connect_level = ringnl_arg(msg, 0);
		edge->has_connect = true;
		break;
	case INITIATE:
		on_initiate(self, port, msg);
		break;
	case TEST:
		edge->test_level = ringnl_arg(msg, 0);
		edge->test_core = read_weight(msg, 1);
		break;
	case ACCEPT:
		ghs->test_port = NO_PORT;
		update_best(self, port, get_weight(self, port));
		break;
	case REJECT:
		reject_edge(self, port);
		break;
	case REPORT:
		on_report(self, port, read_weight(msg, 0));
		break;
	case CHANGE_ROOT:
		change_root(self);
		break;
	case ANNOUNCE:
		announce_leader(self, ringnl_arg(msg, 0), port);
		break;
	}
	process_pending_messages(self);
}

/* Five messages per node and level, and two for each of a ring's n edges. */
static u64 most_messages(u32 node_count, u32 initiator_count)
{
	u64 per_node = 2;

	for (u32 fragment_count = node_count; fragment_count > 1; fragment_count /= 2)
		per_node += 5;
	return per_node * node_count;
}

static const char *const state_names[] = { "found", "find", NULL };

const struct ringnl_alg ringnl_ghs = {
	.name = "ghs",
	.summary = "Gallager, Humblet and Spira: build the minimum spanning tree",
	.message_cost = "at most 5 n lg n + 2m on m edges",
	.time_cost = "O(n lg n) hops",
	.timing = RINGNL_TIMING_ASYNC,
	.topology = RINGNL_TOPOLOGY_GRAPH,
	.winner = RINGNL_WINNER_BY_ORDER,
	.flags = RINGNL_ALG_NEEDS_FIFO,
	.types = types,
	.type_count = ARRAY_SIZE(types),
	.state_size = sizeof(struct ghs),
	.port_state_size = sizeof(struct edge),
	.start = start,
	.receive = receive,
	.most_messages = most_messages,
	.variables = {
		RINGNL_VARIABLE("level", struct ghs, level),
		RINGNL_VARIABLE("state", struct ghs, is_finding, .value_names = state_names),
		RINGNL_VARIABLE("core_low", struct ghs, core.low, .is_nullable = true),
		RINGNL_VARIABLE("core_high", struct ghs, core.high, .is_nullable = true),
	},
};
