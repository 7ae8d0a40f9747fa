// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A hash table with linear probing, and the FNV-1a hash.
 */
#include "base/map.h"

#include "base/alloc.h"

#define FNV_PRIME 0x100000001b3ULL
#define FIRST_CAPACITY 64

struct map_slot {
	uint64_t key;
	uint32_t value;
	bool used;
};

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
	size_t i = key * GOLDEN_RATIO >> (64 - __builtin_ctzll(map->capacity));

	while (map->slots[i].used && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	map->slots = alloc_zeroed(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].used)
			*find_slot(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	const struct map_slot *slot;

	if (!map->count)
		return MAP_NONE;
	slot = find_slot(map, key);
	return slot->used ? slot->value : MAP_NONE;
}

void map_set(struct map *map, uint64_t key, uint32_t value)
{
	struct map_slot *slot;

	if (map->count >= map->capacity / 4 * 3)
		grow(map);
	slot = find_slot(map, key);
	map->count += !slot->used;
	*slot = (struct map_slot){ .key = key, .value = value, .used = true };
}

void map_clear(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}

uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = (hash ^ (unsigned char)*text) * FNV_PRIME;
	/* Hash the terminator too, so that "ab", "c" differs from "a", "bc". */
	return hash * FNV_PRIME;
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
	for (int shift = 0; shift < 64; shift += 8)
		hash = (hash ^ (number >> shift & 0xff)) * FNV_PRIME;
	return hash;
}
