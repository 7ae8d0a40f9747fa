/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A profile's sites, summed by stack or by owner: largest first, but
 * those with lost objects before all others.
 */
#ifndef MODEL_RANKING_H
#define MODEL_RANKING_H

#include "model/profile.h"

struct row {
	/* By stack: the stack, and of merged ones the newest. Else NULL. */
	struct stack *stack;
	/* By owner: its name, or in brackets why it has none. Else NULL. */
	const char *name;
	/* A bit for each enum allocator and enum memory_class in the row. */
	unsigned int allocators;
	unsigned int classes;
	struct counts counts;
	/* The part of counts.bytes that reclaim could free. */
	uint64_t reclaimable_bytes;
	/* After leaks: what it has gained, and the worst verdict of its stacks. */
	int64_t growth_bytes;
	enum verdict verdict;
	/* Private: by how much its reclaimable stacks outweigh those that levelled off. */
	double reclaimable_lead;
	/* Private; see ranking_first_site(). */
	uint32_t first_site;
};

struct ranking {
	const struct profile *profile;
	enum grouping grouping;
	/* Rows that have freed all they allocated come last, with 0 bytes. */
	struct row *rows;
	size_t row_count;
	/* The rows that hold memory now. */
	size_t live_count;
	/* The sum of the rows, and apart from it the backing pages. */
	struct counts total;
	struct counts backing;
	/* Private: for each site, the next of its row. */
	uint32_t *next_site;
};

/* The ranking is good until the profile's next reading. */
void ranking_build(struct ranking *ranking, const struct profile *profile,
		   enum grouping grouping);
void ranking_free(struct ranking *ranking);

/* Sort by another figure. live_count is then of the rows that have some of it. */
void ranking_sort(struct ranking *ranking, enum order order);

/* Walk the sites of a row. Both return NULL at the end. A holder has none. */
const struct site *ranking_first_site(const struct ranking *ranking,
				      const struct row *row);
const struct site *ranking_next_site(const struct ranking *ranking,
				     const struct site *site);

/* BY_COMMAND or BY_CGROUP: the one that allocated over half of the row; or NULL. */
const char *ranking_main_owner(const struct ranking *ranking,
			       const struct row *row, enum grouping grouping);

/* The row's live objects in each size class. */
void ranking_sizes(const struct ranking *ranking, const struct row *row,
		   uint64_t objects[MEMALLOC_SIZE_CLASSES]);

/* profile->freed, indexed by the stack that allocated. */
struct freers {
	struct freed *sorted;
	size_t count;
	/* From a stack's identity to its first entry. */
	struct map first;
};

void freers_build(struct freers *freers, const struct profile *profile);
void freers_free(struct freers *freers);

/* Returns how many stacks freed this one's objects. *@found has them, largest first. */
size_t freers_of(const struct freers *freers, const struct stack *stack,
		 const struct freed **found);

#endif /* MODEL_RANKING_H */
