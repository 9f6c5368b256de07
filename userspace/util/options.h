/* SPDX-License-Identifier: GPL-2.0-only */
/* Option tables, which the command line, the configuration file and the help text share. */
#ifndef RINGNL_UTIL_OPTIONS_H
#define RINGNL_UTIL_OPTIONS_H

#include "parse.h"

struct ringnl_option {
	const char *name; /* without the dashes */
	const char *value_name; /* the placeholder in the help text; NULL for a flag */
	const char *help;
	/*
	 * Parses @text into @field. Returns an error message without the option's name, or NULL.
	 * @text is NULL for a flag without a value, and otherwise outlives the settings.
	 */
	const char *(*set)(void *field, const char *text);
	size_t offset; /* of the field in the group's settings; with 0, set() can access them all */
	bool is_repeatable;
	/* Replaces set() if the value is a list. ringnl_parse_list() calls it for each item. */
	const char *(*add_item)(void *field, char *item);
};

struct ringnl_option_group {
	const struct ringnl_option *options; /* at most 64, followed by an empty entry */
	void *settings;
};

#define RINGNL_MAX_OPTION_GROUPS 8

/* Reads options from one source, in which only a repeatable option may occur more than once. */
struct ringnl_option_reader {
	const struct ringnl_option_group *groups; /* terminated by an empty entry */
	u64 given[RINGNL_MAX_OPTION_GROUPS]; /* bit i: option i of the group was set */
	bool allows_flag_values; /* such as "yes" or "no" */
};

/* Returns the option called exactly @name, or NULL. */
const struct ringnl_option *ringnl_option_find(const struct ringnl_option_group *groups,
					       const char *name);

/* Sets option @name to @text. Returns an error message without the option's name, or NULL. */
const char *ringnl_option_set(struct ringnl_option_reader *reader, const char *name,
			      const char *text);

bool ringnl_option_is_given(const struct ringnl_option_reader *reader, const char *name);

/* Setters for a bool, a const char *, a u32 from 1 or from 0, and a u64 from 1ms to a day. */
const char *ringnl_set_flag(void *field, const char *text);
const char *ringnl_set_string(void *field, const char *text);
const char *ringnl_set_id(void *field, const char *text);
const char *ringnl_set_u32(void *field, const char *text);
const char *ringnl_set_timeout(void *field, const char *text);

#endif
