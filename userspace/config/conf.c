// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "keyfile.h"
#include "conf_keys.h"

static const struct ringnl_conf_entry *get_entries_end(const struct ringnl_conf *conf)
{
	return conf->entries.entry + conf->entries.count;
}

static bool is_on_command_line(const struct ringnl_conf *conf, const char *key)
{
	if (!strcmp(key, "command"))
		return conf->source.cli_settings->run.command;
	return ringnl_option_is_given(conf->source.options, key);
}

/* Prefix @error with the path, and with the line that sets @key for member @id, if any. */
static const char *locate_error(const struct ringnl_conf *conf, u32 id, const char *key,
				const char *error)
{
	int line = 0;

	for (auto entry = conf->entries.entry; entry != get_entries_end(conf); entry++) {
		if ((!entry->member_id || entry->member_id == id) && !strcmp(entry->key, key))
			line = entry->line;
	}
	return ringnl_prefix_error(conf->source.path, is_on_command_line(conf, key) ? 0 : line,
				   error);
}

/* The first item of a list may be on the line below its key. */
static bool is_empty_list_line(const struct ringnl_conf *conf,
			       const struct ringnl_conf_entry *entry)
{
	bool is_last = entry + 1 == get_entries_end(conf);

	if (!ringnl_key_is_list(entry->key) || (entry->value && *entry->value))
		return false;
	return entry->is_continuation || (!is_last && entry[1].is_continuation);
}

/* Entries that the command line or @overriding overrides are validated, and then discarded. */
static const char *read_section(const struct ringnl_conf *conf, u32 id,
				struct ringnl_key_reader *reader,
				const struct ringnl_key_reader *overriding)
{
	struct ringnl_host_settings unused = {};
	struct ringnl_key_reader overridden;

	ringnl_key_reader_init(&overridden, &unused);
	for (auto entry = conf->entries.entry; entry != get_entries_end(conf); entry++) {
		const char *error;
		bool is_effective;

		if (entry->member_id != id || is_empty_list_line(conf, entry))
			continue;
		is_effective = !is_on_command_line(conf, entry->key) &&
			       !(overriding &&
				 ringnl_option_is_given(&overriding->options, entry->key));
		error = ringnl_key_set(is_effective ? reader : &overridden, entry);
		if (error)
			return ringnl_prefix_error(conf->source.path, entry->line, error);
	}
	return nullptr;
}

const char *ringnl_conf_get_settings(const struct ringnl_conf *conf, u32 id,
				     struct ringnl_host_settings *settings)
{
	struct ringnl_key_reader section, shared;

	*settings = *conf->source.cli_settings;
	ringnl_key_reader_init(&section, settings);
	ringnl_key_reader_init(&shared, settings);
	return (id ? read_section(conf, id, &section, nullptr) : nullptr) ?:
		       read_section(conf, 0, &shared, &section);
}

static bool is_member(const struct ringnl_join_settings *join, u32 id)
{
	for (u32 i = 0; i < join->member_count; i++) {
		if (join->members[i].id == id)
			return true;
	}
	return false;
}

static const char *check_shared(const struct ringnl_conf *conf)
{
	const struct ringnl_join_settings *join = &conf->shared.join;

	if (!join->member_count)
		return locate_error(conf, 0, "members",
				    "members is missing: add 'members = ID=MAC, ...'");
	if (join->key_file && join->insecure)
		return locate_error(conf, 0, "insecure", "set key-file or insecure, not both");
	if (!join->key_file && !join->insecure)
		return locate_error(conf, 0, "key-file",
				    "set 'key-file = FILE' (see 'ringnl keygen') or 'insecure'");
	if (join->id && !is_member(join, join->id))
		return locate_error(conf, 0, "id",
				    ringnl_sprintf("id %u is not in members", join->id));
	return nullptr;
}

/* Return the line of the first non-empty section for member @id, or 0. */
static int find_section_line(const struct ringnl_conf *conf, u32 id)
{
	for (auto entry = conf->entries.entry; entry != get_entries_end(conf); entry++) {
		if (entry->member_id == id)
			return entry->section_line;
	}
	return 0;
}

