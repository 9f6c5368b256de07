// SPDX-License-Identifier: GPL-2.0-only
/* Malformed, unprivileged and boundary requests, long dumps, events and allocation failures. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "forge.h"

#define NODE_COUNT 3
#define MEMBER_RING "list" /* has a member list, unlike RING */
#define MUTATION_COUNT 600
#define UNKNOWN_TYPE 200

/* An attribute of a request. A list ends with an entry whose repeat_count is 0. */
struct field {
	u16 type;
	u16 repeat_count;
	u16 len;
	bool is_text;
	const void *value;
	const struct field *children;
};

#define FIELDS(...) ((const struct field[]){ __VA_ARGS__, {} })
#define BYTES(type, value, len) ((struct field){ type, 1, len, false, value })
#define U32(type, value) BYTES(type, &(u32){ value }, sizeof(u32))
#define U64(type, value) BYTES(type, &(u64){ value }, sizeof(u64))
#define FLAG(type) BYTES(type, "", 0)
#define TEXT(type, text) make_text_field(type, text)
#define NESTS(type, repeat_count, ...) \
	((struct field){ type, repeat_count, .children = FIELDS(__VA_ARGS__) })
#define NEST(type, ...) NESTS(type, 1, __VA_ARGS__)

#define NAME(name) TEXT(RINGNL_A_NAME, name)
#define ETH0 U32(RINGNL_A_IFINDEX, lan->node->ifindex)
#define KEY BYTES(RINGNL_A_KEYS, test_keys.key, RINGNL_KEY_LEN)
#define MAC(last) BYTES(RINGNL_PEER_A_MAC, ((u8[]){ 2, 0, 0, 0, 0, last }), ETH_ALEN)
#define NEXT NEST(RINGNL_A_NEXT, MAC(2))
#define MEMBER(id, last) NEST(RINGNL_A_MEMBER, MAC(last), U32(RINGNL_PEER_A_ID, id))

