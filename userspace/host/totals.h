/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sizes of slab caches, vmalloc's callers and kinds of page, and which of them are
 * abnormally large.
 */
#ifndef HOST_TOTALS_H
#define HOST_TOTALS_H

#include "host/usage.h"
#include "inspect/pages.h"
#include "model/census.h"

/* The sums of a running host or of a dump, in bytes. */
struct totals {
	int64_t page_size;
	/* All RAM, and the part that the page allocator has. */
	int64_t present, managed;
	/* These have no flag on their pages. @slab includes large kmalloc. */
	int64_t free_on_cpus, vmalloc, percpu, slab, compressed;
	/* What no line of /proc/meminfo shows. */
	int64_t unknown;
	/* A count. */
	int64_t dying_cgroups;
};

struct totals totals_of_usage(const struct usage *usage);

/* Fill the tables of caches and vmalloc's callers, what is abnormal, and what is next. */
void totals_read(struct census *census, const struct usage *usage);

/* The same for a dump, in steps: add each cache and each area, and then judge. */
void totals_add_cache(struct census *census, const struct totals *totals,
		      const char *name, uint64_t bytes, uint64_t objects,
		      bool is_reclaimable);
void totals_add_area(struct census *census, const char *function,
		     const char *module, uint64_t bytes);
void totals_judge(struct census *census, const struct totals *totals);

/* Fill the table of kinds, from the counts of pages. Returns the bytes of no kind. */
int64_t totals_sum_kinds(struct census *census, const struct totals *totals,
			 const struct pages *pages);

/* A kind's name in that table. NULL for a kind that is split into several rows. */
const char *totals_kind_name(enum page_kind kind);

/* "COMMAND OPTION NAME", if a shell would take the name as it is; else @otherwise. */
const char *totals_command(struct census *census, const char *start,
			   const char *name, const char *otherwise);

#endif /* HOST_TOTALS_H */
