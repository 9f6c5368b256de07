// SPDX-License-Identifier: GPL-2.0-only
/* Reads an edge-list file. docs/simulator.md describes the format. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/entries.h"
#include "sim.h"

static constexpr size_t MAX_FILE_BYTES = 64 << 20;
static constexpr char SEPARATORS[] = " \t,;|\"'";
static constexpr char NO_BREAK_SPACE[] = "\u00a0";

struct fields {
	char *items[4]; /* the first ones */
	u32 count;
	bool has_number;
};

/* A spreadsheet's error value is kept: as a comment, it would silently remove an edge. */
static void strip_comment(char *line)
{
	static const char *const error_values[] = { "#N/A",   "#REF!", "#DIV/0!", "#VALUE!",
						    "#NAME?", "#NUM!", "#NULL!" };
	char *comment = line + strcspn(line, "#%");

	for (size_t i = 0; i < ARRAY_SIZE(error_values); i++)
		if (!strncmp(comment, error_values[i], strlen(error_values[i])))
			return;
	*comment = '\0';
}

static struct fields split_fields(char *line)
{
	struct fields fields = {};
	char *position, *space = line;

	strip_comment(line);
	while ((space = strstr(space, NO_BREAK_SPACE)))
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	for (char *item = strtok_r(line, SEPARATORS, &position); item;
	     item = strtok_r(nullptr, SEPARATORS, &position)) {
		/* NetworkX writes "{}" for an edge without attributes. */
		if (fields.count == 2 && !strcmp(item, "{}"))
			continue;
		fields.has_number |= isdigit((u8)item[*item == '-' || *item == '+']) != 0;
		if (fields.count < ARRAY_SIZE(fields.items))
			fields.items[fields.count] = item;
		fields.count++;
	}
	return fields;
}

/* Converts "1-2", "1 - 2" and "1 -- 2" to two fields. */
static void remove_dash(struct fields *fields)
{
	char **items = fields->items, *dash = strchr(items[0] + 1, '-');

	if (fields->count == 1 && dash) {
		*dash = '\0';
		items[1] = dash + 1 + (dash[1] == '-');
		fields->count = 2;
	} else if (fields->count == 3 && (!strcmp(items[1], "-") || !strcmp(items[1], "--"))) {
		items[1] = items[2];
		fields->count = 2;
	}
}

static const char *parse_edge(struct fields *fields, struct ringnl_edge_list *list)
{
	const char *error;
	u32 a, b;

	remove_dash(fields);
	if (fields->count != 2)
		return ringnl_sprintf(
			"expected the two ids of one undirected edge, such as '1 2', but found %s: remove any weight, or start a comment with #",
			ringnl_format_plural(fields->count, "field"));
	error = ringnl_parse_id(fields->items[0], &a) ?: ringnl_parse_id(fields->items[1], &b);
	if (error)
		return error;
	if (a == b)
		return ringnl_sprintf("edge %u-%u connects a node to itself", a, b);
	if (list->count == RINGNL_SIM_MAX_EDGES)
		return ringnl_sprintf("a graph has at most %s edges",
				      ringnl_format_count(RINGNL_SIM_MAX_EDGES));
	ringnl_edge_list_append(list, ringnl_min(a, b), ringnl_max(a, b));
	return nullptr;
}

static const char *parse_text(const char *path, char *text, struct ringnl_edge_list *list)
{
	bool may_be_heading = true;

	for (int line = 1; *text; line++) {
		struct fields fields = split_fields(ringnl_split_line(&text));
		const char *error = nullptr;

		if (!fields.count)
			continue;
		if (fields.has_number || !may_be_heading)
			error = parse_edge(&fields, list);
		if (error)
			return ringnl_prefix_error(path, line, error);
		may_be_heading = false;
	}
	return ringnl_prefix_error(path, 0, list->count ? nullptr : "it lists no edge");
}

static int compare_edges(const void *left, const void *right)
{
	const struct ringnl_edge *x = left, *y = right;

	return (x->a > y->a) - (x->a < y->a) ?: (x->b > y->b) - (x->b < y->b);
}

/* Many programs write an undirected edge once for each direction. */
static void sort_unique_edges(struct ringnl_edge_list *list)
{
	u32 count = 1;

	qsort(list->edges, list->count, sizeof(*list->edges), compare_edges);
	for (u32 i = 1; i < list->count; i++)
		if (compare_edges(&list->edges[i], &list->edges[count - 1]))
			list->edges[count++] = list->edges[i];
	list->count = count;
}

const char *ringnl_read_edge_file(const char *path, struct ringnl_edge_list *list)
{
	char *text = ringnl_check_alloc(malloc(MAX_FILE_BYTES + 2));
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *error = fd < 0 ? strerror(errno) :
				     ringnl_read_text(fd, text, MAX_FILE_BYTES, "64 MiB");

	close(fd);
	error = ringnl_prefix_error(path, 0, error) ?: parse_text(path, text, list);
	free(text);
	if (!error)
		sort_unique_edges(list);
	return error;
}

static int compare_ids(const void *left, const void *right)
{
	const u32 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void ringnl_list_edge_ids(const struct ringnl_edge_list *list, struct ringnl_number_list *ids)
{
	u32 *items = ringnl_check_alloc(calloc(2 * list->count, sizeof(*items)));

	for (u32 i = 0; i < list->count; i++) {
		items[2 * i] = list->edges[i].a;
		items[2 * i + 1] = list->edges[i].b;
	}
	qsort(items, 2 * list->count, sizeof(*items), compare_ids);
	ids->items = items;
	for (u32 i = 0; i < 2 * list->count; i++)
		if (!ids->count || items[i] != items[ids->count - 1])
			items[ids->count++] = items[i];
}
