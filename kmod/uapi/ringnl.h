/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The generic netlink interface of ringnl.
 *
 * Every request except ALG_GET and the RING_GET dump selects its ring with RINGNL_A_NAME. Every
 * error has an extack message. Times are CLOCK_BOOTTIME nanoseconds. A dump that is interrupted by
 * a change has NLM_F_DUMP_INTR.
 * A new frame kind, cause, event, class or drop reason also needs a row in enums.h.
 */
#ifndef _UAPI_RINGNL_H
#define _UAPI_RINGNL_H

#define RINGNL_GENL_NAME "ringnl"
#define RINGNL_GENL_VERSION 2
#define RINGNL_GENL_EVENTS "events"

#define RINGNL_ETHERTYPE 0x88B5
#define RINGNL_KEY_LEN 16
#define RINGNL_NAME_SIZE 64 /* these three include the final NUL */
#define RINGNL_ALG_NAME_SIZE 16
#define RINGNL_REASON_SIZE 160

#define RINGNL_MAX_RINGS 256
#define RINGNL_MAX_NODES 4096
#define RINGNL_MAX_MEMBERS 256
#define RINGNL_MAX_LINKS 254
#define RINGNL_MAX_TYPES 32 /* message types of one algorithm */
#define RINGNL_TYPE_NAME_SIZE 16
#define RINGNL_MAX_DIAMETER 65535
#define RINGNL_MAX_IDS 256 /* named initiators, and the ids in one frame or attribute */
#define RINGNL_MAX_FENCES 64

#define RINGNL_MIN_ROUND_NS 20000ULL
#define RINGNL_MAX_ROUND_NS 10000000000ULL
#define RINGNL_MIN_WATCH_NS 1000000ULL
#define RINGNL_MAX_WATCH_NS 60000000000ULL
#define RINGNL_MIN_TIMEOUT_NS 1000000ULL
#define RINGNL_MAX_TIMEOUT_NS 86400000000000ULL
#define RINGNL_DEFAULT_TIMEOUT_NS 60000000000ULL
#define RINGNL_MIN_LEASE_NS 1000000ULL
#define RINGNL_MAX_LEASE_NS 5000000000ULL
#define RINGNL_DEFAULT_LEASE_NS 500000000ULL
#define RINGNL_MAX_SEED ((1ULL << 53) - 1) /* exact in JSON */

#define RINGNL_MAX_TOKEN ((1ULL << 53) - 1) /* exact in JSON */
#define RINGNL_MAX_CLOCK_TOKEN ((1ULL << 53) - (1ULL << 48)) /* the year 2246 */
#define RINGNL_MAX_STORED_TOKEN (RINGNL_MAX_CLOCK_TOKEN + (1ULL << 32))

