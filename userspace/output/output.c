// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each value is added to a JSON tree and, for text and CSV, to a grid of cells. The grid is printed
 * at the end of a table, or of a sequence of labelled values.
 */
#include <json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/error.h"
#include "output.h"

#define MAX_DEPTH 8
#define MAX_COLUMNS 64
#define COLUMN_GAP 2

enum alignment {
	LEFT,
	RIGHT
};

struct row {
	char *cells[MAX_COLUMNS];
};

static struct {
	struct row *rows; /* in a table, rows[0] has the headings */
	size_t row_count;
	size_t column_count;
	enum alignment alignments[MAX_COLUMNS];
} grid;

static struct {
	enum ringnl_format format;
	enum ringnl_format chosen_format;
	FILE *redirect_stream;
	struct json_object *stack[MAX_DEPTH];
	int depth;
	int table_depth; /* 0 outside a table */
	bool has_text;
	bool is_blank_line_pending;
} out;

void ringnl_out_set_format(enum ringnl_format format)
{
	out.format = format;
	out.chosen_format = format;
}

void ringnl_out_redirect(FILE *stream)
{
	out.redirect_stream = stream;
	out.format = stream ? RINGNL_FORMAT_JSON : out.chosen_format;
	out.is_blank_line_pending = false;
}

void ringnl_out_check_error(void)
{
	if (!out.redirect_stream && ferror(stdout))
		exit(ringnl_report_error("cannot write the output: %m"));
}

void ringnl_out_flush(void)
{
	fflush(stdout);
	ringnl_out_check_error();
}

static void add_row(void)
{
	grid.rows = ringnl_grow_array(grid.rows, grid.row_count, sizeof(*grid.rows));
	grid.rows[grid.row_count++] = (struct row){};
}

static void set_cell(size_t row, size_t column, const char *text)
{
	assert(column < MAX_COLUMNS);
	free(grid.rows[row].cells[column]);
	grid.rows[row].cells[column] = ringnl_check_alloc(strdup(text));
	grid.column_count = ringnl_max(grid.column_count, column + 1);
}

static void set_table_cell(const char *heading, const char *text, enum alignment alignment)
{
	size_t column = 0;

	while (column < grid.column_count && strcmp(grid.rows[0].cells[column], heading))
		column++;
	set_cell(0, column, heading);
	set_cell(grid.row_count - 1, column, text);
	grid.alignments[column] |= alignment;
}

static const char *get_cell_text(const struct row *row, size_t column)
{
	return row->cells[column] ?: "";
}

static int count_utf8_chars(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

static void begin_text_line(void)
{
	if (out.is_blank_line_pending && out.has_text)
		putchar('\n');
	out.is_blank_line_pending = false;
	out.has_text = true;
}

static void print_aligned_row(const struct row *row, const int *widths)
{
	int pending_spaces = 0; /* deferred, so that no line has trailing spaces */

	begin_text_line();
	for (size_t column = 0; column < grid.column_count; column++) {
		const char *text = get_cell_text(row, column);
		int padding = widths[column] - count_utf8_chars(text);
		int left_padding = grid.alignments[column] == RIGHT ? padding : 0;

		pending_spaces += left_padding;
		if (*text) {
			printf("%*s%s", pending_spaces, "", text);
			pending_spaces = 0;
		}
		pending_spaces += padding - left_padding + COLUMN_GAP;
	}
	putchar('\n');
}

static void print_csv_row(const struct row *row)
{
	for (size_t column = 0; column < grid.column_count; column++) {
		const char *text = get_cell_text(row, column);

		if (strpbrk(text, ",\"\r\n"))
			text = ringnl_sprintf("\"%s\"", ringnl_escape_text(text, "\"", '"'));
		printf("%s%s", column ? "," : "", text);
	}
	putchar('\n');
}

static void flush_grid(void)
{
	int widths[MAX_COLUMNS] = {};

	for (size_t row = 0; row < grid.row_count; row++) {
		for (size_t column = 0; column < grid.column_count; column++)
			widths[column] = ringnl_max(widths[column],
						    count_utf8_chars(get_cell_text(&grid.rows[row],
										   column)));
	}
	for (size_t row = 0; row < grid.row_count && grid.column_count; row++) {
		if (out.format == RINGNL_FORMAT_CSV)
			print_csv_row(&grid.rows[row]);
		else
			print_aligned_row(&grid.rows[row], widths);
		for (size_t column = 0; column < grid.column_count; column++)
			free(grid.rows[row].cells[column]);
	}
	free(grid.rows);
	memset(&grid, 0, sizeof(grid));
}

/* Takes ownership of @value. */
static void add_to_parent(const char *key, struct json_object *value)
{
	struct json_object *parent = out.depth ? out.stack[out.depth - 1] : nullptr;

	if (json_object_is_type(parent, json_type_array))
		json_object_array_add(parent, value);
	else if (parent && key)
		json_object_object_add(parent, key, value);
	else
		json_object_put(value);
}

static void open_value(const char *key, struct json_object *value)
{
	assert(out.depth < MAX_DEPTH);
	add_to_parent(key, json_object_get(ringnl_check_alloc(value)));
	out.stack[out.depth++] = value;
}

static bool is_at_row_depth(void)
{
	return out.table_depth && out.depth == out.table_depth;
}

/* A JSON object takes about 1 KiB, and a table may have 2^20 rows, so keep only a row's text. */
static void add_serialized_row(struct json_object *row)
{
	struct json_object *value = ringnl_check_alloc(json_object_new_boolean(false));
	const char *text = json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE);

	json_object_set_serializer(value, json_object_userdata_to_json_string,
				   ringnl_check_alloc(strdup(text)), json_object_free_userdata);
	add_to_parent(nullptr, value);
}

