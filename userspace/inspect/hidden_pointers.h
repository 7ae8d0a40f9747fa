/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ways in which the kernel knows memory without a plain pointer to it. Each
 * reason is a phrase for a report.
 */
#ifndef INSPECT_HIDDEN_POINTERS_H
#define INSPECT_HIDDEN_POINTERS_H

#include "inspect/scan.h"

/* Let the disguises of a target in the direct map through the sieve. */
void hidden_pointers_want(const struct memory *memory, struct targets *targets,
			  const struct target *target);

/* The target that a word may stand for; or NULL. Unless that is sure, sets a reason. */
const struct target *hidden_pointers_find(struct address_map *map,
					  const struct targets *targets,
					  uint64_t address, uint64_t word,
					  const char **reason);

/* Why such a site's objects, or such a page, need no pointer; or NULL. */
const char *hidden_pointers_of_stack(const struct site *site);
const char *hidden_pointers_of_page(struct memory *memory, uint64_t address);

/* Whether the allocator itself has it as in use, and as the kernel's. */
bool hidden_pointers_is_in_use(struct stale *stale, const struct target *target,
			       enum allocator allocator);

#endif /* INSPECT_HIDDEN_POINTERS_H */
