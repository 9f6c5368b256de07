// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/parse.h"
#include "entries.h"
#include "quoting.h"

static constexpr size_t MAX_FILE_BYTES = 1 << 20;
static constexpr char HEX_DIGITS[] = "0123456789abcdefABCDEF";

struct parser {
	struct ringnl_entries *entries;
	char *remaining;
	char *section_name; /* between the brackets of the last section header */
	const char *error;
	int line_count;
	int line; /* on which the current entry begins */
	int section_line;
	bool has_semicolon_comment;
};

const char *ringnl_prefix_error(const char *path, int line, const char *error)
{
	if (!error)
		return nullptr;
	return line ? ringnl_sprintf("%s:%d: %s", path, line, error) :
		      ringnl_sprintf("%s: %s", path, error);
}

/* Reject the Unicode spaces and quotes that web pages and word processors substitute. */
static const char *check_lookalike(const char *cursor)
{
	static const char *const spaces[] = { "\u00a0", "\u200b", "\u202f" };
	static const char *const quotes[] = { "\u2018", "\u2019", "\u201c", "\u201d" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		if (!strncmp(cursor, spaces[i], strlen(spaces[i])))
			return "there is a no-break or zero-width space: use an ASCII space";
	}
	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++) {
		if (!strncmp(cursor, quotes[i], strlen(quotes[i])))
			return "there is a curly quote: use an ASCII quote";
	}
	return nullptr;
}

/* *@quote is the open quote character, or NUL. It carries over to a continued line. */
static void strip_comment(struct parser *parser, char *line, char *quote)
{
	for (char *cursor = line; *cursor; cursor++) {
		if (!*quote && strchr("#;", *cursor) && isblank((u8)cursor[-1])) {
			parser->has_semicolon_comment |= *cursor == ';';
			*cursor = '\0';
			return;
		}
		if (!*quote)
			parser->error = parser->error ?: check_lookalike(cursor);
		if (*cursor == '\\' && cursor[1] && *quote != '\'')
			cursor++;
		else
			ringnl_track_quote(*cursor, quote);
	}
}

/* Remove an unescaped backslash from the end of @line. Returns whether there was one. */
static bool strip_backslash(char *line)
{
	size_t len = strlen(line), count = 0;

	while (count < len && line[len - 1 - count] == '\\')
		count++;
	line[len - count % 2] = '\0';
	return count % 2;
}

/*
 * If a command's last line is commented out, its backslash would join a following "user" key to it,
 * and the command would run as root.
 */
static bool starts_with_key(const char *line)
{
	size_t len = strspn(line, "abcdefghijklmnopqrstuvwxyz-"),
	       space_count = strspn(line + len, " \t");

	if (!len || *line == '-' || !line[len + space_count] ||
	    !strchr("=:", line[len + space_count]))
		return false;
	return space_count || isblank((u8)line[len + 1]) ||
	       !strncmp(line, "user=", strlen("user="));
}

/* Copy one line and its backslash continuations to @text, which is as large as the file. */
static void read_logical_line(struct parser *parser, char *text)
{
	bool is_continued = true;
	char quote = '\0';
	char *end = text;

	*end = '\0';
	parser->has_semicolon_comment = false;
	while (is_continued && *parser->remaining) {
		char *line = ringnl_trim_space(ringnl_split_line(&parser->remaining));

		parser->line_count++;
		if (*line == '#' || *line == ';')
			continue;
		if (end == text)
			parser->line = parser->line_count;
		else if (!quote && starts_with_key(line))
			parser->error = "a backslash joins the next key to this one: remove it";
		strip_comment(parser, line, &quote);
		is_continued = strip_backslash(ringnl_trim_space(line));
		line = ringnl_trim_space(line);
		if (*line && end != text)
			*end++ = ' ';
		end = stpcpy(end, line);
	}
}

/* Takes ownership of @key and @value. */
static void append_entry(struct parser *parser, char *key, char *value, u32 member_id,
			 bool is_continuation)
{
	struct ringnl_entries *entries = parser->entries;

	entries->entry = ringnl_grow_array(entries->entry, entries->count, sizeof(*entries->entry));
	entries->entry[entries->count++] = (struct ringnl_conf_entry){
		.key = key,
		.value = value,
		.member_id = member_id,
		.line = parser->line,
		.section_line = parser->section_line,
		.is_continuation = is_continuation,
		.has_semicolon_comment = parser->has_semicolon_comment,
	};
}