/**
 * enum ringnl_cmd - requests; those that change state require CAP_NET_ADMIN
 * @RINGNL_CMD_UNSPEC: unused
 * @RINGNL_CMD_RING_SET: join a ring, or reconfigure it. Takes IFINDEX; KEYS or INSECURE; optional
 *	CAPACITY; and either NEXT with optional ID, PREV and LINKs, or MEMBERs with
 *	optional LEASE_NS.
 * @RINGNL_CMD_RING_DEL: leave a ring
 * @RINGNL_CMD_RING_GET: get the state of one ring, or dump all: NAME, IFINDEX, IFNAME, MAC, ID,
 *	CAPACITY, KEY_COUNT, and where applicable LINK_ERROR, RESULT, LEASE_NS and LEASE
 * @RINGNL_CMD_PEER_GET: dump the peers of one ring, one message per NEXT, PREV, LINK or MEMBER;
 *	members are in clockwise order
 * @RINGNL_CMD_STATS_GET: get the STATS of one ring
 * @RINGNL_CMD_ALG_GET: dump the algorithms, one ALG per message
 * @RINGNL_CMD_ELECT: start the election described by CALL; replies immediately with CALL_ID
 * @RINGNL_CMD_ELECT_CANCEL: cancel the election CALL_ID, if it is still running
 * @RINGNL_CMD_OUTCOME_GET: get the OUTCOME of the last election that this node called
 * @RINGNL_CMD_EVENT: multicast: EVENT, SEQ, TIME_NS, optional REASON, the attributes of RING_GET,
 *	and OUTCOME when a call of this node has ended. ENOBUFS is reported before older
 *	queued events: drain the socket, then request the state.
 * @RINGNL_CMD_HANDOVER: start a handover of the lease, to member ID if it is given
 * @RINGNL_CMD_CAMPAIGN: become a candidate with the parameters in CAMPAIGN and any number of
 *	FENCEs, until the socket closes or the node leaves the ring. A repeated request
 *	replaces both and keeps the lease. The commands below must use the same socket.
 * @RINGNL_CMD_HEARTBEAT: after 3 s without this, the campaign is suspended
 * @RINGNL_CMD_ANNOUNCE: announce each virtual address in FENCE_MASK whose fence is open; for
 *	IPv4 with an ARP request, or with an ARP reply if ARP_REPLY is set
 * @RINGNL_CMD_REGISTER: the child PID is the init of a PID namespace that runs under TOKEN. It
 *	gets SIGTERM when that leadership is stopping, and every process of the namespace
 *	gets SIGKILL when the leadership ends.
 * @RINGNL_CMD_RESIGN: give up the lease for the cause RESIGN; REASON is optional
 * @RINGNL_CMD_RELEASE: no command or virtual address uses TOKEN any more
 * @RINGNL_CMD_PROBE: reply with the CONFLICT_MACS seen since the previous PROBE, then probe
 *	whether another host uses the virtual addresses in FENCE_MASK
 * @RINGNL_CMD_SUPERPEERS_GET: get the next SUPERPEERS of the successful election CALL_ID, from
 *	index OFFSET on. Its OUTCOME has only the first RINGNL_MAX_IDS.
 */
enum ringnl_cmd {
	RINGNL_CMD_UNSPEC,
	RINGNL_CMD_RING_SET,
	RINGNL_CMD_RING_DEL,
	RINGNL_CMD_RING_GET,
	RINGNL_CMD_PEER_GET,
	RINGNL_CMD_STATS_GET,
	RINGNL_CMD_ALG_GET,
	RINGNL_CMD_ELECT,
	RINGNL_CMD_ELECT_CANCEL,
	RINGNL_CMD_OUTCOME_GET,
	RINGNL_CMD_EVENT,
	RINGNL_CMD_HANDOVER,
	RINGNL_CMD_CAMPAIGN,
	RINGNL_CMD_HEARTBEAT,
	RINGNL_CMD_ANNOUNCE,
	RINGNL_CMD_REGISTER,
	RINGNL_CMD_RESIGN,
	RINGNL_CMD_RELEASE,
	RINGNL_CMD_PROBE,
	RINGNL_CMD_SUPERPEERS_GET,
};

/* A request for one ring is rejected if it repeats an attribute that is not marked "repeated". */

/* In every set of attributes, 1 is the padding that aligns 64-bit values. */
#define RINGNL_A_PAD 1

enum {
	RINGNL_A_NAME = 2, /* string */
	RINGNL_A_IFINDEX, /* u32 */
	RINGNL_A_IFNAME, /* string */
	RINGNL_A_MAC, /* 6 bytes */
	RINGNL_A_ID, /* u32 */
	RINGNL_A_CAPACITY, /* u32 */
	RINGNL_A_KEYS, /* one or two keys, the transmit key first; never returned */
	RINGNL_A_INSECURE, /* flag */
	RINGNL_A_KEY_COUNT, /* u32, 0 when insecure */
	RINGNL_A_NEXT, /* nest of RINGNL_PEER_A_* */
	RINGNL_A_PREV, /* likewise */
	RINGNL_A_LINK, /* likewise, repeated; with a member list, each must be a member */
	RINGNL_A_MEMBER, /* likewise, repeated */
	RINGNL_A_LEASE_NS, /* u64 */
	RINGNL_A_LINK_ERROR, /* string: why the ring's interface passes no frames */
	RINGNL_A_RESULT, /* nest of RINGNL_RESULT_A_* */
	RINGNL_A_STATS, /* nest of RINGNL_STATS_A_* */
	RINGNL_A_ALG, /* nest of RINGNL_ALG_A_* */
	RINGNL_A_CALL, /* nest of RINGNL_CALL_A_* */
	RINGNL_A_CALL_ID, /* u64 */
	RINGNL_A_OUTCOME, /* nest of RINGNL_OUTCOME_A_* */
	RINGNL_A_EVENT, /* u32, enum ringnl_event */
	RINGNL_A_SEQ, /* u64, counts the ring's events from 1 */
	RINGNL_A_TIME_NS, /* u64 */
	RINGNL_A_REASON, /* string */
	RINGNL_A_LEASE, /* nest of RINGNL_LEASE_A_* */
	RINGNL_A_CAMPAIGN, /* nest of RINGNL_CAMPAIGN_A_* */
	RINGNL_A_FENCE, /* nest of RINGNL_FENCE_A_*, repeated */
	RINGNL_A_TOKEN, /* u64 */
	RINGNL_A_PID, /* u32 */
	RINGNL_A_RESIGN, /* u32, enum ringnl_resign */
	RINGNL_A_FENCE_MASK, /* u64: bit i selects FENCE i of the campaign; default 0 */
	RINGNL_A_ARP_REPLY, /* flag */
	RINGNL_A_CONFLICT_MACS, /* 6 bytes per FENCE: a non-member that uses it, or zeros */
	RINGNL_A_OFFSET, /* u32; default 0 */
	RINGNL_A_SUPERPEERS, /* up to RINGNL_MAX_IDS u32s, clockwise from the caller */
	__RINGNL_A_COUNT
};

