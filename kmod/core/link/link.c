// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sessions and datagrams.
 *
 * A session is a pair of random cookies, one from each end, and every frame carries both. Each end
 * also keeps a next cookie, which no session has used. A frame that echoes the next cookie was sent
 * after that cookie was generated, so the receiver adopts the frame's two cookies as the session
 * and generates a new next cookie. Nothing else establishes a session.
 *
 * HELLO carries the sender's next cookie, and WELCOME replies with the receiver's. Sending a
 * WELCOME changes no state, so a replayed HELLO has no effect.
 *
 * The host may transmit lease frames before election frames. The frames of a handshake that the
 * lease starts get the same priority through RINGNL_FOR_LEASE.
 */
#include "link.h"

#define REPLAY_WINDOW 64
#define REFUSE_INTERVAL_NS NSEC_PER_MSEC

/* A session is replaced long before a sequence number can wrap. */
#define REKEY_SEQ_THRESHOLD 0x80000000U

static u64 get_next_cookie(struct ringnl_node *node, struct ringnl_peer *peer)
{
	if (!peer->session.next_cookie)
		peer->session.next_cookie = ringnl_host_get_random(node) | 1;
	return peer->session.next_cookie;
}

/* Returns RINGNL_FOR_LEASE for a lease frame or a handshake frame with that flag, otherwise 0. */
static inline u8 get_lease_flag(enum ringnl_kind kind, u8 flags)
{
	return ringnl_kind_is_lease(kind) ? RINGNL_FOR_LEASE : flags & RINGNL_FOR_LEASE;
}

static inline struct ringnl_header *alloc_frame(struct ringnl_node *node,
						const struct ringnl_addr *to, enum ringnl_kind kind,
						u8 flags, size_t len)
{
	struct ringnl_header *header;

	node->is_priority_frame = get_lease_flag(kind, flags);
	header = ringnl_host_alloc_frame(node, to, sizeof(*header) + len);
	if (unlikely(!header))
		return NULL;
	*header = (struct ringnl_header){
		.magic = cpu_to_be16(RINGNL_MAGIC),
		.version = ringnl_kind_get_version(kind),
		.kind = kind,
		.length = cpu_to_be16(sizeof(*header) + len),
		.flags = flags,
		.ring = cpu_to_be32(node->config.ring_hash),
	};
	node->stats->frames_sent[kind]++;
	node->frames_sent += !ringnl_kind_is_lease(kind);
	return header;
}

/* Used only to measure the round-trip time, so it may wrap. */
static u32 get_clock_us(const struct ringnl_node *node)
{
	return div64_u64(node->now_ns, NSEC_PER_USEC);
}

/* @unknown_cookie is the peer's cookie in a session that this node does not know, or 0. */
static void send_hello(struct ringnl_node *node, struct ringnl_peer *peer,
		       const struct ringnl_addr *to, __be64 unknown_cookie, u8 flags)
{
	struct ringnl_header *hello = alloc_frame(node, to, RINGNL_KIND_HELLO, flags, 0);

	if (!hello)
		return;
	hello->age_us = cpu_to_be32(get_clock_us(node));
	hello->to_cookie = unknown_cookie;
	hello->from_cookie = cpu_to_be64(get_next_cookie(node, peer));
}

/* If the sender of @refused expects a reply, sends it the cause of the drop. Rate-limited. */
static void send_refuse(struct ringnl_node *node, const struct ringnl_addr *to,
			const struct ringnl_header *refused, u8 flags)
{
	if (refused->kind != RINGNL_KIND_HELLO && !ringnl_kind_is_reliable(refused->kind))
		return;
	if (node->now_ns - node->last_refuse_ns < REFUSE_INTERVAL_NS)
		return;
	node->last_refuse_ns = node->now_ns;
	alloc_frame(node, to, RINGNL_KIND_REFUSE, flags, 0);
}

