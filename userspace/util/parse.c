// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>

#include "parse.h"

static constexpr char DIGITS[] = "0123456789";
static constexpr char UTF8_BOM[] = "\ufeff";

char *ringnl_trim_space(char *text)
{
	size_t len = strlen(text);

	while (len && isspace((u8)text[len - 1]))
		text[--len] = '\0';
	while (isspace((u8)*text))
		text++;
	return text;
}

char *ringnl_skip_bom(char *text)
{
	return strncmp(text, UTF8_BOM, strlen(UTF8_BOM)) ? text : text + strlen(UTF8_BOM);
}

char *ringnl_split_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = end + (*end ? 1 : 0) + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	/* Any line may have a byte-order mark, if files were concatenated. */
	return ringnl_skip_bom(line);
}

/* Returns the length of the decimal number, such as 12, 0.4 or .5, at the start of @text. */
static size_t get_decimal_len(const char *text)
{
	size_t whole = strspn(text, DIGITS);
	size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;

	return fraction ? whole + 1 + fraction : whole;
}

/*
 * Sets *@value to that number times @scale, a power of ten, saturating at U64_MAX. Returns false if
 * the product is not an integer.
 */
static bool scale_decimal(const char *text, u64 scale, u64 *value)
{
	const char *end = text + get_decimal_len(text);

	for (*value = 0; text < end && *text != '.'; text++)
		*value = ringnl_add_saturating(ringnl_mul_saturating(*value, 10), *text - '0');
	*value = ringnl_mul_saturating(*value, scale);
	while (++text < end) {
		scale /= 10;
		if (!scale && *text != '0')
			return false;
		*value = ringnl_add_saturating(*value, scale * (*text - '0'));
	}
	return true;
}

const char *ringnl_parse_number(const char *text, u64 min, u64 max, u64 *number)
{
	u64 value;

	if (!*text || text[strspn(text, DIGITS)] || !scale_decimal(text, 1, &value) ||
	    value < min || value > max || value == U64_MAX)
		return ringnl_sprintf("'%s' is not a whole number from %llu to %llu", text, min,
				      max);
	*number = value;
	return nullptr;
}

const char *ringnl_parse_u32(const char *text, u32 min, u32 max, u32 *number)
{
	u64 value;
	const char *error = ringnl_parse_number(text, min, max, &value);

	if (!error)
		*number = value;
	return error;
}

const char *ringnl_parse_id(const char *text, u32 *id)
{
	if (ringnl_parse_u32(text, 1, U32_MAX, id))
		return ringnl_sprintf("'%s' is not an id, a whole number from 1 to %u", text,
				      U32_MAX);
	return nullptr;
}

static u64 get_unit_ns(const char *name)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };
	u64 ns = 1;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++, ns *= 1000) {
		if (!strcmp(name, names[i]))
			return ns;
	}
	return 0;
}

const char *ringnl_parse_duration(const char *text, u64 min_ns, u64 max_ns, u64 *ns)
{
	size_t len = get_decimal_len(text);
	u64 unit = get_unit_ns(text + len + strspn(text + len, " "));
	u64 value;

	if (len && !text[len])
		return ringnl_sprintf("'%s' needs a unit: us, ms or s", text);
	if (!len || !unit)
		return ringnl_sprintf("'%s' is not a duration such as 250us, 20ms or 0.4s", text);
	if (!scale_decimal(text, unit, &value))
		return ringnl_sprintf("'%s' is not a whole number of nanoseconds", text);
	if (value < min_ns || value > max_ns || value == U64_MAX)
		return ringnl_sprintf("'%s' is outside the range %s to %s", text,
				      ringnl_format_duration(min_ns),
				      ringnl_format_duration(max_ns));
	*ns = value;
	return nullptr;
}

const char *ringnl_parse_percent(const char *text, u32 *ppm)
{
	size_t len = get_decimal_len(text);
	u64 value;

	if (!len || strcmp(text + len, "%") ||
	    !scale_decimal(text, RINGNL_PPM_PER_PERCENT, &value) ||
	    value > 100 * RINGNL_PPM_PER_PERCENT)
		return ringnl_sprintf(
			"'%s' is not a percentage from 0%% to 100%%, in steps of 0.0001%%", text);
	*ppm = value;
	return nullptr;
}

bool ringnl_parse_ppm(const char *text, u32 max_ppm, u32 *ppm)
{
	size_t len = get_decimal_len(text);
	u64 value;

	if (!len || text[len] || !scale_decimal(text, RINGNL_MILLION, &value) || value > max_ppm)
		return false;
	*ppm = value;
	return true;
}

/* Unlike ether_aton(), accepts dashes as separators and rejects trailing characters. */
static bool read_mac(const char *text, u64 *mac)
{
	if (strlen(text) != strlen("00:00:00:00:00:00") || !strchr(":-", text[2]))
		return false;
	*mac = 0;
	for (int i = 0; i < 6; i++) {
		const char *octet = text + 3 * i;

		if (!isxdigit((u8)octet[0]) || !isxdigit((u8)octet[1]) ||
		    (octet[2] && octet[2] != text[2]))
			return false;
		*mac = *mac << 8 | strtoul(octet, nullptr, 16);
	}
	return true;
}

const char *ringnl_parse_mac(const char *text, u64 *mac)
{
	u64 value;

	if (!read_mac(text, &value))
		return ringnl_sprintf("'%s' is not a MAC address such as 52:54:00:12:34:56", text);
	if (!ringnl_mac_is_unicast(value))
		return ringnl_sprintf("%s is not a unicast MAC address", text);
	*mac = value;
	return nullptr;
}

const char *ringnl_parse_dev(const char *text, char dev[IF_NAMESIZE])
{
	size_t len = strlen(text);

	if (!len || len >= IF_NAMESIZE)
		return ringnl_sprintf("'%s' is not an interface name of 1 to %d bytes", text,
				      IF_NAMESIZE - 1);
	memcpy(dev, text, len + 1);
	return nullptr;
}

size_t ringnl_get_printable_len(const u8 *text)
{
	static const u32 min_code_points[] = { 0, 0x20, 0xa0, 0x800, 0x10000 };
	size_t ones = __builtin_stdc_leading_ones(*text);
	size_t len = ones ?: 1;
	u32 code = *text & 0xff >> ones;

	if (ones == 1 || ones > 4)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < min_code_points[len] || code == 0x7f || code > 0x10ffff ||
	    (code & ~0x7ff) == 0xd800)
		return 0;
	return len;
}

const char *ringnl_parse_ring_name(const char *text)
{
	size_t len = strlen(text);

	if (!len || len >= RINGNL_NAME_SIZE)
		return ringnl_sprintf("a ring name must have 1 to %d bytes, not %zu",
				      RINGNL_NAME_SIZE - 1, len);
	for (; *text; text += len) {
		len = ringnl_get_printable_len((const u8 *)text);
		if (!len)
			return "a ring name must be UTF-8 text without control characters";
	}
	return nullptr;
}

const char *ringnl_parse_list(const char *text,
			      const char *(*parse_item)(void *context, char *item), void *context)
{
	char *copy = ringnl_check_alloc(strdup(text));
	const char *error = nullptr;

	for (char *rest = copy; rest && !error;) {
		char *item = ringnl_trim_space(strsep(&rest, ","));

		error = *item ? parse_item(context, item) : "the list has an empty item";
	}
	free(copy);
	return error;
}
