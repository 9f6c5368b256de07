/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsers for the values in options and files. They return an error message, or NULL. */
#ifndef RINGNL_UTIL_PARSE_H
#define RINGNL_UTIL_PARSE_H

#include <net/if.h>

#include "text.h"

[[nodiscard]] const char *ringnl_parse_number(const char *text, u64 min, u64 max, u64 *number);
[[nodiscard]] const char *ringnl_parse_u32(const char *text, u32 min, u32 max, u32 *number);
[[nodiscard]] const char *ringnl_parse_id(const char *text, u32 *id);
[[nodiscard]] const char *ringnl_parse_duration(const char *text, u64 min_ns, u64 max_ns, u64 *ns);

constexpr int RINGNL_PPM_PER_PERCENT = 10000;

/* Parses a percentage from 0% to 100%, such as "12.5%", into parts per million. */
[[nodiscard]] const char *ringnl_parse_percent(const char *text, u32 *ppm);

/* Parses a decimal number, such as "0.25", into parts per million. Returns whether it is valid. */
[[nodiscard]] bool ringnl_parse_ppm(const char *text, u32 max_ppm, u32 *ppm);

/* Accepts only a unicast MAC address that is not all zeros. */
[[nodiscard]] const char *ringnl_parse_mac(const char *text, u64 *mac);
[[nodiscard]] const char *ringnl_parse_dev(const char *text, char dev[IF_NAMESIZE]);
[[nodiscard]] const char *ringnl_parse_ring_name(const char *text);

/* Returns the length of the UTF-8 character at @text, or 0 for invalid UTF-8 or a control code. */
size_t ringnl_get_printable_len(const u8 *text);

/* Calls @parse_item for each item of "a,b, c". It may modify the item, but must not keep it. */
[[nodiscard]] const char *ringnl_parse_list(const char *text,
					    const char *(*parse_item)(void *context, char *item),
					    void *context);

/* Removes leading and trailing white space, in place. */
char *ringnl_trim_space(char *text);

/* Returns @text, after its UTF-8 byte-order mark if it starts with one. */
char *ringnl_skip_bom(char *text);

/* Terminates and returns the first line of *@rest, and advances *@rest past its LF, CR or CRLF. */
char *ringnl_split_line(char **rest);

#endif
