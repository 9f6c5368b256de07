// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "conf_keys.h"
#include "quoting.h"

#define IS_ONE_OF(key, ...) is_in_list(key, (const char *const[]){ __VA_ARGS__, nullptr })

static bool is_in_list(const char *key, const char *const *names)
{
	while (*names && strcmp(*names, key))
		names++;
	return *names;
}

bool ringnl_key_is_list(const char *key)
{
	return IS_ONE_OF(key, "members", "vip");
}

static const char *set_ring(void *field, const char *text)
{
	return ringnl_parse_ring_name(text) ?: ringnl_set_string(field, text);
}

/* ringnl_key_set() stores entry->argv instead of @text. The entry outlives the settings. */
static const char *set_command(void *field, const char *text)
{
	return nullptr;
}

static const struct ringnl_option file_only_options[] = {
	{ "ring", "NAME", nullptr, set_ring, offsetof(struct ringnl_host_settings, ring) },
	{ "command", "PROGRAM ARG...", nullptr, set_command },
	{}
};

void ringnl_key_reader_init(struct ringnl_key_reader *reader, struct ringnl_host_settings *settings)
{
	*reader = (struct ringnl_key_reader){
		.groups = { { file_only_options, settings },
			    { ringnl_join_options, &settings->join },
			    { ringnl_run_options, &settings->run } },
		.options = { .groups = reader->groups, .allows_flag_values = true },
		.settings = settings,
	};
}

const char *ringnl_key_set(struct ringnl_key_reader *reader, const struct ringnl_conf_entry *entry)
{
	const char *error = ringnl_option_set(&reader->options, entry->key, entry->value);

	if (entry->argv)
		reader->settings->run.command = entry->argv;
	return error ? ringnl_sprintf("%s: %s", entry->key, error) : nullptr;
}

static bool is_key(const char *key)
{
	struct ringnl_host_settings unused;
	struct ringnl_key_reader reader;

	ringnl_key_reader_init(&reader, &unused);
	return ringnl_option_find(reader.groups, key);
}

static const char *describe_unknown_key(const char *key)
{
	const struct ringnl_option_group neighbours[] = { { ringnl_neighbour_options }, {} };
	const char *hint = "ringnl.conf(5) lists the keys";
	char *suggested_key = ringnl_check_alloc(strdup(key + strspn(key, "-")));

	suggested_key[strcspn(suggested_key, " \t")] = '\0';
	for (char *cursor = strchr(suggested_key, '_'); cursor; cursor = strchr(cursor, '_'))
		*cursor = '-';
	if (ringnl_option_find(neighbours, suggested_key))
		hint = "the lease needs 'members' instead of neighbours";
	else if (is_key(suggested_key))
		hint = ringnl_sprintf("write '%s = ...'", suggested_key);
	else if (!strcmp(suggested_key, "interface"))
		hint = "write 'dev = ...'";
	free(suggested_key);
	return ringnl_sprintf("unknown key '%s': %s", key, hint);
}

/* Remove the quotes from @list, and reduce each run of commas and spaces to one comma. */
static void normalize_list(char *list)
{
	bool needs_comma = false;
	char *output = list;

	for (const char *cursor = list; *cursor; cursor++) {
		if (strchr(", \t\"'", *cursor)) {
			needs_comma = output != list &&
				      (*cursor == ',' || output[-1] != '=' || needs_comma);
			continue;
		}
		if (needs_comma && *cursor != '=')
			*output++ = ',';
		needs_comma = false;
		*output++ = *cursor;
	}
	*output = '\0';
}

static void resolve_relative_path(char **value, const char *path)
{
	const char *name = strrchr(path, '/');
	char *resolved;

	if (!name || !**value || **value == '/')
		return;
	resolved = ringnl_check_alloc(
		strdup(ringnl_sprintf("%.*s/%s", (int)(name - path), path, *value)));
	free(*value);
	*value = resolved;
}

const char *ringnl_key_prepare(struct ringnl_conf_entry *entry, const char *path)
{
	const char *key = entry->key, *error = nullptr;

	if (!is_key(key))
		return describe_unknown_key(key);
	if (entry->member_id &&
	    IS_ONE_OF(key, "members", "lease", "key-file", "insecure", "ring", "id"))
		return ringnl_sprintf(
			"%s is the same for all hosts: move it above the first section", key);
	if (entry->is_continuation && !ringnl_key_is_list(key))
		return ringnl_sprintf(
			"this line has no key: to continue '%s', end its line with a backslash",
			key);
	if (entry->has_semicolon_comment && IS_ONE_OF(key, "command", "check", "notify"))
		return ringnl_sprintf(
			"%s: ' ;' is ambiguous: start a comment with #, or remove the space", key);
	if (!entry->value)
		return nullptr;
	if (ringnl_key_is_list(key))
		normalize_list(entry->value);
	else if (!strcmp(key, "key-file"))
		resolve_relative_path(&entry->value, path);
	else if (!strcmp(key, "command"))
		error = ringnl_split_command(entry->value, &entry->argv);
	return error ? ringnl_sprintf("%s: %s", key, error) : nullptr;
}
