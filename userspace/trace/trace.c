// SPDX-License-Identifier: GPL-2.0-only
/* Messages are formatted from their struct ringnl_msg_type, so no algorithm is special here. */
#include <stdio.h>
#include <stdlib.h>

#include "output/counters.h"
#include "output/fault.h"
#include "output/output.h"
#include "trace.h"

static const char *const step_names[] = {
	[RINGNL_STEP_BEGIN] = "begin",
	[RINGNL_STEP_SEND] = "send",
	[RINGNL_STEP_RECEIVE] = "receive",
	[RINGNL_STEP_ROUND] = "round",
	[RINGNL_STEP_TIMER] = "timer",
	[RINGNL_STEP_ROLE] = "role",
	[RINGNL_STEP_PHASE] = "phase",
	[RINGNL_STEP_PARENT] = "parent",
	[RINGNL_STEP_DECIDE] = "decide",
	[RINGNL_STEP_ABORT] = "void",
	[RINGNL_STEP_CRASH] = "crash",
	[RINGNL_STEP_LOSE] = "lose",
	[RINGNL_STEP_RESTART] = "restart",
	[RINGNL_STEP_PARTITION] = "partition",
	[RINGNL_STEP_HEAL] = "heal",
	[RINGNL_STEP_ADD_EDGE] = "add_edge",
	[RINGNL_STEP_REMOVE_EDGE] = "remove_edge",
	[RINGNL_STEP_ATTEMPT] = "attempt",
	[RINGNL_STEP_STATE] = "state",
};

const char *const ringnl_step_value_keys[__RINGNL_STEP_COUNT] = {
	[RINGNL_STEP_BEGIN] = "position", [RINGNL_STEP_SEND] = "port",
	[RINGNL_STEP_RECEIVE] = "port",	  [RINGNL_STEP_ROUND] = "late_ns",
	[RINGNL_STEP_PHASE] = "phase",	  [RINGNL_STEP_DECIDE] = "leader",
	[RINGNL_STEP_PARTITION] = "part", [RINGNL_STEP_STATE] = "timer",
};

static const char *const role_names[] = { RINGNL_ROLES(RINGNL_ROW_NAME) };

/* NULL for a role that the preceding DECIDE step already implies. */
static const char *const role_descriptions[ARRAY_SIZE(role_names)] = {
	[RINGNL_ROLE_IDLE] = "is idle",
	[RINGNL_ROLE_CANDIDATE] = "is a candidate",
	[RINGNL_ROLE_DEFEATED] = "is no longer a candidate",
	[RINGNL_ROLE_RELAY] = "only relays from now on",
	[RINGNL_ROLE_HOLDER] = "holds a token",
};

int ringnl_parse_step(const char *name)
{
	int step = RINGNL_STEP_ABORT;

	while (step >= 0 && strcmp(name, step_names[step]))
		step--;
	return step;
}

enum ringnl_role ringnl_parse_role(const char *name)
{
	enum ringnl_role role = ARRAY_SIZE(role_names) - 1;

	while (role && strcasecmp(name, role_names[role]))
		role--;
	return role;
}

static bool has_message(const struct ringnl_record *record)
{
	return record->step == RINGNL_STEP_SEND || record->step == RINGNL_STEP_RECEIVE ||
	       record->step == RINGNL_STEP_LOSE;
}

/* record->value is the receiver's port in a RECEIVE, and otherwise the sender's. */
static bool is_clockwise(const struct ringnl_record *record)
{
	return (record->value == RINGNL_NEXT) != (record->step == RINGNL_STEP_RECEIVE);
}

static void write_json_theory(const struct ringnl_record_header *header)
{
	const struct ringnl_alg *alg = header->alg;

	if (header->theory.kind) {
		ringnl_out_open_object("theory");
		ringnl_emit_string("kind", nullptr,
				   ringnl_get_prediction_name(header->theory.kind));
		ringnl_emit_real("messages", nullptr, header->theory.value, 4);
		ringnl_out_close();
	}
	if (alg->most_messages && !header->edge_count &&
	    ringnl_is_started_by_all(alg, RINGNL_INITIATORS_DEFAULT))
		ringnl_emit_id("worst_case", nullptr,
			       alg->most_messages(header->node_count, header->node_count));
}