enum {
	RINGNL_PEER_A_MAC = 2, /* 6 bytes */
	RINGNL_PEER_A_IFINDEX, /* u32; not for members; by default the ring's */
	RINGNL_PEER_A_ID, /* u32; members only */
	/* The remaining attributes appear only in replies. */
	RINGNL_PEER_A_IFNAME, /* string */
	RINGNL_PEER_A_SELF, /* flag: the peer is this node */
	RINGNL_PEER_A_LAST_RX_AGE_NS, /* u64; absent if no frame has been received */
	RINGNL_PEER_A_RTT_NS, /* u64; absent if unknown */
	RINGNL_PEER_A_ALIVE, /* flag: according to the lease's membership view */
	RINGNL_PEER_A_LIST_DIFFERS, /* flag: the peer has a different member list */
	RINGNL_PEER_A_LINK, /* flag: the member is also a LINK */
	RINGNL_PEER_A_SUPERPEER, /* u32: the member's superpeer in RESULT; absent without one */
	__RINGNL_PEER_A_COUNT
};

enum {
	RINGNL_LEASE_A_HOLDER = 2, /* u32; absent if none is known */
	RINGNL_LEASE_A_TOKEN, /* u64; the holder's */
	RINGNL_LEASE_A_HELD, /* flag: by this node, at this moment */
	RINGNL_LEASE_A_SPARE_VOTES, /* s32: how many more members may fail; 0 while idle */
	RINGNL_LEASE_A_STOPPING, /* flag: held, but this node must stop using the lease */
	RINGNL_LEASE_A_ABSTAIN_NS, /* u64; only while this node still abstains */
	RINGNL_LEASE_A_BACKOFF_NS, /* u64; only while this node backs off after a failure */
	RINGNL_LEASE_A_COMMAND_ALIVE, /* flag: the last registered command has not exited */
	RINGNL_LEASE_A_INELIGIBLE_REASON, /* string: as set in CAMPAIGN */
	RINGNL_LEASE_A_CONFLICT, /* string: as set in CAMPAIGN */
	__RINGNL_LEASE_A_COUNT
};

/* All are optional. */
enum {
	RINGNL_CAMPAIGN_A_PRIORITY = 2, /* u32 */
	RINGNL_CAMPAIGN_A_PREEMPT, /* flag */
	RINGNL_CAMPAIGN_A_HAS_COMMAND, /* flag */
	RINGNL_CAMPAIGN_A_INELIGIBLE, /* flag: hand over the lease, and do not claim it */
	RINGNL_CAMPAIGN_A_STOP_TIMEOUT_NS, /* u64 */
	RINGNL_CAMPAIGN_A_INELIGIBLE_REASON, /* string: for the state and for events */
	RINGNL_CAMPAIGN_A_CONFLICT, /* string: describes an address conflict, for the state */
	RINGNL_CAMPAIGN_A_HIGHEST_TOKEN, /* u64: this node claims and grants only greater tokens */
	__RINGNL_CAMPAIGN_A_COUNT
};