void ringnl_link_send_hello(struct ringnl_node *node, struct ringnl_peer *peer)
{
	send_hello(node, peer, &peer->addr, 0, 0);
}

void ringnl_link_open(struct ringnl_node *node, struct ringnl_peer *peer)
{
	if (!peer->session.local_cookie)
		send_hello(node, peer, &peer->addr, 0, RINGNL_FOR_LEASE);
}

static __always_inline struct ringnl_header *alloc_session_frame(struct ringnl_node *node,
								 struct ringnl_peer *peer,
								 enum ringnl_kind kind, u8 flags,
								 size_t len)
{
	struct ringnl_header *header;

	if (unlikely((peer->session.tx_seq | peer->stream.head_seq) >= REKEY_SEQ_THRESHOLD))
		ringnl_link_send_hello(node, peer);
	header = alloc_frame(node, &peer->addr, kind, flags, len);
	if (unlikely(!header))
		return NULL;
	header->ack = cpu_to_be32(peer->stream.rx_seq);
	header->to_cookie = cpu_to_be64(peer->session.remote_cookie);
	header->from_cookie = cpu_to_be64(peer->session.local_cookie);
	peer->stream.ack_time_ns = 0;
	return header;
}

struct ringnl_header *ringnl_link_alloc_frame(struct ringnl_node *node, struct ringnl_peer *peer,
					      enum ringnl_kind kind, size_t len)
{
	return alloc_session_frame(node, peer, kind, 0, len);
}

void *ringnl_link_send_datagram(struct ringnl_node *node, struct ringnl_peer *peer,
				enum ringnl_kind kind, size_t len)
{
	struct ringnl_header *header;

	if (unlikely(!peer->session.local_cookie)) {
		send_hello(node, peer, &peer->addr, 0, get_lease_flag(kind, 0));
		return NULL;
	}
	header = ringnl_link_alloc_frame(node, peer, kind, len);
	if (unlikely(!header))
		return NULL;
	header->seq = cpu_to_be32(++peer->session.tx_seq);
	return header + 1;
}

/*
 * Jacobson's estimator, with TCP's gains. Samples are rare on a link without loss, so a sample
 * below 1/16 of the estimate replaces it: a stall must have inflated the estimate.
 */
void ringnl_link_update_rtt(struct ringnl_peer *peer, u64 rtt_ns)
{
	u64 sample = ringnl_min(ringnl_max(rtt_ns, 1), U32_MAX);
	u64 error = sample > peer->rtt_ns ? sample - peer->rtt_ns : peer->rtt_ns - sample;

	if (!peer->rtt_ns || sample < peer->rtt_ns / 16) {
		peer->rtt_ns = sample;
		peer->rttvar_ns = sample / 2;
		return;
	}
	peer->rtt_ns = (7ULL * peer->rtt_ns + sample) / 8;
	peer->rttvar_ns = (3ULL * peer->rttvar_ns + error) / 4;
}

/* Members usually send in list order, so the search starts at the previous sender. */
static struct ringnl_peer *find_peer(struct ringnl_node *node, const struct ringnl_addr *addr)
{
	u16 index = node->last_peer;

	for (u16 remaining = node->config.peer_count; remaining; remaining--) {
		struct ringnl_peer *peer = &node->config.peers[index];

		if (ringnl_addr_equal(&peer->addr, addr)) {
			node->last_peer = index;
			return peer;
		}
		if (++index == node->config.peer_count)
			index = 0;
	}
	return NULL;
}

/* Returns the entry for an unknown sender, or NULL if prev is static or an election uses it. */
static struct ringnl_peer *get_dynamic_prev(struct ringnl_node *node)
{
	struct ringnl_peer *prev = &node->config.peers[node->config.prev];

	if (!ringnl_has_dynamic_prev(&node->config) || node->link_ops->is_prev(node, prev))
		return NULL;
	return prev;
}

