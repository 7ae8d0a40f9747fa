/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the module's stacks of file offsets into the model's named stacks.
 */
#ifndef HEAP_STACKS_H
#define HEAP_STACKS_H

#include <memalloc/heap.h>

#include "heap/server.h"
#include "model/profile.h"

struct stacks;

/* @wrappers are as in struct tracking, and are borrowed. */
struct stacks *stacks_new(struct server *server, const char *wrappers);
void stacks_free(struct stacks *stacks);

/* The profile must be the same one, in the same epoch, every time. */
struct stack *stacks_add(struct stacks *stacks, struct profile *profile,
			 const struct memalloc_heap_stack *raw);

#endif /* HEAP_STACKS_H */
