/* SPDX-License-Identifier: GPL-2.0-only */
/* The output of a recorded election, which `replay` and `elect --html` share. */
#ifndef RINGNL_CLI_REPLAY_H
#define RINGNL_CLI_REPLAY_H

#include "record/recording.h"

/*
 * Writes the election that ringnl_election_trace_find() selects as a page to @html_path, or if that
 * is NULL as a trace to stdout. @recording must be merged. Returns an error message or NULL.
 */
const char *ringnl_replay_election(const struct ringnl_recording *recording, const char *ring,
				   u64 call_id, const char *html_path, bool is_json);

#endif
