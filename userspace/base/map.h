/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hash table from 64-bit keys to array indexes, and the hash to make keys.
 */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAP_NONE UINT32_MAX
#define HASH_START 0xcbf29ce484222325ULL
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* All zeroes is an empty map. */
struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

/* Returns MAP_NONE if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_set(struct map *map, uint64_t key, uint32_t value);

/* Free the map's memory and leave it empty. */
void map_clear(struct map *map);

/* Extend a hash. The results are the same on every machine. NULL is "". */
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t hash_number(uint64_t hash, uint64_t number);

/* Much faster, for a hash that is never stored. */
static inline uint64_t hash_mix(uint64_t number)
{
	number *= GOLDEN_RATIO;
	return (number ^ number >> 32) * GOLDEN_RATIO;
}

#endif /* BASE_MAP_H */
