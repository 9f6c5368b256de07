/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the highest token in /var/lib/ringnl/RING.token, so that tokens rise across a restart of
 * all hosts. The file is one line: "ringnl-token", the format version, and the token in decimal.
 * A child process writes it, shortly after each change of holder.
 */
#ifndef RINGNL_DAEMON_TOKEN_STORE_H
#define RINGNL_DAEMON_TOKEN_STORE_H

#include "child.h"

struct ringnl_token_store {
	struct ringnl_child writer;
	const char *ring;
	const char *path;
	const char *read_error; /* until it has been logged */
	u64 token; /* an upper bound on all tokens seen */
	u64 write_time_ns; /* RINGNL_NEVER unless @token is still to be written */
	bool has_failed;
};

/*
 * Read the file. An error is not fatal: the first step logs it. @store is valid until the caller's
 * RINGNL_TEXT_SCOPE() ends.
 */
void ringnl_token_store_open(struct ringnl_token_store *store, const char *ring);

void ringnl_token_store_update(struct ringnl_token_store *store, u64 token);

/* Start the writer, or collect its result. Returns the time of the next call. */
u64 ringnl_token_store_step(struct ringnl_token_store *store, u64 now_ns);

/* False while a write is pending, unless the last write failed. */
bool ringnl_token_store_is_idle(const struct ringnl_token_store *store);

#endif
