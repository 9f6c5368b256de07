/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The decoded form of the nests CALL, FAULT, OUTCOME, STATS and CAMPAIGN, which the core and the
 * library share. Netlink carries only attributes, so the layout of these structures may change.
 */
#ifndef _UAPI_RINGNL_TYPES_H
#define _UAPI_RINGNL_TYPES_H

#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/kernel.h>
#include <linux/time64.h>
#else
#include <stdbool.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define U32_MAX ((u32)~0U)
#define U64_MAX ((u64)~0ULL)
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#endif

#include "ringnl.h"

#define RINGNL_NEVER U64_MAX

#define RINGNL_MIN_COMMAND_LEASE_NS (50ULL * NSEC_PER_MSEC)
#define RINGNL_DEFAULT_STOP_TIMEOUT_NS (10ULL * NSEC_PER_SEC)
#define RINGNL_HEARTBEAT_TIMEOUT_NS (3ULL * NSEC_PER_SEC)

/* The parameters of an election. Except in alg and seed, 0 selects the default. */
struct ringnl_elect_params {
	const struct ringnl_alg *alg; /* opaque outside the core; netlink carries its name */
	u64 seed;
	u64 round_ns;
	u64 timeout_ns;
	u64 watch_ns;
	bool minority;
	enum ringnl_initiator_mode initiator_mode;
	u32 leader_count;
	u32 leaders_ppm;
	u32 diameter;
	u32 max_peers;
	u32 initiator_count;
	const u32 *initiators;
};

static inline bool ringnl_has_leader_count(const struct ringnl_elect_params *params)
{
	return params->leader_count || params->leaders_ppm || params->max_peers;
}

/* enum ringnl_cause documents the meaning of the fields for each cause. */
struct ringnl_fault {
	enum ringnl_cause cause;
	enum ringnl_cause detail;
	u32 id;
	u32 other_id;
	u64 mac;
	u64 other_mac;
	u64 value;
	u64 limit;
};

struct ringnl_type_count {
	char name[RINGNL_TYPE_NAME_SIZE];
	u64 count;
};

/* The result and the ring-wide totals of a call. Only the caller has them. */
struct ringnl_outcome {
	u64 call_id;
	enum ringnl_call_state state;
	char alg[RINGNL_ALG_NAME_SIZE];
	bool has_rounds;
	bool has_message_measures; /* election_bits, causal_depth and types */
	bool has_sim_measures; /* max_link_queue and max_state_bits; never set by the kernel */
	u64 seed;
	u32 node_count;
	u32 excluded_count;
	u32 leader; /* 0 with several leaders */
	u32 superpeer_count; /* 0 with one leader */
	u32 attempt_count;
	u64 election_messages;
	u64 announce_messages;
	u64 election_bits;
	u64 causal_depth;
	u64 max_link_queue;
	u64 max_state_bits;
	u64 round_count;
	u64 round_ns;
	u64 frame_count;
	u64 elapsed_ns;
	struct ringnl_fault fault; /* the last one, even if the call then succeeded */
	u32 type_count;
	struct ringnl_type_count types[RINGNL_MAX_TYPES + 1]; /* the last for the announcement */
	u8 parts[RINGNL_MAX_IDS]; /* after GRAPH_SPLIT, by index in ids: equal within a part */
	/*
	 * Clockwise from the caller: the first RINGNL_MAX_IDS superpeers. With one leader, and
	 * after a failure, the ids of all nodes, if there are at most RINGNL_MAX_IDS.
	 */
	u32 id_count;
	u32 ids[RINGNL_MAX_IDS];
};

struct ringnl_stats {
	u64 frames_sent[__RINGNL_KIND_COUNT];
	u64 frames_received[__RINGNL_KIND_COUNT];
	u64 messages_sent[__RINGNL_CLASS_COUNT];
	u64 messages_received[__RINGNL_CLASS_COUNT];
	u64 dropped[__RINGNL_DROP_COUNT];
	u64 retransmissions;
	u64 elections;
	u64 aborted_attempts;
};

/**
 * struct ringnl_campaign_params - the parameters with which this node is a candidate
 * @stop_timeout_ns: the time from STOPPING until the leadership is ended unconditionally
 * @highest_token: the highest token that is known to have been used, or 0
 * @ineligible_reason: reported if @is_ineligible ends a leadership; must stay valid until LOST
 * @priority: the candidate with the highest (priority, id) is preferred
 * @preempt: take over from a holder of lower priority, after RINGNL_PREEMPT_DELAY_NS
 * @has_resources: a holder that stops voluntarily reports STOPPING, and keeps the lease until
 *	ringnl_lease_release(). Otherwise it releases immediately.
 * @has_command: a process runs that no fence can stop, so it gets signals. Implies @has_resources.
 * @is_ineligible: do not hold or claim the lease, for example while a health check fails
 */
struct ringnl_campaign_params {
	u64 stop_timeout_ns;
	u64 highest_token;
	const char *ineligible_reason;
	u32 priority;
	bool preempt;
	bool has_resources;
	bool has_command;
	bool is_ineligible;
};

#endif