/* A virtual address, not yet configured, that passes packets only while the lease is held. */
enum {
	RINGNL_FENCE_A_IPV4 = 2, /* 4 bytes; either IPV4 or IPV6 is required */
	RINGNL_FENCE_A_IPV6, /* 16 bytes */
	RINGNL_FENCE_A_IFINDEX, /* u32: the interface; required for an IPv6 link-local address */
	__RINGNL_FENCE_A_COUNT
};

enum ringnl_resign {
	RINGNL_RESIGN_STOPPED, /* on request: implies INELIGIBLE, and resets the backoff */
	RINGNL_RESIGN_COMMAND_EXITED, /* with a non-zero status: the node backs off */
	RINGNL_RESIGN_RESOURCE_ERROR, /* cannot set up an address or the command: backs off */
	RINGNL_RESIGN_COMMAND_COMPLETED, /* with status 0: implies INELIGIBLE */
	__RINGNL_RESIGN_COUNT
};

/* The result of the last election, as stored on every node. */
enum {
	RINGNL_RESULT_A_ALG = 2, /* string */
	RINGNL_RESULT_A_LEADER, /* u32; with several leaders, the one for this node */
	RINGNL_RESULT_A_NODE_COUNT, /* u32 */
	RINGNL_RESULT_A_SEED, /* u64 */
	RINGNL_RESULT_A_WATCH_NS, /* u64; absent without failure detection */
	/* These are absent where they would be 0, as with one leader. */
	RINGNL_RESULT_A_SUPERPEER_COUNT, /* u32 */
	RINGNL_RESULT_A_SERVED_COUNT, /* u32: the nodes that this one serves, including itself */
	RINGNL_RESULT_A_MAX_PEERS, /* u32: as in the CALL */
	__RINGNL_RESULT_A_COUNT
};

/* Selects the initiators, for an algorithm with RINGNL_ALG_INITIATED. */
enum ringnl_initiator_mode {
	RINGNL_INITIATORS_DEFAULT, /* the caller, and for K leaders the next K-1 */
	RINGNL_INITIATORS_NAMED,
	RINGNL_INITIATORS_RANDOM,
	RINGNL_INITIATORS_ALL,
};

enum {
	RINGNL_CALL_A_ALG = 2, /* string; all others are optional */
	RINGNL_CALL_A_SEED, /* u64 */
	RINGNL_CALL_A_ROUND_NS, /* u64 */
	RINGNL_CALL_A_TIMEOUT_NS, /* u64 */
	RINGNL_CALL_A_WATCH_NS, /* u64 */
	RINGNL_CALL_A_MINORITY, /* flag */
	RINGNL_CALL_A_INITIATOR_MODE, /* u32, enum ringnl_initiator_mode */
	RINGNL_CALL_A_INITIATORS, /* array of u32, with RINGNL_INITIATORS_NAMED */
	RINGNL_CALL_A_LEADER_COUNT, /* u32: the number of superpeers */
	RINGNL_CALL_A_LEADERS_PPM, /* u32: the same in millionths of n, rounded up */
	RINGNL_CALL_A_DIAMETER, /* u32: an upper bound on the graph's diameter */
	RINGNL_CALL_A_MAX_PEERS, /* u32: elect n / MAX_PEERS superpeers, rounded up */
	__RINGNL_CALL_A_COUNT
};

enum ringnl_call_state {
	RINGNL_CALL_RUNNING,
	RINGNL_CALL_DONE,
	RINGNL_CALL_FAILED,
};

