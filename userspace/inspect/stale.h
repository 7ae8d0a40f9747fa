/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Recognizes the words that point to an object without keeping it alive. In doubt, a
 * word is not stale.
 */
#ifndef INSPECT_STALE_H
#define INSPECT_STALE_H

#include "inspect/free_slots.h"

enum staleness {
	STALE_NOT,
	/* It is bookkeeping or a saved register, which may appear and vanish at any time. */
	STALE_NOISE,
	/* It lies in an object that has been freed. */
	STALE_FREED,
};

/* All zeroes is a closed one. */
struct stale {
	struct address_map *map;
	struct free_slots free_slots;
	/*
	 * The tasks, indexed by their stacks' addresses; and the set of callers that
	 * allocate stacks.
	 */
	uint64_t *tasks;
	size_t task_count;
	struct map by_stack, stack_makers;
	bool misses_tasks;
	struct field stack, stack_pointer, process, on_cpu, registers;
	struct field area_start, area_end, area_address;
	const char *task_cache;
	/* The PAGE_OTHER page that was checked last, and the result. */
	uint64_t plain_pfn;
	bool is_plain_stale;
};

/* Open it for each pass. If it is open already, it is closed first. */
void stale_open(struct stale *stale, struct address_map *map);
void stale_close(struct stale *stale);

/* Whether the cache is kmemleak's or debugobjects', whose records point to every object. */
bool stale_is_debug_cache(const char *cache);

/* Classify the word at @address, whose value is @pointer. */
enum staleness stale_word(struct stale *stale, uint64_t address,
			  uint64_t pointer);

/* A faster test for STALE_NOISE, for a word known to be in the live object at @start. */
bool stale_word_in_object(struct stale *stale, uint64_t start, uint64_t address,
			  uint64_t pointer);

/* How many bytes at the start of an area are unused stack, and should not be scanned. */
uint64_t stale_bytes_of_stack(struct stale *stale, const struct area *area);

#endif /* INSPECT_STALE_H */
