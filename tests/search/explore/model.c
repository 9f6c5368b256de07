// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "core/lease/internal.h"
#include "model.h"

/* With the maximum lease, a restarted member abstains for only one lease. */
#define LEASE_NS RINGNL_MAX_LEASE_NS

struct frame {
	u64 hash;
	u8 from, to, kind, len;
	u8 body[60];
};

struct model_state model;

static struct clock_model clock_model;
static struct ringnl_stats stats;
static struct ringnl_node nodes[MEMBER_COUNT];
static struct ringnl_peer peers[MEMBER_COUNT];
static struct ringnl_lease leases[MEMBER_COUNT];
static struct frame frames[MAX_FRAMES]; /* every distinct frame sent so far */
static struct frame tx_queue[4 * MEMBER_COUNT];
static u32 tx_count;
static u32 last_reply;

static u32 get_index(const struct ringnl_node *node)
{
	return node - nodes;
}

static u64 hash_words(const void *memory, size_t word_count, u64 hash)
{
	const u64 *word = memory;
	u64 sum = 0;

	/* Each word is mixed with its own key, so the iterations can execute in parallel. */
	for (size_t i = 0; i < word_count; i++) {
		unsigned __int128 product;

		hash += RINGNL_SPLITMIX_STEP;
		product = (unsigned __int128)(word[i] ^ hash) *
			  ((word[i] + hash) ^ 0xbf58476d1ce4e5b9);
		sum += (u64)product ^ (u64)(product >> 64);
	}
	return ringnl_splitmix(&sum);
}

void *ringnl_link_send_datagram(struct ringnl_node *node, struct ringnl_peer *peer,
				enum ringnl_kind kind, size_t len)
{
	struct frame *frame = &tx_queue[tx_count++];

	assert(tx_count <= ARRAY_SIZE(tx_queue) && len <= sizeof(frame->body));
	*frame = (struct frame){ 0, get_index(node), peer - peers, kind, len };
	return frame->body;
}

void ringnl_link_open(struct ringnl_node *node, struct ringnl_peer *peer)
{
}

void ringnl_link_update_rtt(struct ringnl_peer *peer, u64 rtt_ns)
{
}

/*
 * Constant until the node restarts. Random delays add no behaviour, because any timer may be late.
 */
u64 ringnl_host_get_random(struct ringnl_node *node)
{
	u64 state = model.boot_counts[get_index(node)] * MEMBER_COUNT + get_index(node);

	return ringnl_splitmix(&state);
}

u64 ringnl_host_get_wall_clock_us(struct ringnl_node *node)
{
	return clock_model.has_frozen_wall_clocks ? 0 : model.now_ns / NSEC_PER_USEC;
}

void ringnl_host_emit_event(struct ringnl_node *node, enum ringnl_event event, const char *reason)
{
	u64 token = ringnl_lease_get_leadership(node).token;

	if (event != RINGNL_EVENT_ACQUIRED)
		return;
	if (token <= model.last_token)
		model.violation = "the token did not increase";
	model.holder_change_count += model.last_holder && model.last_holder != node->config.id;
	model.last_holder = node->config.id;
	model.last_token = token;
}

static u64 get_clock_ns(u32 index)
{
	return model.now_ns * clock_model.clock_percent[index] / 100;
}

static void wait_for_clock(u32 index, u64 until_ns)
{
	u32 percent = clock_model.clock_percent[index];

	model.now_ns = ringnl_max(model.now_ns, (until_ns * 100 + percent - 1) / percent);
}

static struct ringnl_node *sync_node_clock(u32 index)
{
	nodes[index].now_ns = get_clock_ns(index);
	return &nodes[index];
}

static u32 record_frame(struct frame *frame)
{
	frame->hash = hash_words(frame, sizeof(*frame) / sizeof(u64), 0);
	for (u32 i = 0; i < model.frame_count; i++)
		if (frames[i].hash == frame->hash)
			return i;
	assert(model.frame_count < MAX_FRAMES);
	frames[model.frame_count] = *frame;
	model.frames_hash += frame->hash;
	return model.frame_count++;
}

static void flush_and_check(u32 index)
{
	u32 holder_count = 0;

	for (u32 i = 0; i < tx_count; i++) {
		u32 frame_index = record_frame(&tx_queue[i]);

		if (tx_queue[i].kind == RINGNL_KIND_LEASE_REPLY)
			last_reply = frame_index;
	}
	tx_count = 0;
	model.member_hashes[index] = hash_words(&leases[index], LEASE_WORDS,
						model.boot_counts[index]);
	for (u32 i = 0; i < MEMBER_COUNT; i++)
		holder_count += get_clock_ns(i) < leases[i].holder.deadline_ns;
	if (holder_count > 1)
		model.violation = "two members hold the lease";
}

static void boot_member(u32 index)
{
	const struct ringnl_config none = {};

	memset(&leases[index], 0, sizeof(leases[index]));
	model.boot_counts[index]++;
	ringnl_lease_configure(sync_node_clock(index), &none);
}

static void start_campaign(u32 index)
{
	const struct ringnl_campaign_params params = {};

	ringnl_lease_campaign(&nodes[index], &params, get_clock_ns(index));
	/* Disable the heartbeat timeout: heartbeats would only use up search depth. */
	leases[index].candidate.heartbeat_deadline_ns = RINGNL_NEVER;
	flush_and_check(index);
}

