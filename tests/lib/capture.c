// SPDX-License-Identifier: GPL-2.0-only
/* Capture of ringnl frames with a packet socket. */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <sys/socket.h>

#include "harness.h"

int capture_open(const struct node *node)
{
	const int buffer_size = 256 << 20, enabled = 1;
	int capture_fd;

	/* A socket bound to RINGNL_ETHERTYPE would miss the frames that a bridge port receives. */
	node_enter(node);
	capture_fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, htons(ETH_P_ALL));
	node_enter(nullptr);
	assert_true(capture_fd >= 0);
	assert_int_equal(setsockopt(capture_fd, SOL_SOCKET, SO_RCVBUFFORCE, &buffer_size,
				    sizeof(buffer_size)),
			 0);
	assert_int_equal(setsockopt(capture_fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &enabled,
				    sizeof(enabled)),
			 0);
	return capture_fd;
}

bool capture_read(int capture_fd, struct raw_frame *frame)
{
	const struct ethhdr *eth = (const void *)frame->bytes;
	struct tpacket_stats stats;
	socklen_t size = sizeof(stats);
	ssize_t len;

	while ((len = recv(capture_fd, frame->bytes, sizeof(frame->bytes), 0)) >= 0) {
		frame->len = len;
		if (eth->h_proto == htons(RINGNL_ETHERTYPE))
			return true;
	}
	assert_int_equal(errno, EAGAIN);
	assert_int_equal(getsockopt(capture_fd, SOL_PACKET, PACKET_STATISTICS, &stats, &size), 0);
	assert_int_equal(stats.tp_drops, 0);
	return false;
}

const struct ringnl_header *get_frame_header(const struct raw_frame *frame)
{
	return (const void *)(frame->bytes + ETH_HLEN);
}
