// SPDX-License-Identifier: GPL-2.0-only
/* The caller starts attempts, all with the same seed, until one succeeds or the call fails. */
#include "assignment.h"
#include "call.h"
#include "call_traversal.h"
#include "graph.h"
#include "round_length.h"
#include "traversal.h"

#define MAX_ATTEMPTS 1024
#define MAX_FIXED_ROUND_ATTEMPTS 16 /* with --round, a retry cannot lengthen the round */

static bool is_running(const struct ringnl_node *node)
{
	return node->elect->call && node->elect->call->outcome.state == RINGNL_CALL_RUNNING;
}

static u64 get_deadline_ns(const struct ringnl_call *call)
{
	return ringnl_add_saturating(call->start_time_ns,
				     call->params.timeout_ns ?: RINGNL_DEFAULT_TIMEOUT_NS);
}

u64 ringnl_call_get_remaining_ns(const struct ringnl_node *node)
{
	return ringnl_max(get_deadline_ns(node->elect->call), node->now_ns) - node->now_ns;
}

bool ringnl_is_own_call(const struct ringnl_node *node, u64 attempt_id)
{
	return node->elect->call &&
	       node->elect->call->outcome.call_id == RINGNL_GET_CALL_ID(attempt_id);
}

const struct ringnl_outcome *ringnl_elect_get_outcome(const struct ringnl_node *node)
{
	return node->elect->call ? &node->elect->call->outcome : NULL;
}

void ringnl_call_finish(struct ringnl_node *node, enum ringnl_call_state state)
{
	struct ringnl_call *call = node->elect->call;

	call->outcome.state = state;
	call->outcome.elapsed_ns = node->now_ns - call->start_time_ns;
	if (call->params.alg->timing != RINGNL_TIMING_ASYNC)
		call->outcome.round_ns = call->timing.round_ns;
}

static void fail_call(struct ringnl_node *node)
{
	ringnl_call_finish(node, RINGNL_CALL_FAILED);
	node->elect->call->outcome.leader = 0;
	ringnl_host_emit_event(node, RINGNL_EVENT_FAILED, NULL);
}

static bool lacks_majority(const struct ringnl_node *node)
{
	const struct ringnl_call *call = node->elect->call;

	return node->config.has_members && !call->params.minority &&
	       node->config.peer_count - call->outcome.excluded_count < ringnl_get_majority(node);
}

/* Returns a fault if too many members are excluded. */
struct ringnl_fault ringnl_call_check_majority(const struct ringnl_node *node)
{
	const struct ringnl_call *call = node->elect->call;
	struct ringnl_fault fault = call->exclusion_fault;

	if (!lacks_majority(node))
		return (struct ringnl_fault){};
	fault.detail = fault.cause;
	fault.cause = RINGNL_CAUSE_NO_MAJORITY;
	fault.value = node->config.peer_count - call->outcome.excluded_count;
	fault.limit = node->config.peer_count;
	return fault;
}

static void start_attempt(struct ringnl_node *node)
{
	struct ringnl_call *call = node->elect->call;
	u64 attempt_id = call->outcome.call_id + ++call->serial;
	struct ringnl_wire_discover discover = {
		.attempt = cpu_to_be64(attempt_id),
		.list_hash = cpu_to_be64(node->list_hash),
		.caller = cpu_to_be32(node->config.id),
		.min_id = cpu_to_be32(U32_MAX),
		.flags = call->is_reelection ? RINGNL_TRAVERSAL_REELECTION : 0,
	};
	struct ringnl_attempt *attempt;

	if (call->params.alg->topology == RINGNL_TOPOLOGY_GRAPH && node->config.has_links)
		call->is_graph = true;
	attempt = ringnl_attempt_begin(node, call->params.alg, attempt_id, &call->excluded,
				       call->is_graph ? &call->route : NULL, 0);
	if (!attempt) {
		call->outcome.fault = ringnl_make_fault(node, RINGNL_CAUSE_NO_MEMORY, NULL);
		fail_call(node);
		return;
	}
	attempt->caller = node->config.id;
	attempt->is_reelection = call->is_reelection;
	node->expects_loss = call->timing.is_lossy;
	call->expected_kind = RINGNL_KIND_DISCOVER;
	call->traversal_start_ns = node->now_ns;
	call->next_termination_ns = 0;
	memcpy(discover.alg, attempt->alg->name, sizeof(discover.alg));
	ringnl_forward_discover(attempt, &discover, 0);
}

static void exclude_member(struct ringnl_node *node, const struct ringnl_peer *member)
{
	ringnl_set_add(&node->elect->call->excluded, ringnl_get_peer_index(node, member));
	node->elect->call->outcome.excluded_count++;
	ringnl_call_exclude_detours(node);
}

