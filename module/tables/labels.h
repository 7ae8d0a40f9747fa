/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_LABELS_H
#define MEMALLOC_TABLES_LABELS_H

#include <linux/llist.h>

#include "tables/arena.h"
#include "tables/hash.h"

/* The longest label, with its NUL. Longer text is cut. */
#define MEMALLOC_LABEL_MAX 512

/**
 * struct memalloc_labels - the names of caches and cgroups
 * @hash: finds a label by its text
 * @arena: holds them
 * @hashed: those in @hash
 * @unhashed: those that a sweep has taken out of it
 * @count: how many there are
 */
struct memalloc_labels {
	struct memalloc_hash hash;
	struct memalloc_arena arena;
	struct llist_head hashed;
	struct llist_head unhashed;
	atomic_t count;
};

int memalloc_labels_init(struct memalloc_labels *labels,
			 struct memalloc_growth *growth);
void memalloc_labels_destroy(struct memalloc_labels *labels);
const char *memalloc_labels_intern(struct memalloc_labels *labels,
				   const char *text);

/*
 * A sweep marks the labels in use, unhashes the rest, waits for running hooks,
 * marks again, and reaps.
 */
void memalloc_labels_mark(const char *text);
void memalloc_labels_unhash(struct memalloc_labels *labels);
void memalloc_labels_reap(struct memalloc_labels *labels);

#endif /* MEMALLOC_TABLES_LABELS_H */
