// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "auth.h"
#include "core/wire.h"

static_assert(sizeof(siphash_key_t) == RINGNL_KEY_LEN && sizeof(__be64) == RINGNL_TAG_LEN);

struct ringnl_keys *ringnl_keys_alloc(const u8 *bytes, u32 count)
{
	struct ringnl_keys *keys = kzalloc(sizeof(*keys), GFP_KERNEL);

	if (!keys)
		return NULL;
	keys->count = count;
	for (u32 i = 0; i < count; i++) {
		memcpy(&keys->key[i], bytes + i * RINGNL_KEY_LEN, RINGNL_KEY_LEN);
		le64_to_cpus(&keys->key[i].key[0]);
		le64_to_cpus(&keys->key[i].key[1]);
	}
	return keys;
}

void ringnl_keys_free(struct ringnl_keys *keys)
{
	kfree_sensitive(keys);
}

u32 ringnl_hash_name(const char *name)
{
	static const siphash_key_t zero_key;

	return siphash(name, strlen(name), &zero_key);
}
