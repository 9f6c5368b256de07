// SPDX-License-Identifier: GPL-2.0-only
/*
 * A link's queue is the election messages that were sent on it and not yet received. A length
 * counts only if it lasts for some time, so the order of simultaneous events has no effect.
 */
#include "engine.h"
#include "meter.h"
#include "util/text.h"

#define MAX_DENSE_BUCKET_COUNT 8192 /* for small graphs, which may have n^2 links */

struct queue {
	u32 length;
	u32 change_time_ns; /* the low 32 bits */
};

/* One direction of a link of a graph or member list. It exists only while it has messages. */
struct link {
	u32 next; /* the index of the next link in the bucket or the free list; 0 at the end */
	u32 from;
	u32 to;
	struct queue queue;
};

struct meter {
	struct ringnl_observer observer; /* must be first: get_meter() casts it */
	struct queue *ring_queues; /* indexed by the sender's port * node_count + its index */
	u32 *buckets; /* a hash table of indexes in links */
	struct link *links; /* links[0] is unused */
	u32 node_count;
	u32 bucket_mask;
	u32 link_count;
	u32 first_free;
	u64 attempt_id;
	u32 max_link_queue;
	u32 max_state_bits;
};

static __attribute__((noinline)) void reset_meter(struct meter *meter, u64 attempt_id)
{
	/* Leave the pages of a new meter untouched: an election uses only some of them. */
	if (meter->attempt_id) {
		memset(meter->ring_queues, 0, 2 * meter->node_count * sizeof(struct queue));
		memset(meter->buckets, 0, (meter->bucket_mask + 1) * sizeof(*meter->buckets));
	}
	meter->attempt_id = attempt_id;
	meter->link_count = 1;
	meter->first_free = 0;
	meter->max_link_queue = 0;
	meter->max_state_bits = 0;
}

/* Returns NULL if a later attempt of the same call has superseded @attempt. */
static inline struct meter *get_meter(const struct ringnl_attempt *attempt)
{
	struct meter *meter = (struct meter *)attempt->node->observer;

	if (likely(attempt->id == meter->attempt_id))
		return meter;
	if (RINGNL_GET_CALL_ID(attempt->id) == RINGNL_GET_CALL_ID(meter->attempt_id) &&
	    attempt->id < meter->attempt_id)
		return nullptr;
	reset_meter(meter, attempt->id);
	return meter;
}

/* Consecutive links of a ring have consecutive buckets, which keeps a large ring in the cache. */
static u32 *get_bucket(const struct meter *meter, u32 from, u32 to)
{
	return &meter->buckets[(from + (to - from) * 0x9e3779b1) & meter->bucket_mask];
}

/* Returns the location of the link's index, which is 0 if its queue is empty. */
static u32 *find_link(const struct meter *meter, u32 from, u32 to)
{
	u32 *slot = get_bucket(meter, from, to);

	while (*slot && (meter->links[*slot].from != from || meter->links[*slot].to != to))
		slot = &meter->links[*slot].next;
	return slot;
}

static u32 add_link(struct meter *meter, u32 from, u32 to)
{
	u32 *bucket = get_bucket(meter, from, to), index = meter->first_free;

	if (index) {
		meter->first_free = meter->links[index].next;
	} else {
		meter->links = ringnl_grow_array(meter->links, meter->link_count,
						 sizeof(*meter->links));
		index = meter->link_count++;
	}
	meter->links[index] = (struct link){ .next = *bucket, .from = from, .to = to };
	return *bucket = index;
}

static inline void change_length(struct meter *meter, const struct ringnl_attempt *attempt,
				 struct queue *queue, int change)
{
	u32 now_ns = ((const struct ringnl_sim *)attempt->node->stats)->now_ns;

