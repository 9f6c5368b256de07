/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state that all layers of the core share: a node's time, configuration, peers and counters.
 * The election and the lease keep their own state behind pointers that are opaque here.
 */
#ifndef RINGNL_CORE_CONTEXT_H
#define RINGNL_CORE_CONTEXT_H

#include "host.h"

#define RINGNL_LINK_TIMEOUT_NS NSEC_PER_SEC

struct ringnl_addr {
	u64 mac; /* the first octet is in bits 47 to 40 */
	u32 dev; /* the host's identifier for the interface that reaches it */
};

static inline bool ringnl_addr_equal(const struct ringnl_addr *a, const struct ringnl_addr *b)
{
	return a->mac == b->mac && a->dev == b->dev;
}

/* core/link owns a peer's session and stream. They are here because the host allocates peers. */
struct ringnl_session {
	u64 local_cookie; /* the peer must echo it; 0 without a session */
	u64 remote_cookie;
	u64 next_cookie; /* the local cookie of the next session; 0 until generated */
	u64 replay_window; /* bit i: datagram newest_seq - i was received */
	u32 newest_seq;
	u32 newest_election_seq; /* the same as newest_seq, ignoring lease frames */
	u32 tx_seq; /* of the last datagram sent */
};

struct ringnl_stream {
	struct ringnl_packet *head; /* the oldest unacknowledged packet */
	struct ringnl_packet *tail;
	struct ringnl_packet *unsent; /* the next packet to transmit, or NULL */
	u64 wait_start_ns; /* the start of the link timeout */
	u64 retransmit_time_ns; /* this and ack_time_ns are 0 while not armed */
	u64 ack_time_ns;
	u64 lossy_until_ns;
	u32 head_seq;
	u32 rx_seq; /* the next sequence number expected */
	u16 retry_count; /* retransmission timeouts since the last ACK */
	u8 in_flight;
	u8 sent_count; /* queued packets that were transmitted at least once */
	u8 window;
	bool is_suspected;
};

struct ringnl_peer {
	/* The host sets these, and zeroes the other fields. */
	struct ringnl_addr addr;
	u32 id; /* members only */
	bool is_self;
	bool is_edge : 1; /* a neighbour in algorithms with RINGNL_TOPOLOGY_GRAPH */

	bool is_result_edge : 1; /* was a neighbour in the last election on a graph */
	bool has_failed_in_call : 1; /* the link timed out in the current call on a graph */
	u8 failure_cause; /* enum ringnl_cause: reported if the link fails; has no other effect */
	u8 missed_probe_count; /* --watch intervals since its last PROBE or EDGE_PROBE reply */
	u32 superpeer; /* of a member, if the result has an assignment; 0 if it took no part */
	u64 last_rx_ns; /* time of the last frame that was not a duplicate; 0 if none */
	u32 rtt_ns; /* smoothed; 0 if unknown */
	u32 rttvar_ns;
	struct ringnl_session session;
	struct ringnl_stream stream;
};

/*
 * Peers have distinct addresses, so in a ring of two nodes next and prev can be the same peer. With
 * a member list, the peers are the members in clockwise order, including this node. Without a list
 * or has_static_prev, peers[prev] is the dynamic prev: it starts with address 0, and takes the
 * address of an unknown sender that opens a session.
 */
struct ringnl_config {
	struct ringnl_peer *peers;
	struct ringnl_lease *lease; /* NULL without a member list; the host allocates it zeroed */
	u64 lease_ns;
	u64 link_timeout_ns; /* all link timers are proportional to it */
	u64 mac;
	u32 id;
	u32 capacity;
	u32 ring_hash;
	u32 max_nodes;
	u16 peer_count;
	u16 self; /* indexes in peers: self with a member list, next and prev without */
	u16 next;
	u16 prev;
	bool has_members;
	bool has_static_prev;
	bool has_links; /* with a member list: is_edge defines the graph, not the list's order */
};

struct ringnl_node {
	/* The host sets these, and zeroes the other fields before the first call. */
	struct ringnl_stats *stats; /* nodes may share one */
	struct ringnl_elect *elect; /* one per node; also zeroed */
	const struct ringnl_link_ops *link_ops; /* NULL selects ringnl_node_link_ops */
	const struct ringnl_start_ops *start_ops; /* NULL unless the host runs every node */
	struct ringnl_observer *observer; /* optional; see elect/measures.h */
	bool tracing;
	bool has_shared_seed; /* algorithms draw the random numbers of position 0 */

	bool is_priority_frame; /* for ringnl_host_alloc_frame(): may overtake other frames */
	bool expects_loss; /* makes every link request immediate ACKs */
	u16 last_peer; /* the index at which the search for a sender starts */
	u32 packet_count; /* currently allocated */
	u32 frames_sent; /* excluding lease frames; wraps */
	u64 now_ns;
	u64 deadline_ns; /* of the host's timer; may be early, as only a firing postpones it */
	u64 last_progress_ns; /* when a stream last received a new ACK or a session */
	u64 stream_timer_ns;
	u64 last_refuse_ns;
	u64 list_hash; /* 0 without a member list */
	struct ringnl_config config;
};

/* Requests the timer by @time_ns. A firing clears all requests, so each layer repeats its own. */
static inline void ringnl_request_timer(struct ringnl_node *node, u64 time_ns)
{
	if (time_ns < node->deadline_ns)
		node->deadline_ns = time_ns;
}

static inline void ringnl_count_drop(struct ringnl_node *node, enum ringnl_drop reason)
{
	node->stats->dropped[reason]++;
}

static inline u16 ringnl_get_peer_index(const struct ringnl_node *node,
					const struct ringnl_peer *peer)
{
	return peer - node->config.peers;
}

static inline bool ringnl_has_dynamic_prev(const struct ringnl_config *config)
{
	return !config->has_members && !config->has_static_prev;
}

static inline u32 ringnl_get_majority(const struct ringnl_node *node)
{
	return node->config.peer_count / 2 + 1;
}

/* Returns the member with @id, or NULL. */
static inline struct ringnl_peer *ringnl_find_member(const struct ringnl_config *config, u32 id)
{
	for (u16 index = 0; config->has_members && index < config->peer_count; index++) {
		if (config->peers[index].id == id)
			return &config->peers[index];
	}
	return NULL;
}

#endif
