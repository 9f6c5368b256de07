// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reliable stream of a link: go-back-N with cumulative acknowledgements.
 *
 * Without loss, ACKs are delayed, so a short election ends before any is sent. After a loss the
 * sender requests immediate ACKs (quickack), and can then retransmit after one retransmission
 * timeout (RTO). The timers, as multiples of link_timeout_ns:
 *
 *  1/64  a delayed ACK is sent
 *  3/64  plus the RTO: a frame without RINGNL_ACK_NOW is retransmitted
 *  1/40  the maximum RTO
 *  1/8   the suspected op is called
 *  1     the link has failed, after at least MIN_RETRY_COUNT retries
 *  10    the link no longer counts as lossy
 */
#include "link.h"

#define WINDOW 64
#define MAX_PACKETS 16384
#define FAST_RETRY_COUNT 6 /* before the RTO backs off; a lossy round allows this many */
#define MIN_RETRY_COUNT 32 /* so that a local stall is not reported as a link failure */
#define ACK_DELAY_FACTOR 3 /* a sender waits this many ACK delays for a delayed ACK */
#define MAX_SMALL_FAN_OUT 16 /* in streams with unacknowledged frames */
#define RTO_MARGIN_NS (100 * NSEC_PER_USEC)

struct ringnl_packet *ringnl_packet_alloc(struct ringnl_node *node, enum ringnl_kind kind,
					  size_t len)
{
	struct ringnl_packet *packet = NULL;

	if (likely(node->packet_count < MAX_PACKETS))
		packet = ringnl_host_alloc(node, sizeof(*packet) + len);
	if (unlikely(!packet)) {
		ringnl_count_drop(node, RINGNL_DROP_NO_MEMORY);
		return NULL;
	}
	node->packet_count++;
	packet->next = NULL;
	packet->len = len;
	packet->kind = kind;
	return packet;
}

void ringnl_packet_free(struct ringnl_node *node, struct ringnl_packet *packet)
{
	node->packet_count--;
	ringnl_host_free(node, packet, sizeof(*packet) + packet->len);
}

static u64 get_ack_delay_ns(const struct ringnl_node *node)
{
	return node->config.link_timeout_ns / 64;
}

static u64 get_max_rto_ns(const struct ringnl_node *node)
{
	return div64_u64(node->config.link_timeout_ns, 40);
}

u64 ringnl_stream_get_rto_ns(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	if (!peer->rtt_ns)
		return get_ack_delay_ns(node);
	return ringnl_min(peer->rtt_ns + 4ULL * peer->rttvar_ns + RTO_MARGIN_NS,
			  get_max_rto_ns(node));
}

bool ringnl_stream_has_backlog(const struct ringnl_peer *peer)
{
	return peer->stream.unsent;
}

bool ringnl_stream_is_lossy(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	return node->now_ns < peer->stream.lossy_until_ns;
}

bool ringnl_stream_is_retransmission(const struct ringnl_node *node,
				     const struct ringnl_frame *frame)
{
	return frame->queue_delay_ns >= ACK_DELAY_FACTOR * get_ack_delay_ns(node);
}

static bool needs_quickack(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	return node->expects_loss || peer->stream.window < WINDOW ||
	       ringnl_stream_is_lossy(node, peer);
}

static void set_timer(struct ringnl_node *node, u64 *timer_ns, u64 delay_ns)
{
	u64 time_ns = node->now_ns + delay_ns;

	if (*timer_ns && *timer_ns <= time_ns)
		return;
	*timer_ns = time_ns;
	node->stream_timer_ns = ringnl_min(node->stream_timer_ns, time_ns);
	ringnl_request_timer(node, time_ns);
}

static void start_retransmit_timer(struct ringnl_node *node, struct ringnl_peer *peer,
				   bool is_quickack)
{
	struct ringnl_stream *stream = &peer->stream;
	u64 wait_ns = ringnl_stream_get_rto_ns(node, peer);

	if (stream->retry_count >= FAST_RETRY_COUNT)
		wait_ns =
			ringnl_min(wait_ns << ringnl_min(stream->retry_count - FAST_RETRY_COUNT + 1,
							 16),
				   get_max_rto_ns(node));
	else if (!stream->retry_count && !is_quickack)
		wait_ns += ACK_DELAY_FACTOR * get_ack_delay_ns(node);
	set_timer(node, &stream->retransmit_time_ns, wait_ns);
}

