// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the file of --per-run. Rows are written one at a time, without output.h, which would keep
 * millions of them in memory. The names of algorithms and message types need no escaping.
 */
#include "util/file.h"
#include "sim.h"

enum row_format {
	CSV_HEADER,
	CSV_ROW,
	JSON_ROW,
};

struct row_writer {
	FILE *file;
	enum row_format format;
};

static void write_field(const struct row_writer *writer, const char *key, u64 value, bool has_value)
{
	if (writer->format == CSV_HEADER) {
		fprintf(writer->file, ",%s", key);
		return;
	}
	fputc(',', writer->file);
	if (writer->format == JSON_ROW)
		fprintf(writer->file, "\"%s\":", key);
	if (has_value)
		fprintf(writer->file, "%llu", value);
	else if (writer->format == JSON_ROW)
		fputs("null", writer->file);
}

/* An object in JSON. In CSV it is one cell, as in the table. */
static void write_type_counts(const struct row_writer *writer,
			      const struct ringnl_experiment_row *row, u32 run)
{
	bool is_json = writer->format == JSON_ROW;

	if (writer->format == CSV_HEADER) {
		fputs(",messages_by_type", writer->file);
		return;
	}
	fputs(is_json ? ",\"messages_by_type\":{" : ",\"", writer->file);
	for (u32 i = 0; i < row->type_count; i++)
		fprintf(writer->file, is_json ? "%s\"%s\":%llu" : "%s%s %llu", i ? ", " : "",
			row->types[i].name, row->type_values[i][run]);
	fputc(is_json ? '}' : '"', writer->file);
}

/* The keys are those of a single election's result. */
static void write_row(const struct row_writer *writer, const struct ringnl_experiment_row *row,
		      u32 run)
{
	const struct ringnl_run_details *details = &row->details[run];
	const struct ringnl_alg *alg = row->scenario.params.alg;

	if (writer->format == JSON_ROW)
		fprintf(writer->file, "{\"alg\":\"%s\"", alg->name);
	else
		fputs(writer->format == CSV_HEADER ? "alg" : alg->name, writer->file);
	write_field(writer, "nodes", details->node_count, true);
	write_field(writer, "run", run, true);
	write_field(writer, "seed", ringnl_get_run_seed(row->scenario.params.seed, run), true);
	write_field(writer, "leader", details->leader, details->leader);
	write_field(writer, "attempts", details->attempt_count, true);
	write_field(writer, "frames", details->frame_count, true);
	write_field(writer, "elapsed_ns", details->elapsed_ns, true);
	write_field(writer, "announce_messages", details->announce_messages, true);
	write_type_counts(writer, row, run);
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
		write_field(writer, ringnl_measures[measure].key, row->series[measure].values[run],
			    row->series[measure].is_measured);
	fputc(writer->format == JSON_ROW ? '}' : '\n', writer->file);
}

static bool has_json_suffix(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && !strcasecmp(suffix, ".json");
}

const char *ringnl_experiment_write_runs(const struct ringnl_experiment *experiment,
					 const char *path)
{
	bool is_json = has_json_suffix(path);
	struct row_writer writer = { .format = is_json ? JSON_ROW : CSV_ROW };
	const char *error = ringnl_file_create(path, &writer.file);

	if (error)
		return error;
	if (!is_json)
		write_row(&(struct row_writer){ writer.file, CSV_HEADER }, experiment->rows, 0);
	for (u32 i = 0; i < experiment->row_count; i++) {
		for (u32 run = 0; run < experiment->run_count; run++) {
			if (is_json)
				fputs(i || run ? ",\n" : "[\n", writer.file);
			write_row(&writer, &experiment->rows[i], run);
		}
	}
	if (is_json)
		fputs("\n]\n", writer.file);
	return ringnl_file_finish(path, writer.file);
}
