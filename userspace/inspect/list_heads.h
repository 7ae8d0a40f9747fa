/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the variable that is the head of a list, for lists that links.c cannot walk
 * backwards because they are singly linked or too long.
 */
#ifndef INSPECT_LIST_HEADS_H
#define INSPECT_LIST_HEADS_H

#include "inspect/address_map.h"
#include "inspect/index.h"

/* Set @map and @index, and zero the rest. */
struct list_heads {
	struct address_map *map;
	const struct index *index;
	/* The variables that point into the direct map. They are read on first use. */
	struct head_variable *variables;
	size_t count;
	bool were_read;
	uint64_t steps;
};

/*
 * The address of the variable whose list of @cache objects has most of @members, a set
 * of addresses; or 0 if there is none, or if several have equal claims. For a doubly
 * linked list, @place is the link's offset plus 1; for a singly linked one, 0.
 */
uint64_t list_heads_find(struct list_heads *heads, const char *cache,
			 const struct map *members, uint32_t place);

void list_heads_free(struct list_heads *heads);

#endif /* INSPECT_LIST_HEADS_H */
