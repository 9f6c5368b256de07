// SPDX-License-Identifier: GPL-2.0-only
/* The table of algorithms, and the functions that they call. All messages are counted here. */
#include "attempt.h"
#include "graph.h"
#include "measures.h"

const struct ringnl_alg *const ringnl_algs[] = {
#define RINGNL_ALG(name) &ringnl_##name,
#include "core/elect/alg/list.h"
#undef RINGNL_ALG
};

const u32 ringnl_alg_count = ARRAY_SIZE(ringnl_algs);

const struct ringnl_msg_type ringnl_announce_type = {
	.name = "ANNOUNCE",
	.class = RINGNL_CLASS_ANNOUNCE,
	.fields = { "leader" },
};

const struct ringnl_alg *ringnl_alg_find_padded(const char *padded_name)
{
	for (u32 i = 0; i < ringnl_alg_count; i++) {
		if (!__builtin_memcmp(padded_name, ringnl_algs[i]->name, RINGNL_ALG_NAME_SIZE))
			return ringnl_algs[i];
	}
	return NULL;
}

const struct ringnl_alg *ringnl_alg_find(const char *name)
{
	char padded[RINGNL_ALG_NAME_SIZE] = {};

	memcpy(padded, name, strnlen(name, sizeof(padded)));
	return ringnl_alg_find_padded(padded);
}

static struct ringnl_attempt *get_attempt(const struct ringnl_self *self)
{
	return (struct ringnl_attempt *)self;
}

static struct ringnl_peer *get_port_peer(const struct ringnl_attempt *attempt, u32 port)
{
	if (ringnl_is_on_ring(attempt->alg))
		return port == RINGNL_NEXT ? attempt->next : attempt->prev;
	return &attempt->node->config.peers[port];
}

void ringnl_trace_emit(const struct ringnl_attempt *attempt, enum ringnl_step step, u64 value,
		       const struct ringnl_peer *peer, const struct ringnl_msg *msg)
{
	const struct ringnl_trace trace = {
		.step = step,
		.alg = attempt->alg,
		.attempt = attempt->id,
		.round = msg ? be64_to_cpu(msg->wire->round) : attempt->self.round,
		.value = value,
		.peer = peer,
		.msg = msg,
	};

	ringnl_host_emit_trace(attempt->node, &trace);
}

static __always_inline struct ringnl_packet *alloc_message(struct ringnl_attempt *attempt, u32 port,
							   u32 type, u32 arg_count)
{
	enum ringnl_class class = ringnl_get_msg_type(attempt->alg, type)->class;
	size_t len = sizeof(struct ringnl_wire_message) + arg_count * sizeof(__be32);
	struct ringnl_packet *packet = ringnl_packet_alloc(attempt->node, RINGNL_KIND_MESSAGE, len);
	u64 round = ringnl_waits_for_round(attempt->alg, class) ? attempt->self.round + 1 : 0;

	if (unlikely(!packet)) {
		attempt->pending_abort_cause = RINGNL_CAUSE_NO_MEMORY;
		return NULL;
	}
	*(struct ringnl_wire_message *)packet->body = (struct ringnl_wire_message){
		.attempt = cpu_to_be64(attempt->id),
		.round = cpu_to_be64(round),
		.type = type,
		.class = class,
		.port = port,
	};
	return packet;
}

static __always_inline void send_message(struct ringnl_attempt *attempt, u32 port,
					 struct ringnl_packet *packet)
{
	struct ringnl_wire_message *wire = (void *)packet->body;
	struct ringnl_peer *peer = get_port_peer(attempt, port);
	struct ringnl_node *node = attempt->node;

	attempt->sent_count[wire->class]++;
	node->stats->messages_sent[wire->class]++;
	ringnl_measure_send(attempt, peer, wire,
			    ringnl_count_trailing_be32(sizeof(*wire), packet->len));
	if (ringnl_survives_crashes(attempt->alg))
		attempt->membership->in_flight[port]++;
	if (unlikely(node->tracing)) {
		const struct ringnl_msg msg = ringnl_parse_message(wire, packet->len);

		ringnl_trace_emit(attempt, RINGNL_STEP_SEND, port, peer, &msg);
	}
	ringnl_stream_send(node, peer, packet);
}

void ringnl_send_args(struct ringnl_self *self, u32 port, u32 type, const u32 *args, u32 arg_count)
{
	struct ringnl_packet *packet = alloc_message(get_attempt(self), port, type, arg_count);

	if (unlikely(!packet))
		return;
	for (u32 i = 0; i < arg_count; i++)
		((struct ringnl_wire_message *)packet->body)->args[i] = cpu_to_be32(args[i]);
	send_message(get_attempt(self), port, packet);
}

void ringnl_forward(struct ringnl_self *self, u32 port, const struct ringnl_msg *msg)
{
	struct ringnl_packet *packet = alloc_message(get_attempt(self), port, msg->type,
						     msg->arg_count);

	if (unlikely(!packet))
		return;
	for (u32 i = 0; i < msg->arg_count; i++)
		((struct ringnl_wire_message *)packet->body)->args[i] = msg->wire->args[i];
	send_message(get_attempt(self), port, packet);
}