enum {
	RINGNL_OUTCOME_A_CALL_ID = 2, /* u64 */
	RINGNL_OUTCOME_A_STATE, /* u32, enum ringnl_call_state */
	RINGNL_OUTCOME_A_ALG, /* string */
	RINGNL_OUTCOME_A_SEED, /* u64 */
	RINGNL_OUTCOME_A_NODE_COUNT, /* u32: the nodes that took part */
	RINGNL_OUTCOME_A_EXCLUDED_COUNT, /* u32: the members that did not */
	RINGNL_OUTCOME_A_LEADER, /* u32; 0 with several leaders */
	RINGNL_OUTCOME_A_IDS, /* u32s, clockwise: the leaders if several, or the ring if known */
	RINGNL_OUTCOME_A_ELECTION_MESSAGES, /* u64 */
	RINGNL_OUTCOME_A_ANNOUNCE_MESSAGES, /* u64 */
	RINGNL_OUTCOME_A_ROUND_COUNT, /* u64; synchronous algorithms only */
	RINGNL_OUTCOME_A_ROUND_NS, /* u64: the round or delay bound, 0 if none */
	RINGNL_OUTCOME_A_ATTEMPT_COUNT, /* u32 */
	RINGNL_OUTCOME_A_FRAME_COUNT, /* u64 */
	RINGNL_OUTCOME_A_ELAPSED_NS, /* u64 */
	RINGNL_OUTCOME_A_FAULT, /* nest of RINGNL_FAULT_A_*; the last, if any */
	RINGNL_OUTCOME_A_ELECTION_BITS, /* u64; this and the next two only after a success */
	RINGNL_OUTCOME_A_CAUSAL_DEPTH, /* u64 */
	RINGNL_OUTCOME_A_TYPES, /* nest with a nest of RINGNL_TYPE_A_* for each message type */
	RINGNL_OUTCOME_A_PARTS, /* after GRAPH_SPLIT: a u8 for each of IDS, equal within a part */
	RINGNL_OUTCOME_A_SUPERPEER_COUNT, /* u32; 0 with one leader */
	__RINGNL_OUTCOME_A_COUNT
};

enum {
	RINGNL_TYPE_A_NAME = 2, /* string */
	RINGNL_TYPE_A_MESSAGES, /* u64 */
	__RINGNL_TYPE_A_COUNT
};

/*
 * Why an attempt or an election ended. "The node" is the one that detected the fault (ID, MAC).
 * "The peer" is OTHER_MAC, with OTHER_ID if that is known.
 */
enum ringnl_cause {
	RINGNL_CAUSE_NONE,
	/* Timing faults: the caller retries. If the call fails, LIMIT suggests a round length. */
	RINGNL_CAUSE_LATE, /* a frame missed its round by VALUE ns */
	RINGNL_CAUSE_SKEW, /* the START traversal missed its estimate by VALUE ns */
	RINGNL_CAUSE_SLOW, /* a message took longer than the delay bound */
	RINGNL_CAUSE_GAVE_UP, /* too many phases had no winner */
	/* Transient faults: the caller retries. */
	RINGNL_CAUSE_RESTARTED, /* the peer restarted or was reconfigured */
	RINGNL_CAUSE_PREV_TIMEOUT, /* no frame from the peer, the node's previous neighbour */
	RINGNL_CAUSE_UNKNOWN_ATTEMPT, /* the node has no state for the attempt */
	RINGNL_CAUSE_NO_MEMORY,
	/* Link failures: with a member list, the caller retries without the peer. */
	RINGNL_CAUSE_NO_REPLY,
	RINGNL_CAUSE_WRONG_KEY, /* the peer authenticates with a key that the node lacks */
	RINGNL_CAUSE_UNKNOWN_PEER, /* the node is not a neighbour or member of the peer */
	/* Fatal faults: the call fails. */
	RINGNL_CAUSE_WRONG_PREV, /* the node follows the peer, but has a different prev */
	RINGNL_CAUSE_NO_PREV, /* the algorithm needs a prev, and the node has none */
	RINGNL_CAUSE_LIST_DIFFERS, /* the node's member list differs from the caller's */
	RINGNL_CAUSE_UNKNOWN_ALG, /* the node's module lacks the algorithm */
	RINGNL_CAUSE_DUPLICATE_ID, /* the node and the peer both have ID (MACs 0 if unknown) */
	RINGNL_CAUSE_TOO_MANY_NODES, /* more than LIMIT */
	RINGNL_CAUSE_NO_MAJORITY, /* VALUE of LIMIT remain; the peer's failure cause is DETAIL */
	RINGNL_CAUSE_BUSY, /* the call of OTHER_ID has precedence */
	RINGNL_CAUSE_HAS_LEADER, /* the watched leader is alive, or already replaced */
	RINGNL_CAUSE_TOO_LONG, /* needs VALUE ns (~0: overflow) for minimum id OTHER_ID;
				* a minimum id up to LIMIT would fit (0: none)
				*/
	RINGNL_CAUSE_NO_INITIATOR, /* only VALUE of the LIMIT initiators are in the ring */
	RINGNL_CAUSE_TOO_MANY_LEADERS, /* VALUE superpeers; this ring allows LIMIT */
	RINGNL_CAUSE_DISAGREEMENT,
	RINGNL_CAUSE_TIMEOUT, /* after VALUE ns; DETAIL is the last fault, if any */
	RINGNL_CAUSE_CANCELLED,
	RINGNL_CAUSE_LEFT, /* the caller left the ring, or was reconfigured */
	/* On a graph. The caller retries after the first, and the second is fatal. */
	RINGNL_CAUSE_GRAPH_CHANGED, /* at the node; VALUE 1: it has links, the caller none */
	RINGNL_CAUSE_GRAPH_SPLIT, /* into VALUE parts, which the outcome's PARTS lists */
	__RINGNL_CAUSE_COUNT
};

