/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides what the module is to do with one executable file.
 */
#ifndef HEAP_PLAN_H
#define HEAP_PLAN_H

#include "heap/contents.h"
#include "symbols/allocators.h"
#include "symbols/rules.h"

/* A function that is probed. */
struct entry {
	char name[ALLOCATORS_NAME_MAX];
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
};

/* Any file gives a plan, if only an empty one. Needs decode_prepare(). */
void plan_make(struct plan *plan, struct contents *contents, int fd);
void plan_free(struct plan *plan);

#endif /* HEAP_PLAN_H */
