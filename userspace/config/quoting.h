/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses quotes and backslashes as a POSIX shell does, without any expansion. */
#ifndef RINGNL_CONFIG_QUOTING_H
#define RINGNL_CONFIG_QUOTING_H

#include "util/text.h"

/* Update *@quote, the open quote character or NUL. Returns whether @c opens or closes a quote. */
bool ringnl_track_quote(char c, char *quote);

/* If one pair of quotes encloses all of @text, remove it in place. Returns @text. */
char *ringnl_unquote(char *text);

/* Returns an error message or NULL. In both cases the caller frees *@argv, a single allocation. */
[[nodiscard]] const char *ringnl_split_command(const char *text, char ***argv);

#endif
