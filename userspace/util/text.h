/* SPDX-License-Identifier: GPL-2.0-only */
/* Formats values for display, as strings that are freed automatically. */
#ifndef RINGNL_UTIL_TEXT_H
#define RINGNL_UTIL_TEXT_H

#include <stdarg.h>

#include "core/base.h"

#ifndef __printf
#define __printf(string, first) __attribute__((__format__(printf, string, first)))
#endif

/*
 * The innermost scope of the calling thread owns each string that these functions return, and
 * frees it when the scope's block ends. A string made outside any scope lasts until exit.
 * Start each iteration of an unbounded loop with a scope, and copy what must outlive it.
 */
#define RINGNL_TEXT_SCOPE()                                   \
	[[gnu::cleanup(ringnl_text_end_scope), maybe_unused]] \
	struct ringnl_text_node *text_scope = ringnl_text_begin_scope()

struct ringnl_text_node *ringnl_text_begin_scope(void);
void ringnl_text_end_scope(struct ringnl_text_node **scope);

__printf(1, 2) const char *ringnl_sprintf(const char *format, ...);
__printf(1, 0) const char *ringnl_vsprintf(const char *format, va_list args);

const char *ringnl_format_count(u64 count); /* 12,345 */
const char *ringnl_format_plural(u64 count, const char *noun); /* 1 node, 5 nodes */
const char *ringnl_format_time(u64 ns); /* rounded: 12.3 ms, 4.5 days */
const char *ringnl_format_decimal(u64 value, u64 scale); /* exact, if @scale is a power of ten */
const char *ringnl_format_duration(u64 ns); /* exact, in option syntax: 12.5ms */
const char *ringnl_format_mac(u64 mac);
const char *ringnl_format_ids(const u32 *ids, u32 count, const char *separator);
/* Returns @text with @escape inserted before each character that occurs in @special. */
const char *ringnl_escape_text(const char *text, const char *special, char escape);

/* Returns @memory, or exits with an error if it is NULL. */
void *ringnl_check_alloc(void *memory);

/* Call before each append to @count @items. Doubles their capacity if @count is a power of two. */
void *ringnl_grow_array(void *items, u32 count, size_t size);

#endif
