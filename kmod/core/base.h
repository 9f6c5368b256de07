/* SPDX-License-Identifier: GPL-2.0-only */
/* Basic types and arithmetic, with the kernel's names in both the module and userspace. */
#ifndef RINGNL_CORE_BASE_H
#define RINGNL_CORE_BASE_H

#include "uapi/enums.h"
#include "uapi/types.h"

#ifdef __KERNEL__
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>
#else
#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>

#define __packed __attribute__((__packed__))
#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define cpu_to_be16 htobe16
#define cpu_to_be32 htobe32
#define cpu_to_be64(value) ((__be64)htobe64(value))
#define be16_to_cpu be16toh
#define be32_to_cpu be32toh
#define be64_to_cpu(value) ((u64)be64toh(value))

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

/* The bit length of @value. The extra low bit avoids a branch for 0. */
static inline int fls(u32 value)
{
	return 63 - __builtin_clzll(2ULL * value + 1);
}
#endif

#define RINGNL_MILLION 1000000

static inline u64 ringnl_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 ringnl_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* These saturate at RINGNL_NEVER, so that an out-of-range time cannot wrap. */
static inline u64 ringnl_add_saturating(u64 a, u64 b)
{
	return a + b < a ? RINGNL_NEVER : a + b;
}

static inline u64 ringnl_mul_saturating(u64 a, u64 b)
{
	u64 product;

	return __builtin_mul_overflow(a, b, &product) ? RINGNL_NEVER : product;
}

static inline bool ringnl_mac_is_unicast(u64 mac)
{
	return mac && !(mac >> 40 & 1);
}

/* A bitmap of indexes in the member list, with the same layout in memory and on the wire. */
struct ringnl_set {
	u8 bits[RINGNL_MAX_MEMBERS / 8];
};

static inline bool ringnl_set_has(const struct ringnl_set *set, u8 index)
{
	return set->bits[index / 8] & 1 << index % 8;
}

static inline void ringnl_set_add(struct ringnl_set *set, u8 index)
{
	set->bits[index / 8] |= 1 << index % 8;
}

static inline void ringnl_set_remove(struct ringnl_set *set, u8 index)
{
	set->bits[index / 8] &= ~(1 << index % 8);
}

static inline bool ringnl_set_is_empty(const struct ringnl_set *set)
{
	static const struct ringnl_set empty;

	return !memcmp(set, &empty, sizeof(empty));
}

/* The SplitMix64 generator adds this constant to its state on each call. */
#define RINGNL_SPLITMIX_STEP 0x9e3779b97f4a7c15ULL

static inline u64 ringnl_splitmix(u64 *state)
{
	u64 mixed = *state += RINGNL_SPLITMIX_STEP;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}

#endif
