// SPDX-License-Identifier: GPL-2.0-only
/* A pcap file is in the writer's byte order, which a reader detects from the magic number. */
#include "recording.h"

#define PCAP_MAGIC 0xa1b2c3d4
#define PCAP_ETHERNET 1

void ringnl_recording_write_pcap(const struct ringnl_recording *recording, FILE *file)
{
	struct ringnl_frame_bytes frame;
	const struct {
		u32 magic;
		u16 version[2];
		u32 reserved[2];
		u32 snap_len;
		u32 link_type;
	} header = { PCAP_MAGIC, { 2, 4 }, {}, sizeof(frame), PCAP_ETHERNET };

	fwrite(&header, sizeof(header), 1, file);
	for (u32 i = 0; i < recording->count; i++) {
		const struct ringnl_entry *entry = recording->entries[i];
		u32 len = ringnl_entry_get_frame(entry, &frame);
		const u32 packet[] = { entry->time_ns / NSEC_PER_SEC,
				       entry->time_ns % NSEC_PER_SEC / NSEC_PER_USEC, len, len };

		if (!len)
			continue;
		fwrite(packet, sizeof(packet), 1, file);
		fwrite(&frame, len, 1, file);
	}
}
