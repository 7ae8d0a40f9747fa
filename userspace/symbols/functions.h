/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The pieces of code that .eh_frame describes, which a stripped file has too.
 */
#ifndef SYMBOLS_FUNCTIONS_H
#define SYMBOLS_FUNCTIONS_H

#include "symbols/cfi.h"
#include "symbols/elf.h"

struct function {
	uint64_t start;
	uint64_t end;
	/* The offset of its entry in the section. */
	uint64_t entry;
	/* MEMALLOC_HEAP_PROBED and the like, for its rules. */
	uint8_t flags;
};

/* Sorted, and without overlaps. The section points into the file. */
struct functions {
	struct function *items;
	size_t count;
	struct cfi_section section;
	/* Flags for all of the file's code, described or not. */
	uint8_t flags;
};

/* Entries that make no sense are left out. */
void functions_read(struct functions *functions, const struct elf_file *file);
void functions_free(struct functions *functions);

/* The one that holds an address, or NULL. */
struct function *functions_find(const struct functions *functions,
				uint64_t address);

#endif /* SYMBOLS_FUNCTIONS_H */
