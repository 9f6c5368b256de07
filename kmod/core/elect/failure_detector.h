/* SPDX-License-Identifier: GPL-2.0-only */
/* The result of the last election, and the probes that detect the failure of its leader. */
#ifndef RINGNL_CORE_ELECT_FAILURE_DETECTOR_H
#define RINGNL_CORE_ELECT_FAILURE_DETECTOR_H

#include "elect.h"

#define RINGNL_MAX_MISSED_PROBES 3

void ringnl_result_write(const struct ringnl_result *result, struct ringnl_wire_result *wire);
bool ringnl_result_read(struct ringnl_result *result, const struct ringnl_wire_result *wire,
			const struct ringnl_frame *frame, size_t fixed_len);
void ringnl_result_store(struct ringnl_node *node, const struct ringnl_result *result,
			 const char *reason);
void ringnl_result_clear(struct ringnl_node *node, const char *reason);
bool ringnl_detector_rejects_call(struct ringnl_node *node, u64 epoch, u32 caller);
void ringnl_detector_receive(struct ringnl_node *node, const struct ringnl_frame *frame);
void ringnl_detector_run_timer(struct ringnl_node *node);

#endif
