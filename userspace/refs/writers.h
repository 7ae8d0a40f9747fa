/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stacks that write to a count, each named and decoded once.
 */
#ifndef REFS_WRITERS_H
#define REFS_WRITERS_H

#include "host/kallsyms.h"
#include "host/watchpoints.h"
#include "model/profile.h"
#include "refs/writes.h"

struct writer {
	struct operation operation;
	/* Innermost first, with interned names. In an interrupt, they end at its entry. */
	struct frame frames[TRAP_FRAMES_MAX];
	unsigned int depth;
	/* How many of the innermost frames are named like helpers, such as dput(). */
	unsigned int helpers;
	bool is_interrupt;
	/*
	 * The frame to report: the innermost that is no helper, in a module if the
	 * stack has one.
	 */
	const struct frame *name;
	/* A hash of the frames up to that one. */
	uint64_t key;
};

/* Set the first three members, and zero the rest. */
struct writers {
	struct memory *memory;
	struct symbolizer *symbolizer;
	struct profile *names;

	/* Private. */
	struct writer **items;
	size_t count;
	struct map by_stack, by_instruction;
};

const struct writer *writers_find(struct writers *writers,
				  const struct trap *trap);
void writers_free(struct writers *writers);

/* Whether it runs within the call that allocates for @stack, or just after that. */
bool writer_is_of(const struct writer *writer, const struct stack *stack);

bool writer_is_in_module(const struct writer *writer);

#endif /* REFS_WRITERS_H */
