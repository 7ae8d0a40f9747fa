/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Groups objects of unknown type by their signatures: what their first words point to.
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
	/* A description such as "blocks of 8 KiB"; or NULL. */
	const char *kind;
};

/* Set @map, and zero the rest. */
struct signatures {
	struct address_map *map;
	/* Each sample's signature, and its group. */
	struct signature *items;
	uint32_t *groups;
	/* The signature that represents each group. */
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