static bool starts_with_item(const char *text)
{
	text += strspn(text, ", \t\"'");
	return !*text || isdigit((u8)*text) || text[strspn(text, HEX_DIGITS)] == ':';
}

static bool continue_entry(struct parser *parser, const char *text)
{
	const struct ringnl_entries *entries = parser->entries;
	const struct ringnl_conf_entry *last = entries->count ?
						       &entries->entry[entries->count - 1] :
						       nullptr;

	if (!last || last->section_line != parser->section_line || !starts_with_item(text))
		return false;
	append_entry(parser, ringnl_check_alloc(strdup(last->key)),
		     ringnl_check_alloc(strdup(text)), last->member_id, true);
	return true;
}

static const char *parse_section(const char *section, u32 *member_id)
{
	char *copy = ringnl_check_alloc(strdup(section)), *name = ringnl_trim_space(copy);
	const char *error;

	if (strncasecmp(name, "member", strlen("member")))
		error = ringnl_sprintf(
			"unknown section [%s]: put shared keys at the top, and others under [member ID]",
			section);
	else
		error = ringnl_parse_id(ringnl_unquote(ringnl_trim_space(name + strlen("member"))),
					member_id);
	free(copy);
	return error;
}

/* @header starts with '['. parse_entry() validates the name, so an empty section may have any. */
static void start_section(struct parser *parser, char *header)
{
	char *bracket = strchrnul(header, ']');

	if (strcmp(bracket, "]"))
		parser->error = "invalid section header: expected [member ID], alone on its line";
	*bracket = '\0';
	free(parser->section_name);
	parser->section_name = ringnl_check_alloc(strdup(header + 1));
	parser->section_line = parser->line;
}

/* @text is "KEY = VALUE", "KEY: VALUE" or "KEY". */
static void parse_entry(struct parser *parser, char *text)
{
	char *key = ringnl_check_alloc(strdup(ringnl_trim_space(strsep(&text, "=:"))));
	char *value = text ? ringnl_unquote(ringnl_check_alloc(strdup(ringnl_trim_space(text)))) :
			     nullptr;
	u32 member_id = 0;

	for (char *cursor = key; *cursor; cursor++)
		*cursor = tolower((u8)*cursor);
	if (parser->section_name)
		parser->error = parse_section(parser->section_name, &member_id);
	if (parser->error)
		parser->line = parser->section_line;
	append_entry(parser, key, value, member_id, false);
}

static const char *parse_text(const char *path, char *text, struct ringnl_entries *entries)
{
	struct parser parser = { .entries = entries, .remaining = text };
	char *buffer = ringnl_check_alloc(malloc(strlen(text) + 1));

	while (!parser.error && *parser.remaining) {
		char *line;

		read_logical_line(&parser, buffer);
		line = ringnl_trim_space(ringnl_skip_bom(buffer));
		if (*line == '[')
			start_section(&parser, line);
		else if (!parser.error && !strchr("#;", *line) && !continue_entry(&parser, line))
			parse_entry(&parser, line);
	}
	free(buffer);
	free(parser.section_name);
	return ringnl_prefix_error(path, parser.line, parser.error);
}

const char *ringnl_read_text(int fd, char *text, size_t max_len, const char *limit_text)
{
	size_t len = 0;
	ssize_t read_len;

	while ((read_len = read(fd, text + len, max_len + 1 - len)) > 0)
		len += read_len;
	text[len] = '\0';
	if (read_len < 0)
		return strerror(errno);
	if (len > max_len)
		return ringnl_sprintf("it is larger than the limit of %s", limit_text);
	if (memchr(text, '\0', len))
		return "it is UTF-16 or binary: save it as plain text, in ASCII or UTF-8";
	return nullptr;
}

const char *ringnl_entries_read(const char *path, struct ringnl_entries *entries)
{
	char *text = ringnl_check_alloc(malloc(MAX_FILE_BYTES + 2));
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *error = fd < 0 ? strerror(errno) :
				     ringnl_read_text(fd, text, MAX_FILE_BYTES, "1 MiB");

	close(fd);
	*entries = (struct ringnl_entries){};
	error = ringnl_prefix_error(path, 0, error) ?: parse_text(path, text, entries);
	free(text);
	return error;
}

void ringnl_entries_free(struct ringnl_entries *entries)
{
	for (u32 i = 0; i < entries->count; i++) {
		free(entries->entry[i].key);
		free(entries->entry[i].value);
		free(entries->entry[i].argv);
	}
	free(entries->entry);
}
