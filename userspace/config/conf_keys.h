/* SPDX-License-Identifier: GPL-2.0-only */
/* Maps the keys of a configuration file to the command-line options of the same name. */
#ifndef RINGNL_CONFIG_CONF_KEYS_H
#define RINGNL_CONFIG_CONF_KEYS_H

#include "conf.h"

/* Stores entries in @settings. It must not be copied, as @options points to @groups. */
struct ringnl_key_reader {
	struct ringnl_option_group groups[4];
	struct ringnl_option_reader options;
	struct ringnl_host_settings *settings;
};

void ringnl_key_reader_init(struct ringnl_key_reader *reader,
			    struct ringnl_host_settings *settings);

/* These return an error message or NULL. The first converts the value to command-line syntax. */
const char *ringnl_key_prepare(struct ringnl_conf_entry *entry, const char *path);
const char *ringnl_key_set(struct ringnl_key_reader *reader, const struct ringnl_conf_entry *entry);

bool ringnl_key_is_list(const char *key);

#endif
