/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frame format: a header, a body that depends on the kind, and an authentication tag that the
 * host adds and verifies. docs/wire.md and docs/lease.md specify the fields.
 */
#ifndef RINGNL_CORE_WIRE_H
#define RINGNL_CORE_WIRE_H

#include "base.h"

#define RINGNL_MAGIC 0x524e /* "RN" */
#define RINGNL_BASE_VERSION 1 /* of handshake, ACK and lease frames */
#define RINGNL_ELECTION_VERSION 2 /* of all other kinds */
#define RINGNL_TAG_LEN 8
#define RINGNL_MAX_FRAME 1280 /* header, body and tag: the minimum MTU */

/*
 * The shortest frame exceeds Ethernet's minimum, so no frame needs padding. Some network cards and
 * switches nevertheless leave trailing bytes.
 */
#define RINGNL_MAX_TRAILER 18

#define RINGNL_ACK_NOW 0x01 /* requests an immediate ACK; that ACK echoes flag, seq and age_us */
#define RINGNL_REFUSED_KEY 0x02 /* on a REFUSE: the tag was wrong, rather than the peer unknown */
#define RINGNL_FOR_LEASE 0x04 /* on a HELLO, WELCOME or ACK: the lease waits for this handshake */

struct ringnl_header {
	__be16 magic;
	u8 version;
	u8 kind;
	__be16 length; /* of header and body */
	u8 flags;
	u8 reserved; /* sent as 0, ignored on receipt */
	__be32 ring; /* hash of the name */
	__be32 seq;
	__be32 ack; /* the number of reliable frames received in order */
	__be32 age_us; /* how long the frame has been queued at the sender */
	__be64 to_cookie;
	__be64 from_cookie;
} __packed;

/* Every reliable body starts with the attempt: the random call id, plus a 16-bit serial number. */
#define RINGNL_GET_CALL_ID(attempt) ((attempt) & ~0xffffULL)

struct ringnl_wire_attempt {
	__be64 attempt;
} __packed;

struct ringnl_wire_message {
	__be64 attempt;
	__be64 round; /* 0 if delivery need not wait for a round */
	u8 type;
	u8 class;
	u8 port; /* the sender's; in a ring of two, both ports have the same MAC address */
	u8 reserved;
	__be32 depth; /* of the longest chain of election messages that ends with this one */
	__be32 args[];
} __packed;

#define RINGNL_TRAVERSAL_LOSSY 0x01 /* a link has recently lost a frame */
#define RINGNL_TRAVERSAL_REELECTION 0x02 /* the failure detector started the call */
#define RINGNL_TRAVERSAL_GRAPH 0x08 /* DISCOVER ends with a struct ringnl_wire_route */

struct ringnl_wire_route {
	struct ringnl_set visited;
	u8 via[RINGNL_MAX_MEMBERS]; /* the member whose detour visits this one, or else itself */
} __packed;

/* ids holds the excluded members (struct ringnl_set), or with no member list the visited ids. */
struct ringnl_wire_discover {
	__be64 attempt;
	__be64 epoch; /* the highest epoch of the visited nodes' results */
	__be64 queue_delay_ns; /* the sum of age_us over the hops so far */
	__be64 list_hash; /* 0 without a member list */
	char alg[RINGNL_ALG_NAME_SIZE];
	__be32 caller;
	__be32 node_count; /* visited so far */
	__be32 min_id;
	__be32 max_rto_us; /* the maximum retransmission timeout of the links so far */
	u8 flags;
	u8 reserved[3];
	__be32 ids[];
} __packed;

/* Both arrays are indexed by member, and initially hold each member's own index. */
struct ringnl_wire_survey {
	__be64 attempt;
	u8 parts[RINGNL_MAX_MEMBERS]; /* equal for members that the edges found so far connect */
	u8 via[RINGNL_MAX_MEMBERS]; /* for an excluded member, a participant that reaches it */
} __packed;

enum ringnl_edge_type {
	RINGNL_EDGE_QUERY, /* does the receiver list the sender as a neighbour? */
	RINGNL_EDGE_PING, /* to an excluded member, which replies ABSENT */
	RINGNL_EDGE_PRESENT,
	RINGNL_EDGE_ABSENT,
	RINGNL_EDGE_JOINED, /* the sender has joined; attempt is 0 */
};

