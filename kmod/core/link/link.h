/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The link to one peer: a session, which rejects frames from an earlier boot, and on top of it a
 * reliable stream and datagrams. docs/wire.md specifies the protocol.
 */
#ifndef RINGNL_CORE_LINK_LINK_H
#define RINGNL_CORE_LINK_LINK_H

#include "core/context.h"
#include "core/wire.h"

/* A frame body that is queued until it is acknowledged, or until its delivery time. */
struct ringnl_packet {
	struct ringnl_packet *next;
	u64 queued_ns;
	u32 peer; /* in a receive queue, the sender; after the send op, private to the host */
	u16 len;
	u8 kind;
	u8 body[] __aligned(8);
};

/* A received frame that the link has accepted. len is valid for its kind. */
struct ringnl_frame {
	struct ringnl_peer *from;
	enum ringnl_kind kind;
	const void *body;
	size_t len;
	u64 queue_delay_ns; /* time queued at the sender before this transmission */
	u32 reply_count; /* handshake frames and ACKs that this node sent to receive it */
};

/**
 * struct ringnl_link_ops - all calls from a link to the layers above it
 * @suspected: @peer has acknowledged nothing for 1/8 of the link timeout
 * @failed: @peer has acknowledged nothing for the link timeout; its packets are discarded
 * @restarted: @peer has replaced its session; its packets are discarded
 * @can_resume: whether the packets for @peer stay valid in a new session. If so,
 *	they are sent again, and @restarted is not called.
 * @is_prev: whether @peer is the predecessor in a running election, so that
 *	no other address may take its entry in the peer array
 * @send: optional. Takes ownership of @packet and delivers it, bypassing the stream.
 *
 * Without @send, a frame of an established session causes no indirect call.
 */
struct ringnl_link_ops {
	void (*suspected)(struct ringnl_node *node, struct ringnl_peer *peer);
	void (*failed)(struct ringnl_node *node, struct ringnl_peer *peer);
	void (*restarted)(struct ringnl_node *node, struct ringnl_peer *peer);
	bool (*can_resume)(const struct ringnl_node *node, const struct ringnl_peer *peer);
	bool (*is_prev)(const struct ringnl_node *node, const struct ringnl_peer *peer);
	void (*send)(struct ringnl_node *node, struct ringnl_peer *peer,
		     struct ringnl_packet *packet);
};

/* Processes a received frame. Returns whether it has filled @frame for the layers above. */
bool ringnl_link_receive(struct ringnl_node *node, const struct ringnl_addr *from,
			 const struct ringnl_header *header, struct ringnl_frame *frame);
void ringnl_link_receive_wrong_key(struct ringnl_node *node, const struct ringnl_addr *from,
				   const struct ringnl_header *header);

/*
 * Sends a datagram. Returns its body of @len bytes for the caller to fill in, or NULL if it was
 * dropped. Without a session it is always dropped, and a handshake starts.
 */
void *ringnl_link_send_datagram(struct ringnl_node *node, struct ringnl_peer *peer,
				enum ringnl_kind kind, size_t len);

/* Sends one HELLO if @peer has no session, so that a later lease frame is not dropped. */
void ringnl_link_open(struct ringnl_node *node, struct ringnl_peer *peer);
void ringnl_link_update_rtt(struct ringnl_peer *peer, u64 rtt_ns);

struct ringnl_packet *ringnl_packet_alloc(struct ringnl_node *node, enum ringnl_kind kind,
					  size_t len);
void ringnl_packet_free(struct ringnl_node *node, struct ringnl_packet *packet);

/* Takes ownership of @packet, and delivers it in order and exactly once or calls the failed op. */
void ringnl_stream_send(struct ringnl_node *node, struct ringnl_peer *peer,
			struct ringnl_packet *packet);
bool ringnl_stream_has_backlog(const struct ringnl_peer *peer); /* a packet is unsent */
bool ringnl_stream_is_lossy(const struct ringnl_node *node, const struct ringnl_peer *peer);
u64 ringnl_stream_get_rto_ns(const struct ringnl_node *node, const struct ringnl_peer *peer);

/* Returns whether the queue delay of @frame is so long that an earlier copy must have been lost. */
bool ringnl_stream_is_retransmission(const struct ringnl_node *node,
				     const struct ringnl_frame *frame);

/* Restarts the link timeout of @peer, and resets its retry count, suspicion and failure cause. */
void ringnl_stream_reset_timeout(struct ringnl_node *node, struct ringnl_peer *peer);
void ringnl_stream_run_timer(struct ringnl_node *node);
void ringnl_stream_discard(struct ringnl_node *node, struct ringnl_peer *peer);

/* Internal to link.c and stream.c. */
void ringnl_link_send_hello(struct ringnl_node *node, struct ringnl_peer *peer);
struct ringnl_header *ringnl_link_alloc_frame(struct ringnl_node *node, struct ringnl_peer *peer,
					      enum ringnl_kind kind, size_t len);
void ringnl_stream_restart(struct ringnl_node *node, struct ringnl_peer *peer);
bool ringnl_stream_process_ack(struct ringnl_node *node, struct ringnl_peer *peer,
			       const struct ringnl_header *header);
bool ringnl_stream_receive(struct ringnl_node *node, const struct ringnl_header *header,
			   struct ringnl_frame *frame);

#endif
