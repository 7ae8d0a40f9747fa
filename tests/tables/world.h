/* SPDX-License-Identifier: GPL-2.0 */
/* A set of tables, with the threads that use them in the module. */
#ifndef WORLD_H
#define WORLD_H

#include "tables/guard.h"
#include "tables/labels.h"
#include "tables/pages.h"
#include "tables/tallies.h"

/**
 * struct world - the tables, and what has been done to them
 * @is_filling: whether events are to add more than they take
 * @events: how many there have been
 * @tidyings: the worker's turns
 * @reports: the reporter's
 * @widenings: of the objects' hash
 * @narrowings: of the same
 * @compactions: those that gave memory back
 * @swept: sites that were reclaimed
 */
struct world {
	struct memalloc_objects objects;
	struct memalloc_pages pages;
	struct memalloc_stacks stacks;
	struct memalloc_labels labels;
	struct memalloc_sites sites;
	struct memalloc_counters counters;
	struct memalloc_tallies tallies;
	struct memalloc_losses *losses;
	bool is_filling;
	atomic_long_t events, tidyings, reports;
	long widenings, narrowings, compactions, swept;
};

extern struct world world;

void world_create(size_t cap_bytes);
/*
 * Fills and empties the tables several times. Each CPU calls @event under the
 * guard, beside a refill, a worker that tidies, and a task that calls @report.
 */
void world_run(void (*event)(u64 random), void (*report)(void));
void world_tidy(void);
void world_destroy(void);

#endif /* WORLD_H */
