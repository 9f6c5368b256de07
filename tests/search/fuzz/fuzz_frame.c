// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fuzzes the frame parser. The input is an Ethernet payload. If it passes the size checks, it is
 * delivered to one node in each topology.
 */
#include <stdlib.h>

#include "cluster.h"
#include "fuzz.h"

/* Delivers @frame with valid session cookies, which the fuzzer cannot guess. */
static void deliver_in_session(const struct mock_frame *frame)
{
	struct mock_frame *copy = mock_copy_frame(frame, frame->len);
	struct ringnl_node *node = &mock_cluster[0].core;

	node->config.peers[node->config.has_members].session =
		(struct ringnl_session){ .local_cookie = 1, .remote_cookie = 2 };
	copy->header.to_cookie = cpu_to_be64(1);
	copy->header.from_cookie = cpu_to_be64(2);
	cluster_deliver(copy);
}

static void deliver_to_new_node(const struct mock_frame *frame, enum cluster_shape shape)
{
	const struct cluster_settings settings = { shape, 2, { 1, 2 }, RINGNL_DEFAULT_LEASE_NS };
	const struct ringnl_node *node = &mock_cluster[0].core;

	mock_host_reset(0);
	cluster_join(0, &settings);

	/* Without a session, a frame causes at most one reply and creates no state. */
	ringnl_node_receive_wrong_key(&mock_cluster[0].core, &frame->from, &frame->header,
				      mock_host.now_ns);
	assert(mock_host.frame_count <= 1);
	cluster_deliver(mock_copy_frame(frame, frame->len));
	assert(mock_host.frame_count <= 2 && !mock_cluster[0].allocated_block_count &&
	       !node->elect->result.leader);
	for (u16 index = 0; index < node->config.peer_count; index++)
		assert(!node->config.peers[index].session.local_cookie);

	deliver_in_session(frame);
	cluster_leave_all();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct ringnl_header *header = (const void *)data;
	enum ringnl_drop drop_reason = __RINGNL_DROP_COUNT;
	struct mock_frame *frame;
	size_t len;

	if (!ringnl_wire_is_frame(header, size, &drop_reason)) {
		assert(drop_reason < RINGNL_DROP_FOREIGN_RING);
		return 0;
	}
	len = be16_to_cpu(header->length);
	assert(len >= sizeof(*header) && len + RINGNL_TAG_LEN <= size && size <= RINGNL_MAX_FRAME);

	frame = malloc(offsetof(struct mock_frame, header) + len);
	*frame = (struct mock_frame){ { cluster_get_mac(1), MOCK_DEV }, cluster_get_mac(0), len };
	memcpy(&frame->header, data, len);
	for (enum cluster_shape shape = CLUSTER_MEMBERS; shape <= CLUSTER_ONE_WAY; shape++)
		deliver_to_new_node(frame, shape);
	free(frame);
	return 0;
}
