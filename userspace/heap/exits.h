/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds where a function can be probed on its way in and on its ways out.
 */
#ifndef HEAP_EXITS_H
#define HEAP_EXITS_H

#include <memalloc/heap.h>

#include "symbols/functions.h"

struct exit {
	uint64_t address;
	/* MEMALLOC_HEAP_RETURN or MEMALLOC_HEAP_RETURN_ARGUMENT. */
	enum memalloc_heap_role role;
};

struct exits {
	/* Where the arguments and the stack are still as they were passed. */
	uint64_t entry;
	struct exit *items;
	size_t count;
};

/*
 * Follows the function through its tail calls, and marks the code it reaches
 * as MEMALLOC_HEAP_PROBED. False if some of that could not be decoded, and
 * then only the entry may be used. The caller frees exits->items either way.
 */
bool exits_find(struct exits *exits, const struct elf_file *file,
		struct functions *functions, const struct elf_symbol *symbol);

#endif /* HEAP_EXITS_H */