static const char *check_sections(const struct ringnl_conf *conf)
{
	int checked_line = 0;

	for (auto entry = conf->entries.entry; entry != get_entries_end(conf); entry++) {
		const char *error = nullptr;
		u32 id = entry->member_id;

		if (entry->section_line == checked_line)
			continue;
		checked_line = entry->section_line;
		if (!is_member(&conf->shared.join, id))
			error = ringnl_sprintf("[member %u]: that id is not in members", id);
		else if (find_section_line(conf, id) != checked_line)
			error = ringnl_sprintf("[member %u] is already on line %d", id,
					       find_section_line(conf, id));
		if (error)
			return ringnl_prefix_error(conf->source.path, checked_line, error);
	}
	return nullptr;
}

static const char *check_member(const struct ringnl_conf *conf, u32 id,
				const struct ringnl_host_settings *settings)
{
	const struct ringnl_run_settings *run = &settings->run;
	u64 lease_ns = settings->join.lease_ns ?: RINGNL_DEFAULT_LEASE_NS;

	if (!settings->join.dev[0])
		return locate_error(conf, id, "dev",
				    ringnl_sprintf("member %u has no dev: add 'dev = IF'", id));
	if (!run->witness && ringnl_run_validate(run))
		return locate_error(conf, id, "user",
				    ringnl_sprintf("user needs a command, and member %u has none",
						   id));
	if (!run->witness && run->command && lease_ns < RINGNL_MIN_COMMAND_LEASE_NS)
		return locate_error(conf, id, "lease", "a command needs a lease of at least 50ms");
	return nullptr;
}

static const char *read_member(struct ringnl_conf *conf, u32 index)
{
	struct ringnl_conf_member *member = &conf->member[index];
	struct ringnl_host_settings settings = conf->shared;
	u32 id = settings.join.members[index].id;
	const char *error = find_section_line(conf, id) ?
				    ringnl_conf_get_settings(conf, id, &settings) :
				    nullptr;

	strcpy(member->dev, settings.join.dev);
	member->priority = settings.run.priority;
	member->witness = settings.run.witness;
	return error ?: check_member(conf, id, &settings);
}

static const char *read_conf(struct ringnl_conf *conf)
{
	const struct ringnl_join_settings *join = &conf->shared.join;
	const char *path = conf->source.path;
	const char *error = ringnl_entries_read(path, &conf->entries);

	for (auto entry = conf->entries.entry; !error && entry != get_entries_end(conf); entry++)
		error = ringnl_prefix_error(path, entry->line, ringnl_key_prepare(entry, path));
	error = error ?: ringnl_conf_get_settings(conf, 0, &conf->shared);
	error = error ?: check_shared(conf);
	error = error ?: check_sections(conf);
	for (u32 index = 0; !error && index < join->member_count; index++)
		error = read_member(conf, index);
	if (error || !join->key_file)
		return error;
	return locate_error(conf, 0, "key-file", ringnl_keyfile_read(join->key_file, &conf->keys));
}

const char *ringnl_conf_load(const struct ringnl_conf_source *source, struct ringnl_conf **conf)
{
	const char *error;

	*conf = ringnl_check_alloc(calloc(1, sizeof(**conf)));
	(*conf)->source = *source;
	error = read_conf(*conf);
	if (error) {
		ringnl_conf_free(*conf);
		*conf = nullptr;
	}
	return error;
}

void ringnl_conf_free(struct ringnl_conf *conf)
{
	if (!conf)
		return;
	ringnl_entries_free(&conf->entries);
	explicit_bzero(&conf->keys, sizeof(conf->keys));
	free(conf);
}

const char *ringnl_conf_check_host(const struct ringnl_conf *conf, u32 id)
{
	struct ringnl_host_settings settings;
	const struct passwd *user;
	const char *error;

	ringnl_conf_get_settings(conf, id, &settings);
	if (settings.run.witness || !settings.run.command)
		return nullptr;
	error = locate_error(conf, id, "command", ringnl_check_program(settings.run.command[0]));
	if (error || !settings.run.user)
		return error;
	return locate_error(conf, id, "user", ringnl_find_user(settings.run.user, &user));
}
