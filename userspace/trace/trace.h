/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a trace, from the simulator or from real kernels, as text or as JSON lines. */
#ifndef RINGNL_TRACE_TRACE_H
#define RINGNL_TRACE_TRACE_H

#include "record.h"
#include "state.h"

struct ringnl_trace_writer {
	struct ringnl_recorder recorder; /* must be first: the callbacks cast it to the writer */
	bool is_json;
	u64 max_steps; /* later steps are counted, but not written */
	u64 step_count; /* excluding STATE steps, each of which belongs to the step before it */
	struct ringnl_record_header header;
	struct ringnl_shown_state *states; /* by node index */
	u64 *attempt_ids; /* in the order of their start, which gives the attempt numbers */
	u32 attempt_count;
	u32 shown_attempt; /* the highest attempt number written as text */
};

/* The arrays of the recorded header must stay valid until the last step. */
struct ringnl_trace_writer ringnl_trace_writer_create(bool is_json);
void ringnl_trace_writer_free(struct ringnl_trace_writer *writer);

/* Adds the keys of a trace's last line to the open output object. */
void ringnl_trace_mark_last_line(bool succeeded, u64 time_ns);

const char *ringnl_describe_abort(enum ringnl_cause cause);

/* By step, the name of a numeric value in JSON and in the tracepoint, or NULL. */
extern const char *const ringnl_step_value_keys[];

int ringnl_parse_step(const char *name); /* -1 if unknown, or not in enum ringnl_step */
enum ringnl_role ringnl_parse_role(const char *name); /* case-insensitive; IDLE if unknown */

#endif
