// SPDX-License-Identifier: GPL-2.0-only
/* wordexp() is unsuitable: it would expand $RINGNL_TOKEN and wildcards when the file is read. */
#include <ctype.h>
#include <stdlib.h>

#include "quoting.h"

bool ringnl_track_quote(char c, char *quote)
{
	if (*quote ? c != *quote : c != '"' && c != '\'')
		return false;
	*quote = *quote ? '\0' : c;
	return true;
}

static bool is_escape(const char *cursor, char quote)
{
	return *cursor == '\\' && cursor[1] &&
	       (!quote || (quote == '"' && strchr("\"\\$`", cursor[1])));
}

static bool is_enclosed(const char *text)
{
	const char *cursor = text + 1;

	if (*text != '"' && *text != '\'')
		return false;
	while (*cursor && *cursor != *text)
		cursor += 1 + is_escape(cursor, *text);
	return *cursor && !cursor[1];
}

char *ringnl_unquote(char *text)
{
	const char quote = *text;
	char *output = text;

	if (!is_enclosed(text))
		return text;
	for (const char *cursor = text + 1; cursor[1]; cursor++) {
		cursor += is_escape(cursor, quote);
		*output++ = *cursor;
	}
	*output = '\0';
	return text;
}

/* Copy one argument, and advance *@input and *@output past it. Returns an error message or NULL. */
static const char *copy_argument(const char **input, char **output)
{
	const char *cursor = *input;
	char quote = '\0';

	for (; *cursor && (quote || !isblank((u8)*cursor)); cursor++) {
		if (!quote && strchr("|&;<>$`", *cursor))
			return ringnl_sprintf(
				"shell operator '%c' is not supported: quote it, or use sh -c '...'",
				*cursor);
		if (is_escape(cursor, quote))
			*(*output)++ = *++cursor;
		else if (!ringnl_track_quote(*cursor, &quote))
			*(*output)++ = *cursor;
	}
	*(*output)++ = '\0';
	*input = cursor;
	return quote ? ringnl_sprintf("the quote %c is not closed", quote) : nullptr;
}

const char *ringnl_split_command(const char *text, char ***argv)
{
	size_t max_count = strlen(text) / 2 + 2, count = 0;
	char **vector =
		ringnl_check_alloc(calloc(1, max_count * sizeof(*vector) + strlen(text) + 1));
	char *output = (char *)(vector + max_count);
	const char *error = nullptr;

	*argv = vector;
	while (!error && *(text += strspn(text, " \t"))) {
		vector[count++] = output;
		error = copy_argument(&text, &output);
	}
	return error ?: count ? nullptr : "the command is empty";
}
