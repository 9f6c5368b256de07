// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "util/text.h"
#include "graph.h"
#include "pool.h"

/* Makes the points independent of the id order and of an election with the same seed. */
#define POINT_SALT 0x504f494e5453ULL
#define SQUARE_SIDE RINGNL_MILLION
#define NO_POINT U32_MAX

static const char degree_error[] = "--graph would give a node more than 254 edges";

void ringnl_edge_list_append(struct ringnl_edge_list *list, u32 a, u32 b)
{
	list->edges = ringnl_grow_array(list->edges, list->count, sizeof(*list->edges));
	list->edges[list->count++] = (struct ringnl_edge){ a, b };
}

static u32 count_columns(struct ringnl_graph_spec spec, u32 node_count)
{
	return spec.parameter ?: ceil(sqrt(node_count));
}

/* The last row may be incomplete. */
static void generate_grid(u32 node_count, u32 column_count, struct ringnl_edge_list *list)
{
	for (u32 index = 1; index < node_count; index++) {
		if (index >= column_count)
			ringnl_edge_list_append(list, index - column_count, index);
		if (index % column_count)
			ringnl_edge_list_append(list, index - 1, index);
	}
}

static void generate_tree(u32 node_count, u32 child_count, struct ringnl_edge_list *list)
{
	for (u32 index = 1; index < node_count; index++)
		ringnl_edge_list_append(list, (index - 1) / child_count, index);
}

static const char *generate_complete(u32 node_count, struct ringnl_edge_list *list)
{
	if (node_count - 1 > RINGNL_MAX_LINKS)
		return degree_error;
	for (u32 a = 0; a < node_count; a++)
		for (u32 b = a + 1; b < node_count; b++)
			ringnl_edge_list_append(list, a, b);
	return nullptr;
}

struct point {
	s32 x, y;
	u32 next_in_cell;
	u32 degree;
	u32 parent; /* in a disjoint-set forest of the connected components */
};

/* The cells of the square are no smaller than the radius, so edges join only adjacent cells. */
struct plane {
	struct point *points;
	u32 point_count;
	u32 component_count;
	u32 *first_in_cell;
	s32 cells_per_side;
	u64 radius;
	struct ringnl_edge_list *list;
};

static u32 find_root(struct point *points, u32 index)
{
	while (points[index].parent != index) {
		points[index].parent = points[points[index].parent].parent;
		index = points[index].parent;
	}
	return index;
}

static const char *connect_to_cell(struct plane *plane, u32 index, u32 cell)
{
	struct point *points = plane->points;

	for (u32 other = plane->first_in_cell[cell]; other != NO_POINT;
	     other = points[other].next_in_cell) {
		s64 dx = points[other].x - points[index].x, dy = points[other].y - points[index].y;
		u32 root, other_root;

		if (dx * dx + dy * dy > plane->radius * plane->radius)
			continue;
		if (++points[index].degree > RINGNL_MAX_LINKS ||
		    ++points[other].degree > RINGNL_MAX_LINKS)
			return degree_error;
		if (plane->list->count == RINGNL_SIM_MAX_EDGES)
			return "--graph would have more than 4,194,304 edges";
		ringnl_edge_list_append(plane->list, other, index);
		root = find_root(points, index);
		other_root = find_root(points, other);
		points[root].parent = other_root;
		plane->component_count -= root != other_root;
	}
	return nullptr;
}

/* Connects the point at @index to the earlier points, and adds it to its cell. */
static const char *insert_point(struct plane *plane, u32 index)
{
	struct point *point = &plane->points[index];
	s32 side = plane->cells_per_side;
	s32 column = (s64)point->x * side / SQUARE_SIDE, row = (s64)point->y * side / SQUARE_SIDE;
	const char *error = nullptr;

	point->degree = 0;
	point->parent = index;
	for (s32 y = row ? row - 1 : 0; y <= row + 1 && y < side; y++)
		for (s32 x = column ? column - 1 : 0; x <= column + 1 && x < side; x++)
			error = error ?: connect_to_cell(plane, index, y * side + x);
	point->next_in_cell = plane->first_in_cell[row * side + column];
	plane->first_in_cell[row * side + column] = index;
	return error;
}

static const char *connect_points(struct plane *plane)
{
	u32 side = ringnl_min(SQUARE_SIDE / plane->radius, (u32)sqrt(plane->point_count)) ?: 1;
	const char *error = nullptr;

	plane->cells_per_side = side;
	plane->first_in_cell = ringnl_sim_calloc(side * side, sizeof(*plane->first_in_cell));
	for (u32 cell = 0; cell < side * side; cell++)
		plane->first_in_cell[cell] = NO_POINT;
	plane->component_count = plane->point_count;
	plane->list->count = 0;
	for (u32 index = 0; index < plane->point_count && !error; index++)
		error = insert_point(plane, index);
	free(plane->first_in_cell);
	return error;
}

static const char *generate_geometric(u32 node_count, u32 radius, u64 seed,
				      struct ringnl_edge_list *list)
{
	/* Such graphs become connected near the radius sqrt(ln n / (pi n)). */
	double threshold = sqrt(log(node_count) / (M_PI * node_count));
	struct plane plane = {
		.points = ringnl_sim_calloc(node_count, sizeof(*plane.points)),
		.point_count = node_count,
		.radius = radius ?: 1 + SQUARE_SIDE * threshold,
		.list = list,
	};
	u64 rng_state = seed ^ POINT_SALT << 16;
	const char *error;

	rng_state = ringnl_splitmix(&rng_state);
	for (u32 index = 0; index < node_count; index++) {
		plane.points[index].x = ringnl_splitmix(&rng_state) % SQUARE_SIDE;
		plane.points[index].y = ringnl_splitmix(&rng_state) % SQUARE_SIDE;
	}
	do {
		error = connect_points(&plane);
		plane.radius += plane.radius / 20;
	} while (!error && !radius && plane.component_count > 1);
	free(plane.points);
	if (!error && plane.component_count > 1)
		return "the geometric graph is not connected: increase its radius, or omit it";
	return error;
}

const char *ringnl_graph_generate(struct ringnl_graph_spec spec, u32 node_count, u64 seed,
				  struct ringnl_edge_list *list)
{
	if (spec.kind == RINGNL_GRAPH_GEOMETRIC)
		return generate_geometric(node_count, spec.parameter, seed, list);
	if (spec.kind == RINGNL_GRAPH_COMPLETE)
		return generate_complete(node_count, list);
	if (spec.kind == RINGNL_GRAPH_GRID)
		generate_grid(node_count, count_columns(spec, node_count), list);
	else
		generate_tree(node_count, spec.parameter ?: 2, list);
	return nullptr;
}

u64 ringnl_graph_count_edges(struct ringnl_graph_spec spec, u32 node_count)
{
	u64 column_count = ringnl_min(count_columns(spec, node_count), node_count);
	u64 row_count = (node_count + column_count - 1) / column_count;

	switch (spec.kind) {
	case RINGNL_GRAPH_GRID:
		return (node_count - row_count) + (node_count - column_count);
	case RINGNL_GRAPH_TREE:
		return node_count - 1;
	case RINGNL_GRAPH_COMPLETE:
		return (u64)node_count * (node_count - 1) / 2;
	default:
		return 0;
	}
}
