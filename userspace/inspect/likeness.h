/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts objects by what their first words point to.
 */
#ifndef INSPECT_LIKENESS_H
#define INSPECT_LIKENESS_H

#include "inspect/sampling.h"

#define LOOK_WORDS 64
#define LIKENESS_GROUPS_MAX 64

struct look {
	/* Interned names, or NULL where a word is no pointer. */
	const char *targets[LOOK_WORDS];
	/* A bit for each of those that is a symbol. */
	uint64_t symbols;
	/* What else is known of it, in words; or NULL. */
	const char *kind;
};

/* All zeroes but for the atlas. */
struct likeness {
	struct atlas *atlas;
	/* One of each for each sample. */
	struct look *looks;
	uint32_t *groups;
	/* The look that stands for each group. */
	struct look models[LIKENESS_GROUPS_MAX];
	size_t model_count;
	/* How many samples have each target at each word. */
	struct map counts;
	uint32_t rare_below;
};

/* Give each sample its group; LIKENESS_GROUPS_MAX for those that fit none. */
void likeness_sort(struct likeness *likeness, const struct sampling *sampling);

/* The same for one more object. */
uint32_t likeness_group_of(struct likeness *likeness, const struct spot *spot);

bool look_is_blank(const struct look *look);

void likeness_free(struct likeness *likeness);

#endif /* INSPECT_LIKENESS_H */