static void set_leader(struct ringnl_attempt *attempt, u32 leader)
{
	bool is_leader = leader == attempt->node->config.id;

	attempt->leader = leader;
	ringnl_trace_value(attempt, RINGNL_STEP_DECIDE, leader);
	ringnl_trace_value(attempt, RINGNL_STEP_ROLE,
			   is_leader ? RINGNL_ROLE_LEADER : RINGNL_ROLE_FOLLOWER);
}

void ringnl_decide(struct ringnl_self *self, u32 leader)
{
	get_attempt(self)->decided_round = self->round;
	set_leader(get_attempt(self), leader);
}

void ringnl_win(struct ringnl_self *self)
{
	struct ringnl_attempt *attempt = get_attempt(self);
	u32 id = attempt->node->config.id;

	if (attempt->has_won)
		return;
	attempt->has_won = true;
	attempt->has_disagreement |= !!attempt->leader;
	ringnl_decide(self, id);
	ringnl_send(self, RINGNL_NEXT, RINGNL_ANNOUNCE, id);
}

static void receive_announce(struct ringnl_attempt *attempt, const struct ringnl_msg *msg)
{
	u32 leader = ringnl_arg(msg, 0);

	if (attempt->has_won) {
		attempt->has_disagreement |= leader != attempt->leader;
		return;
	}
	attempt->has_disagreement |= !!attempt->leader;
	set_leader(attempt, leader);
	ringnl_forward(&attempt->self, RINGNL_NEXT, msg);
}

void ringnl_alg_deliver(struct ringnl_attempt *attempt, struct ringnl_peer *from,
			const struct ringnl_msg *msg)
{
	struct ringnl_node *node = attempt->node;
	u32 port = ringnl_is_on_ring(attempt->alg) ? ringnl_opposite(msg->wire->port) :
						     ringnl_get_peer_index(node, from);

	attempt->received_count++;
	node->stats->messages_received[msg->wire->class]++;
	ringnl_measure_receive(attempt, from, msg->wire);
	if (ringnl_survives_crashes(attempt->alg))
		attempt->membership->in_flight[port]--;
	if (unlikely(node->tracing))
		ringnl_trace_emit(attempt, RINGNL_STEP_RECEIVE, port, from, msg);
	if (msg->type == RINGNL_ANNOUNCE)
		receive_announce(attempt, msg);
	else
		attempt->alg->receive(&attempt->self, port, msg);
}

void ringnl_too_slow(struct ringnl_self *self)
{
	get_attempt(self)->pending_abort_cause = RINGNL_CAUSE_SLOW;
}

void ringnl_give_up(struct ringnl_self *self)
{
	get_attempt(self)->pending_abort_cause = RINGNL_CAUSE_GAVE_UP;
}

u32 ringnl_draw(struct ringnl_self *self, u64 bound)
{
	u32 random = ringnl_splitmix(&get_attempt(self)->rng_state) >> 32;

	return bound && bound <= U32_MAX ? random % (u32)bound : random;
}

void ringnl_wake_after(struct ringnl_self *self, u64 round)
{
	get_attempt(self)->wake_at = ringnl_max(round, self->round + 1);
}

void ringnl_wake_at(struct ringnl_self *self, u64 time_ns)
{
	get_attempt(self)->wake_at = time_ns;
}

u64 ringnl_get_time_ns(const struct ringnl_self *self)
{
	return get_attempt(self)->node->now_ns;
}

bool ringnl_has_edge(const struct ringnl_self *self, u32 port)
{
	const struct ringnl_attempt *attempt = get_attempt(self);
	const struct ringnl_peer *peer = get_port_peer(attempt, port);

	if (peer->is_self)
		return false;
	if (ringnl_get_graph(attempt))
		return ringnl_set_has(&ringnl_get_graph(attempt)->edges, port);
	return attempt->membership ? peer == attempt->next || peer == attempt->prev : peer->is_edge;
}

u32 ringnl_port_id(const struct ringnl_self *self, u32 port)
{
	return get_port_peer(get_attempt(self), port)->id;
}

void ringnl_show_role(struct ringnl_self *self, enum ringnl_role role)
{
	const struct ringnl_attempt *attempt = get_attempt(self);

	/* The announcement may precede the last round. Only a crash can undo a decision. */
	if (unlikely(attempt->node->tracing) &&
	    (!attempt->leader || ringnl_survives_crashes(attempt->alg)))
		ringnl_trace_emit(attempt, RINGNL_STEP_ROLE, role, NULL, NULL);
}

void ringnl_show_phase(struct ringnl_self *self, u32 phase)
{
	ringnl_trace_value(get_attempt(self), RINGNL_STEP_PHASE, phase);
}

void ringnl_show_parent(struct ringnl_self *self, u32 port)
{
	const struct ringnl_attempt *attempt = get_attempt(self);

	if (unlikely(attempt->node->tracing))
		ringnl_trace_emit(attempt, RINGNL_STEP_PARENT, port, get_port_peer(attempt, port),
				  NULL);
}