static void write_json_header(const struct ringnl_record_header *header)
{
	static const char *const topologies[] = {
		[RINGNL_TOPOLOGY_ONE_WAY] = "one_way",
		[RINGNL_TOPOLOGY_TWO_WAY] = "two_way",
		[RINGNL_TOPOLOGY_GRAPH] = "graph",
		[RINGNL_TOPOLOGY_MEMBERS] = "members",
	};

	ringnl_out_open_object(nullptr);
	ringnl_emit_string("format", nullptr, "ringnl-trace");
	ringnl_emit_id("version", nullptr, RINGNL_TRACE_VERSION);
	ringnl_emit_string("source", nullptr, header->is_from_kernel ? "kernel" : "sim");
	if (header->ring)
		ringnl_emit_string("ring", nullptr, header->ring);
	ringnl_emit_string("alg", nullptr, header->alg->name);
	ringnl_emit_string("summary", nullptr, header->alg->summary);
	ringnl_emit_string("topology", nullptr, topologies[header->alg->topology]);
	ringnl_emit_bool("has_rounds", nullptr, header->alg->timing == RINGNL_TIMING_ROUNDS);
	ringnl_emit_id("seed", nullptr, header->seed);
	ringnl_emit_ids("ids", nullptr, header->ids, header->node_count);
	if (header->capacities)
		ringnl_emit_ids("capacities", nullptr, header->capacities, header->node_count);
	ringnl_out_open_list("edges");
	for (const struct ringnl_edge *edge = header->edges;
	     edge < header->edges + header->edge_count; edge++)
		ringnl_emit_ids(nullptr, nullptr, (const u32[]){ edge->a, edge->b }, 2);
	ringnl_out_close();
	write_json_theory(header);
	ringnl_out_close();
}

static void write_json_message(const struct ringnl_alg *alg, const struct ringnl_record *record)
{
	const struct ringnl_msg_type *type = ringnl_get_msg_type(alg, record->type);

	if (ringnl_is_on_ring(alg))
		ringnl_emit_bool("clockwise", nullptr, is_clockwise(record));
	ringnl_out_open_object("message");
	ringnl_emit_string("type", nullptr, type->name);
	ringnl_emit_string("class", nullptr, ringnl_class_names[type->class]);
	ringnl_out_open_object("fields");
	if (type->is_list)
		ringnl_out_open_list(type->fields[0]);
	for (u32 i = 0; i < record->arg_count; i++)
		ringnl_emit_id(type->fields[type->is_list ? 0 : i], nullptr,
			       be32_to_cpu(record->args[i]));
	if (type->is_list)
		ringnl_out_close();
	ringnl_out_close();
	ringnl_out_close();
}

static void write_json(const struct ringnl_record_header *header,
		       const struct ringnl_record *record, u32 attempt)
{
	ringnl_out_open_object(nullptr);
	ringnl_emit_string("step", nullptr, step_names[record->step]);
	ringnl_emit_id("time_ns", nullptr, record->time_ns);
	ringnl_emit_id("node", nullptr, header->ids[record->node_index]);
	if (attempt)
		ringnl_emit_id("attempt", nullptr, attempt);
	if (record->round)
		ringnl_emit_id("round", nullptr, record->round);
	if (has_message(record) || record->step == RINGNL_STEP_PARENT ||
	    record->step == RINGNL_STEP_ADD_EDGE || record->step == RINGNL_STEP_REMOVE_EDGE)
		ringnl_emit_id("peer", nullptr, header->ids[record->peer_index]);

	if (has_message(record))
		write_json_message(header->alg, record);
	else if (record->step == RINGNL_STEP_STATE)
		ringnl_state_write_json(header->alg, record);
	else if (ringnl_step_value_keys[record->step])
		ringnl_emit_id(ringnl_step_value_keys[record->step], nullptr, record->value);
	else if (record->step == RINGNL_STEP_ROLE)
		ringnl_emit_string("role", nullptr, role_names[record->value]);
	else if (record->step == RINGNL_STEP_ABORT)
		ringnl_emit_string("cause", nullptr, ringnl_get_cause_name(record->value));
	if (record->step == RINGNL_STEP_ABORT)
		ringnl_emit_string("text", nullptr, ringnl_describe_abort(record->value));
	ringnl_out_close();
}

