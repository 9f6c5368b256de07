// SPDX-License-Identifier: GPL-2.0-only
#include "conflict.h"
#include "util/clock.h"
#include "config/run_options.h"

#define FAST_INTERVAL_NS (50 * NSEC_PER_MSEC)
#define SLOW_INTERVAL_NS NSEC_PER_SEC

/* Consecutive unanswered probes that clear an address: initially, and after a conflict. */
#define PROBE_COUNT 4
#define RECOVERY_PROBE_COUNT 3

/*
 * An IPv6 announcement is indistinguishable from a reply. Those of a holder whose lease frames do
 * not reach this host span at most five intervals before they pause for more than PROBE_COUNT.
 */
#define MIN_REPLY_COUNT 6

/* An older result may predate the time at which the switch port began to forward. */
#define MAX_RESULT_AGE_NS NSEC_PER_SEC

/* By then a new holder has finished probing, and its predecessor's frames have arrived. */
#define HOLDER_SETTLE_NS ((MIN_REPLY_COUNT + 2) * FAST_INTERVAL_NS)

static void set_state(struct ringnl_probe *probe, enum ringnl_probe_state state, u64 now_ns)
{
	*probe = (struct ringnl_probe){ .state = state,
					.update_time_ns = now_ns,
					.mac = probe->mac };
}

void ringnl_conflicts_set(struct ringnl_conflicts *conflicts,
			  const struct ringnl_addresses *addresses, bool is_disabled)
{
	const struct ringnl_conflicts old = *conflicts;

	conflicts->addresses = *addresses;
	conflicts->is_disabled = is_disabled;
	for (u32 i = 0; i < addresses->count; i++) {
		int old_index = ringnl_find_assignment(&old.addresses, &addresses->address[i]);

		if (is_disabled)
			set_state(&conflicts->probe[i], RINGNL_PROBE_IN_SERVICE, 0);
		else if (old_index < 0)
			set_state(&conflicts->probe[i], RINGNL_PROBE_RUNNING,
				  ringnl_get_boottime_ns());
		else
			conflicts->probe[i] = old.probe[old_index];
	}
}

void ringnl_conflicts_update(struct ringnl_conflicts *conflicts,
			     const struct ringnl_lease_state *lease, u64 added_mask, u64 now_ns)
{
	bool is_in_service;

	if (!conflicts->has_lease_state || lease->token != conflicts->holder_token)
		conflicts->settle_time_ns = conflicts->has_lease_state ? now_ns + HOLDER_SETTLE_NS :
									 now_ns;
	conflicts->holder_token = lease->token;
	conflicts->has_lease_state = true;
	conflicts->has_other_holder = lease->holder && !lease->held;
	is_in_service = conflicts->has_other_holder && now_ns >= conflicts->settle_time_ns;

	for (u32 i = 0; i < conflicts->addresses.count; i++) {
		struct ringnl_probe *probe = &conflicts->probe[i];

		if (probe->state == RINGNL_PROBE_IN_SERVICE ||
		    probe->state == RINGNL_PROBE_CONFLICT)
			continue;
		if (is_in_service || ringnl_has_bit(added_mask, i))
			set_state(probe, RINGNL_PROBE_IN_SERVICE, now_ns);
		else if (lease->held && probe->state == RINGNL_PROBE_CLEAR &&
			 now_ns > probe->update_time_ns + MAX_RESULT_AGE_NS)
			set_state(probe, RINGNL_PROBE_RUNNING, now_ns);
	}
}

u64 ringnl_conflicts_get_mask(const struct ringnl_conflicts *conflicts,
			      enum ringnl_probe_state state)
{
	u64 mask = 0;

	for (u32 i = 0; i < conflicts->addresses.count; i++)
		mask |= (u64)(conflicts->probe[i].state == state) << i;
	return mask;
}

