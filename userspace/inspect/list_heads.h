/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the variable that begins a list, by going forwards from each variable that
 * could. A list that is linked one way, or is very long, has no other way to its head.
 */
#ifndef INSPECT_LIST_HEADS_H
#define INSPECT_LIST_HEADS_H

#include "inspect/address_map.h"
#include "inspect/index.h"

/* All zeroes but for the first two. */
struct list_heads {
	struct address_map *map;
	const struct index *index;
	/* The variables that point into slabs, once they are needed. */
	struct head_variable *variables;
	size_t count;
	bool were_read;
	uint64_t steps;
};

/*
 * The name of the one variable whose list has an object of @cache that begins at a key
 * of @members; or NULL. With a @place, the link's offset plus 1, it tries the
 * lists that link back there. With 0, it tries those that are linked one way.
 */
const char *list_heads_find(struct list_heads *heads, const char *cache,
			    const struct map *members, uint32_t place);

void list_heads_free(struct list_heads *heads);

#endif /* INSPECT_LIST_HEADS_H */
