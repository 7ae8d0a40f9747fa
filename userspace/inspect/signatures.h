/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts objects by what their first words point to.
 */
#ifndef INSPECT_SIGNATURES_H
#define INSPECT_SIGNATURES_H

#include "inspect/sampling.h"

#define SIGNATURE_WORDS 64
#define SIGNATURE_GROUPS_MAX 64

struct signature {
	/* Interned names, or NULL where a word is no pointer. */
	const char *targets[SIGNATURE_WORDS];
	/* A bit for each of those that is a symbol. */
	uint64_t symbols;
	/* What else is known of it, in words; or NULL. */
	const char *kind;
};

/* All zeroes but for the atlas. */
struct signatures {
	struct address_map *map;
	/* One of each for each sample. */
	struct signature *items;
	uint32_t *groups;
	/* The look that stands for each group. */
	struct signature models[SIGNATURE_GROUPS_MAX];
	size_t model_count;
	/* How many samples have each target at each word. */
	struct map counts;
	uint32_t rare_below;
};

/* Give each sample its group; SIGNATURE_GROUPS_MAX for those that fit none. */
void signatures_sort(struct signatures *signatures,
		     const struct sampling *sampling);

bool signature_is_blank(const struct signature *signature);

void signatures_free(struct signatures *signatures);

#endif /* INSPECT_SIGNATURES_H */