/* @mac is 0 without a reply. @is_served: this host has had the address since the last read. */
static void record_reply(struct ringnl_probe *probe, u64 mac, bool is_served, u64 now_ns)
{
	bool is_running = probe->state == RINGNL_PROBE_RUNNING;

	if (!is_running && probe->state != RINGNL_PROBE_CONFLICT && !is_served)
		return;
	if (mac) {
		probe->mac = mac;
		probe->unanswered_count = 0;
		if (!is_running || ++probe->reply_count >= MIN_REPLY_COUNT)
			set_state(probe, RINGNL_PROBE_CONFLICT, now_ns);
	} else if (is_running) {
		if (probe->unanswered_count++ == PROBE_COUNT)
			set_state(probe, RINGNL_PROBE_CLEAR, now_ns);
	} else if (probe->state == RINGNL_PROBE_CONFLICT &&
		   ++probe->unanswered_count == RECOVERY_PROBE_COUNT) {
		/* The link may have been down, so time 0 marks the result as stale. */
		set_state(probe, RINGNL_PROBE_CLEAR, 0);
	}
}

static u64 get_deadline(const struct ringnl_conflicts *conflicts, u64 added_mask, u64 now_ns)
{
	if (conflicts->is_disabled)
		return RINGNL_NEVER;
	if (ringnl_conflicts_get_mask(conflicts, RINGNL_PROBE_RUNNING))
		return conflicts->read_time_ns + FAST_INTERVAL_NS;
	/* The holder's first read discards the frames recorded from its predecessor. */
	if (added_mask && conflicts->read_time_ns < conflicts->settle_time_ns)
		return conflicts->settle_time_ns;
	if (added_mask || ringnl_conflicts_get_mask(conflicts, RINGNL_PROBE_CONFLICT))
		return conflicts->read_time_ns + SLOW_INTERVAL_NS;
	/* Wake up so that ringnl_conflicts_update() marks them as in service. */
	if (now_ns < conflicts->settle_time_ns &&
	    ringnl_conflicts_get_mask(conflicts, RINGNL_PROBE_CLEAR))
		return conflicts->settle_time_ns;
	return RINGNL_NEVER;
}

u64 ringnl_conflicts_step(struct ringnl_conflicts *conflicts, struct ringnl_client *client,
			  const char *ring, u64 added_mask, u64 now_ns)
{
	u64 served_mask = conflicts->read_time_ns >= conflicts->settle_time_ns ? added_mask : 0;
	u64 deadline_ns = get_deadline(conflicts, added_mask, now_ns);
	struct ringnl_conflict_macs replies;
	u64 probe_mask, paused_mask = 0;

	if (now_ns < deadline_ns)
		return deadline_ns;
	conflicts->read_time_ns = now_ns;
	probe_mask = ringnl_conflicts_get_mask(conflicts, RINGNL_PROBE_CONFLICT);
	/* Another holder's announcements would count as replies, and it does its own probing. */
	if (conflicts->has_other_holder)
		paused_mask = ringnl_conflicts_get_mask(conflicts, RINGNL_PROBE_RUNNING);
	else
		probe_mask |= ringnl_conflicts_get_mask(conflicts, RINGNL_PROBE_RUNNING);
	if (ringnl_client_probe(client, ring, probe_mask, &replies))
		paused_mask = U64_MAX;
	for (u32 i = 0; i < conflicts->addresses.count; i++) {
		if (ringnl_has_bit(paused_mask, i))
			conflicts->probe[i].unanswered_count = 0;
		else
			record_reply(&conflicts->probe[i], replies.mac[i],
				     ringnl_has_bit(served_mask, i), now_ns);
	}
	/* Let the caller update the eligibility and the addresses first. */
	return now_ns;
}

const char *ringnl_conflicts_describe(const struct ringnl_conflicts *conflicts)
{
	for (u32 i = 0; i < conflicts->addresses.count; i++) {
		if (conflicts->probe[i].state == RINGNL_PROBE_CONFLICT)
			return ringnl_sprintf("%s is in use by %s, which is not a member",
					      ringnl_format_address(
						      &conflicts->addresses.address[i]),
					      ringnl_format_mac(conflicts->probe[i].mac));
	}
	return nullptr;
}
