/* SPDX-License-Identifier: GPL-2.0-only */
/* On the caller: derives the length of a round from the measured traversals. */
#ifndef RINGNL_CORE_ELECT_ROUND_LENGTH_H
#define RINGNL_CORE_ELECT_ROUND_LENGTH_H

#include "elect.h"

/* The round length, and the measurements from which it is derived. */
struct ringnl_call_timing {
	u64 round_ns;
	u64 traversal_ns; /* the expected duration of the START traversal */
	u64 min_traversal_ns; /* over all attempts */
	u64 start_duration_ns; /* of the last START traversal that was too far from traversal_ns */
	bool is_lossy;
};

void ringnl_timing_update(struct ringnl_call *call, const struct ringnl_wire_discover *discover,
			  u64 traversal_ns);
u64 ringnl_timing_get_start_delay_ns(const struct ringnl_call *call);
struct ringnl_fault ringnl_timing_check_discover(const struct ringnl_node *node);
u64 ringnl_timing_check_skew(struct ringnl_call *call, u64 traversal_ns);
u64 ringnl_timing_get_retry_round_ns(const struct ringnl_call *call,
				     const struct ringnl_fault *fault);

#endif
