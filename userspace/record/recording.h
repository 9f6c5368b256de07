/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording is the tracepoint output of one or more kernels:
 *
 *  tracer.c          captures it from this kernel
 *  recording.c       parses it
 *  merge.c           aligns the hosts' clocks and sorts the entries
 *  election_trace.c  converts one election to the simulator's trace records
 *  pcap.c            writes its frames as a pcap file
 */
#ifndef RINGNL_RECORD_RECORDING_H
#define RINGNL_RECORD_RECORDING_H

#include <linux/if_ether.h>
#include <stdio.h>

#include "core/wire.h"

#define RINGNL_RECORDING_SIGNATURE "# ringnl recording, version 1"
#define RINGNL_MAX_HOSTS 256
#define RINGNL_MAX_ENTRIES 2000000

struct ringnl_entry {
	char *event; /* without "ringnl_" */
	const char *fields; /* a sequence of " name=value", in the allocation of @event */
	s64 time_ns;
	u32 host;
	u32 line_number;
	/* Set by ringnl_recording_merge(). */
	const struct ringnl_entry *tx_entry; /* for a received frame, the entry of its sender */
	bool was_received; /* for a sent frame */
	bool is_merged;
};

/* Initialise with zeros. */
struct ringnl_recording {
	struct ringnl_entry **entries;
	u32 count;
	u32 host_count;
};

struct ringnl_frame_bytes {
	struct ethhdr eth;
	struct ringnl_header header;
	u8 rest[RINGNL_MAX_FRAME - sizeof(struct ringnl_header)];
} __packed;

bool ringnl_is_recording(const char *path);

/* Appends the entries of one host. Returns an error message or NULL. */
const char *ringnl_recording_read(struct ringnl_recording *recording, FILE *file);

/* Call once, after the last read. Times then rise from 0, and each send precedes its receipt. */
void ringnl_recording_merge(struct ringnl_recording *recording);
void ringnl_recording_free(struct ringnl_recording *recording);

void ringnl_recording_write_pcap(const struct ringnl_recording *recording, FILE *file);

static inline bool ringnl_entry_is(const struct ringnl_entry *entry, const char *event)
{
	return !strcmp(entry->event, event);
}

/* Return "" or 0 if field @name is missing. _rest reads to the end of the line, _string a token. */
const char *ringnl_entry_get_rest(const struct ringnl_entry *entry, const char *name);
const char *ringnl_entry_get_string(const struct ringnl_entry *entry, const char *name);
u64 ringnl_entry_get_u64(const struct ringnl_entry *entry, const char *name);
u64 ringnl_entry_get_mac(const struct ringnl_entry *entry, const char *name);
u32 ringnl_entry_get_list(const struct ringnl_entry *entry, const char *name, u32 *items,
			  u32 capacity);

/* Decodes a frame_bytes entry into @frame. Returns its length, or 0 if there is no valid frame. */
size_t ringnl_entry_get_frame(const struct ringnl_entry *entry, struct ringnl_frame_bytes *frame);

/* Converts a MESSAGE of version 1 to the current layout. Returns false if it is malformed. */
bool ringnl_frame_upgrade_message(struct ringnl_frame_bytes *frame);

#endif