static __always_inline void transmit_next(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_stream *stream = &peer->stream;
	const struct ringnl_packet *packet = stream->unsent;
	u32 seq = stream->head_seq + stream->in_flight++;
	bool is_quickack = needs_quickack(node, peer) || stream->in_flight % (WINDOW / 2) == 0;
	struct ringnl_header *header;

	stream->unsent = packet->next;
	if (likely(stream->in_flight > stream->sent_count))
		stream->sent_count = stream->in_flight;
	else
		node->stats->retransmissions++;
	if (is_quickack || !stream->retransmit_time_ns)
		start_retransmit_timer(node, peer, is_quickack);

	header = ringnl_link_alloc_frame(node, peer, packet->kind, packet->len);
	if (unlikely(!header))
		return;
	header->flags = is_quickack ? RINGNL_ACK_NOW : 0;
	header->seq = cpu_to_be32(seq);
	if (unlikely(node->now_ns != packet->queued_ns))
		header->age_us =
			cpu_to_be32(div64_u64(node->now_ns - packet->queued_ns, NSEC_PER_USEC));
	memcpy(header + 1, packet->body, packet->len);
}

static __always_inline void transmit_pending(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_stream *stream = &peer->stream;

	if (likely(peer->session.local_cookie)) {
		while (stream->unsent && stream->in_flight < stream->window)
			transmit_next(node, peer);
	} else if (!stream->retransmit_time_ns) {
		ringnl_link_send_hello(node, peer);
		start_retransmit_timer(node, peer, true);
	}
}

void ringnl_stream_reset_timeout(struct ringnl_node *node, struct ringnl_peer *peer)
{
	peer->stream.wait_start_ns = node->now_ns;
	peer->stream.retry_count = 0;
	peer->stream.is_suspected = false;
	peer->failure_cause = RINGNL_CAUSE_NO_REPLY;
}

void ringnl_stream_send(struct ringnl_node *node, struct ringnl_peer *peer,
			struct ringnl_packet *packet)
{
	struct ringnl_stream *stream = &peer->stream;

	if (node->link_ops->send) {
		node->link_ops->send(node, peer, packet);
		return;
	}
	packet->queued_ns = node->now_ns;
	if (stream->head) {
		stream->tail->next = packet;
	} else {
		stream->head = packet;
		stream->window = WINDOW;
		ringnl_stream_reset_timeout(node, peer);
	}
	stream->tail = packet;
	if (!stream->unsent)
		stream->unsent = packet;
	transmit_pending(node, peer);
}

/* Restarts the sequence numbers for a new session, and retransmits the queued packets. */
void ringnl_stream_restart(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_stream *stream = &peer->stream;

	node->last_progress_ns = node->now_ns;
	*stream = (struct ringnl_stream){
		.head = stream->head,
		.tail = stream->tail,
		.unsent = stream->head,
		.lossy_until_ns = stream->lossy_until_ns,
		.window = WINDOW,
	};
	ringnl_stream_reset_timeout(node, peer);
	transmit_pending(node, peer);
}

/* Frees the queued packets. That leaves a gap in the sequence numbers, so the session ends too. */
void ringnl_stream_discard(struct ringnl_node *node, struct ringnl_peer *peer)
{
	while (peer->stream.head) {
		struct ringnl_packet *packet = peer->stream.head;

		peer->stream.head = packet->next;
		ringnl_packet_free(node, packet);
	}
	peer->stream = (struct ringnl_stream){};
	peer->session = (struct ringnl_session){};
}

/* The echoed age_us identifies the transmission that arrived, so loss and delay are distinct. */
static void sample_rtt(struct ringnl_node *node, struct ringnl_peer *peer,
		       const struct ringnl_packet *packet, const struct ringnl_header *ack)
{
	u64 sent_ns = packet->queued_ns + (u64)be32_to_cpu(ack->age_us) * NSEC_PER_USEC;

	if (sent_ns > node->now_ns)
		return;
	ringnl_link_update_rtt(peer, node->now_ns - sent_ns);
	if (peer->stream.retry_count && sent_ns > peer->stream.wait_start_ns)
		peer->stream.lossy_until_ns = node->now_ns + 10 * node->config.link_timeout_ns;
}

bool ringnl_stream_process_ack(struct ringnl_node *node, struct ringnl_peer *peer,
			       const struct ringnl_header *header)
{
	bool has_echo = header->kind == RINGNL_KIND_ACK && header->flags & RINGNL_ACK_NOW;
	struct ringnl_stream *stream = &peer->stream;
	u32 count = be32_to_cpu(header->ack) - stream->head_seq;

	if (!count || count > stream->sent_count)
		return false;
	node->last_progress_ns = node->now_ns;
	stream->sent_count -= count;
	stream->in_flight -= ringnl_min(count, stream->in_flight);
	for (; count; count--, stream->head_seq++) {
		struct ringnl_packet *packet = stream->head;

		if (has_echo && be32_to_cpu(header->seq) == stream->head_seq)
			sample_rtt(node, peer, packet, header);
		stream->head = packet->next;
		if (stream->unsent == packet)
			stream->unsent = packet->next;
		ringnl_packet_free(node, packet);
	}
	stream->window = ringnl_min(2 * stream->window, WINDOW);
	stream->retransmit_time_ns = 0;
	ringnl_stream_reset_timeout(node, peer);
	if (stream->in_flight)
		start_retransmit_timer(node, peer, needs_quickack(node, peer));
	transmit_pending(node, peer);
	return true;
}

