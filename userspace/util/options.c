// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "options.h"

/* Advances *@groups to the group that contains the option. */
static const struct ringnl_option *find_option(const struct ringnl_option_group **groups,
					       const char *name)
{
	for (; (*groups)->options; ++*groups) {
		for (const struct ringnl_option *option = (*groups)->options; option->name;
		     option++) {
			if (!strcmp(option->name, name))
				return option;
		}
	}
	return nullptr;
}

const struct ringnl_option *ringnl_option_find(const struct ringnl_option_group *groups,
					       const char *name)
{
	return find_option(&groups, name);
}

const char *ringnl_option_set(struct ringnl_option_reader *reader, const char *name,
			      const char *text)
{
	const struct ringnl_option_group *group = reader->groups;
	const struct ringnl_option *option = find_option(&group, name);
	u64 *given, bit;
	void *field;

	if (!option)
		return "unknown option";
	if (option->value_name && !text)
		return ringnl_sprintf("needs a value, %s", option->value_name);
	if (!option->value_name && text && !reader->allows_flag_values)
		return "takes no value";

	given = &reader->given[group - reader->groups];
	bit = 1ULL << (option - group->options);
	if (*given & bit && !option->is_repeatable)
		return "given twice";
	*given |= bit;
	field = (char *)group->settings + option->offset;
	if (option->add_item)
		return ringnl_parse_list(text, option->add_item, field);
	return option->set(field, text);
}

bool ringnl_option_is_given(const struct ringnl_option_reader *reader, const char *name)
{
	const struct ringnl_option_group *group = reader->groups;
	const struct ringnl_option *option = find_option(&group, name);

	return option && reader->given[group - reader->groups] >> (option - group->options) & 1;
}

const char *ringnl_set_flag(void *field, const char *text)
{
	static const char *const names[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(text ?: "yes", names[i])) {
			*(bool *)field = i % 2;
			return nullptr;
		}
	}
	return ringnl_sprintf("'%s' is neither yes nor no", text);
}

const char *ringnl_set_string(void *field, const char *text)
{
	if (!*text)
		return "the value is empty";
	*(const char **)field = text;
	return nullptr;
}

const char *ringnl_set_id(void *field, const char *text)
{
	return ringnl_parse_id(text, field);
}

const char *ringnl_set_u32(void *field, const char *text)
{
	return ringnl_parse_u32(text, 0, U32_MAX, field);
}

const char *ringnl_set_timeout(void *field, const char *text)
{
	return ringnl_parse_duration(text, RINGNL_MIN_TIMEOUT_NS, RINGNL_MAX_TIMEOUT_NS, field);
}
