/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the test vectors of tests/lib/vectors.json: rings and the expected result of each
 * algorithm.
 */
#ifndef RINGNL_TESTS_VECTORS_H
#define RINGNL_TESTS_VECTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VECTOR_MAX_NODES 64
#define VECTOR_COUNT (61 * 7) /* rings times algorithms */

/* The expected result of one algorithm on one ring. */
struct vector {
	char name[32];
	char alg[16];
	uint32_t ids[VECTOR_MAX_NODES]; /* clockwise from the caller */
	uint32_t node_count;
	uint64_t seed;
	uint32_t leader;
	uint64_t election_messages;
	uint64_t announce_messages;
	uint64_t round_count;
	bool has_rounds;
};

/*
 * Returns an array of *@count vectors, grouped by ring, that the caller must free. Prints an error
 * and exits if @path is unreadable or malformed.
 */
struct vector *vectors_load(const char *path, size_t *count);

#endif