static void write_text_header(const struct ringnl_record_header *header)
{
	printf("%s: %s\nclockwise:", header->alg->name, header->alg->summary);
	for (u32 index = 0; index < header->node_count; index++)
		printf(" %u", header->ids[index]);
	printf("\n\n");
}

static void write_text_message(const struct ringnl_alg *alg, const struct ringnl_record *record)
{
	const struct ringnl_msg_type *type = ringnl_get_msg_type(alg, record->type);

	printf("%s", type->name);
	for (u32 i = 0; i < record->arg_count; i++) {
		fputs(i ? ", " : "(", stdout);
		if (!i || !type->is_list)
			printf("%s ", type->fields[i]);
		printf("%u", be32_to_cpu(record->args[i]));
	}
	if (record->arg_count)
		putchar(')');
}

const char *ringnl_describe_abort(enum ringnl_cause cause)
{
	static const char *const descriptions[__RINGNL_CAUSE_COUNT] = {
		[RINGNL_CAUSE_LATE] = "a message missed its round",
		[RINGNL_CAUSE_SKEW] = "the skew between the nodes' rounds is too large",
		[RINGNL_CAUSE_SLOW] = "a message took longer than the algorithm allows",
		[RINGNL_CAUSE_GAVE_UP] = "too many phases had no winner",
		[RINGNL_CAUSE_RESTARTED] = "a peer has restarted",
		[RINGNL_CAUSE_PREV_TIMEOUT] = "its previous neighbour timed out",
		[RINGNL_CAUSE_UNKNOWN_ATTEMPT] = "a node is no longer part of the attempt",
		[RINGNL_CAUSE_NO_REPLY] = "a peer does not reply",
		[RINGNL_CAUSE_BUSY] = "another call has priority",
		[RINGNL_CAUSE_TOO_LONG] = "the election would exceed its timeout",
		[RINGNL_CAUSE_TIMEOUT] = "the election timed out",
		[RINGNL_CAUSE_GRAPH_CHANGED] = "the graph has changed",
		[RINGNL_CAUSE_GRAPH_SPLIT] = "the graph has split",
	};

	return descriptions[cause] ?: ringnl_get_cause_name(cause);
}

static void write_text_step(const struct ringnl_record_header *header,
			    const struct ringnl_record *record, u32 attempt)
{
	u32 id = header->ids[record->node_index], peer = header->ids[record->peer_index];
	bool has_superpeers = header->alg->winner == RINGNL_WINNER_SEVERAL;
	const char *title = has_superpeers ? "superpeer" : "leader";

	printf("node %u ", id);
	switch (record->step) {
	case RINGNL_STEP_BEGIN:
		printf("begins");
		break;
	case RINGNL_STEP_SEND:
	case RINGNL_STEP_RECEIVE:
		fputs(record->step == RINGNL_STEP_SEND ? "sends " : "receives ", stdout);
		write_text_message(header->alg, record);
		printf(" %s %u", record->step == RINGNL_STEP_SEND ? "to" : "from", peer);
		if (ringnl_is_on_ring(header->alg) && !is_clockwise(record))
			printf(", anticlockwise");
		break;
	case RINGNL_STEP_LOSE:
		printf("must send ");
		write_text_message(header->alg, record);
		printf(" to %u again: the network loses it", peer);
		break;
	case RINGNL_STEP_TIMER:
		printf("times out");
		break;
	case RINGNL_STEP_ROLE:
		printf("%s", role_descriptions[record->value]);
		break;
	case RINGNL_STEP_PHASE:
		printf("enters phase %llu", record->value);
		break;
	case RINGNL_STEP_PARENT:
		printf("takes %u as its parent", peer);
		break;
	case RINGNL_STEP_DECIDE:
		if (record->value == id)
			printf("decides that it is %s %s", has_superpeers ? "a" : "the", title);
		else
			printf("decides that its %s is %llu", title, record->value);
		break;
	case RINGNL_STEP_STATE:
		ringnl_state_write_text(header->alg, record);
		break;
	case RINGNL_STEP_ABORT:
		printf("aborts %s: %s", attempt ? "the attempt" : "discovery",
		       ringnl_describe_abort(record->value));
		break;
	case RINGNL_STEP_CRASH:
		printf("crashes");
		break;
	case RINGNL_STEP_RESTART:
		printf("restarts");
		break;
	case RINGNL_STEP_PARTITION:
		printf("is partitioned from all nodes outside part %llu", record->value);
		break;
	case RINGNL_STEP_HEAL:
		printf("is no longer partitioned");
		break;
	case RINGNL_STEP_ADD_EDGE:
		printf("gains an edge to %u", peer);
		break;
	case RINGNL_STEP_REMOVE_EDGE:
		printf("loses its edge to %u", peer);
		break;
	}
}

