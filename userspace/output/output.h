/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Structured output: one set of calls produces text, JSON or CSV. A value has a key, its name in
 * JSON and CSV, and a label, its name in text. If either is NULL, those formats omit the value.
 * Text has one aligned value per line, except in a table, where the labels are the column headings.
 * CSV contains only the tables.
 */
#ifndef RINGNL_OUTPUT_OUTPUT_H
#define RINGNL_OUTPUT_OUTPUT_H

#include <stdio.h>

#include "util/text.h"

enum ringnl_format {
	RINGNL_FORMAT_TEXT,
	RINGNL_FORMAT_JSON,
	RINGNL_FORMAT_CSV,
};

/* main() selects text or JSON before it runs a command. */
void ringnl_out_set_format(enum ringnl_format format);

/* Redirects the output to @stream as JSON, whatever the format. NULL restores stdout. */
void ringnl_out_redirect(FILE *stream);

/*
 * Exits with an error message if a write to stdout has failed. Call it directly after the write,
 * while errno is still valid. ringnl_out_flush() flushes stdout first.
 */
void ringnl_out_check_error(void);
void ringnl_out_flush(void);

/*
 * Containers nest, and ringnl_out_close() closes the innermost. Closing the outermost prints it, in
 * JSON as one line. @key is NULL for the outermost container and for the items of a list. A table
 * is a list of row objects. Values nested deeper than a row must have no label.
 */
void ringnl_out_open_object(const char *key);
void ringnl_out_open_list(const char *key);
void ringnl_out_open_table(const char *key);
void ringnl_out_close(void);

void ringnl_emit_string(const char *key, const char *label, const char *value); /* may be NULL */
void ringnl_emit_count(const char *key, const char *label, u64 value); /* 12,345 in text */
void ringnl_emit_id(const char *key, const char *label, u64 value); /* 12345 */
void ringnl_emit_id_or_null(const char *key, u64 value); /* null for 0; no label */
void ringnl_emit_signed(const char *key, const char *label, s64 value);
/* Emits null unless @value is finite. */
void ringnl_emit_real(const char *key, const char *label, double value, int decimals);
void ringnl_emit_time(const char *key, const char *label, u64 ns);
void ringnl_emit_bool(const char *key, const char *label, bool value);
void ringnl_emit_ids(const char *key, const char *label, const u32 *ids, u32 count);
void ringnl_emit_null(const char *key, const char *label);

/* CSV format only: a cell of the current row, for a value that JSON nests. */
void ringnl_emit_csv_cell(const char *key, const char *text);

/* Text format only: a labelled value; and, outside a table, an unlabelled line or a blank line. */
__printf(2, 3) void ringnl_emit_text(const char *label, const char *format, ...);
__printf(1, 2) void ringnl_emit_line(const char *format, ...);
void ringnl_emit_blank_line(void);

#endif
