/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ways in which the kernel refers to memory without a plain pointer: tagged
 * pointers, scatterlists, physical addresses, frame numbers and page table entries.
 * Each reason is a phrase for the report's doubt line.
 */
#ifndef INSPECT_HIDDEN_POINTERS_H
#define INSPECT_HIDDEN_POINTERS_H

#include "inspect/scan.h"

/* Let the other forms of a direct-map target's address pass the prefilter. */
void hidden_pointers_want(const struct memory *memory, struct targets *targets,
			  const struct target *target);

/* The target that @word may refer to; or NULL. Sets @reason if the match is uncertain. */
const struct target *hidden_pointers_find(struct address_map *map,
					  const struct targets *targets,
					  uint64_t address, uint64_t word,
					  const char **reason);

/* Why such a site's objects, or such a page, need no pointer; or NULL. */
const char *hidden_pointers_of_stack(const struct site *site);
const char *hidden_pointers_of_page(struct memory *memory, uint64_t address);

/* Whether the allocator's own state shows the target as allocated kernel memory. */
bool hidden_pointers_is_in_use(struct stale *stale, const struct target *target,
			       enum allocator allocator);

#endif /* INSPECT_HIDDEN_POINTERS_H */
