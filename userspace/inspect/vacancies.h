/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the free slots of slabs: those on a slab's own list, and those that the
 * CPUs keep at hand, which it takes the module's offsets to find.
 */
#ifndef INSPECT_VACANCIES_H
#define INSPECT_VACANCIES_H

#include "inspect/atlas.h"

/* All zeroes is a closed one. */
struct vacancies {
	struct slabs *slabs;
	/* The slab that was asked about last, and in which piece of a scan. */
	struct slab slab;
	uint64_t piece;
	bool *is_free;
	/* For each cache, by its address: what its sheaves had when they were read. */
	struct stock *stocks;
	size_t stock_count;
	struct map by_cache;
	struct field sheaf_cache, sheaf_size, sheaf_objects;
};

void vacancies_open(struct vacancies *vacancies, struct slabs *slabs);
void vacancies_close(struct vacancies *vacancies);

/* Whether the slot that begins there is certainly free. */
bool vacancies_has(struct vacancies *vacancies, uint64_t object);

typedef void vacancy_visitor(void *context, uint64_t start, uint32_t size);

/* Visit the free slots of all caches. */
void vacancies_visit(struct slabs *slabs, vacancy_visitor *visitor,
		     void *context);

enum sheaf_entry {
	ENTRY_NONE,
	/* The sheaf has what it points to, which is free; or has handed that out. */
	ENTRY_FREE,
	ENTRY_SPENT,
};

/* What the word at @address is, if the object at @start is a sheaf. */
enum sheaf_entry vacancies_entry(struct vacancies *vacancies, uint64_t start,
				 uint64_t address, uint64_t pointer);

#endif /* INSPECT_VACANCIES_H */
