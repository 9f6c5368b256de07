// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "util/error.h"
#include "util/file.h"
#include "html.h"
#include "output/output.h"

static constexpr int MAX_REPLAY_NODES = 128;
static constexpr int MAX_REPLAY_STEPS = 100000;

/* Each string is its files, concatenated. */
static constexpr unsigned char page_style[] = {
#embed "web/style.css" suffix(, '\0')
};

static constexpr unsigned char replay_script[] = {
#embed "web/draw.js"
	,
#embed "web/geometry.js"
	,
#embed "web/timeline.js"
	,
#embed "web/causality.js"
	,
#embed "web/messages.js"
	,
#embed "web/layout.js"
	,
#embed "web/wires.js"
	,
#embed "web/zoom.js"
	,
#embed "web/caption.js"
	,
#embed "web/roles.js"
	,
#embed "web/ring.js"
	,
#embed "web/diagram.js"
	,
#embed "web/counters.js"
	,
#embed "web/player.js"
	,
#embed "web/replay.js" suffix(, '\0')
};

static constexpr unsigned char plots_script[] = {
#embed "web/draw.js"
	,
#embed "web/geometry.js"
	,
#embed "web/chart.js"
	,
#embed "web/plots.js" suffix(, '\0')
};

static void write_page(FILE *file, enum ringnl_page_kind kind, const char *json_lines)
{
	fprintf(file,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<title>ringnl</title>\n<style>\n%s</style>\n<body>\n"
		"<noscript>This page needs JavaScript.</noscript>\n"
		"<script id=\"data\" type=\"application/x-ndjson\">\n",
		page_style);
	/* Only "<" can end the element. In JSON it occurs only in strings, so it can be escaped. */
	for (; *json_lines; json_lines++) {
		if (*json_lines == '<')
			fputs("\\u003c", file);
		else
			putc(*json_lines, file);
	}
	fprintf(file, "</script>\n<script>\n%s</script>\n",
		kind == RINGNL_PAGE_REPLAY ? replay_script : plots_script);
}

const char *ringnl_html_check_node_count(u32 node_count)
{
	if (node_count <= MAX_REPLAY_NODES)
		return nullptr;
	return ringnl_sprintf("a replay can show at most %u nodes, not %s", MAX_REPLAY_NODES,
			      ringnl_format_count(node_count));
}

void ringnl_html_begin(struct ringnl_html *html)
{
	html->writer = ringnl_trace_writer_create(true);
	html->writer.max_steps = MAX_REPLAY_STEPS;
	html->stream = ringnl_check_alloc(open_memstream(&html->json, &html->len));
	ringnl_out_redirect(html->stream);
}

/* Tells the page and the user that the writer has omitted the steps after its limit. */
static void report_truncation(const struct ringnl_trace_writer *writer)
{
	ringnl_out_open_object(nullptr);
	ringnl_emit_string("step", nullptr, "truncation");
	ringnl_emit_count("shown_steps", nullptr, writer->max_steps);
	ringnl_emit_count("total_steps", nullptr, writer->step_count);
	ringnl_out_close();
	ringnl_print_warning("the page shows only the first %s of the trace's %s steps",
			     ringnl_format_count(writer->max_steps),
			     ringnl_format_count(writer->step_count));
}

static const char *write_page_file(const struct ringnl_html *html, enum ringnl_page_kind kind,
				   const char *path)
{
	FILE *file;
	const char *error = ringnl_file_create(path, &file);

	if (error)
		return error;
	write_page(file, kind, html->json);
	return ringnl_file_finish(path, file);
}

const char *ringnl_html_save(struct ringnl_html *html, enum ringnl_page_kind kind, const char *path)
{
	const char *error;

	if (html->writer.step_count > html->writer.max_steps)
		report_truncation(&html->writer);
	error = fflush(html->stream) ? "out of memory" : write_page_file(html, kind, path);
	ringnl_html_discard(html);
	return error;
}

void ringnl_html_discard(struct ringnl_html *html)
{
	ringnl_out_redirect(nullptr);
	ringnl_trace_writer_free(&html->writer);
	fclose(html->stream);
	free(html->json);
}