struct ringnl_wire_edge {
	__be64 attempt;
	u8 type;
	u8 reserved[3];
} __packed;

struct ringnl_wire_start {
	__be64 attempt;
	__be64 seed;
	__be64 round_ns;
	__be64 traversal_ns;
	__be64 start_delay_ns; /* from the start of this traversal to the start of round 1 */
	__be64 queue_delay_ns;
	__be32 node_count;
	__be32 initiator_count;
	__be32 chosen_count; /* initiators so far */
	u8 initiator_mode;
	u8 flags;
	__be16 diameter; /* 0 if the caller gave none */
	__be32 initiator_ids[];
} __packed;

#define RINGNL_TERMINATION_DISAGREE 0x01

/*
 * ids holds the excluded members for RINGNL_TOPOLOGY_MEMBERS. For RINGNL_WINNER_SEVERAL it holds
 * the superpeer of each member, or with no member list one page of the superpeers so far.
 */
struct ringnl_wire_termination {
	__be64 attempt;
	__be64 election_messages;
	__be64 announce_messages;
	__be64 send_receive_count; /* messages sent plus messages received */
	__be64 round_count;
	__be32 in_flight; /* messages sent minus received, among the participants */
	__be32 traversal_seq;
	__be32 leader;
	__be32 leader_count; /* nodes whose leader is their own id */
	__be32 max_id;
	u8 flags;
	u8 page; /* ids starts with superpeer number page * RINGNL_MAX_IDS */
	u8 reserved[2];
	__be32 ids[];
} __packed;

#define RINGNL_RESULT_MINORITY 0x01
#define RINGNL_RESULT_GRAPH 0x02

struct ringnl_wire_result {
	__be64 epoch;
	__be64 seed;
	__be64 watch_ns;
	__be64 round_ns; /* as requested: 0 for an automatic round length */
	char alg[RINGNL_ALG_NAME_SIZE];
	__be32 leader;
	__be32 node_count;
	u8 flags;
	u8 reserved[3];
} __packed;

/* Ends the body of PUBLISH and RESULT, for RINGNL_WINNER_SEVERAL. */
struct ringnl_wire_assignment {
	__be64 list_hash;
	__be32 superpeer_count;
	__be32 leader_count; /* these three are the parameters for a re-election */
	__be32 leaders_ppm;
	__be32 max_peers;
	__be32 map[]; /* by index in the member list: the member's superpeer, or 0 */
} __packed;

struct ringnl_wire_publish {
	__be64 attempt;
	__be64 frame_count;
	struct ringnl_wire_result result;
	__be64 election_bits;
	__be32 causal_depth;
	__be64 type_counts[]; /* the messages of each type that the algorithm declares */
} __packed;

#define RINGNL_FAULT_CLOCKWISE 0x01 /* ABORT: the direction of travel */
#define RINGNL_FAULT_SUSPECTED 0x02 /* REPORT: the link is suspected, but has not failed */

/* The body of ABORT and REPORT. */
struct ringnl_wire_fault {
	__be64 attempt;
	__be64 value;
	__be64 mac; /* in the low 48 bits */
	__be64 other_mac;
	__be32 id;
	__be32 other_id;
	u8 cause;
	u8 flags;
	u8 reserved[2];
} __packed;

struct ringnl_wire_probe {
	__be64 epoch;
} __packed;

#define RINGNL_PROBE_REPLY 0x01
#define RINGNL_PROBE_HAS_LEADER 0x02
#define RINGNL_PROBE_IN_ATTEMPT 0x04

struct ringnl_wire_edge_probe {
	__be64 epoch;
	u8 flags;
	u8 reserved[3];
} __packed;

/* The bodies of the lease's frames. */

enum ringnl_request_type {
	RINGNL_REQUEST_NONE, /* never on the wire */
	RINGNL_REQUEST_PRE_VOTE,
	RINGNL_REQUEST_CLAIM,
	RINGNL_REQUEST_RENEW,
};

