// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/parse.h"
#include "recording.h"

#define TASK_COLUMNS 16 /* a line starts with a process name, which is arbitrary text */
#define EVENT_PREFIX ": ringnl_"
#define LINE_SIZE 8192

/* Parses "   task-1  [000] ..s..  12.345678: ringnl_event: a=1 b=2". Otherwise returns NULL. */
static struct ringnl_entry *parse_line(const char *line)
{
	const char *prefix = strlen(line) > TASK_COLUMNS ?
				     strstr(line + TASK_COLUMNS, EVENT_PREFIX) :
				     nullptr;
	const char *timestamp = prefix ? memrchr(line, ' ', prefix - line) : nullptr;
	struct ringnl_entry *entry;
	u32 seconds, microseconds;
	char *colon;

	if (!timestamp || sscanf(timestamp, "%9u.%6u", &seconds, &microseconds) != 2 ||
	    !strchr(prefix + 1, ':'))
		return nullptr;
	entry = ringnl_check_alloc(calloc(1, sizeof(*entry)));
	entry->event = ringnl_check_alloc(strdup(prefix + strlen(EVENT_PREFIX)));
	entry->time_ns = seconds * NSEC_PER_SEC + microseconds * NSEC_PER_USEC;
	colon = strchr(entry->event, ':');
	*colon = '\0';
	entry->fields = colon + 1;
	return entry;
}

static const char *add_line(struct ringnl_recording *recording, const char *line, u32 number)
{
	struct ringnl_entry *entry = parse_line(line);

	if (!entry && strstr(line, "[LOST "))
		return "the kernel's trace buffer overflowed: record a smaller or slower election";
	if (!entry && strlen(line) <= TASK_COLUMNS) /* blank, or a process name with a newline */
		return nullptr;
	if (!entry)
		return ringnl_sprintf("line %u is not from a tracepoint", number);
	entry->host = recording->host_count - 1;
	entry->line_number = number;
	recording->entries = ringnl_grow_array(recording->entries, recording->count, sizeof(entry));
	recording->entries[recording->count++] = entry;
	if (recording->count > RINGNL_MAX_ENTRIES)
		return ringnl_sprintf("recordings may have at most %s events in total",
				      ringnl_format_count(RINGNL_MAX_ENTRIES));
	return nullptr;
}

static bool read_signature(FILE *file)
{
	char line[LINE_SIZE];

	return fgets(line, sizeof(line), file) && strstr(line, RINGNL_RECORDING_SIGNATURE);
}

bool ringnl_is_recording(const char *path)
{
	struct stat status;
	bool has_signature;
	FILE *file;

	/* Reading a pipe or a terminal would block. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	has_signature = read_signature(file);
	fclose(file);
	return has_signature;
}

const char *ringnl_recording_read(struct ringnl_recording *recording, FILE *file)
{
	const char *error = nullptr;
	char line[LINE_SIZE];

	if (recording->host_count++ == RINGNL_MAX_HOSTS)
		return ringnl_sprintf("there may be at most %u recordings", RINGNL_MAX_HOSTS);
	if (!read_signature(file))
		return ferror(file) ? ringnl_sprintf("%m") : "it is not from 'ringnl record'";
	for (u32 number = 2; !error && fgets(line, sizeof(line), file); number++) {
		/* Ignore an incomplete last line, as left by a host that crashed. */
		if (feof(file))
			break;
		line[strcspn(line, "\r\n")] = '\0';
		error = add_line(recording, line, number);
	}
	return ferror(file) ? ringnl_sprintf("%m") : error;
}

void ringnl_recording_free(struct ringnl_recording *recording)
{
	for (u32 i = 0; i < recording->count; i++) {
		free(recording->entries[i]->event);
		free(recording->entries[i]);
	}
	free(recording->entries);
}

const char *ringnl_entry_get_rest(const struct ringnl_entry *entry, const char *name)
{
	size_t len = strlen(name);

	for (const char *cursor = strchr(entry->fields, ' '); cursor;
	     cursor = strchr(cursor + 1, ' ')) {
		if (!strncmp(cursor + 1, name, len) && cursor[1 + len] == '=')
			return cursor + len + 2;
	}
	return "";
}

const char *ringnl_entry_get_string(const struct ringnl_entry *entry, const char *name)
{
	const char *text = ringnl_entry_get_rest(entry, name);

	return ringnl_sprintf("%.*s", (int)strcspn(text, " "), text);
}

u64 ringnl_entry_get_u64(const struct ringnl_entry *entry, const char *name)
{
	return strtoull(ringnl_entry_get_rest(entry, name), nullptr, 0);
}

u64 ringnl_entry_get_mac(const struct ringnl_entry *entry, const char *name)
{
	RINGNL_TEXT_SCOPE();
	u64 mac;

	return ringnl_parse_mac(ringnl_entry_get_string(entry, name), &mac) ? 0 : mac;
}

u32 ringnl_entry_get_list(const struct ringnl_entry *entry, const char *name, u32 *items,
			  u32 capacity)
{
	char *cursor = (char *)ringnl_entry_get_rest(entry, name);
	u32 count = 0;

	while (count < capacity && (*cursor == '{' || *cursor == ',') && isdigit((u8)cursor[1]))
		items[count++] = strtoul(cursor + 1, &cursor, 0);
	return count;
}

size_t ringnl_entry_get_frame(const struct ringnl_entry *entry, struct ringnl_frame_bytes *frame)
{
	const char *hex = ringnl_entry_get_rest(entry, "bytes");
	enum ringnl_drop drop_reason;
	size_t len = 0;

	if (!ringnl_entry_is(entry, "frame_bytes"))
		return 0;
	for (; len < sizeof(*frame) && isxdigit((u8)hex[0]) && isxdigit((u8)hex[1]); hex += 2)
		((u8 *)frame)[len++] = strtoul((char[]){ hex[0], hex[1], '\0' }, nullptr, 16);
	if (len < ETH_HLEN || !ringnl_wire_is_frame(&frame->header, len - ETH_HLEN, &drop_reason))
		return 0;
	/* An election body of an earlier version has another size. */
	if (!ringnl_wire_is_current(&frame->header))
		return len;
	return ringnl_wire_is_well_formed(&frame->header) ? len : 0;
}

bool ringnl_frame_upgrade_message(struct ringnl_frame_bytes *frame)
{
	struct ringnl_wire_message *wire = (void *)frame->rest;

	if (!ringnl_wire_is_current(&frame->header)) {
		/* Version 1 has the arguments where the depth is now. */
		memmove(frame->rest + sizeof(*wire), &wire->depth, RINGNL_MAX_IDS * sizeof(__be32));
		wire->depth = 0;
		frame->header.version = RINGNL_ELECTION_VERSION;
		frame->header.length =
			cpu_to_be16(be16_to_cpu(frame->header.length) + sizeof(wire->depth));
	}
	return ringnl_wire_is_well_formed(&frame->header);
}