/*
 * Exclude the far end of a failed link, or the near end if the far end is the caller. Returns false
 * if that is not another member, or is already excluded.
 */
static bool exclude_link_end(struct ringnl_node *node, const struct ringnl_fault *fault)
{
	u32 id = fault->other_id == node->config.id ? fault->id : fault->other_id;
	const struct ringnl_peer *member = ringnl_find_member(&node->config, id);
	struct ringnl_call *call = node->elect->call;

	if (!member || member->is_self ||
	    ringnl_set_has(&call->excluded, ringnl_get_peer_index(node, member)))
		return false;
	exclude_member(node, member);
	call->exclusion_fault = *fault;
	call->suspected_link.cause = RINGNL_CAUSE_NONE;
	return true;
}

/*
 * Lengthen the round after a timing fault, or exclude the member after a link failure. Returns true
 * if the call should retry.
 */
static bool prepare_retry(struct ringnl_node *node, struct ringnl_fault *fault)
{
	enum ringnl_cause_category category = ringnl_get_cause_category(fault->cause);
	struct ringnl_call *call = node->elect->call;

	/* Nodes that draw the same random numbers tie again, whatever the round length. */
	if (fault->cause == RINGNL_CAUSE_GAVE_UP && node->has_shared_seed)
		return false;
	if ((category == RINGNL_ERR_TIMING || category == RINGNL_ERR_NO_WINNER) &&
	    call->outcome.node_count) {
		fault->limit = ringnl_timing_get_retry_round_ns(call, fault);
		if (!call->params.round_ns) {
			call->timing.round_ns = fault->limit;
			return true;
		}
		/* Request immediate ACKs: one slow retransmission could outlast all attempts. */
		call->timing.is_lossy = true;
		return call->serial < MAX_FIXED_ROUND_ATTEMPTS + call->outcome.excluded_count;
	}
	if (category == RINGNL_ERR_LINK && node->config.has_members)
		return exclude_link_end(node, fault);
	if (fault->cause == RINGNL_CAUSE_GRAPH_CHANGED && fault->value && node->config.has_members)
		call->is_graph = call->params.alg->topology == RINGNL_TOPOLOGY_GRAPH;
	if (fault->cause == RINGNL_CAUSE_TOO_MANY_NODES)
		fault->limit = node->config.max_nodes;
	/* An immediate retry would run out of memory on the caller again. */
	if (fault->cause == RINGNL_CAUSE_NO_MEMORY && fault->id == node->config.id)
		return false;
	return category == RINGNL_ERR_TRANSIENT;
}

void ringnl_call_on_abort(struct ringnl_node *node, const struct ringnl_fault *fault)
{
	struct ringnl_call *call = node->elect->call;
	struct ringnl_fault *last_fault = &call->outcome.fault;

	*last_fault = *fault;
	if (!prepare_retry(node, last_fault) || call->serial == MAX_ATTEMPTS) {
		fail_call(node);
	} else if (lacks_majority(node) && !call->is_graph) { /* SURVEY may readmit members */
		*last_fault = ringnl_call_check_majority(node);
		fail_call(node);
	} else if (!call->is_suspended) {
		start_attempt(node);
	}
}

void ringnl_call_resume(struct ringnl_node *node)
{
	if (!is_running(node) || !node->elect->call->is_suspended)
		return;
	node->elect->call->is_suspended = false;
	start_attempt(node);
}

/* Other members may have failed too. Send to all now, so that their link timeouts overlap. */
void ringnl_call_on_link_suspected(struct ringnl_node *node, const struct ringnl_fault *fault)
{
	struct ringnl_call *call = node->elect->call;

	call->suspected_link = *fault;
	if (!node->config.has_members || call->has_pinged)
		return;
	call->has_pinged = true;
	for (u16 index = 0; index < node->config.peer_count; index++) {
		if (index != node->config.self && !ringnl_set_has(&call->excluded, index))
			ringnl_send_keepalive(node, &node->config.peers[index], 0);
	}
}

/* An algorithm that survives crashes continues, and TERMINATION bypasses the failed member. */
void ringnl_call_on_link_failed(struct ringnl_node *node, const struct ringnl_fault *fault)
{
	struct ringnl_call *call = node->elect->call;
	struct ringnl_attempt *attempt = node->elect->attempt;
	struct ringnl_fault abort_fault = *fault;

	if (!ringnl_survives_crashes(attempt->alg) || !exclude_link_end(node, fault))
		return;
	if (call->expected_kind != RINGNL_KIND_TERMINATION || lacks_majority(node)) {
		abort_fault.cause = RINGNL_CAUSE_UNKNOWN_ATTEMPT;
		ringnl_attempt_abort(node, &abort_fault);
		return;
	}
	call->outcome.node_count--;
	call->outcome.fault = *fault;
	call->send_receive_count = RINGNL_NEVER;
	attempt->has_lost_member = true;
	ringnl_attempt_set_excluded(attempt, &call->excluded);
	ringnl_call_send_termination(attempt);
}

