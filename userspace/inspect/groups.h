/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Says who holds a group of objects, such as a stack's or a shape's, by tracing some
 * of them and letting those vote.
 */
#ifndef INSPECT_GROUPS_H
#define INSPECT_GROUPS_H

#include "inspect/ways.h"
#include "model/census.h"

struct group {
	/* The caller sets these: a fair sample, and whether their cache is for reclaim. */
	struct nodes nodes;
	bool has_shrinker;
	/* The nodes are the files or mappings of sampled pages, or such pages themselves. */
	bool is_of_pages;

	/* The commonest ways first, with their shares of those that were traced to an end. */
	struct shape_holder ways[SHAPE_HOLDERS_MAX];
	size_t way_count;
	enum root_kind root_kind;
	/* The mean of the known ways' steps; or 0. */
	unsigned int distance;
	/* The holders, the largest first, with their shares of all; and those in words, or NULL. */
	struct shape_holder *holders;
	size_t holder_count;
	const char *summary;

	/* Private: how many are traced, and the variable that begins a long list of them. */
	size_t traced;
	const char *head;
};

void groups_trace(struct holders *holders, struct group *groups, size_t count);
void group_free(struct group *group);

#endif /* INSPECT_GROUPS_H */
