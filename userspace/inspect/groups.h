/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Says who holds a group of objects, such as those of one stack or shape. It traces
 * some of them to their roots, and counts the answers.
 */
#ifndef INSPECT_GROUPS_H
#define INSPECT_GROUPS_H

#include "inspect/ways.h"
#include "model/census.h"

struct group {
	/* Set by the caller: a fair sample, and whether its cache is reclaimable. */
	struct nodes nodes;
	bool has_shrinker;
	/* The nodes are the files or mappings of sampled pages, or such pages themselves. */
	bool is_of_pages;

	/* The commonest ways first, with their shares of those that were traced to an end. */
	struct shape_holder ways[SHAPE_HOLDERS_MAX];
	size_t way_count;
	enum root_kind root_kind;
	/* The mean length of the known ways; or 0. */
	unsigned int distance;
	/*
	 * The holders with their shares, largest first; and the text of the holder
	 * line, or NULL.
	 */
	struct shape_holder *holders;
	size_t holder_count;
	const char *summary;

	/*
	 * Private: how many to trace; and if they are on a long list, the variable at
	 * its head.
	 */
	size_t traced;
	uint64_t head;
};

void groups_trace(struct holders *holders, struct group *groups, size_t count);
void group_free(struct group *group);

#endif /* INSPECT_GROUPS_H */