enum {
	RINGNL_FAULT_A_CAUSE = 2, /* u32, enum ringnl_cause */
	RINGNL_FAULT_A_DETAIL, /* likewise */
	RINGNL_FAULT_A_ID, /* u32 */
	RINGNL_FAULT_A_MAC, /* 6 bytes */
	RINGNL_FAULT_A_OTHER_ID, /* u32 */
	RINGNL_FAULT_A_OTHER_MAC, /* 6 bytes */
	RINGNL_FAULT_A_VALUE, /* u64 */
	RINGNL_FAULT_A_LIMIT, /* u64 */
	__RINGNL_FAULT_A_COUNT
};

enum ringnl_timing {
	RINGNL_TIMING_ROUNDS,
	RINGNL_TIMING_ASYNC,
	RINGNL_TIMING_TIMERS, /* asynchronous, with timers derived from a delay bound */
};

enum ringnl_topology {
	RINGNL_TOPOLOGY_ONE_WAY,
	RINGNL_TOPOLOGY_TWO_WAY, /* needs prev, or a member list */
	RINGNL_TOPOLOGY_GRAPH, /* likewise, and uses the extra links */
	RINGNL_TOPOLOGY_MEMBERS, /* needs a member list; survives crashes */
};

enum ringnl_winner {
	RINGNL_WINNER_LARGEST,
	RINGNL_WINNER_SMALLEST,
	RINGNL_WINNER_RANDOM,
	RINGNL_WINNER_BY_ORDER, /* determined by the order of the ids */
	RINGNL_WINNER_BY_CAPACITY,
	RINGNL_WINNER_SEVERAL,
};

enum ringnl_alg_flags {
	RINGNL_ALG_ANONYMOUS = 1 << 0, /* has no access to ids */
	RINGNL_ALG_KNOWS_N = 1 << 1,
	RINGNL_ALG_NEEDS_FIFO = 1 << 2,
	RINGNL_ALG_INITIATED = 1 << 3, /* not every node starts */
	RINGNL_ALG_ALL_BY_DEFAULT = 1 << 4, /* with INITIATED: by default, every node starts */
	RINGNL_ALG_KNOWS_DIAMETER = 1 << 5,
	RINGNL_ALG_NEEDS_MAJORITY = 1 << 6, /* counts the votes of all members, failed or not */
};

enum {
	RINGNL_ALG_A_NAME = 2, /* string */
	RINGNL_ALG_A_SUMMARY, /* string */
	RINGNL_ALG_A_MESSAGE_COST, /* string */
	RINGNL_ALG_A_TIME_COST, /* string */
	RINGNL_ALG_A_TIMING, /* u32, enum ringnl_timing */
	RINGNL_ALG_A_TOPOLOGY, /* u32, enum ringnl_topology */
	RINGNL_ALG_A_WINNER, /* u32, enum ringnl_winner */
	RINGNL_ALG_A_FLAGS, /* u32, enum ringnl_alg_flags */
	__RINGNL_ALG_A_COUNT
};

