/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints events, one per line, for `ringnl monitor` and `ringnl run`. */
#ifndef RINGNL_OUTPUT_EVENT_H
#define RINGNL_OUTPUT_EVENT_H

#include "lib/client.h"

void ringnl_print_event(const struct ringnl_event_message *message);

/* The tool generates these events, so their seq is null. A tool event's @ring may be NULL. */
void ringnl_print_state_event(const struct ringnl_ring_state *ring);
void ringnl_print_tool_event(const char *ring, const char *event, const char *text);

const char *ringnl_get_event_name(enum ringnl_event event);

#endif