void ringnl_call_run_timer(struct ringnl_node *node)
{
	struct ringnl_call *call = node->elect->call;

	if (!is_running(node))
		return;
	if (!ringnl_call_get_remaining_ns(node)) {
		struct ringnl_fault fault = call->suspected_link.cause ? call->suspected_link :
									 call->outcome.fault;

		fault.detail = fault.cause;
		fault.cause = RINGNL_CAUSE_TIMEOUT;
		fault.value = get_deadline_ns(call) - call->start_time_ns;
		ringnl_attempt_abort(node, &fault);
		return;
	}
	ringnl_request_timer(node, get_deadline_ns(call));
	if (call->next_termination_ns > node->now_ns)
		ringnl_request_timer(node, call->next_termination_ns);
	else if (call->next_termination_ns)
		ringnl_call_send_termination(node->elect->attempt);
}

static const char *validate_params(const struct ringnl_node *node,
				   const struct ringnl_elect_params *params)
{
	const struct ringnl_config *config = &node->config;
	const char *error = ringnl_elect_validate_params(params);

	if (error || config->has_members)
		return error;
	if (ringnl_survives_crashes(params->alg))
		return "this algorithm needs a member list: join with --members";
	if (params->watch_ns)
		return "--watch needs a member list: join with --members";
	if (params->alg->topology != RINGNL_TOPOLOGY_ONE_WAY && !config->has_static_prev)
		return "this algorithm needs a bidirectional ring: join with --prev or --members";
	return NULL;
}

static const char *check_busy(const struct ringnl_node *node)
{
	const struct ringnl_attempt *attempt = node->elect->attempt;

	if (!attempt || attempt->is_reelection)
		return NULL;
	if (!attempt->position)
		return "busy: an election called on this node is still running";
	if (attempt->caller > node->config.id)
		return "busy: an election called by a node with a higher id is still running";
	return NULL;
}

/* Aborts the node's current attempt, if any. Returns false and changes nothing without memory. */
static bool init_call(struct ringnl_node *node, const struct ringnl_elect_params *params)
{
	struct ringnl_call *call = node->elect->call ?: ringnl_host_alloc(node, sizeof(*call));
	struct ringnl_fault busy = ringnl_make_fault(node, RINGNL_CAUSE_BUSY, NULL);

	if (!call)
		return false;
	busy.other_id = node->config.id;
	if (node->elect->attempt)
		ringnl_attempt_abort(node, &busy);
	ringnl_assignment_free_list(node);
	node->elect->call = call;
	memset(call, 0, offsetof(struct ringnl_call, outcome.ids));
	call->params = *params;
	call->params.initiators = call->initiator_ids;
	for (u32 i = 0; i < params->initiator_count; i++)
		call->initiator_ids[i] = params->initiators[i];
	ringnl_call_reset_route(call);
	call->start_time_ns = node->now_ns;
	call->outcome.call_id = RINGNL_GET_CALL_ID(ringnl_host_get_random(node) | 1ULL << 16);
	call->outcome.seed = params->seed;
	call->outcome.has_rounds = params->alg->timing == RINGNL_TIMING_ROUNDS;
	memcpy(call->outcome.alg, params->alg->name, sizeof(call->outcome.alg));
	ringnl_request_timer(node, get_deadline_ns(call));
	return true;
}

int ringnl_elect_call(struct ringnl_node *node, const struct ringnl_elect_params *params,
		      u64 now_ns, const char **error)
{
	*error = validate_params(node, params);
	if (*error)
		return -EINVAL;
	*error = check_busy(node);
	if (*error)
		return -EBUSY;
	node->now_ns = now_ns;
	if (!init_call(node, params)) {
		*error = "out of memory";
		return -ENOMEM;
	}
	start_attempt(node);
	return 0;
}

/* A call by the failure detector. Excluding @excluded, if not NULL, saves a link timeout. */
void ringnl_call_reelection(struct ringnl_node *node, const struct ringnl_elect_params *params,
			    const struct ringnl_peer *excluded)
{
	if (!init_call(node, params))
		return;
	node->elect->call->is_reelection = true;
	if (excluded && !excluded->is_self && (params->minority || node->config.peer_count > 2))
		exclude_member(node, excluded);
	start_attempt(node);
}

void ringnl_elect_cancel(struct ringnl_node *node, u64 now_ns)
{
	node->now_ns = now_ns;
	if (is_running(node))
		ringnl_attempt_fail(node, RINGNL_CAUSE_CANCELLED, 0, 0);
}
