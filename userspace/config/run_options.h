/* SPDX-License-Identifier: GPL-2.0-only */
/* The options of `ringnl run`, shared by the command line and the configuration file. */
#ifndef RINGNL_CONFIG_RUN_OPTIONS_H
#define RINGNL_CONFIG_RUN_OPTIONS_H

#include <net/if.h>
#include <pwd.h>

#include "config/address.h"
#include "util/options.h"

struct ringnl_vip {
	struct ringnl_address address; /* without its ifindex */
	char ifname[IF_NAMESIZE]; /* empty for the ring's interface */
};

struct ringnl_check_settings {
	const char *command; /* for the shell, or NULL */
	u64 interval_ns;
	u64 timeout_ns;
	u32 failure_limit;
};

/* The strings are not owned. A witness uses only @notify, so all hosts can share the rest. */
struct ringnl_run_settings {
	char **command; /* or NULL */
	const char *user;
	const char *notify;
	struct ringnl_check_settings check;
	u64 stop_timeout_ns;
	u32 priority;
	bool preempt;
	bool witness;
	bool ignore_conflicts;
	u32 vip_count;
	struct ringnl_vip vips[RINGNL_MAX_FENCES];
};

#define RINGNL_RUN_DEFAULTS                                        \
	{                                                          \
		.check = { .interval_ns = NSEC_PER_SEC,            \
			   .timeout_ns = 3 * NSEC_PER_SEC,         \
			   .failure_limit = 3 },                   \
		.stop_timeout_ns = RINGNL_DEFAULT_STOP_TIMEOUT_NS, \
	}

/* The offsets are into struct ringnl_run_settings. */
extern const struct ringnl_option ringnl_run_options[];

/* Returns an error message if the options conflict, or else NULL. */
const char *ringnl_run_validate(const struct ringnl_run_settings *settings);

/* Each returns an error message if this host lacks @name, or NULL. Neither needs privilege. */
const char *ringnl_check_program(const char *name);
const char *ringnl_find_user(const char *name, const struct passwd **user);

const char *ringnl_format_address(const struct ringnl_address *address); /* 192.0.2.10/24 */

#endif
