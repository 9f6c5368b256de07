// SPDX-License-Identifier: GPL-2.0-only
/* The voter never has promises to two members at once, and any two majorities share a voter. */
#include "internal.h"

/* The maximum by which one frame can raise highest_token above RINGNL_MAX_CLOCK_TOKEN. */
#define MAX_TOKEN_STEP 0x100000

static enum ringnl_verdict get_verdict(const struct ringnl_voter *voter,
				       enum ringnl_request_type type,
				       const struct ringnl_claim_id *claim, u64 now_ns)
{
	bool has_promise = now_ns < voter->promise_end_ns;

	if (now_ns < voter->abstain_end_ns)
		return RINGNL_VERDICT_ABSTAINS;
	if (has_promise && !ringnl_is_same_member(claim, &voter->promised))
		return RINGNL_VERDICT_PROMISED;
	if (type == RINGNL_REQUEST_PRE_VOTE)
		return RINGNL_VERDICT_GRANTED;
	if (ringnl_is_same_claim(claim, &voter->promised))
		return voter->released ? RINGNL_VERDICT_STALE_TOKEN : RINGNL_VERDICT_GRANTED;
	/* Otherwise a delayed renewal and release of an old token would cancel this promise. */
	if (has_promise && claim->token < voter->promised.token)
		return RINGNL_VERDICT_STALE_TOKEN;
	/* Not for renewals: another member's failed claim would remove a healthy holder. */
	if (type == RINGNL_REQUEST_CLAIM && claim->token <= voter->highest_token)
		return RINGNL_VERDICT_STALE_TOKEN;
	return RINGNL_VERDICT_GRANTED;
}

enum ringnl_verdict ringnl_voter_decide(struct ringnl_node *node, enum ringnl_request_type type,
					const struct ringnl_claim_id *claim, u64 lease_ns)
{
	struct ringnl_voter *voter = &node->config.lease->voter;
	enum ringnl_verdict verdict = get_verdict(voter, type, claim, node->now_ns);

	if (verdict != RINGNL_VERDICT_GRANTED || type == RINGNL_REQUEST_PRE_VOTE)
		return verdict;
	voter->promised = *claim;
	voter->released = false;
	voter->promise_end_ns = ringnl_max(voter->promise_end_ns, node->now_ns + lease_ns);
	voter->highest_token = ringnl_max(voter->highest_token, claim->token);
	return verdict;
}

void ringnl_voter_release(struct ringnl_node *node, const struct ringnl_claim_id *claim)
{
	struct ringnl_voter *voter = &node->config.lease->voter;

	/* The release may have overtaken its claim, which must then be refused. */
	if (claim->token > voter->highest_token)
		voter->highest_token = claim->token;
	if (!ringnl_is_same_claim(claim, &voter->promised))
		return;
	voter->released = true;
	voter->promise_end_ns = ringnl_min(voter->promise_end_ns, node->now_ns);
}

/* Returns the time until this voter can grant a request from any member. */
u64 ringnl_voter_get_wait_ns(const struct ringnl_node *node)
{
	const struct ringnl_voter *voter = &node->config.lease->voter;
	u64 end_ns = ringnl_max(voter->promise_end_ns, voter->abstain_end_ns);

	return ringnl_max(end_ns, node->now_ns) - node->now_ns;
}

/*
 * Rejects a @token above the limit, because one corrupt value could exhaust the token space. Unless
 * @token exceeds RINGNL_MAX_TOKEN, highest_token rises to the limit, so that this node catches up
 * in steps with a sender whose token is valid.
 */
bool ringnl_voter_check_token(struct ringnl_node *node, u64 token)
{
	struct ringnl_voter *voter = &node->config.lease->voter;
	u64 limit = ringnl_max(voter->highest_token, RINGNL_MAX_CLOCK_TOKEN) + MAX_TOKEN_STEP;

	if (token > RINGNL_MAX_TOKEN)
		return false;
	if (token <= limit)
		return true;
	voter->highest_token = limit;
	return false;
}

u64 ringnl_voter_get_next_token(struct ringnl_node *node)
{
	u64 clock = ringnl_min(ringnl_host_get_wall_clock_us(node), RINGNL_MAX_CLOCK_TOKEN);

	return ringnl_max(node->config.lease->voter.highest_token + 1, clock);
}
