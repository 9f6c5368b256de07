// SPDX-License-Identifier: GPL-2.0-only
/* The lower bound on the cost of a hop: one token circulates, without authentication or ACKs. */
#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"
#include "probe/token.h"

#define HOP_COUNT 1024
#define SAMPLE_COUNT 9

struct relay {
	int socket;
	pid_t pid;
	struct token token; /* addressed to the next node */
};

static void put_mac(u8 *bytes, u64 mac)
{
	__be64 be_mac = cpu_to_be64(mac);

	memcpy(bytes, (u8 *)&be_mac + sizeof(be_mac) - ETH_ALEN, ETH_ALEN);
}

static void relay_open(struct relay *relay, const struct lan *lan, u32 index)
{
	const struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(TOKEN_FOR_PROCESS),
		.sll_ifindex = lan->node[index].ifindex,
	};

	node_enter(&lan->node[index]);
	relay->socket = socket(AF_PACKET, SOCK_RAW, 0);
	node_enter(nullptr);
	assert_int_equal(bind(relay->socket, (void *)&address, sizeof(address)), 0);
	put_mac(relay->token.eth.h_dest, lan->node[(index + 1) % lan->node_count].mac);
	put_mac(relay->token.eth.h_source, lan->node[index].mac);
	relay->token.eth.h_proto = address.sll_protocol;
}

static void send_token(const struct relay *relay, const struct token *token)
{
	if (send(relay->socket, token, sizeof(*token), 0) != sizeof(*token))
		fail_msg("cannot send the token");
}

static void receive_token(const struct relay *relay)
{
	struct token token;

	if (recv(relay->socket, &token, sizeof(token), 0) != sizeof(token))
		fail_msg("cannot receive the token");
}

static void relay_start(struct relay *relay)
{
	relay->pid = fork();
	assert_true(relay->pid >= 0);
	while (!relay->pid) {
		receive_token(relay);
		send_token(relay, &relay->token);
	}
}

static void circulate_in_processes(const struct lan *lan, const struct relay *first,
				   u32 traversal_count)
{
	while (traversal_count--) {
		send_token(first, &first->token);
		receive_token(first);
	}
}

static void circulate_in_kernel(const struct lan *lan, const struct relay *first,
				u32 traversal_count)
{
	struct token token = first->token;

	token.eth.h_proto = htons(TOKEN_FOR_KERNEL);
	token.first_mac = lan->node[0].mac;
	token.node_count = lan->node_count;
	token.remaining_hops = traversal_count * lan->node_count - 1;
	send_token(first, &token);
	receive_token(first);
}

static double measure_hop_ns(const struct lan *lan, const struct relay *first,
			     void (*circulate)(const struct lan *, const struct relay *, u32))
{
	u32 traversal_count = HOP_COUNT / lan->node_count ?: 1;
	double samples[SAMPLE_COUNT];

	for (u32 i = 0; i < SAMPLE_COUNT; i++) {
		u64 start_time_ns = get_time_ns();

		circulate(lan, first, traversal_count);
		samples[i] = (double)(get_time_ns() - start_time_ns) /
			     (traversal_count * lan->node_count);
	}
	return compute_median(samples, SAMPLE_COUNT);
}

void measure_relays(char **args)
{
	struct lan *lan = lan_new(parse_count(args[0]));
	struct relay *relays = calloc(lan->node_count, sizeof(*relays));

	relay_open(&relays[0], lan, 0);
	print_metric(measure_hop_ns(lan, relays, circulate_in_kernel), "relay.kernel.%u",
		     lan->node_count);
	for (u32 index = 1; index < lan->node_count; index++) {
		relay_open(&relays[index], lan, index);
		relay_start(&relays[index]);
	}
	print_metric(measure_hop_ns(lan, relays, circulate_in_processes), "relay.process.%u",
		     lan->node_count);
	for (u32 index = 1; index < lan->node_count; index++) {
		kill(relays[index].pid, SIGKILL);
		wait_for_exit(relays[index].pid);
	}
	free(relays);
	lan_free(lan);
}
