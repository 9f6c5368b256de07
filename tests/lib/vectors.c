// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>

#include "vectors.h"

static struct json_object *get_field(struct json_object *object, const char *key,
				     enum json_type type)
{
	struct json_object *value = json_object_object_get(object, key);

	if (!json_object_is_type(value, type))
		errx(1, "no %s \"%s\" in %s", json_type_to_name(type), key,
		     json_object_to_json_string(object));
	return value;
}

static uint64_t get_u64(struct json_object *object, const char *key)
{
	return json_object_get_uint64(get_field(object, key, json_type_int));
}

static struct vector read_ring(struct json_object *ring)
{
	struct json_object *ids = get_field(ring, "ids", json_type_array);
	struct vector vector = {
		.node_count = json_object_array_length(ids),
		.seed = get_u64(ring, "seed"),
	};

	snprintf(vector.name, sizeof(vector.name), "%s",
		 json_object_get_string(get_field(ring, "name", json_type_string)));
	if (!vector.node_count || vector.node_count > VECTOR_MAX_NODES)
		errx(1, "%s: a ring must have 1 to %d ids", vector.name, VECTOR_MAX_NODES);
	for (uint32_t i = 0; i < vector.node_count; i++)
		vector.ids[i] = json_object_get_uint64(json_object_array_get_idx(ids, i));
	return vector;
}

static void read_result(struct vector *vector, const char *alg, struct json_object *result)
{
	snprintf(vector->alg, sizeof(vector->alg), "%s", alg);
	vector->leader = get_u64(result, "leader");
	vector->election_messages = get_u64(result, "election_messages");
	vector->announce_messages = get_u64(result, "announce_messages");
	vector->has_rounds = json_object_object_get(result, "rounds");
	vector->round_count = vector->has_rounds ? get_u64(result, "rounds") : 0;
}

struct vector *vectors_load(const char *path, size_t *count)
{
	struct json_object *rings = json_object_from_file(path);
	struct vector *vectors = nullptr;

	if (!json_object_is_type(rings, json_type_array))
		errx(1, "%s: %s", path, json_util_get_last_err() ?: "not an array");
	*count = 0;
	for (size_t i = 0; i < json_object_array_length(rings); i++) {
		struct json_object *ring = json_object_array_get_idx(rings, i);
		struct vector vector = read_ring(ring);

		json_object_object_foreach(get_field(ring, "expect", json_type_object), alg,
					   result) {
			vectors = reallocarray(vectors, *count + 1, sizeof(*vectors));
			if (!vectors)
				err(1, "%s", path);
			read_result(&vector, alg, result);
			vectors[(*count)++] = vector;
		}
	}
	json_object_put(rings);
	return vectors;
}