void ringnl_out_open_object(const char *key)
{
	if (!is_at_row_depth()) {
		open_value(key, json_object_new_object());
		return;
	}
	assert(out.depth < MAX_DEPTH);
	if (out.format != RINGNL_FORMAT_JSON)
		add_row();
	out.stack[out.depth++] = ringnl_check_alloc(json_object_new_object());
}

void ringnl_out_open_list(const char *key)
{
	open_value(key, json_object_new_array());
}

void ringnl_out_open_table(const char *key)
{
	flush_grid();
	add_row();
	ringnl_out_open_list(key);
	out.table_depth = out.depth;
}

void ringnl_out_close(void)
{
	struct json_object *value = out.stack[--out.depth];

	if (is_at_row_depth() && out.format == RINGNL_FORMAT_JSON)
		add_serialized_row(value);
	if (out.depth < out.table_depth || !out.depth) {
		flush_grid();
		out.table_depth = 0;
	}
	if (!out.depth && out.format == RINGNL_FORMAT_JSON)
		fprintf(out.redirect_stream ?: stdout, "%s\n",
			json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(value);
}

static void emit_text(const char *label, const char *text, enum alignment alignment)
{
	if (out.format != RINGNL_FORMAT_TEXT || !label)
		return;
	if (out.table_depth) {
		set_table_cell(label, text, alignment);
		return;
	}
	add_row();
	set_cell(grid.row_count - 1, 0, label);
	set_cell(grid.row_count - 1, 1, text);
}

static void emit_value(const char *key, struct json_object *value, const char *label,
		       const char *text, enum alignment alignment)
{
	bool in_row = out.table_depth && out.depth == out.table_depth + 1;

	emit_text(label, text, alignment);
	if (out.format == RINGNL_FORMAT_CSV && key && in_row)
		set_table_cell(key, json_object_get_string(value) ?: "", LEFT);
	add_to_parent(key, value);
}

void ringnl_emit_null(const char *key, const char *label)
{
	emit_value(key, nullptr, label, "-", LEFT);
}

void ringnl_emit_string(const char *key, const char *label, const char *value)
{
	if (value)
		emit_value(key, json_object_new_string(value), label, value, LEFT);
	else
		ringnl_emit_null(key, label);
}

void ringnl_emit_count(const char *key, const char *label, u64 value)
{
	emit_value(key, json_object_new_uint64(value), label, ringnl_format_count(value), RIGHT);
}

void ringnl_emit_id(const char *key, const char *label, u64 value)
{
	emit_value(key, json_object_new_uint64(value), label, ringnl_sprintf("%llu", value), RIGHT);
}

void ringnl_emit_id_or_null(const char *key, u64 value)
{
	emit_value(key, value ? json_object_new_uint64(value) : nullptr, nullptr, nullptr, RIGHT);
}

void ringnl_emit_signed(const char *key, const char *label, s64 value)
{
	emit_value(key, json_object_new_int64(value), label, ringnl_sprintf("%lld", value), RIGHT);
}

void ringnl_emit_real(const char *key, const char *label, double value, int decimals)
{
	const char *text = ringnl_sprintf("%.*f", decimals, value);

	if (isfinite(value))
		emit_value(key, json_object_new_double_s(value, text), label, text, RIGHT);
	else
		ringnl_emit_null(key, label);
}

void ringnl_emit_time(const char *key, const char *label, u64 ns)
{
	emit_value(key, json_object_new_uint64(ns), label, ringnl_format_time(ns), RIGHT);
}

void ringnl_emit_bool(const char *key, const char *label, bool value)
{
	emit_value(key, json_object_new_boolean(value), label, value ? "yes" : "no", LEFT);
}

void ringnl_emit_ids(const char *key, const char *label, const u32 *ids, u32 count)
{
	struct json_object *list = ringnl_check_alloc(json_object_new_array());

	for (u32 i = 0; i < count; i++)
		json_object_array_add(list, json_object_new_uint64(ids[i]));
	emit_value(key, list, label, ringnl_format_ids(ids, count, ", "), LEFT);
}

void ringnl_emit_csv_cell(const char *key, const char *text)
{
	if (out.format == RINGNL_FORMAT_CSV)
		set_table_cell(key, text, LEFT);
}

void ringnl_emit_text(const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit_text(label, ringnl_vsprintf(format, args), LEFT);
	va_end(args);
}

void ringnl_emit_line(const char *format, ...)
{
	va_list args;

	if (out.format != RINGNL_FORMAT_TEXT)
		return;
	flush_grid();
	begin_text_line();
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

void ringnl_emit_blank_line(void)
{
	flush_grid();
	out.is_blank_line_pending = true;
}
