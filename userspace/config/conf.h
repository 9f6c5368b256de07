/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The validated configuration of `ringnl run --config`. The command line overrides a member's
 * section, which overrides the shared keys at the top of the file.
 */
#ifndef RINGNL_CONFIG_CONF_H
#define RINGNL_CONFIG_CONF_H

#include "join_options.h"
#include "entries.h"
#include "run_options.h"

struct ringnl_host_settings {
	const char *ring;
	struct ringnl_join_settings join;
	struct ringnl_run_settings run;
};

/* The pointers must outlive the configuration. */
struct ringnl_conf_source {
	const char *path;
	const struct ringnl_option_reader *options; /* records which options were given */
	const struct ringnl_host_settings *cli_settings; /* the defaults plus the command line */
};

struct ringnl_conf_member {
	char dev[IF_NAMESIZE];
	u32 priority;
	bool witness;
};

struct ringnl_conf {
	struct ringnl_conf_source source;
	struct ringnl_entries entries;
	struct ringnl_host_settings shared; /* of a member without a section */
	struct ringnl_conf_member member[RINGNL_MAX_MEMBERS]; /* parallel to shared.join.members */
	struct ringnl_keys keys;
};

/* Read the file and the key file, and validate every member. Returns an error message or NULL. */
[[nodiscard]] const char *ringnl_conf_load(const struct ringnl_conf_source *source,
					   struct ringnl_conf **conf);
void ringnl_conf_free(struct ringnl_conf *conf);

/* Fill in @settings of member @id, with pointers into @conf. Cannot fail once @conf is loaded. */
const char *ringnl_conf_get_settings(const struct ringnl_conf *conf, u32 id,
				     struct ringnl_host_settings *settings);

/* Return an error message if this host lacks member @id's program or user, or else NULL. */
[[nodiscard]] const char *ringnl_conf_check_host(const struct ringnl_conf *conf, u32 id);

/* Print the settings of member @id, or the shared settings if @id is 0. */
void ringnl_conf_show(const struct ringnl_conf *conf, u32 id);

#endif