	if (unlikely(queue->length > meter->max_link_queue) && queue->change_time_ns != now_ns)
		meter->max_link_queue = queue->length;
	queue->change_time_ns = now_ns;
	/* The queue may be empty on a receive if a concurrent call has reset the meter. */
	if (change > 0 || queue->length)
		queue->length += change;
}

static __attribute__((noinline)) void change_link(struct meter *meter,
						  const struct ringnl_attempt *attempt, u32 from,
						  u32 to, int change)
{
	u32 index = *find_link(meter, from, to) ?: add_link(meter, from, to);
	struct link *link = &meter->links[index];

	change_length(meter, attempt, &link->queue, change);
	if (link->queue.length)
		return;
	*find_link(meter, from, to) = link->next;
	link->next = meter->first_free;
	meter->first_free = index;
}

static inline void count_message(const struct ringnl_attempt *attempt, u64 from_mac, u64 to_mac,
				 u8 port, int change)
{
	struct meter *meter = get_meter(attempt);
	u32 from = ringnl_sim_get_index(from_mac);

	if (!meter)
		return;
	if (ringnl_is_on_ring(attempt->alg))
		change_length(meter, attempt, &meter->ring_queues[port * meter->node_count + from],
			      change);
	else
		change_link(meter, attempt, from, ringnl_sim_get_index(to_mac), change);
}

static void on_send(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer, u8 port)
{
	count_message(attempt, attempt->node->config.mac, peer->addr.mac, port, 1);
}

static void on_receive(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer,
		       u8 port)
{
	count_message(attempt, peer->addr.mac, attempt->node->config.mac, port, -1);
}

/* The state is padded with zeros to a multiple of 8 bytes. */
static void on_step(const struct ringnl_attempt *attempt)
{
	size_t size = ringnl_get_state_size(attempt->alg, attempt->self.port_count);
	struct meter *meter;
	u32 bit_count = 0, word;

	if (attempt->stage != RINGNL_STAGE_STARTED)
		return;
	for (size_t offset = 0; offset < size; offset += sizeof(word)) {
		memcpy(&word, attempt->self.state + offset, sizeof(word));
		bit_count += fls(word);
	}
	meter = get_meter(attempt);
	if (meter)
		meter->max_state_bits = ringnl_max(meter->max_state_bits, bit_count);
}

struct ringnl_observer *ringnl_meter_new(u32 node_count)
{
	struct meter *meter = ringnl_sim_calloc(1, sizeof(*meter));
	u32 pair_count = ringnl_min((u64)node_count * node_count, MAX_DENSE_BUCKET_COUNT);
	u32 bucket_count = __builtin_stdc_bit_ceil((u32)ringnl_max(node_count, pair_count));

	meter->observer = (struct ringnl_observer){ on_send, on_receive, on_step };
	meter->buckets = ringnl_sim_calloc(bucket_count, sizeof(*meter->buckets));
	meter->ring_queues = ringnl_sim_calloc(2 * node_count, sizeof(struct queue));
	meter->node_count = node_count;
	meter->bucket_mask = bucket_count - 1;
	meter->links = ringnl_grow_array(nullptr, 0, sizeof(*meter->links));
	reset_meter(meter, 0);
	return &meter->observer;
}

void ringnl_meter_read(const struct ringnl_observer *observer, struct ringnl_outcome *outcome)
{
	const struct meter *meter = (const struct meter *)observer;

	outcome->has_sim_measures = true;
	outcome->max_state_bits = meter->max_state_bits;
	outcome->max_link_queue = meter->max_link_queue;
	/* Messages to a failed member are still queued. On a ring, a failure ends the attempt. */
	for (u32 index = 1; index < meter->link_count; index++)
		outcome->max_link_queue = ringnl_max(outcome->max_link_queue,
						     meter->links[index].queue.length);
}

void ringnl_meter_free(struct ringnl_observer *observer)
{
	struct meter *meter = (struct meter *)observer;

	free(meter->ring_queues);
	free(meter->buckets);
	free(meter->links);
	free(meter);
}
