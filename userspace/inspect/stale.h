/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells the words that point to something without holding it. Where that is not
 * certain, a word is not stale.
 */
#ifndef INSPECT_STALE_H
#define INSPECT_STALE_H

#include "inspect/free_slots.h"

enum staleness {
	STALE_NOT,
	/* It never held anything, and may come and go. */
	STALE_NOISE,
	/* It lies in an object that has been freed. */
	STALE_FREED,
};

/* All zeroes is a closed one. */
struct stale {
	struct address_map *map;
	struct free_slots free_slots;
	/* The tasks by their stacks, and the calls that make stacks. */
	uint64_t *tasks;
	size_t task_count;
	struct map by_stack, stack_makers;
	bool misses_tasks;
	struct field stack, stack_pointer, process, on_cpu, registers;
	struct field area_start, area_end, area_address;
	const char *task_cache;
	/* The page of no known kind that was asked about last. */
	uint64_t plain_pfn;
	bool is_plain_stale;
};

/* It is good for one pass. An open one is opened anew. */
void stale_open(struct stale *stale, struct address_map *map);
void stale_close(struct stale *stale);

/* Whether all that this cache's objects point to is only being watched by them. */
bool stale_is_debug_cache(const char *cache);

/* Of the word at @address, which holds @pointer. */
enum staleness stale_word(struct stale *stale, uint64_t address,
			  uint64_t pointer);

/* Whether it is noise, if it lies in the live object that begins at @start. Faster. */
bool stale_word_in_object(struct stale *stale, uint64_t start, uint64_t address,
			  uint64_t pointer);

/* How much of an area, from its start, is a task's stack that is not in use. */
uint64_t stale_bytes_of_stack(struct stale *stale, const struct area *area);

#endif /* INSPECT_STALE_H */
