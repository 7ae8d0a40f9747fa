/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides what the module is to do with one executable file.
 */
#ifndef HEAP_PLAN_H
#define HEAP_PLAN_H

#include "symbols/rules.h"

#define PLAN_NAME_MAX 64

/* A function that is probed. */
struct entry {
	char name[PLAN_NAME_MAX];
	enum memalloc_heap_role role;
	/* The place of its first probe in the file, and in the plan's array. */
	uint32_t offset, probe;
};

struct plan {
	struct unwind_table table;
	/* In the order that the module asks for. */
	struct memalloc_heap_probe *probes;
	size_t probe_count;
	struct entry *entries;
	size_t entry_count;
	/* The C or C++ library, the loader or an allocator: never an owner. */
	bool is_runtime;
	/* Why some of its allocations will go unseen, or NULL. */
	char *blind_spot;
};

/* Any file gives a plan, if only an empty one. Needs decode_prepare(). */
void plan_make(struct plan *plan, int fd, bool preloads);
void plan_free(struct plan *plan);

#endif /* HEAP_PLAN_H */
