/* SPDX-License-Identifier: GPL-2.0-only */
/* --html FILE: embeds JSON output in a self-contained page. A returned string is an error. */
#ifndef RINGNL_TRACE_HTML_H
#define RINGNL_TRACE_HTML_H

#include <stdio.h>

#include "trace.h"

enum ringnl_page_kind {
	RINGNL_PAGE_REPLAY,
	RINGNL_PAGE_PLOTS,
};

struct ringnl_html {
	struct ringnl_trace_writer writer; /* writes the steps of a replay */
	FILE *stream;
	char *json;
	size_t len;
};

const char *ringnl_html_check_node_count(u32 node_count);

/* Redirects all output, as JSON, into @html until it is saved or discarded. */
void ringnl_html_begin(struct ringnl_html *html);
const char *ringnl_html_save(struct ringnl_html *html, enum ringnl_page_kind kind,
			     const char *path);
void ringnl_html_discard(struct ringnl_html *html);

#endif
