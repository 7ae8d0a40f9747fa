/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the call tree's stacks of file offsets into the model's named stacks.
 */
#ifndef HEAP_STACKS_H
#define HEAP_STACKS_H

#include "heap/tracked.h"
#include "model/profile.h"

struct stacks;

/* It reads only what no longer changes in the @heap, so it needs no lock. */
struct stacks *stacks_new(const struct heap *heap);
void stacks_free(struct stacks *stacks);

/* Read the files that so many nodes name, while the target runs and not at its end. */
void stacks_prepare(struct stacks *stacks, uint32_t node_count);

/* The profile must be the same one, in the same epoch, every time. */
struct stack *stacks_add(struct stacks *stacks, struct profile *profile,
			 uint32_t id);

#endif /* HEAP_STACKS_H */