bool ringnl_stream_receive(struct ringnl_node *node, const struct ringnl_header *header,
			   struct ringnl_frame *frame)
{
	struct ringnl_stream *stream = &frame->from->stream;
	s32 seq_offset = be32_to_cpu(header->seq) - stream->rx_seq;
	struct ringnl_header *ack;

	if (likely(!seq_offset))
		stream->rx_seq++;
	else
		ringnl_count_drop(node, seq_offset < 0 ? RINGNL_DROP_DUPLICATE :
							 RINGNL_DROP_OUT_OF_ORDER);
	frame->queue_delay_ns = (u64)be32_to_cpu(header->age_us) * NSEC_PER_USEC;

	if (likely(!(header->flags & RINGNL_ACK_NOW))) {
		if (!stream->ack_time_ns)
			set_timer(node, &stream->ack_time_ns, get_ack_delay_ns(node));
		return !seq_offset;
	}
	ack = ringnl_link_alloc_frame(node, frame->from, RINGNL_KIND_ACK, 0);
	if (ack) {
		ack->flags = RINGNL_ACK_NOW;
		ack->seq = header->seq;
		ack->age_us = header->age_us;
		frame->reply_count++;
	}
	return !seq_offset;
}

static void handle_retransmit_timeout(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_stream *stream = &peer->stream;
	u64 waited_ns = node->now_ns - stream->wait_start_ns;

	if (waited_ns >= node->config.link_timeout_ns && stream->retry_count >= MIN_RETRY_COUNT) {
		ringnl_stream_discard(node, peer);
		node->link_ops->failed(node, peer);
		return;
	}
	/* Retransmit one frame, not the whole window: a burst may have caused the loss. */
	stream->retry_count++;
	stream->window = 1;
	stream->in_flight = 0;
	stream->unsent = stream->head;
	stream->retransmit_time_ns = 0;
	transmit_pending(node, peer);
	if (waited_ns >= node->config.link_timeout_ns / 8 && stream->retry_count > 1 &&
	    !stream->is_suspected) {
		stream->is_suspected = true;
		node->link_ops->suspected(node, peer);
	}
}

/*
 * The replies to a large fan-out queue behind one another. While some keep arriving, the others
 * are probably not lost, and retransmitting to every peer would cause congestion collapse.
 */
static u64 get_retransmit_holdoff_ns(const struct ringnl_node *node)
{
	u32 fan_out = 0;

	for (u16 index = 0; index < node->config.peer_count; index++)
		fan_out += !!node->config.peers[index].stream.head;
	if (fan_out <= MAX_SMALL_FAN_OUT)
		return 0;
	return node->last_progress_ns + node->config.link_timeout_ns / 8;
}

/*
 * Defers a first retransmission until the time @holdoff_ns, but not beyond one link timeout after
 * the packet was queued: unrelated traffic on other links may make progress indefinitely.
 */
static void run_peer_timers(struct ringnl_node *node, struct ringnl_peer *peer, u64 holdoff_ns)
{
	struct ringnl_stream *stream = &peer->stream;

	if (stream->retransmit_time_ns && !stream->retry_count) {
		holdoff_ns = ringnl_min(holdoff_ns,
					stream->head->queued_ns + node->config.link_timeout_ns);
		stream->retransmit_time_ns = ringnl_max(stream->retransmit_time_ns, holdoff_ns);
	}
	if (stream->retransmit_time_ns && stream->retransmit_time_ns <= node->now_ns)
		handle_retransmit_timeout(node, peer);
	/* Send an almost due ACK too, or a node with many peers would wake once for each. */
	if (stream->ack_time_ns &&
	    stream->ack_time_ns <= node->now_ns + get_ack_delay_ns(node) / 2) {
		stream->ack_time_ns = 0;
		ringnl_link_alloc_frame(node, peer, RINGNL_KIND_ACK, 0);
	}
	if (stream->retransmit_time_ns)
		node->stream_timer_ns = ringnl_min(node->stream_timer_ns,
						   stream->retransmit_time_ns);
	if (stream->ack_time_ns)
		node->stream_timer_ns = ringnl_min(node->stream_timer_ns, stream->ack_time_ns);
}

void ringnl_stream_run_timer(struct ringnl_node *node)
{
	if (node->stream_timer_ns <= node->now_ns) {
		u64 holdoff_ns = get_retransmit_holdoff_ns(node);

		node->stream_timer_ns = RINGNL_NEVER;
		for (u16 index = 0; index < node->config.peer_count; index++)
			run_peer_timers(node, &node->config.peers[index], holdoff_ns);
	}
	ringnl_request_timer(node, node->stream_timer_ns);
}