void model_init(const struct clock_model *clocks)
{
	clock_model = *clocks;
	model = (struct model_state){ .now_ns = NSEC_PER_SEC };
	for (u32 index = 0; index < MEMBER_COUNT; index++) {
		peers[index].id = index + 1;
		nodes[index].stats = &stats;
		nodes[index].config = (struct ringnl_config){
			.peers = peers,
			.lease = &leases[index],
			.lease_ns = LEASE_NS,
			.id = index + 1,
			.peer_count = MEMBER_COUNT,
			.self = index,
			.has_members = true,
		};
		boot_member(index);
	}
	model.now_ns += 2 * RINGNL_MAX_LEASE_NS;
	for (u32 index = 0; index < MEMBER_COUNT; index++)
		start_campaign(index);
}

static void deliver_frame(u32 frame_index)
{
	const struct frame *frame = &frames[frame_index];
	const struct ringnl_frame accepted = { &peers[frame->from], frame->kind, frame->body,
					       frame->len };

	ringnl_lease_receive(sync_node_clock(frame->to), &accepted);
	flush_and_check(frame->to);
}

static bool apply_member_transition(enum transition_kind kind, u32 index)
{
	const struct ringnl_lease *lease = &leases[index];
	u64 free_ns = ringnl_max(lease->voter.promise_end_ns, lease->voter.abstain_end_ns);

	switch (kind) {
	case TRANSITION_TIMER:
		wait_for_clock(index, ringnl_lease_get_timer_ns(sync_node_clock(index)));
		ringnl_lease_run_timer(sync_node_clock(index));
		break;
	case TRANSITION_WAIT:
		if (free_ns <= get_clock_ns(index))
			return false;
		wait_for_clock(index, free_ns);
		return true;
	case TRANSITION_RELEASE:
		if (!lease->holder.token)
			return false;
		ringnl_lease_release(&nodes[index], lease->holder.token, get_clock_ns(index));
		break;
	default:
		if (clock_model.has_frozen_wall_clocks || model.boot_counts[index] > 1)
			return false;
		boot_member(index);
		start_campaign(index);
		return true;
	}
	flush_and_check(index);
	return true;
}

bool model_apply_transition(struct transition transition)
{
	if (transition.kind < TRANSITION_DELIVER)
		return apply_member_transition(transition.kind, transition.target);
	if (transition.kind == TRANSITION_EXCHANGE &&
	    frames[transition.target].kind != RINGNL_KIND_LEASE_REQUEST)
		return false;
	deliver_frame(transition.target);
	if (transition.kind == TRANSITION_EXCHANGE)
		deliver_frame(last_reply);
	return true;
}

u32 model_find_last_frame(u32 from, u32 to)
{
	u32 frame_index = model.frame_count;

	do {
		assert(frame_index > 0);
		frame_index--;
	} while (frames[frame_index].from != from || frames[frame_index].to != to);
	return frame_index;
}

bool model_has_open_ballot(u32 index)
{
	return leases[index].ballot.type != RINGNL_REQUEST_NONE;
}

u64 model_get_hash(void)
{
	return hash_words(&model, offsetof(struct model_state, boot_counts) / sizeof(u64), 0);
}

void model_save(struct snapshot *snapshot)
{
	snapshot->model = model;
	for (u32 index = 0; index < MEMBER_COUNT; index++)
		memcpy(snapshot->leases[index], &leases[index], sizeof(snapshot->leases[index]));
}

void model_restore(const struct snapshot *snapshot)
{
	for (u32 index = 0; index < MEMBER_COUNT; index++)
		if (model.member_hashes[index] != snapshot->model.member_hashes[index])
			memcpy(&leases[index], snapshot->leases[index],
			       sizeof(snapshot->leases[index]));
	model = snapshot->model;
}

static void print_frame(const struct frame *frame)
{
	static const char *const request_names[] = { "", "pre-vote", "claim", "renewal" };
	const struct ringnl_wire_request *request = (const void *)frame->body;
	const struct ringnl_wire_release *release = (const void *)frame->body;
	const struct ringnl_wire_reply *reply = (const void *)frame->body;

	printf("%u -> %u: ", frame->from + 1, frame->to + 1);
	if (frame->kind == RINGNL_KIND_LEASE_REQUEST)
		printf("%s %llu", request_names[request->type], be64_to_cpu(request->token));
	else if (frame->kind == RINGNL_KIND_LEASE_RELEASE)
		printf("release %llu", be64_to_cpu(release->token));
	else
		printf(reply->verdict == RINGNL_VERDICT_GRANTED ? "grant" : "rejection");
}

void model_print_transition(struct transition transition)
{
	static const char *const descriptions[] = {
		[TRANSITION_TIMER] = "runs its timer",
		[TRANSITION_WAIT] = "becomes free to vote",
		[TRANSITION_RELEASE] = "releases the lease",
		[TRANSITION_RESTART] = "restarts",
	};

	printf("#   ");
	if (transition.kind < TRANSITION_DELIVER)
		printf("%u %s", transition.target + 1, descriptions[transition.kind]);
	else
		print_frame(&frames[transition.target]);
	printf("%s\n", transition.kind == TRANSITION_EXCHANGE ? ", and its reply" : "");
}