#define REQUEST(cmd, ...) ((struct request){ cmd, FIELDS(__VA_ARGS__) })
#define JOIN(...) REQUEST(RINGNL_CMD_RING_SET, NAME(RING), ETH0, KEY, __VA_ARGS__)
#define ELECT(ring, alg, ...)                 \
	REQUEST(RINGNL_CMD_ELECT, NAME(ring), \
		NEST(RINGNL_A_CALL, TEXT(RINGNL_CALL_A_ALG, alg), ##__VA_ARGS__))
#define CAMPAIGN(ring, ...) \
	REQUEST(RINGNL_CMD_CAMPAIGN, NAME(ring), NEST(RINGNL_A_CAMPAIGN, __VA_ARGS__))

struct request {
	u8 cmd;
	const struct field *fields;
};

/* A corruption of one attribute of a request. */
struct corruption {
	enum {
		SHORTER,
		LONGER,
		UNKNOWN,
		UNMARKED_NEST,
		REPEATED,
	} kind;
	int field_index;
	bool is_applied;
};

struct snapshot {
	struct {
		struct ringnl_ring_state state;
		struct ringnl_ring_stats stats;
		u64 peers[NODE_COUNT];
	} ring[2];
};

static struct lan *lan;
static struct nl_sock *request_socket, *listener;
static struct snapshot baseline;
static const u8 zeros[2048];

static struct field make_text_field(u16 type, const char *text)
{
	return (struct field){ type, 1, strlen(text) + 1, true, text };
}

static void put_fields(struct nl_msg *msg, const struct field *field,
		       struct corruption *corruption);

static void put_field(struct nl_msg *msg, const struct field *field, struct corruption *corruption)
{
	struct nlattr *attr;

	if (field->children) {
		attr = nla_nest_start(msg, field->type | NLA_F_NESTED);
		put_fields(msg, field->children, corruption);
		nla_nest_end(msg, attr);
		return;
	}
	attr = nla_reserve(msg, field->type, field->len);
	memcpy(nla_data(attr), field->value, field->len);
}

/* Returns false, and adds nothing, if @corruption would not make @field invalid. */
static bool put_corrupted(struct nl_msg *msg, struct field field,
			  const struct corruption *corruption)
{
	struct nlattr *attr = nlmsg_tail(nlmsg_hdr(msg));
	u8 longer[64] = {};

	if (corruption->kind == SHORTER && field.len) {
		field.len--;
	} else if (corruption->kind == LONGER && !field.children && !field.is_text) {
		field.value = memcpy(longer, field.value, field.len++);
	} else if (corruption->kind == UNKNOWN) {
		put_field(msg, &field, nullptr);
		field.type = UNKNOWN_TYPE;
	} else if (corruption->kind == REPEATED && field.type != RINGNL_A_LINK) {
		put_field(msg, &field, nullptr);
	} else if (corruption->kind != UNMARKED_NEST || !field.children) {
		return false;
	}
	put_field(msg, &field, nullptr);
	if (corruption->kind == UNMARKED_NEST)
		attr->nla_type &= ~NLA_F_NESTED;
	return true;
}

static void put_fields(struct nl_msg *msg, const struct field *field, struct corruption *corruption)
{
	for (; field->repeat_count; field++) {
		if (corruption && !corruption->field_index-- &&
		    put_corrupted(msg, *field, corruption)) {
			corruption->is_applied = true;
			continue;
		}
		for (u16 i = 0; i < field->repeat_count; i++)
			put_field(msg, field, corruption);
	}
}

static struct nl_msg *build_message(struct request request, struct corruption *corruption)
{
	int flags = request.cmd == RINGNL_CMD_PEER_GET ? NLM_F_DUMP : 0;
	struct nl_msg *msg = netlink_new_request(request.cmd, flags, nullptr);

	put_fields(msg, request.fields, corruption);
	return msg;
}

static u32 drain_events(void)
{
	struct netlink_event received;
	u32 event_count = 0;

	while (netlink_read_event(listener, &received))
		event_count++;
	return event_count;
}

static void take_snapshot(struct snapshot *snapshot)
{
	struct ringnl_client *client = &lan->node->client;
	struct ringnl_peer_state *peers;
	struct ringnl_ring_state *rings;

	memset(snapshot, 0, sizeof(*snapshot));
	assert_int_equal(ringnl_client_list_rings(client, nullptr, &rings), 2);
	for (int i = 0; i < 2; i++) {
		int count = ringnl_client_list_peers(client, rings[i].name, &peers);

		assert_in_range(count, 1, NODE_COUNT);
		while (count--)
			snapshot->ring[i].peers[count] = peers[count].mac << 16 | peers[count].id;
		free(peers);
		rings[i].lease.abstain_ns = 0;
		memcpy(&snapshot->ring[i].state, &rings[i], sizeof(rings[i]));
		assert_client_ok(lan->node, ringnl_client_get_stats(client, rings[i].name,
								    &snapshot->ring[i].stats));
	}
	free(rings);
}

static void leave_all(struct node *node)
{
	struct ringnl_ring_state *rings;
	int count = ringnl_client_list_rings(&node->client, nullptr, &rings);

	assert_client_ok(node, count);
	while (count--)
		assert_client_ok(node, ringnl_client_leave(&node->client, rings[count].name));
	free(rings);
}

/* Only node 0 joins, so its state does not change between requests. */
static int reset_rings(void **state)
{
	struct ringnl_ring_settings settings;

	for (u32 index = 0; index < NODE_COUNT; index++)
		leave_all(&lan->node[index]);
	init_ring_settings(lan, 0, nullptr, NODE_COUNT, TWO_WAY, &settings);
	node_join(lan->node, &settings);
	init_ring_settings(lan, 0, nullptr, NODE_COUNT, MEMBERS, &settings);
	assert_client_ok(lan->node, ringnl_client_join(&lan->node->client, MEMBER_RING, &settings));
	drain_events();
	take_snapshot(&baseline);
	return 0;
}

static int set_up(void **state)
{
	lan = lan_new(NODE_COUNT);
	request_socket = netlink_open_socket(lan->node);
	listener = netlink_open_listener(lan->node);
	return 0;
}

static int tear_down(void **state)
{
	nl_socket_free(request_socket);
	nl_socket_free(listener);
	lan_free(lan);
	return 0;
}

static void assert_unchanged(void)
{
	struct snapshot now;

	assert_int_equal(drain_events(), 0);
	take_snapshot(&now);
	assert_memory_equal(&now, &baseline, sizeof(now));
}

static void assert_accepted(struct request request)
{
	const struct netlink_reply *reply = netlink_transact(request_socket,
							     build_message(request, nullptr));

	if (reply->err)
		fail_msg("request rejected with error %d: %s", reply->err, reply->extack);
	reset_rings(nullptr);
}

/* If @err is 0, any error is accepted. */
static void assert_message_rejected(struct nl_msg *request, int err, const char *expected_text)
{
	const struct netlink_reply *reply = netlink_transact(request_socket, request);

	if (!reply->err || (err && reply->err != -err) || !reply->extack[0] ||
	    !strstr(reply->extack, expected_text))
		fail_msg("expected %d, \"%s\"; got %d, \"%s\"", -err, expected_text, reply->err,
			 reply->extack);
	assert_unchanged();
}

static void assert_rejected(int err, const char *expected_text, struct request request)
{
	assert_message_rejected(build_message(request, nullptr), err, expected_text);
}

/* Asserts that the original keys and settings are still in effect. */
static void assert_ring_elects(void)
{
	struct ringnl_ring_settings settings;

	for (u32 index = 1; index < NODE_COUNT; index++) {
		init_ring_settings(lan, index, nullptr, NODE_COUNT, TWO_WAY, &settings);
		node_join(&lan->node[index], &settings);
	}
	assert_int_equal(node_elect(lan->node, "hs", nullptr).node_count, NODE_COUNT);
	assert_ring_leader(lan, NODE_COUNT, NODE_COUNT);
}

static void test_incomplete_join_is_rejected(void **state)
{
	assert_rejected(EINVAL, "name", REQUEST(RINGNL_CMD_RING_SET, ETH0, KEY, NEXT));
	assert_rejected(EINVAL, "name", REQUEST(RINGNL_CMD_RING_SET, NAME(""), ETH0, KEY, NEXT));
	assert_rejected(EINVAL, "interface", REQUEST(RINGNL_CMD_RING_SET, NAME(RING), KEY, NEXT));
	assert_rejected(EINVAL, "key", REQUEST(RINGNL_CMD_RING_SET, NAME(RING), ETH0, NEXT));
	assert_rejected(EINVAL, "next node or a member list", JOIN(U32(RINGNL_A_ID, 7)));
	assert_rejected(EINVAL, "address",
			JOIN(NEST(RINGNL_A_NEXT, U32(RINGNL_PEER_A_IFINDEX, 1))));
	assert_rejected(EINVAL, "id", JOIN(MEMBER(1, 1), NEST(RINGNL_A_MEMBER, MAC(2))));
	assert_rejected(EINVAL, "not in the member list", JOIN(MEMBER(2, 2), MEMBER(3, 3)));
	assert_ring_elects();
}

static void test_invalid_join_is_rejected(void **state)
{
	const struct field other_key = BYTES(RINGNL_A_KEYS, "another good key", RINGNL_KEY_LEN);

	assert_rejected(EINVAL, "control",
			REQUEST(RINGNL_CMD_RING_SET, NAME("a\nb"), ETH0, KEY, NEXT));
	assert_rejected(ENODEV, "no such interface",
			REQUEST(RINGNL_CMD_RING_SET, NAME(RING), U32(RINGNL_A_IFINDEX, U32_MAX),
				KEY, NEXT));
	assert_rejected(ENODEV, "no such interface",
			JOIN(NEST(RINGNL_A_NEXT, MAC(2), U32(RINGNL_PEER_A_IFINDEX, 0))));
	assert_rejected(EINVAL, "either a key", JOIN(NEXT, FLAG(RINGNL_A_INSECURE)));
	assert_rejected(EINVAL, "all 16 bytes are zero",
			REQUEST(RINGNL_CMD_RING_SET, NAME(RING), ETH0, NEXT,
				BYTES(RINGNL_A_KEYS, zeros, RINGNL_KEY_LEN)));
	assert_rejected(EINVAL, "16 bytes",
			REQUEST(RINGNL_CMD_RING_SET, NAME(RING), ETH0, NEXT, FLAG(RINGNL_A_KEYS)));
	assert_rejected(ERANGE, "",
			REQUEST(RINGNL_CMD_RING_SET, NAME(RING), ETH0, NEXT,
				BYTES(RINGNL_A_KEYS, zeros, 3 * RINGNL_KEY_LEN)));
	assert_rejected(EINVAL, "unicast",
			JOIN(NEST(RINGNL_A_NEXT, BYTES(RINGNL_PEER_A_MAC, zeros, 6))));
	assert_rejected(EINVAL, "unicast",
			JOIN(NEST(RINGNL_A_NEXT, BYTES(RINGNL_PEER_A_MAC, "\1group", 6))));
	assert_rejected(EINVAL, "next node or a member list", JOIN(NEXT, MEMBER(1, 1)));
	assert_rejected(EINVAL, "combined with --prev",
			JOIN(MEMBER(1, 1), NEST(RINGNL_A_PREV, MAC(3))));
	assert_rejected(EINVAL, "another member", JOIN(MEMBER(1, 1), NEST(RINGNL_A_LINK, MAC(3))));
	assert_rejected(EINVAL, "another member", JOIN(MEMBER(1, 1), NEST(RINGNL_A_LINK, MAC(1))));
	assert_rejected(EINVAL, "needs a member list", JOIN(NEXT, U64(RINGNL_A_LEASE_NS, MS(500))));
	assert_rejected(EINVAL, "same id", JOIN(MEMBER(1, 1), MEMBER(1, 2)));
	assert_rejected(EINVAL, "same MAC address", JOIN(MEMBER(1, 1), MEMBER(2, 2), MEMBER(3, 2)));
	assert_rejected(EINVAL, "another id", JOIN(MEMBER(1, 1), U32(RINGNL_A_ID, 2)));
	/* The core rejects these. For the second, the module has already allocated a ring. */
	assert_rejected(EINVAL, "not be 0",
			REQUEST(RINGNL_CMD_RING_SET, NAME(RING), ETH0, other_key, NEXT,
				U32(RINGNL_A_ID, 0)));
	assert_rejected(EINVAL, "not be 0",
			REQUEST(RINGNL_CMD_RING_SET, NAME("new"), ETH0, KEY, NEXT,
				U32(RINGNL_A_ID, 0)));
	assert_ring_elects();
}

static void test_other_invalid_requests_are_rejected(void **state)
{
	static const u8 ring_commands[] = {
		RINGNL_CMD_RING_DEL,	   RINGNL_CMD_RING_GET,	   RINGNL_CMD_PEER_GET,
		RINGNL_CMD_STATS_GET,	   RINGNL_CMD_ELECT,	   RINGNL_CMD_ELECT_CANCEL,
		RINGNL_CMD_HANDOVER,	   RINGNL_CMD_OUTCOME_GET, RINGNL_CMD_CAMPAIGN,
		RINGNL_CMD_HEARTBEAT,	   RINGNL_CMD_ANNOUNCE,	   RINGNL_CMD_REGISTER,
		RINGNL_CMD_RESIGN,	   RINGNL_CMD_RELEASE,	   RINGNL_CMD_PROBE,
		RINGNL_CMD_SUPERPEERS_GET,
	};
	const struct field named = U32(RINGNL_CALL_A_INITIATOR_MODE, RINGNL_INITIATORS_NAMED);

	for (u32 i = 0; i < ARRAY_SIZE(ring_commands); i++) {
		assert_rejected(EINVAL, "no ring name", REQUEST(ring_commands[i], {}));
		assert_rejected(ENOENT, "not been joined",
				REQUEST(ring_commands[i], NAME("unknown")));
	}
	assert_rejected(ENODATA, "no election", REQUEST(RINGNL_CMD_OUTCOME_GET, NAME(RING)));
	assert_rejected(EINVAL, "no call id", REQUEST(RINGNL_CMD_ELECT_CANCEL, NAME(RING)));
	assert_rejected(EINVAL, "no call id", REQUEST(RINGNL_CMD_SUPERPEERS_GET, NAME(RING)));
	assert_rejected(ENODATA, "no superpeers",
			REQUEST(RINGNL_CMD_SUPERPEERS_GET, NAME(RING), U64(RINGNL_A_CALL_ID, 1)));
	assert_rejected(EINVAL, "no algorithm", REQUEST(RINGNL_CMD_ELECT, NAME(RING)));
	assert_rejected(EINVAL, "no algorithm",
			REQUEST(RINGNL_CMD_ELECT, NAME(RING),
				NEST(RINGNL_A_CALL, U64(RINGNL_CALL_A_SEED, 1))));
	assert_rejected(EINVAL, "no such algorithm", ELECT(RING, "lc"));
	assert_rejected(EINVAL, "", ELECT(RING, "a name far too long"));
	assert_rejected(EINVAL, "member list", ELECT(RING, "bully"));
	assert_rejected(EINVAL, "member list",
			ELECT(RING, "lcr", U64(RINGNL_CALL_A_WATCH_NS, MS(100))));
	assert_rejected(EINVAL, "one leader",
			ELECT(RING, "lcr", U32(RINGNL_CALL_A_LEADER_COUNT, 2)));
	assert_rejected(ERANGE, "", ELECT(RING, "echo", U32(RINGNL_CALL_A_INITIATOR_MODE, 4)));
	assert_rejected(EINVAL, "empty", ELECT(RING, "echo", named));
	assert_rejected(EINVAL, "multiple of 4 bytes",
			ELECT(RING, "echo", named, BYTES(RINGNL_CALL_A_INITIATORS, "12345", 5)));
	assert_rejected(EINVAL, "twice",
			ELECT(RING, "echo", named, BYTES(RINGNL_CALL_A_INITIATORS, "samesame", 8)));
	assert_rejected(EINVAL, "no campaign parameters",
			REQUEST(RINGNL_CMD_CAMPAIGN, NAME(MEMBER_RING)));
	assert_rejected(EINVAL, "member list", CAMPAIGN(RING, FLAG(RINGNL_CAMPAIGN_A_PREEMPT)));
	assert_rejected(ENOTCONN, "does not campaign",
			REQUEST(RINGNL_CMD_HEARTBEAT, NAME(MEMBER_RING)));
	assert_ring_elects();
}

/* Sends the request with `value` set to each limit, and to one beyond each limit. */
#define ASSERT_RANGE(min_value, max_value, expected_text, ...)                   \
	for (u64 limits[] = { min_value, max_value }, end = 0; end < 2; end++) { \
		u64 value = limits[end];                                         \
		assert_accepted(__VA_ARGS__);                                    \
		value += end ? 1 : -1;                                           \
		assert_rejected(0, value ? expected_text : "", __VA_ARGS__);     \
	}

static void join_with_lease(u64 lease_ns)
{
	const struct request join = JOIN(MEMBER(1, 1), U64(RINGNL_A_LEASE_NS, lease_ns));

	assert_int_equal(netlink_transact(request_socket, build_message(join, nullptr))->err, 0);
	drain_events();
	take_snapshot(&baseline);
}

static void test_limits_are_inclusive_and_enforced(void **state)
{
	const struct field command = FLAG(RINGNL_CAMPAIGN_A_HAS_COMMAND);
	char name[RINGNL_NAME_SIZE + 1] = {};
	u32 ids[RINGNL_MAX_IDS + 1];

	for (u32 i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = i + 1;
	ASSERT_RANGE(US(20), MS(10000), "20us to 10s",
		     ELECT(RING, "lcr", U64(RINGNL_CALL_A_ROUND_NS, value)));
	ASSERT_RANGE(MS(1), MS(60000), "1ms to 60s",
		     ELECT(MEMBER_RING, "lcr", U64(RINGNL_CALL_A_WATCH_NS, value)));
	ASSERT_RANGE(MS(1), MS(86400000), "1ms to 86400s",
		     ELECT(RING, "lcr", U64(RINGNL_CALL_A_TIMEOUT_NS, value)));
	ASSERT_RANGE(0, (1ULL << 53) - 1, "2^53",
		     ELECT(RING, "lcr", U64(RINGNL_CALL_A_SEED, value)));
	ASSERT_RANGE(1, 4096, "4096 superpeers",
		     ELECT(RING, "superpeer", U32(RINGNL_CALL_A_LEADER_COUNT, value)));
	ASSERT_RANGE(1, 1000000, "100%",
		     ELECT(RING, "superpeer", U32(RINGNL_CALL_A_LEADERS_PPM, value)));
	ASSERT_RANGE(1, 65535, "65535",
		     ELECT(RING, "floodmax", U32(RINGNL_CALL_A_DIAMETER, value)));
	ASSERT_RANGE(1, 256, "256 initiators",
		     ELECT(RING, "echo", U32(RINGNL_CALL_A_INITIATOR_MODE, RINGNL_INITIATORS_NAMED),
			   BYTES(RINGNL_CALL_A_INITIATORS, ids, value * sizeof(u32))));
	ASSERT_RANGE(MS(1), MS(5000), "1ms to 5s",
		     JOIN(MEMBER(1, 1), U64(RINGNL_A_LEASE_NS, value)));
	ASSERT_RANGE(MS(1), MS(86400000), "1ms to 86400s",
		     CAMPAIGN(MEMBER_RING, U64(RINGNL_CAMPAIGN_A_STOP_TIMEOUT_NS, value)));

	assert_accepted(JOIN(NEXT, NESTS(RINGNL_A_LINK, 254, MAC(9))));
	assert_rejected(EINVAL, "254 links", JOIN(NEXT, NESTS(RINGNL_A_LINK, 255, MAC(9))));
	assert_rejected(EINVAL, "256 members", JOIN(NESTS(RINGNL_A_MEMBER, 257, MAC(1))));
	assert_accepted(REQUEST(RINGNL_CMD_RING_SET, NAME(memset(name, 'n', 63)), ETH0, KEY, NEXT));
	assert_rejected(EINVAL, "",
			REQUEST(RINGNL_CMD_RING_SET, NAME(memset(name, 'n', 64)), ETH0, KEY, NEXT));

	join_with_lease(MS(50) - 1);
	assert_rejected(EINVAL, "50ms", CAMPAIGN(RING, command));
	join_with_lease(MS(50));
	assert_accepted(CAMPAIGN(RING, command));
}

/* Together these requests contain every attribute that does not need an active campaign. */
static void run_on_valid_requests(void (*test)(struct request request))
{
	const struct request requests[] = {
		JOIN(NEST(RINGNL_A_NEXT, MAC(3), U32(RINGNL_PEER_A_IFINDEX, lan->node->ifindex)),
		     NEST(RINGNL_A_PREV, MAC(2)), NEST(RINGNL_A_LINK, MAC(4)), U32(RINGNL_A_ID, 7),
		     U32(RINGNL_A_CAPACITY, 5)),
		REQUEST(RINGNL_CMD_RING_SET, NAME("new"), ETH0, FLAG(RINGNL_A_INSECURE),
			MEMBER(1, 1), MEMBER(2, 2), U64(RINGNL_A_LEASE_NS, MS(100))),
		ELECT(MEMBER_RING, "echo", U64(RINGNL_CALL_A_SEED, 1),
		      U64(RINGNL_CALL_A_ROUND_NS, MS(1)), U64(RINGNL_CALL_A_TIMEOUT_NS, MS(1000)),
		      U64(RINGNL_CALL_A_WATCH_NS, MS(100)), FLAG(RINGNL_CALL_A_MINORITY),
		      U32(RINGNL_CALL_A_INITIATOR_MODE, RINGNL_INITIATORS_NAMED),
		      U32(RINGNL_CALL_A_INITIATORS, 1)),
		ELECT(RING, "superpeer", U32(RINGNL_CALL_A_LEADER_COUNT, 2)),
		ELECT(RING, "superpeer", U32(RINGNL_CALL_A_LEADERS_PPM, 500000)),
		ELECT(RING, "superpeer", U32(RINGNL_CALL_A_MAX_PEERS, 2)),
		REQUEST(RINGNL_CMD_CAMPAIGN, NAME(MEMBER_RING),
			NEST(RINGNL_A_CAMPAIGN, U32(RINGNL_CAMPAIGN_A_PRIORITY, 1),
			     FLAG(RINGNL_CAMPAIGN_A_PREEMPT), FLAG(RINGNL_CAMPAIGN_A_HAS_COMMAND),
			     FLAG(RINGNL_CAMPAIGN_A_INELIGIBLE),
			     U64(RINGNL_CAMPAIGN_A_STOP_TIMEOUT_NS, MS(10))),
			NEST(RINGNL_A_FENCE, BYTES(RINGNL_FENCE_A_IPV4, "\xc0\0\2\1", 4),
			     U32(RINGNL_FENCE_A_IFINDEX, lan->node->ifindex)),
			NEST(RINGNL_A_FENCE,
			     BYTES(RINGNL_FENCE_A_IPV6, "\x20\x01\x0d\xb8 any address", 16))),
		REQUEST(RINGNL_CMD_ELECT_CANCEL, NAME(RING), U64(RINGNL_A_CALL_ID, 1)),
		REQUEST(RINGNL_CMD_PEER_GET, NAME(MEMBER_RING)),
		REQUEST(RINGNL_CMD_STATS_GET, NAME(RING)),
		REQUEST(RINGNL_CMD_RING_DEL, NAME(RING)),
	};

	for (u32 i = 0; i < ARRAY_SIZE(requests); i++) {
		assert_accepted(requests[i]);
		test(requests[i]);
	}
}

static void corrupt_each_field(struct request request)
{
	for (int kind = SHORTER; kind <= REPEATED; kind++) {
		for (int field = 0;; field++) {
			struct corruption corruption = { kind, field };
			struct nl_msg *msg = build_message(request, &corruption);

			if (corruption.is_applied)
				assert_message_rejected(msg, 0, "");
			else
				nlmsg_free(msg);
			if (corruption.field_index >= 0)
				break;
		}
	}
}

static void test_malformed_attributes_are_rejected(void **state)
{
	run_on_valid_requests(corrupt_each_field);
	assert_ring_elects();
}

static u32 mutant_count, rejected_mutant_count;

static void send_mutants(struct request request)
{
	static u64 rng_state = 1;

	for (u32 i = 0; i < MUTATION_COUNT / 10; i++, mutant_count++) {
		struct nl_msg *msg = build_message(request, nullptr);
		struct genlmsghdr *genl = nlmsg_data(nlmsg_hdr(msg));
		u8 *bytes = genlmsg_data(genl);
		const struct netlink_reply *reply;

		for (u32 change_count = 1 + i % 3; change_count; change_count--) {
			u64 bits = ringnl_splitmix(&rng_state);

			bytes[bits % genlmsg_len(genl)] ^= i % 2 ? 1 << (bits >> 61) : bits >> 56;
		}
		if (i % 8 == 0)
			nlmsg_hdr(msg)->nlmsg_len -= ringnl_splitmix(&rng_state) %
						     genlmsg_len(genl);
		reply = netlink_transact(request_socket, msg);
		if (!reply->err) {
			reset_rings(nullptr);
			continue;
		}
		if (!reply->extack[0])
			fail_msg("mutant %u failed with error %d and no extack", mutant_count,
				 reply->err);
		assert_unchanged();
		rejected_mutant_count++;
	}
}

static void test_mutated_request_succeeds_or_gets_extack(void **state)
{
	run_on_valid_requests(send_mutants);
	assert_in_range(rejected_mutant_count, mutant_count / 2, mutant_count * 29 / 30);
	assert_ring_elects();
}

static bool is_read_only(u8 cmd)
{
	return cmd == RINGNL_CMD_RING_GET || cmd == RINGNL_CMD_PEER_GET ||
	       cmd == RINGNL_CMD_STATS_GET || cmd == RINGNL_CMD_ALG_GET ||
	       cmd == RINGNL_CMD_OUTCOME_GET || cmd == RINGNL_CMD_SUPERPEERS_GET;
}

/* Tries every command number, so that new commands are covered too. */
static void assert_changes_are_forbidden(struct nl_sock *sock)
{
	for (u32 cmd = 0; cmd < 256; cmd++) {
		int err = netlink_transact(sock, netlink_new_request(cmd, 0, RING))->err;
		bool is_known = cmd && cmd != RINGNL_CMD_EVENT && cmd <= RINGNL_CMD_SUPERPEERS_GET;

		if (!is_read_only(cmd) && err != -EPERM && (is_known || err != -EOPNOTSUPP))
			fail_msg("command %u returned %d, expected -EPERM", cmd, err);
	}
}

static void assert_can_only_read(void)
{
	struct nl_sock *sock = netlink_open_socket(nullptr);

	assert_changes_are_forbidden(sock);
	assert_int_equal(netlink_transact(sock, netlink_new_request(RINGNL_CMD_RING_GET, 0, RING))
				 ->message_count,
			 1);
	assert_int_equal(netlink_transact(sock, netlink_new_request(RINGNL_CMD_STATS_GET, 0, RING))
				 ->message_count,
			 1);
	assert_int_equal(netlink_transact(sock,
					  netlink_new_request(RINGNL_CMD_OUTCOME_GET, 0, RING))
				 ->err,
			 -ENODATA);
	assert_int_equal(netlink_transact(sock, netlink_new_request(RINGNL_CMD_PEER_GET, NLM_F_DUMP,
								    MEMBER_RING))
				 ->message_count,
			 NODE_COUNT);
	assert_int_equal(netlink_transact(sock, netlink_new_request(RINGNL_CMD_ALG_GET, NLM_F_DUMP,
								    nullptr))
				 ->message_count,
			 ringnl_alg_count);
	assert_int_equal(nl_socket_add_membership(sock, lan->node->client.event_group), 0);
}

static void check_without_net_admin(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2];

	assert_int_equal(syscall(SYS_capget, &header, caps), 0);
	caps[0].effective &= ~CAP_TO_MASK(CAP_NET_ADMIN);
	assert_int_equal(syscall(SYS_capset, &header, caps), 0);
	assert_can_only_read();
}

static void check_as_user_namespace_root(void)
{
	assert_int_equal(unshare(CLONE_NEWUSER), 0);
	assert_can_only_read();
	assert_int_equal(unshare(CLONE_NEWNET), 0);
	assert_changes_are_forbidden(netlink_open_socket(nullptr));
}

static void run_in_child(void (*test)(void))
{
	pid_t child = fork();

	if (!child) {
		setenv("CMOCKA_TEST_ABORT", "1", true);
		node_enter(lan->node);
		test();
		_exit(0);
	}
	assert_int_equal(wait_for_exit(child), 0);
	assert_unchanged();
}

static void test_changes_need_net_admin_in_initial_user_namespace(void **state)
{
	run_in_child(check_without_net_admin);
	run_in_child(check_as_user_namespace_root);
}

static void test_256_rings_are_dumped_and_257th_is_rejected(void **state)
{
	struct ringnl_client *client = &lan->node[1].client;
	struct ringnl_ring_settings settings;
	struct ringnl_ring_state *rings;
	char name[RINGNL_NAME_SIZE];

	init_ring_settings(lan, 1, nullptr, NODE_COUNT, TWO_WAY, &settings);
	for (settings.id = 1; settings.id <= 257; settings.id++) {
		sprintf(name, "%063u", settings.id);
		assert_int_equal(ringnl_client_join(client, name, &settings),
				 settings.id <= 256 ? 0 : -ENOSPC);
	}
	assert_contains(client->error, "256 rings");
	assert_int_equal(ringnl_client_list_rings(client, nullptr, &rings), 256);
	for (u32 i = 0; i < 256; i++) {
		assert_int_equal(rings[i].id, i + 1);
		assert_int_equal(atoi(rings[i].name), i + 1);
	}

	/* Joins still succeed for an existing ring, in another namespace, and after a leave. */
	assert_client_ok(&lan->node[1], ringnl_client_join(client, rings[0].name, &settings));
	assert_int_equal(netlink_transact(request_socket,
					  build_message(REQUEST(RINGNL_CMD_RING_SET, NAME(name),
								ETH0, KEY, NEXT),
							nullptr))
				 ->err,
			 0);
	assert_client_ok(&lan->node[1], ringnl_client_leave(client, rings[0].name));
	assert_client_ok(&lan->node[1], ringnl_client_join(client, name, &settings));
	free(rings);
}

static void test_256_members_are_dumped_in_order(void **state)
{
	struct ringnl_ring_settings settings;
	struct ringnl_peer_state *peers;

	init_ring_settings(lan, 0, nullptr, NODE_COUNT, MEMBERS, &settings);
	settings.member_count = 256;
	for (u32 i = 0; i < 256; i++)
		settings.members[i] = (struct ringnl_peer_settings){
			.mac = lan->node->mac + 255 - i, .id = 1000 + i
		};
	node_join(lan->node, &settings);
	assert_int_equal(ringnl_client_list_peers(&lan->node->client, RING, &peers), 256);
	for (u32 i = 0; i < 256; i++) {
		assert_int_equal(peers[i].id, settings.members[i].id);
		assert_int_equal(peers[i].mac, settings.members[i].mac);
		assert_int_equal(peers[i].is_self, i == 255);
	}
	free(peers);
}

/* What send_and_interrupt() does after each of the first @interrupt_count requests. */
static struct {
	void (*change_rings)(void);
	u32 interrupt_count;
	u32 request_count;
} interruption;

/* The kernel builds the first skb of a dump during the send, and the others as they are read. */
static int send_and_interrupt(struct nl_sock *sock, struct nl_msg *msg)
{
	int len = nl_sendto(sock, nlmsg_hdr(msg), nlmsg_hdr(msg)->nlmsg_len);

	if (interruption.request_count++ < interruption.interrupt_count)
		interruption.change_rings();
	return len;
}

/* The kernel fits a dump's skbs to the receive buffer, so this client gets one page at a time. */
static struct ringnl_client open_interrupted_client(void (*change_rings)(void), u32 interrupt_count)
{
	struct ringnl_client client = { .family = lan->node->client.family };
	struct nl_cb *callbacks = nl_cb_alloc(NL_CB_DEFAULT);

	nl_cb_overwrite_send(callbacks, send_and_interrupt);
	client.request_socket = nl_socket_alloc_cb(callbacks);
	nl_cb_put(callbacks);
	nl_socket_set_msg_buf_size(client.request_socket, 4096);
	node_enter(lan->node);
	assert_int_equal(genl_connect(client.request_socket), 0);
	node_enter(nullptr);
	interruption.change_rings = change_rings;
	interruption.interrupt_count = interrupt_count;
	interruption.request_count = 0;
	return client;
}

static u64 first_link_mac = UNKNOWN_MAC;

static void join_with_new_links(void)
{
	struct ringnl_ring_settings settings;

	first_link_mac += RINGNL_MAX_LINKS;
	init_ring_settings(lan, 0, nullptr, NODE_COUNT, TWO_WAY, &settings);
	settings.link_count = RINGNL_MAX_LINKS;
	for (u32 i = 0; i < RINGNL_MAX_LINKS; i++)
		settings.links[i] = (struct ringnl_peer_settings){ .mac = first_link_mac + i };
	node_join(lan->node, &settings);
}

static void leave_and_join_with_new_links(void)
{
	assert_client_ok(lan->node, ringnl_client_leave(&lan->node->client, RING));
	join_with_new_links();
}

static void assert_peer_dump_is_repeated(void (*change_rings)(void))
{
	struct ringnl_client client = open_interrupted_client(change_rings, 2);
	struct ringnl_peer_state *peers;

	change_rings();
	assert_int_equal(ringnl_client_list_peers(&client, RING, &peers), 2 + RINGNL_MAX_LINKS);
	for (u32 i = 0; i < RINGNL_MAX_LINKS; i++)
		assert_int_equal(peers[2 + i].mac, first_link_mac + i);
	assert_int_equal(interruption.request_count, 3);
	free(peers);
	ringnl_client_close(&client);
}

static void test_peer_dump_is_repeated_after_join(void **state)
{
	assert_peer_dump_is_repeated(join_with_new_links);
	assert_peer_dump_is_repeated(leave_and_join_with_new_links);
}

static void test_ring_dump_is_repeated_after_leave(void **state)
{
	struct ringnl_client client = open_interrupted_client(leave_and_join_with_new_links, 1);
	const u32 added_ring_count = 40;
	struct ringnl_ring_settings settings;
	struct ringnl_ring_state *rings;
	char name[RINGNL_NAME_SIZE];

	init_ring_settings(lan, 0, nullptr, NODE_COUNT, TWO_WAY, &settings);
	for (u32 i = 0; i < added_ring_count; i++) {
		sprintf(name, "%063u", i);
		assert_client_ok(lan->node,
				 ringnl_client_join(&lan->node->client, name, &settings));
	}
	/* RING is in the first skb, and after the new join also at the end of the list. */
	assert_int_equal(ringnl_client_list_rings(&client, nullptr, &rings), 2 + added_ring_count);
	assert_int_equal(interruption.request_count, 2);
	free(rings);
	ringnl_client_close(&client);
}

static void test_dump_fails_if_always_interrupted(void **state)
{
	struct ringnl_client client = open_interrupted_client(join_with_new_links, 100);
	struct ringnl_peer_state *peers;

	join_with_new_links();
	assert_int_equal(ringnl_client_list_peers(&client, RING, &peers), -EAGAIN);
	assert_null(peers);
	assert_contains(client.error, "interrupted");
	ringnl_client_close(&client);
}

static void test_dump_in_one_skb_is_not_interrupted(void **state)
{
	struct ringnl_client client = open_interrupted_client(join_with_new_links, 1);
	struct ringnl_peer_state *peers;

	assert_int_equal(ringnl_client_list_peers(&client, RING, &peers), 2);
	assert_int_equal(interruption.request_count, 1);
	free(peers);
	ringnl_client_close(&client);
}

static void assert_next_event(const char *ring, u64 seq, enum ringnl_event event)
{
	struct netlink_event received;

	assert_true(netlink_read_event(listener, &received));
	assert_string_equal(received.ring, ring);
	assert_int_equal(received.event, event);
	assert_int_equal(received.seq, seq);
}

static void test_each_ring_numbers_its_events(void **state)
{
	struct ringnl_client *client = &lan->node->client;

	assert_client_ok(lan->node,
			 ringnl_client_cancel_call(client, RING,
						   node_start_election(lan->node, "hs", nullptr)));
	assert_ring_elects();
	assert_client_ok(lan->node, ringnl_client_leave(client, MEMBER_RING));
	ring_leave(lan);
	ring_join(lan, nullptr, NODE_COUNT, TWO_WAY);
	assert_next_event(RING, 2, RINGNL_EVENT_FAILED);
	assert_next_event(RING, 3, RINGNL_EVENT_ELECTED);
	assert_next_event(MEMBER_RING, 2, RINGNL_EVENT_LEFT);
	assert_next_event(RING, 4, RINGNL_EVENT_LEFT);
	assert_next_event(RING, 1, RINGNL_EVENT_JOINED);
	assert_int_equal(drain_events(), 0);
}

/* Reopens the listener, which may have lost events to the failed allocations. */
static int restore_allocations(void **state)
{
	stop_failing_allocations();
	nl_socket_free(listener);
	listener = netlink_open_listener(lan->node);
	lan_reopen_clients(lan);
	return 0;
}

/* Sends @request, failing its @nth allocation. Returns false if it made fewer allocations. */
static bool send_with_failing_allocation(struct request request, u32 nth)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	struct nl_sock *sock = netlink_open_socket(lan->node);
	struct nl_msg *msg = build_message(request, nullptr);
	char remaining[16] = "";

	assert_true(dprintf(control, "%u", nth) > 0);
	nl_send_auto(sock, msg);
	assert_true(pread(control, remaining, sizeof(remaining) - 1, 0) > 0);
	assert_int_equal(write(control, "0", 1), 1);
	close(control);
	nlmsg_free(msg);
	nl_socket_free(sock);
	return !atoi(remaining);
}

static void fail_each_allocation(struct request request)
{
	bool has_failed = true;
	u32 nth;

	for (nth = 1; has_failed; nth++) {
		has_failed = send_with_failing_allocation(request, nth);
		nl_socket_free(listener);
		listener = netlink_open_listener(lan->node);
		reset_rings(nullptr);
	}
	assert_true(nth > 3);
}

/* kmemleak and KASAN detect any leak or corruption. */
static void test_requests_survive_each_allocation_failure(void **state)
{
	node_exec(nullptr, "cd " FAILSLAB "; echo 0 >verbose; echo N >ignore-gfp-wait");
	run_on_valid_requests(fail_each_allocation);
	assert_ring_elects();
}

/*
 * One queued signal per event and per error shows their order, which reading the socket does not.
 */
static void enable_arrival_signals(const sigset_t *signals)
{
	int fd = nl_socket_get_fd(listener);

	signal(SIGIO, SIG_IGN); /* sent instead if the signal cannot be allocated */
	assert_int_equal(sigprocmask(SIG_BLOCK, signals, nullptr), 0);
	assert_int_equal(fcntl(fd, F_SETOWN, getpid()), 0);
	assert_int_equal(fcntl(fd, F_SETSIG, SIGRTMIN), 0);
	assert_int_equal(fcntl(fd, F_SETFL, O_ASYNC), 0);
}

/* Otherwise a listener that reads the state on the error would overwrite it with an older event. */
static void test_loss_of_newest_event_is_signalled_last(void **state)
{
	const struct ringnl_elect_params slow_params = { .round_ns = MS(1000) };
	u32 lost_event_count = 0;
	bool has_failed = true;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	node_exec(nullptr, "cd " FAILSLAB "; echo 0 >verbose");
	for (u32 nth = 1; has_failed; nth++) {
		struct netlink_event received = { .event = RINGNL_EVENT_LEFT };
		siginfo_t last = {};

		enable_arrival_signals(&signals);
		node_start_election(lan->node, "lcr", &slow_params);
		/* The leave also fails the call, so one unlock sends two events. */
		has_failed = send_with_failing_allocation(REQUEST(RINGNL_CMD_RING_DEL, NAME(RING)),
							  nth);
		while (sigtimedwait(&signals, &last, &(struct timespec){}) > 0)
			;
		getsockopt(nl_socket_get_fd(listener), SOL_SOCKET, SO_ERROR, &(int){ 0 },
			   &(socklen_t){ sizeof(int) });
		while (netlink_read_event(listener, &received))
			;
		if (received.event != RINGNL_EVENT_LEFT) {
			assert_int_equal(last.si_code, POLL_ERR);
			lost_event_count++;
		}
		restore_allocations(nullptr);
		reset_rings(nullptr);
	}
	assert_true(lost_event_count > 0);
}

/* Returns true if the election succeeded, and then asserts its leader. */
static bool try_to_elect(struct node *node, const char *alg)
{
	const struct ringnl_elect_params params = { .timeout_ns = MS(1000) };
	struct ringnl_outcome outcome;
	u64 call_id;

	if (ringnl_client_elect(&node->client, RING, alg, &params, &call_id) ||
	    ringnl_client_wait_for_outcome(&node->client, RING, call_id, -1, &outcome) ||
	    outcome.state != RINGNL_CALL_DONE)
		return false;
	assert_int_equal(outcome.leader, NODE_COUNT);
	return true;
}

static void test_elections_survive_random_allocation_failures(void **state)
{
	static const char *const algs[] = { "lcr", "hs", "flood", "lcr-async" };
	struct ringnl_ring_settings settings;
	u64 no_memory_count = 0, result_count = 0;

	fail_allocations(4, true);
	for (u32 i = 0; i < 40; i++) {
		for (u32 index = 0; index < NODE_COUNT; index++) {
			init_ring_settings(lan, index, nullptr, NODE_COUNT, TWO_WAY, &settings);
			while (ringnl_client_join(&lan->node[index].client, RING, &settings))
				assert_contains(lan->node[index].client.error, "memory");
		}
		result_count += try_to_elect(&lan->node[NODE_COUNT - 1],
					     algs[i % ARRAY_SIZE(algs)]);
		for (u32 index = 0; index < NODE_COUNT; index++) {
			struct ringnl_ring_stats stats;

			if (!ringnl_client_get_stats(&lan->node[index].client, RING, &stats))
				no_memory_count += stats.counts.dropped[RINGNL_DROP_NO_MEMORY];
		}
		ringnl_client_leave(&lan->node[i % NODE_COUNT].client, RING);
	}
	restore_allocations(nullptr);
	assert_true(no_memory_count > 0 && result_count > 0);
	sleep_ns(3 * RINGNL_LINK_TIMEOUT_NS);
	ring_join(lan, nullptr, NODE_COUNT, TWO_WAY);
	assert_ring_elects();
}

#define TEST(name) cmocka_unit_test_setup(name, reset_rings)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_incomplete_join_is_rejected),
		TEST(test_invalid_join_is_rejected),
		TEST(test_other_invalid_requests_are_rejected),
		TEST(test_limits_are_inclusive_and_enforced),
		TEST(test_malformed_attributes_are_rejected),
		TEST(test_mutated_request_succeeds_or_gets_extack),
		TEST(test_changes_need_net_admin_in_initial_user_namespace),
		TEST(test_256_rings_are_dumped_and_257th_is_rejected),
		TEST(test_256_members_are_dumped_in_order),
		TEST(test_peer_dump_is_repeated_after_join),
		TEST(test_ring_dump_is_repeated_after_leave),
		TEST(test_dump_fails_if_always_interrupted),
		TEST(test_dump_in_one_skb_is_not_interrupted),
		TEST(test_each_ring_numbers_its_events),
	};
	const struct CMUnitTest allocation_tests[] = {
		cmocka_unit_test_setup_teardown(test_requests_survive_each_allocation_failure,
						reset_rings, restore_allocations),
		cmocka_unit_test_setup_teardown(test_loss_of_newest_event_is_signalled_last,
						reset_rings, restore_allocations),
		cmocka_unit_test_setup_teardown(test_elections_survive_random_allocation_failures,
						reset_rings, restore_allocations),
	};
	int failure_count = cmocka_run_group_tests(tests, set_up, tear_down);

	if (is_debug_kernel())
		failure_count += cmocka_run_group_tests(allocation_tests, set_up, tear_down);
	return failure_count;
}