static void begin_session(struct ringnl_node *node, struct ringnl_peer *peer,
			  const struct ringnl_addr *from, const struct ringnl_header *header)
{
	u8 reply_flags = get_lease_flag(header->kind, header->flags);
	u64 next_cookie = peer->session.next_cookie;
	bool is_broken;

	if (!ringnl_addr_equal(&peer->addr, from)) {
		ringnl_stream_discard(node, peer);
		*peer = (struct ringnl_peer){ .addr = *from };
	}
	is_broken = peer->session.local_cookie && !node->link_ops->can_resume(node, peer);
	/* Retransmitting the frames of an old attempt would make the peer repeat that attempt. */
	if (is_broken)
		ringnl_stream_discard(node, peer);
	peer->session = (struct ringnl_session){
		.local_cookie = next_cookie,
		.remote_cookie = be64_to_cpu(header->from_cookie),
	};
	if (header->kind == RINGNL_KIND_WELCOME) {
		u32 rtt_us = get_clock_us(node) - be32_to_cpu(header->age_us);

		ringnl_link_update_rtt(peer, (u64)rtt_us * NSEC_PER_USEC);
	}
	ringnl_stream_restart(node, peer);
	/*
	 * The peer has no session until a frame echoes its next cookie. A stream frame would
	 * suffice, but the host may delay it for longer than the lease can wait.
	 */
	if (header->kind == RINGNL_KIND_WELCOME && (!peer->stream.head || reply_flags))
		alloc_session_frame(node, peer, RINGNL_KIND_ACK, reply_flags, 0);
	if (is_broken)
		node->link_ops->restarted(node, peer);
	peer->last_rx_ns = node->now_ns;
}

/*
 * A HELLO with the current remote_cookie shows that this node's first frame has not arrived. A
 * WELCOME that overtook that frame would replace the session and abort the election that uses it.
 */
static void reply_to_hello(struct ringnl_node *node, struct ringnl_peer *peer,
			   const struct ringnl_addr *from, const struct ringnl_header *hello)
{
	struct ringnl_header *welcome;

	if (hello->flags & RINGNL_FOR_LEASE && peer->session.local_cookie &&
	    hello->from_cookie == cpu_to_be64(peer->session.remote_cookie)) {
		alloc_session_frame(node, peer, RINGNL_KIND_ACK, RINGNL_FOR_LEASE, 0);
		return;
	}
	welcome = alloc_frame(node, from, RINGNL_KIND_WELCOME, hello->flags & RINGNL_FOR_LEASE, 0);
	if (!welcome)
		return;
	welcome->age_us = hello->age_us;
	welcome->to_cookie = hello->from_cookie;
	welcome->from_cookie = cpu_to_be64(get_next_cookie(node, peer));
}

/* Handles a frame that is not in the current session. Returns whether it established a new one. */
static bool process_handshake(struct ringnl_node *node, struct ringnl_peer *peer,
			      const struct ringnl_addr *from, const struct ringnl_header *header)
{
	u64 echoed = be64_to_cpu(header->to_cookie);

	if (header->kind == RINGNL_KIND_HELLO &&
	    (!echoed || echoed == peer->session.local_cookie)) {
		node->stats->frames_received[RINGNL_KIND_HELLO]++;
		reply_to_hello(node, peer, from, header);
		return false;
	}
	if (header->kind != RINGNL_KIND_HELLO && echoed && echoed == peer->session.next_cookie) {
		begin_session(node, peer, from, header);
		return true;
	}
	ringnl_count_drop(node, RINGNL_DROP_STALE_SESSION);
	if (ringnl_get_frame_category(header->kind) != RINGNL_FRAME_HANDSHAKE)
		send_hello(node, peer, from, header->from_cookie,
			   get_lease_flag(header->kind, header->flags));
	return false;
}

