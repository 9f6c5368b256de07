// SPDX-License-Identifier: GPL-2.0-only
/* Multicast events. A listener may miss some, so each has a sequence number and the full state. */
#include "family.h"

#define EVENTS_GROUP 0
#define EVENT_SIZE 1536 /* excluding an outcome's ids and types */
#define TYPE_COUNT_SIZE 40 /* the nest of one message type, with padding */
#define MAX_EVENT_BACKLOG (RINGNL_MAX_QUEUE_LEN + 64) /* frames cannot use the last 64 */

/* A listener may be waiting for this event. ENOBUFS makes it query the state instead. */
static void drop_event(struct ringnl_ring *ring, struct sk_buff *skb)
{
	nlmsg_free(skb);
	genl_set_err(&ringnl_family, ring->net, 0, EVENTS_GROUP, -ENOBUFS);
}

static size_t get_event_size(const struct ringnl_outcome *outcome)
{
	if (!outcome)
		return EVENT_SIZE;
	return EVENT_SIZE + outcome->id_count * (sizeof(*outcome->ids) + sizeof(*outcome->parts)) +
	       outcome->type_count * TYPE_COUNT_SIZE;
}

static void queue_event(struct ringnl_ring *ring, enum ringnl_event event, const char *reason,
			const struct ringnl_outcome *outcome, u64 time_ns)
{
	struct sk_buff *skb;
	void *header;

	ring->is_last_event_lost = true;
	if (!genl_has_listeners(&ringnl_family, ring->net, EVENTS_GROUP))
		return;

	skb = genlmsg_new(get_event_size(outcome), GFP_ATOMIC | __GFP_NOWARN);
	header = skb ? genlmsg_put(skb, 0, 0, &ringnl_family, 0, RINGNL_CMD_EVENT) : NULL;
	if (!header || nla_put_u32(skb, RINGNL_A_EVENT, event) ||
	    ringnl_put_u64(skb, RINGNL_A_SEQ, ring->event_seq) ||
	    ringnl_put_u64(skb, RINGNL_A_TIME_NS, time_ns) ||
	    (reason && nla_put_string(skb, RINGNL_A_REASON, reason)) ||
	    ringnl_put_ring(skb, ring, max(time_ns, ring->node.now_ns)) ||
	    (outcome && ringnl_put_outcome(skb, outcome))) {
		drop_event(ring, skb);
		return;
	}
	genlmsg_end(skb, header);
	ring->is_last_event_lost = false;
	/* At this length the tail is an event. Replace it with this one, which has newer state. */
	if (ringnl_ring_get_priority_backlog(ring) >= MAX_EVENT_BACKLOG)
		drop_event(ring, __skb_dequeue_tail(&ring->priority_queue));
	/* All events share one queue, because reordering them would restore an older state. */
	__skb_queue_tail(&ring->priority_queue, skb);
}

static void send_event(struct ringnl_ring *ring, struct sk_buff *skb) __must_hold(&ring->lock)
{
	spin_unlock(&ring->lock);
	genlmsg_multicast_netns(&ringnl_family, ring->net, skb, 0, EVENTS_GROUP, GFP_ATOMIC);
	spin_lock(&ring->lock);
	/* A listener that already queried the state would be left with this older one. */
	if (ring->is_last_event_lost)
		drop_event(ring, NULL);
}

const struct ringnl_event_ops ringnl_netlink_event_ops = {
	.notify = queue_event,
	.send = send_event,
};