enum ringnl_event {
	RINGNL_EVENT_JOINED,
	RINGNL_EVENT_LEFT,
	RINGNL_EVENT_INTERFACE, /* LINK_ERROR was set or cleared */
	RINGNL_EVENT_ELECTED,
	RINGNL_EVENT_FAILED, /* a call of this node */
	RINGNL_EVENT_CLEARED, /* the watched result was discarded */
	RINGNL_EVENT_ACQUIRED, /* the lease, by this node */
	RINGNL_EVENT_LOST,
	RINGNL_EVENT_HOLDER, /* another node holds the lease now, or none */
	RINGNL_EVENT_STOPPING, /* this holder must stop using the lease, then release it */
	__RINGNL_EVENT_COUNT
};

/* The kinds of frame, numbered as on the wire. */
enum ringnl_kind {
	RINGNL_KIND_HELLO,
	RINGNL_KIND_WELCOME,
	RINGNL_KIND_REFUSE,
	RINGNL_KIND_ACK,
	/* Delivered in order and exactly once. */
	RINGNL_KIND_MESSAGE,
	RINGNL_KIND_DISCOVER,
	RINGNL_KIND_START,
	RINGNL_KIND_TERMINATION,
	RINGNL_KIND_PUBLISH,
	RINGNL_KIND_ABORT,
	RINGNL_KIND_REPORT,
	RINGNL_KIND_KEEPALIVE,
	/* Delivered at most once. */
	RINGNL_KIND_PROBE,
	RINGNL_KIND_RESULT,
	RINGNL_KIND_LEASE_REQUEST,
	RINGNL_KIND_LEASE_REPLY,
	RINGNL_KIND_LEASE_RELEASE,
	RINGNL_KIND_LEASE_HANDOVER,
	/* Elections on a graph. Only the last is delivered at most once. */
	RINGNL_KIND_SURVEY,
	RINGNL_KIND_EDGE,
	RINGNL_KIND_EDGE_PROBE,
	__RINGNL_KIND_COUNT
};

/* How an algorithm's message is counted. */
enum ringnl_class {
	RINGNL_CLASS_ELECTION,
	RINGNL_CLASS_ANNOUNCE,
	RINGNL_CLASS_RECEIPT, /* a per-hop receipt or set-up, which no total includes */
	__RINGNL_CLASS_COUNT
};

/* The first five are counted per interface, because the frame matches no ring. */
enum ringnl_drop {
	RINGNL_DROP_NOT_RINGNL,
	RINGNL_DROP_WRONG_VERSION,
	RINGNL_DROP_TRUNCATED,
	RINGNL_DROP_OVERSIZED,
	RINGNL_DROP_FOREIGN_RING,
	RINGNL_DROP_WRONG_KEY,
	RINGNL_DROP_MALFORMED,
	RINGNL_DROP_UNKNOWN_PEER,
	RINGNL_DROP_STALE_SESSION,
	RINGNL_DROP_DUPLICATE,
	RINGNL_DROP_OUT_OF_ORDER,
	RINGNL_DROP_STALE_ATTEMPT,
	RINGNL_DROP_LATE,
	RINGNL_DROP_INTERFACE, /* received or sent while the ring has a LINK_ERROR */
	RINGNL_DROP_NO_MEMORY,
	RINGNL_DROP_SEND_FAILED,
	__RINGNL_DROP_COUNT
};

enum {
	/* Repeated nests of RINGNL_COUNTER_A_*, one for each value of the enum. */
	RINGNL_STATS_A_FRAMES_SENT = 2, /* by enum ringnl_kind */
	RINGNL_STATS_A_FRAMES_RECEIVED,
	RINGNL_STATS_A_MESSAGES_SENT, /* by enum ringnl_class */
	RINGNL_STATS_A_MESSAGES_RECEIVED,
	RINGNL_STATS_A_DROPPED, /* by enum ringnl_drop */
	/* u64 */
	RINGNL_STATS_A_RETRANSMISSIONS,
	RINGNL_STATS_A_ELECTIONS,
	RINGNL_STATS_A_ABORTED_ATTEMPTS,
	RINGNL_STATS_A_TIMER_FIRINGS,
	RINGNL_STATS_A_TIMER_LATE_TOTAL_NS,
	RINGNL_STATS_A_TIMER_LATE_MAX_NS,
	__RINGNL_STATS_A_COUNT
};

enum {
	RINGNL_COUNTER_A_INDEX = 2, /* u32 */
	RINGNL_COUNTER_A_VALUE, /* u64 */
	__RINGNL_COUNTER_A_COUNT
};

#endif
