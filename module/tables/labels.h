/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_LABELS_H
#define MEMALLOC_TABLES_LABELS_H

#include "tables/arena.h"
#include "tables/hash.h"

/* The longest label, with its NUL. Longer text is cut. */
#define MEMALLOC_LABEL_MAX 512

struct memalloc_labels {
	struct memalloc_hash hash;
	struct memalloc_arena arena;
	atomic_t count;
};

int memalloc_labels_init(struct memalloc_labels *labels,
			 struct memalloc_growth *growth);
void memalloc_labels_destroy(struct memalloc_labels *labels);
const char *memalloc_labels_intern(struct memalloc_labels *labels,
				   const char *text);

#endif /* MEMALLOC_TABLES_LABELS_H */
