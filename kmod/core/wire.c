// SPDX-License-Identifier: GPL-2.0-only
/* Validates the header and the length of a received frame before its body is read. */
#include "wire.h"

static_assert(sizeof(struct ringnl_header) == 40);
static_assert(sizeof(struct ringnl_header) + sizeof(struct ringnl_wire_termination) +
		      RINGNL_MAX_IDS * sizeof(__be32) + RINGNL_TAG_LEN <=
	      RINGNL_MAX_FRAME);

#define MAX_IDS_LEN (RINGNL_MAX_IDS * sizeof(__be32))
#define MAX_ASSIGNMENT_LEN (sizeof(struct ringnl_wire_assignment) + MAX_IDS_LEN)
#define MAX_SETS_LEN (RINGNL_VIEW_SET_COUNT * sizeof(struct ringnl_set))

/* A body has a fixed part, which in some kinds is followed by an array. */
static const struct {
	u16 fixed_len;
	u8 element_size; /* a power of 2 */
	u16 max_array_len; /* in bytes */
} body_sizes[__RINGNL_KIND_COUNT] = {
	[RINGNL_KIND_MESSAGE] = { sizeof(struct ringnl_wire_message), 4, MAX_IDS_LEN },
	[RINGNL_KIND_DISCOVER] = { sizeof(struct ringnl_wire_discover), 4, MAX_IDS_LEN },
	[RINGNL_KIND_START] = { sizeof(struct ringnl_wire_start), 4, MAX_IDS_LEN },
	[RINGNL_KIND_TERMINATION] = { sizeof(struct ringnl_wire_termination), 4, MAX_IDS_LEN },
	[RINGNL_KIND_PUBLISH] = { sizeof(struct ringnl_wire_publish), 4,
				  RINGNL_MAX_TYPES * 8 + MAX_ASSIGNMENT_LEN },
	[RINGNL_KIND_ABORT] = { sizeof(struct ringnl_wire_fault) },
	[RINGNL_KIND_REPORT] = { sizeof(struct ringnl_wire_fault) },
	[RINGNL_KIND_KEEPALIVE] = { sizeof(struct ringnl_wire_attempt) },
	[RINGNL_KIND_PROBE] = { sizeof(struct ringnl_wire_probe) },
	[RINGNL_KIND_RESULT] = { sizeof(struct ringnl_wire_result), 4, MAX_ASSIGNMENT_LEN },
	[RINGNL_KIND_LEASE_REQUEST] = { sizeof(struct ringnl_wire_request), 1, MAX_SETS_LEN },
	[RINGNL_KIND_LEASE_REPLY] = { sizeof(struct ringnl_wire_reply) },
	[RINGNL_KIND_LEASE_RELEASE] = { sizeof(struct ringnl_wire_release) },
	[RINGNL_KIND_LEASE_HANDOVER] = { sizeof(struct ringnl_wire_handover) },
	[RINGNL_KIND_SURVEY] = { sizeof(struct ringnl_wire_survey) },
	[RINGNL_KIND_EDGE] = { sizeof(struct ringnl_wire_edge) },
	[RINGNL_KIND_EDGE_PROBE] = { sizeof(struct ringnl_wire_edge_probe) },
};

bool ringnl_wire_is_frame(const struct ringnl_header *header, size_t len, enum ringnl_drop *reason)
{
	/* Check the magic and the version first: another version may have another header size. */
	if (len < offsetof(struct ringnl_header, kind) ||
	    header->magic != cpu_to_be16(RINGNL_MAGIC))
		*reason = RINGNL_DROP_NOT_RINGNL;
	else if (header->version != RINGNL_BASE_VERSION &&
		 header->version != RINGNL_ELECTION_VERSION)
		*reason = RINGNL_DROP_WRONG_VERSION;
	else if (len < sizeof(*header) || be16_to_cpu(header->length) < sizeof(*header) ||
		 len < ringnl_wire_get_len(header))
		*reason = RINGNL_DROP_TRUNCATED;
	else if (len > RINGNL_MAX_FRAME || len > ringnl_wire_get_len(header) + RINGNL_MAX_TRAILER)
		*reason = RINGNL_DROP_OVERSIZED;
	else
		return true;
	return false;
}

bool ringnl_wire_is_well_formed(const struct ringnl_header *header)
{
	size_t len = be16_to_cpu(header->length) - sizeof(*header);

	if (header->kind >= __RINGNL_KIND_COUNT || len < body_sizes[header->kind].fixed_len)
		return false;
	len -= body_sizes[header->kind].fixed_len;
	return len <= body_sizes[header->kind].max_array_len &&
	       !(len & (body_sizes[header->kind].element_size - 1));
}
