/* SPDX-License-Identifier: GPL-2.0-only */
/* The options for joining a ring, shared by `ringnl join` and the configuration file. */
#ifndef RINGNL_CONFIG_JOIN_OPTIONS_H
#define RINGNL_CONFIG_JOIN_OPTIONS_H

#include "lib/client.h"
#include "util/options.h"

struct ringnl_neighbour {
	u64 mac; /* 0 if not given */
	char dev[IF_NAMESIZE]; /* empty for the ring's interface */
};

/* Interface names are resolved, and @key_file is read, only when the ring is joined. */
struct ringnl_join_settings {
	char dev[IF_NAMESIZE];
	const char *key_file;
	bool insecure;
	u32 id;
	u32 capacity;
	u64 lease_ns;
	struct ringnl_neighbour next;
	struct ringnl_neighbour prev;
	u32 link_count;
	u32 member_count;
	struct ringnl_neighbour links[RINGNL_MAX_LINKS];
	struct ringnl_peer_settings members[RINGNL_MAX_MEMBERS];
};

/* Of the neighbour options, only --link applies to a ring with a member list. */
extern const struct ringnl_option ringnl_join_options[];
extern const struct ringnl_option ringnl_neighbour_options[];

/* Returns an error message if options are missing or conflict, or else NULL. */
const char *ringnl_join_validate(const struct ringnl_join_settings *settings);

/* Resolve the interfaces, open @client if necessary, and join. Returns an error message or NULL. */
const char *ringnl_join_apply(struct ringnl_client *client, const char *ring,
			      const struct ringnl_join_settings *settings,
			      const struct ringnl_keys *keys);

#endif
