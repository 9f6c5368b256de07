/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses the INI syntax of a configuration file into entries. conf_keys.h interprets the keys. */
#ifndef RINGNL_CONFIG_ENTRIES_H
#define RINGNL_CONFIG_ENTRIES_H

#include "util/text.h"

struct ringnl_conf_entry {
	char *key; /* in lower case */
	char *value; /* without comment or outer quotes; NULL if the line has only a key */
	char **argv; /* set by the caller, and freed by ringnl_entries_free() */
	u32 member_id; /* of the enclosing section, or 0 */
	int line;
	int section_line;
	bool is_continuation; /* a line of further list items for the previous key */
	bool has_semicolon_comment; /* a ';' on the line was parsed as the start of a comment */
};

struct ringnl_entries {
	struct ringnl_conf_entry *entry;
	u32 count;
};

/* Returns an error message with the path and line, or NULL. Free @entries in both cases. */
[[nodiscard]] const char *ringnl_entries_read(const char *path, struct ringnl_entries *entries);
void ringnl_entries_free(struct ringnl_entries *entries);

/*
 * Read up to @max_len bytes of plain text from @fd into @text, which has @max_len + 2 bytes.
 * Returns an error message, which gives @max_len as @limit_text, or NULL.
 */
const char *ringnl_read_text(int fd, char *text, size_t max_len, const char *limit_text);

/* Return "PATH:LINE: ERROR", or "PATH: ERROR" if @line is 0, or NULL if @error is NULL. */
[[nodiscard]] const char *ringnl_prefix_error(const char *path, int line, const char *error);

#endif
