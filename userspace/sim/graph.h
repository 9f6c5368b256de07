/* SPDX-License-Identifier: GPL-2.0-only */
/* Generates graphs. A node's index in the ring determines its position in the graph. */
#ifndef RINGNL_SIM_GRAPH_H
#define RINGNL_SIM_GRAPH_H

#include "trace/record.h"

#define RINGNL_SIM_MAX_EDGES (1U << 22)

/* Each comment gives the meaning of ringnl_graph_spec.parameter, and the default that 0 selects. */
enum ringnl_graph_kind {
	RINGNL_GRAPH_NONE,
	RINGNL_GRAPH_GRID, /* the column count; the square root of the node count, rounded up */
	RINGNL_GRAPH_TREE, /* the children per node; 2 */
	RINGNL_GRAPH_COMPLETE,
	RINGNL_GRAPH_GEOMETRIC, /* the radius in ppm of the square's side; enough to connect it */
	__RINGNL_GRAPH_COUNT
};

struct ringnl_graph_spec {
	enum ringnl_graph_kind kind;
	u32 parameter;
};

struct ringnl_edge_list {
	struct ringnl_edge *edges;
	u32 count;
};

/*
 * Appends pairs of indices to the empty @list. Returns a static error message or NULL. In both
 * cases, the caller frees @list->edges.
 */
const char *ringnl_graph_generate(struct ringnl_graph_spec spec, u32 node_count, u64 seed,
				  struct ringnl_edge_list *list);

/* Returns 0 if the count is random. */
u64 ringnl_graph_count_edges(struct ringnl_graph_spec spec, u32 node_count);

void ringnl_edge_list_append(struct ringnl_edge_list *list, u32 a, u32 b);

#endif
