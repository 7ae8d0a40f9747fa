/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which functions allocate and free. Uprobes and the preloaded library both go by this.
 */
#ifndef SYMBOLS_ALLOCATORS_H
#define SYMBOLS_ALLOCATORS_H

#include <memalloc/heap.h>
#include <stdbool.h>

#define ALLOCATORS_NAME_MAX 64

/* Returns whether the file in question has a function of that name. */
typedef bool allocators_visitor(const char *name, enum memalloc_heap_role role,
				void *data);

/* malloc() and its relatives. False if the file has no allocator. */
bool allocators_visit_heap(allocators_visitor *visit, void *data);
/* C++'s new and delete. */
void allocators_visit_operators(allocators_visitor *visit, void *data);
/* mmap() and its relatives. */
void allocators_visit_mappings(allocators_visitor *visit, void *data);

/* The C library's best known function of this role, or NULL. */
const char *allocators_name(enum memalloc_heap_role role);

#endif /* SYMBOLS_ALLOCATORS_H */