static bool is_in_session(const struct ringnl_peer *peer, const struct ringnl_header *header)
{
	return peer->session.local_cookie &&
	       header->to_cookie == cpu_to_be64(peer->session.local_cookie) &&
	       header->from_cookie == cpu_to_be64(peer->session.remote_cookie);
}

/* Returns false if @seq is in the window already, or older than the window. */
static bool add_to_replay_window(struct ringnl_session *session, u32 seq)
{
	u32 age = session->newest_seq - seq;

	if (seq > session->newest_seq) {
		u32 advance = seq - session->newest_seq;

		session->replay_window = advance < REPLAY_WINDOW ?
						 session->replay_window << advance | 1 :
						 1;
		session->newest_seq = seq;
		return true;
	}
	if (age >= REPLAY_WINDOW || session->replay_window & 1ULL << age)
		return false;
	session->replay_window |= 1ULL << age;
	return true;
}

/*
 * Any number of lease frames may have overtaken an election datagram. It is therefore accepted,
 * even outside the replay window, if no later election datagram has arrived.
 */
static bool is_new_datagram(struct ringnl_session *session, const struct ringnl_header *header)
{
	u32 seq = be32_to_cpu(header->seq);
	bool is_added = add_to_replay_window(session, seq);

	if (ringnl_kind_is_lease(header->kind) || seq <= session->newest_election_seq)
		return is_added;
	session->newest_election_seq = seq;
	return true;
}

bool ringnl_link_receive(struct ringnl_node *node, const struct ringnl_addr *from,
			 const struct ringnl_header *header, struct ringnl_frame *frame)
{
	struct ringnl_peer *peer = find_peer(node, from);
	bool is_fresh = false, has_payload = true;

	if (unlikely(header->kind == RINGNL_KIND_REFUSE)) {
		node->stats->frames_received[RINGNL_KIND_REFUSE]++;
		if (peer)
			peer->failure_cause = header->flags & RINGNL_REFUSED_KEY ?
						      RINGNL_CAUSE_WRONG_KEY :
						      RINGNL_CAUSE_UNKNOWN_PEER;
		return false;
	}
	if (unlikely(!peer || !is_in_session(peer, header))) {
		peer = peer ?: get_dynamic_prev(node);
		if (!peer) {
			ringnl_count_drop(node, RINGNL_DROP_UNKNOWN_PEER);
			send_refuse(node, from, header, 0);
			return false;
		}
		if (!process_handshake(node, peer, from, header))
			return false;
		is_fresh = true;
	}

	*frame = (struct ringnl_frame){
		.from = peer,
		.kind = header->kind,
		.body = header + 1,
		.len = be16_to_cpu(header->length) - sizeof(*header),
		.reply_count = is_fresh,
	};
	if (header->ack != cpu_to_be32(peer->stream.head_seq))
		is_fresh |= ringnl_stream_process_ack(node, peer, header);
	if (ringnl_kind_is_reliable(header->kind)) {
		if (!ringnl_stream_receive(node, header, frame))
			return false;
	} else {
		has_payload = ringnl_kind_is_datagram(header->kind);
		if (has_payload ? !is_new_datagram(&peer->session, header) : !is_fresh) {
			ringnl_count_drop(node, RINGNL_DROP_DUPLICATE);
			return false;
		}
	}
	node->stats->frames_received[header->kind]++;
	peer->last_rx_ns = node->now_ns;
	return has_payload;
}

void ringnl_link_receive_wrong_key(struct ringnl_node *node, const struct ringnl_addr *from,
				   const struct ringnl_header *header)
{
	struct ringnl_peer *peer = find_peer(node, from);

	ringnl_count_drop(node, RINGNL_DROP_WRONG_KEY);
	if (peer)
		peer->failure_cause = RINGNL_CAUSE_WRONG_KEY;
	/* The REFUSE fails the sender's tag check too, which indicates that the keys differ. */
	send_refuse(node, from, header, RINGNL_REFUSED_KEY);
}
