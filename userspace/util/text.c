// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "error.h"

void *ringnl_check_alloc(void *memory)
{
	if (!memory) {
		fputs("ringnl: out of memory\n", stderr);
		exit(RINGNL_EXIT_FAILED);
	}
	return memory;
}

void *ringnl_grow_array(void *items, u32 count, size_t size)
{
	if (count & (count - 1))
		return items;
	return ringnl_check_alloc(reallocarray(items, 2 * count ?: 1, size));
}

struct ringnl_text_node {
	struct ringnl_text_node *previous;
	char *text;
};

/* A stack. Each string has its own allocation, so that ASan detects a use after its scope. */
static thread_local struct ringnl_text_node *newest_node;

struct ringnl_text_node *ringnl_text_begin_scope(void)
{
	return newest_node;
}

void ringnl_text_end_scope(struct ringnl_text_node **scope)
{
	while (newest_node != *scope) {
		struct ringnl_text_node *node = newest_node;

		newest_node = node->previous;
		free(node->text);
		free(node);
	}
}

static const char *add_to_scope(char *text)
{
	struct ringnl_text_node *node = ringnl_check_alloc(malloc(sizeof(*node)));

	*node = (struct ringnl_text_node){ newest_node, ringnl_check_alloc(text) };
	newest_node = node;
	return text;
}

const char *ringnl_vsprintf(const char *format, va_list args)
{
	char *text;

	return add_to_scope(vasprintf(&text, format, args) < 0 ? nullptr : text);
}

const char *ringnl_sprintf(const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = ringnl_vsprintf(format, args);
	va_end(args);
	return text;
}

const char *ringnl_format_count(u64 count)
{
	if (count < 1000)
		return ringnl_sprintf("%llu", count);
	return ringnl_sprintf("%s,%03llu", ringnl_format_count(count / 1000), count % 1000);
}

const char *ringnl_format_plural(u64 count, const char *noun)
{
	return ringnl_sprintf("%s %s%s", ringnl_format_count(count), noun, count == 1 ? "" : "s");
}

const char *ringnl_format_time(u64 ns)
{
	static const struct {
		const char *name;
		double ns;
		double limit; /* values from this limit on use the next unit */
	} units[] = {
		{ "ns", 1, 999.5 },	  { "us", 1e3, 999.5 },		 { "ms", 1e6, 999.5 },
		{ "s", 1e9, 120 },	  { "min", 60e9, 120 },		 { "h", 3600e9, 48 },
		{ "days", 86400e9, 730 }, { "years", 31557600e9, 1000 },
	};
	size_t i = 0;

	while (ns / units[i].ns >= units[i].limit)
		i++;
	return ringnl_sprintf("%.3g %s", ns / units[i].ns, units[i].name);
}

const char *ringnl_format_decimal(u64 value, u64 scale)
{
	/* The leading 1 preserves the fraction's leading zeros, and the point replaces it. */
	char fraction[24];
	int len = snprintf(fraction, sizeof(fraction), "%llu", scale + value % scale);

	while (fraction[len - 1] == '0')
		len--;
	fraction[0] = '.';
	return ringnl_sprintf("%llu%.*s", value / scale, len > 1 ? len : 0, fraction);
}

const char *ringnl_format_duration(u64 ns)
{
	if (ns >= NSEC_PER_SEC || !ns)
		return ringnl_sprintf("%ss", ringnl_format_decimal(ns, NSEC_PER_SEC));
	if (ns >= NSEC_PER_MSEC)
		return ringnl_sprintf("%sms", ringnl_format_decimal(ns, NSEC_PER_MSEC));
	return ringnl_sprintf("%sus", ringnl_format_decimal(ns, NSEC_PER_USEC));
}

const char *ringnl_format_mac(u64 mac)
{
	return ringnl_sprintf("%02x:%02x:%02x:%02x:%02x:%02x", (u8)(mac >> 40), (u8)(mac >> 32),
			      (u8)(mac >> 24), (u8)(mac >> 16), (u8)(mac >> 8), (u8)mac);
}

const char *ringnl_format_ids(const u32 *ids, u32 count, const char *separator)
{
	char *text;
	size_t len;
	FILE *stream = ringnl_check_alloc(open_memstream(&text, &len));

	for (u32 i = 0; i < count; i++)
		fprintf(stream, "%s%u", i ? separator : "", ids[i]);
	return add_to_scope(fclose(stream) ? nullptr : text);
}

const char *ringnl_escape_text(const char *text, const char *special, char escape)
{
	char *escaped = ringnl_check_alloc(calloc(strlen(text) + 1, 2));

	for (char *end = escaped; *text; text++) {
		if (strchr(special, *text))
			*end++ = escape;
		*end++ = *text;
	}
	return add_to_scope(escaped);
}
