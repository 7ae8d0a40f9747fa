// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A hash table of regions. Each has a bit for every address at which a block can
 * begin, and the numbers of its blocks in that order. So neighbours share cache lines,
 * and no address is stored.
 */
#include "heap/blocks.h"

#include <string.h>

#include "base/map.h"
#include "base/sorted.h"

#define REGION_BYTES 4096
/* Blocks that are less aligned than this fall into regions of their own. */
#define GRANULE_BYTES 16
#define PLACES (REGION_BYTES / GRANULE_BYTES)
#define WORDS (PLACES / 64)
#define LEAST_CAPACITY 64

struct region {
	uint64_t bits[WORDS];
	/* A byte for each word of @bits: how many blocks the earlier words have. */
	uint32_t before;
	uint16_t count, capacity;
	uint32_t numbers[];
};

struct region_slot {
	uint64_t key;
	struct region *region;
};

static uint64_t key_of(uint64_t address)
{
	return address & ~(uint64_t)(REGION_BYTES - GRANULE_BYTES);
}

static size_t region_bytes(size_t capacity)
{
	return sizeof(struct region) + capacity * sizeof(uint32_t);
}

static inline struct region_slot *find_slot(const struct blocks *blocks,
					    uint64_t key)
{
	size_t i = key * GOLDEN_RATIO >>
		   (64 - __builtin_ctzll(blocks->capacity));

	while (blocks->slots[i].key != key && blocks->slots[i].region)
		i = (i + 1) & (blocks->capacity - 1);
	return &blocks->slots[i];
}

/* Frees the empty regions, and leaves the table at most half full. */
static bool rebuild(struct blocks *blocks, struct room *room)
{
	struct blocks old = *blocks;
	struct blocks new = { .capacity = LEAST_CAPACITY,
			      .count = old.count - old.empty_count };

	while (new.capacity < 2 * new.count)
		new.capacity *= 2;
	/* The old table is about to go, so it does not count against the new one. */
	room->used_bytes -= old.capacity * sizeof(*old.slots);
	new.slots =
		room_resize(room, NULL, 0, new.capacity * sizeof(*new.slots));
	room->used_bytes += old.capacity * sizeof(*old.slots);
	if (!new.slots)
		return false;
	memset(new.slots, 0, new.capacity * sizeof(*new.slots));
	for (size_t i = 0; i < old.capacity; i++) {
		struct region *region = old.slots[i].region;

		if (region && region->count)
			*find_slot(&new, old.slots[i].key) = old.slots[i];
		else if (region)
			room_free(room, region, region_bytes(region->capacity));
	}
	room_free(room, old.slots, old.capacity * sizeof(*old.slots));
	*blocks = new;
	return true;
}

/* The region of this key with room for one more block, or NULL. */
static __attribute__((noinline)) struct region *
make_room(struct blocks *blocks, struct room *room, uint64_t key)
{
	bool is_tight = room->used_bytes + region_bytes(PLACES) >
			room->limit_bytes;
	struct region_slot *slot;
	struct region *region;
	size_t old, capacity;

	if (blocks->count >= blocks->capacity / 4 * 3 ||
	    (is_tight && blocks->empty_count > blocks->count / 8))
		if (!rebuild(blocks, room))
			return NULL;
	slot = find_slot(blocks, key);
	old = slot->region ? slot->region->capacity : 0;
	if (slot->region && slot->region->count < old)
		return slot->region;
	capacity = old + old / 4 + 4;
	region = room_resize(room, slot->region, old ? region_bytes(old) : 0,
			     region_bytes(capacity));
	if (!region)
		return NULL;
	if (!old) {
		*region = (struct region){};
		blocks->count++;
		blocks->empty_count++;
	}
	region->capacity = capacity;
	*slot = (struct region_slot){ key, region };
	return region;
}

static inline void count_block(struct region *region, unsigned int word,
			       int change)
{
	region->before += change * (uint32_t)(0x01010100ULL << 8 * word);
	region->count += change;
}

/* How many of the region's blocks lie below this one. */
static inline unsigned int rank_of(const struct region *region,
				   unsigned int word, uint64_t bit)
{
	return (uint8_t)(region->before >> 8 * word) +
	       __builtin_popcountll(region->bits[word] & (bit - 1));
}

uint32_t *blocks_place(struct blocks *blocks, struct room *room,
		       uint64_t address)
{
	unsigned int place = address % REGION_BYTES / GRANULE_BYTES;
	uint64_t key = key_of(address), bit = 1ULL << place % 64;
	struct region *region = blocks->count ? find_slot(blocks, key)->region :
						NULL;
	unsigned int word = place / 64, rank;

	if (!region ||
	    (region->count == region->capacity && !(region->bits[word] & bit)))
		region = make_room(blocks, room, key);
	if (!region)
		return NULL;
	rank = rank_of(region, word, bit);
	if (region->bits[word] & bit)
		return &region->numbers[rank];
	if (rank < region->count)
		memmove(&region->numbers[rank + 1], &region->numbers[rank],
			(region->count - rank) * sizeof(uint32_t));
	blocks->empty_count -= !region->count;
	region->bits[word] |= bit;
	count_block(region, word, 1);
	region->numbers[rank] = 0;
	return &region->numbers[rank];
}

uint32_t blocks_take(struct blocks *blocks, uint64_t address)
{
	unsigned int place = address % REGION_BYTES / GRANULE_BYTES;
	struct region *region =
		blocks->count ? find_slot(blocks, key_of(address))->region :
				NULL;
	uint64_t bit = 1ULL << place % 64;
	unsigned int word = place / 64, rank;
	uint32_t number;

	if (!region || !(region->bits[word] & bit))
		return 0;
	rank = rank_of(region, word, bit);
	number = region->numbers[rank];
	region->bits[word] &= ~bit;
	count_block(region, word, -1);
	blocks->empty_count += !region->count;
	if (rank < region->count)
		memmove(&region->numbers[rank], &region->numbers[rank + 1],
			(region->count - rank) * sizeof(uint32_t));
	return number;
}

static int compare_regions(const void *left, const void *right)
{
	const struct region_slot *a = left, *b = right;

	return COMPARE((uintptr_t)b->region, (uintptr_t)a->region);
}

void blocks_drop(struct blocks *blocks, struct room *room, size_t bytes,
		 void (*visit)(uint32_t number, void *data), void *data)
{
	struct blocks old = *blocks;

	if (room->used_bytes <= bytes)
		return;
	/* Only whole pages go back to the host, so drop regions that lie together. */
	if (bytes)
		ARRAY_SORT(old.slots, old.capacity, compare_regions);
	/* Taking a region out leaves a hole in the probing, so all are put in anew. */
	for (size_t i = 0; i < old.capacity; i++) {
		struct region *region = old.slots[i].region;

		if (!region || room->used_bytes <= bytes)
			continue;
		for (unsigned int j = 0; j < region->count; j++)
			visit(region->numbers[j], data);
		blocks->count--;
		blocks->empty_count -= !region->count;
		old.slots[i] = (struct region_slot){};
		room_free(room, region, region_bytes(region->capacity));
	}
	if (!blocks->count) {
		room_free(room, old.slots, old.capacity * sizeof(*old.slots));
		*blocks = (struct blocks){};
	} else if (!rebuild(blocks, room)) {
		blocks_drop(blocks, room, 0, visit, data);
	}
}