static void write_text(struct ringnl_trace_writer *writer, const struct ringnl_record *record,
		       u32 attempt)
{
	bool shows_round = has_message(record) ||
			   (record->step == RINGNL_STEP_DECIDE &&
			    record->value == writer->header.ids[record->node_index]);

	if (record->step == RINGNL_STEP_ROUND ||
	    (record->step == RINGNL_STEP_ROLE && !role_descriptions[record->value]))
		return;
	if (attempt > writer->shown_attempt) {
		if (attempt > 1)
			printf("\nattempt %u\n", attempt);
		writer->shown_attempt = attempt;
	}
	printf("%12s  ", ringnl_format_duration(record->time_ns));
	if (writer->header.alg->timing == RINGNL_TIMING_ROUNDS)
		printf("%-10s ", shows_round && record->round ?
					 ringnl_sprintf("round %llu", record->round) :
					 "");
	write_text_step(&writer->header, record, attempt);
	if (attempt && attempt < writer->shown_attempt)
		printf(" (still in attempt %u)", attempt);
	putchar('\n');
}

/* Returns 0 for an attempt that has not passed discovery, which the outcome does not count. */
static u32 get_attempt_number(struct ringnl_trace_writer *writer,
			      const struct ringnl_record *record)
{
	u64 attempt_id = record->attempt;

	for (u32 number = writer->attempt_count; number; number--)
		if (writer->attempt_ids[number - 1] == attempt_id)
			return number;
	/* A recording lacks the ATTEMPT step if its module has no such tracepoint. */
	if (record->step != RINGNL_STEP_ATTEMPT && record->step != RINGNL_STEP_BEGIN)
		return 0;
	writer->attempt_ids = ringnl_grow_array(writer->attempt_ids, writer->attempt_count,
						sizeof(attempt_id));
	writer->attempt_ids[writer->attempt_count] = attempt_id;
	return ++writer->attempt_count;
}

static void write_header(struct ringnl_recorder *recorder,
			 const struct ringnl_record_header *header)
{
	struct ringnl_trace_writer *writer = (struct ringnl_trace_writer *)recorder;

	writer->header = *header;
	writer->states = ringnl_check_alloc(calloc(header->node_count, sizeof(*writer->states)));
	if (writer->is_json)
		write_json_header(header);
	else
		write_text_header(header);
	ringnl_out_check_error();
}

static void write_step(struct ringnl_recorder *recorder, const struct ringnl_record *record)
{
	RINGNL_TEXT_SCOPE();
	struct ringnl_trace_writer *writer = (struct ringnl_trace_writer *)recorder;
	u32 attempt = get_attempt_number(writer, record);

	if (record->step == RINGNL_STEP_ATTEMPT ||
	    !ringnl_state_apply_step(&writer->states[record->node_index], record))
		return;
	writer->step_count += record->step != RINGNL_STEP_STATE;
	if (writer->step_count > writer->max_steps)
		return;
	if (writer->is_json)
		write_json(&writer->header, record, attempt);
	else
		write_text(writer, record, attempt);
	ringnl_out_check_error();
}

struct ringnl_trace_writer ringnl_trace_writer_create(bool is_json)
{
	return (struct ringnl_trace_writer){ .recorder = { write_header, write_step },
					     .is_json = is_json,
					     .max_steps = RINGNL_NEVER };
}

void ringnl_trace_mark_last_line(bool succeeded, u64 time_ns)
{
	ringnl_emit_string("step", nullptr, succeeded ? "outcome" : "failure");
	ringnl_emit_id("time_ns", nullptr, time_ns);
}

void ringnl_trace_writer_free(struct ringnl_trace_writer *writer)
{
	free(writer->states);
	free(writer->attempt_ids);
}