enum ringnl_verdict {
	RINGNL_VERDICT_GRANTED,
	RINGNL_VERDICT_PROMISED, /* to another member */
	RINGNL_VERDICT_ABSTAINS, /* the voter may have lost a promise in a restart */
	RINGNL_VERDICT_STALE_TOKEN,
};

/* Flags that describe the sender of a request or a reply. */
#define RINGNL_LEASE_CANDIDATE 0x01
#define RINGNL_LEASE_PREEMPTS 0x02
#define RINGNL_LEASE_CAN_VOTE 0x04
#define RINGNL_LEASE_CONTENDING 0x08 /* a candidate with no known holder, not partitioned */
/* A flag that describes the receiver of a renewal or a release. */
#define RINGNL_LEASE_SUCCESSOR 0x10

struct ringnl_wire_member_info {
	__be64 list_hash;
	__be32 priority;
	u8 flags;
} __packed;

/* The bitmaps at the end of a renewal, each with one bit per index in the sender's list. */
enum ringnl_view_set {
	RINGNL_VIEW_ALIVE,
	RINGNL_VIEW_CANDIDATES,
	RINGNL_VIEW_LIST_DIFFERS,
	RINGNL_VIEW_SET_COUNT
};

struct ringnl_wire_request {
	__be64 nonce;
	__be64 incarnation;
	__be64 token; /* 0 in a pre-vote */
	__be64 lease_ns;
	struct ringnl_wire_member_info info;
	u8 type;
	u8 successor; /* its index, or the sender's if there is no successor */
	u8 other_voter_count; /* the live voters, excluding the sender */
	u8 view[];
} __packed;

struct ringnl_wire_reply {
	__be64 nonce;
	__be64 highest_token;
	__be32 wait_us; /* until the cause of a refusal ends */
	struct ringnl_wire_member_info info;
	u8 verdict;
} __packed;

struct ringnl_wire_release {
	__be64 incarnation;
	__be64 token;
	u8 flags;
} __packed;

/* Requests a handover from the holder of the token. */
struct ringnl_wire_handover {
	__be64 token;
	__be32 target_id;
	u8 has_target; /* if 0, the holder chooses the successor */
} __packed;

/* Returns the length of header, body and tag. */
static inline size_t ringnl_wire_get_len(const struct ringnl_header *header)
{
	return be16_to_cpu(header->length) + RINGNL_TAG_LEN;
}

static inline bool ringnl_kind_is_reliable(enum ringnl_kind kind)
{
	enum ringnl_frame_category category = ringnl_get_frame_category(kind);

	return category == RINGNL_FRAME_RELIABLE || category == RINGNL_FRAME_TRAVERSAL;
}

static inline bool ringnl_kind_is_datagram(enum ringnl_kind kind)
{
	enum ringnl_frame_category category = ringnl_get_frame_category(kind);

	return category == RINGNL_FRAME_DATAGRAM || category == RINGNL_FRAME_LEASE;
}

static inline bool ringnl_kind_is_lease(enum ringnl_kind kind)
{
	return ringnl_get_frame_category(kind) == RINGNL_FRAME_LEASE;
}

/* The versions are separate so that hosts whose elections differ can still share a lease. */
static inline u8 ringnl_kind_get_version(enum ringnl_kind kind)
{
	bool is_election = (kind >= RINGNL_KIND_MESSAGE && kind <= RINGNL_KIND_RESULT) ||
			   (kind >= RINGNL_KIND_SURVEY && kind <= RINGNL_KIND_EDGE_PROBE);

	return is_election ? RINGNL_ELECTION_VERSION : RINGNL_BASE_VERSION;
}

static inline bool ringnl_wire_is_current(const struct ringnl_header *header)
{
	return header->version == ringnl_kind_get_version(header->kind);
}

/*
 * Returns whether an Ethernet payload of @len bytes is a complete frame of either version. If not,
 * sets *@reason. Reads only the header.
 */
bool ringnl_wire_is_frame(const struct ringnl_header *header, size_t len, enum ringnl_drop *reason);

/* Returns whether a complete frame has a known kind, and a valid body length for that kind. */
bool ringnl_wire_is_well_formed(const struct ringnl_header *header);

#endif
