/* SPDX-License-Identifier: GPL-2.0-only */
/* Frame authentication. The tag is the SipHash-2-4 of the frame, including its Ethernet header. */
#ifndef RINGNL_TRANSPORT_AUTH_H
#define RINGNL_TRANSPORT_AUTH_H

#include <linux/if_ether.h>
#include <linux/siphash.h>

/* key[0] generates tags, and either key verifies them. If @count is 0, key[0] is all zeros. */
struct ringnl_keys {
	siphash_key_t key[2];
	u32 count;
};

struct ringnl_keys *ringnl_keys_alloc(const u8 *bytes, u32 count);
void ringnl_keys_free(struct ringnl_keys *keys);

/* Compute the tag of the @len bytes at @eth, and store it directly after them. */
static inline void ringnl_write_auth_tag(const struct ringnl_keys *keys, struct ethhdr *eth,
					 size_t len)
{
	__be64 tag = cpu_to_be64(siphash(eth, len, &keys->key[0]));

	memcpy((u8 *)eth + len, &tag, sizeof(tag));
}

static inline bool ringnl_verify_auth_tag(const struct ringnl_keys *keys, const struct ethhdr *eth,
					  size_t len)
{
	__be64 tag;

	memcpy(&tag, (const u8 *)eth + len, sizeof(tag));
	return be64_to_cpu(tag) == siphash(eth, len, &keys->key[0]) ||
	       (keys->count > 1 && be64_to_cpu(tag) == siphash(eth, len, &keys->key[1]));
}

u32 ringnl_hash_name(const char *name);

#endif
