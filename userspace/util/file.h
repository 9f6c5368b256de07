/* SPDX-License-Identifier: GPL-2.0-only */
/* Output files at a path that the user chose. Functions return an error message, or NULL. */
#ifndef RINGNL_UTIL_FILE_H
#define RINGNL_UTIL_FILE_H

#include <stdio.h>

/* An option setter that rejects an unwritable @path, so that a command fails before its work. */
const char *ringnl_set_output_file(void *field, const char *path);

/* True if the paths are equal, or name one existing file. */
bool ringnl_is_same_file(const char *path, const char *other_path);

/* Rejects two outputs of one command that would overwrite each other. Either may be NULL. */
const char *ringnl_check_distinct_outputs(const char *path, const char *other_path);

/*
 * Opens a stream for the new content of @path. A regular file does not change before
 * ringnl_file_finish(). End the stream with that or ringnl_file_discard(), never with fclose().
 * Signals may be blocked until then. Not thread-safe.
 */
const char *ringnl_file_create(const char *path, FILE **file);

/* The same, but a new or empty @path is written directly, so that it is readable while it grows. */
const char *ringnl_file_create_live(const char *path, FILE **file);

/* Closes @file, and commits its content to @path: see "Output files" in docs/tool.md. */
const char *ringnl_file_finish(const char *path, FILE *file);

/* Closes @file, and leaves its path as it was before the stream was opened. */
void ringnl_file_discard(FILE *file);

#endif
