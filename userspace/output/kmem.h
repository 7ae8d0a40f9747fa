/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The report of "memalloc kmem".
 */
#ifndef OUTPUT_KMEM_H
#define OUTPUT_KMEM_H

#include <stdio.h>

#include "model/kmem.h"

/* What to show. Each allocator that is shown has its summary. */
struct kmem_view {
	bool slab;
	bool pages;
	bool callers;
	bool addresses;
	bool live;
	bool raw_ip;
	/* The counts are from before the end of the run. */
	bool cut_short;
	/* The most rows of each table; 0 is all. */
	uint64_t lines;
};

static inline size_t kmem_rows_shown(const struct kmem_view *view,
				     const struct kmem_table *table)
{
	return view->lines && view->lines < table->count ? view->lines :
							   table->count;
}

void kmem_print_text(FILE *out, const struct kmem *kmem,
		     const struct kmem_view *view);
int kmem_print_json(FILE *out, const struct kmem *kmem,
		    const struct kmem_view *view);

#endif /* OUTPUT_KMEM_H */
