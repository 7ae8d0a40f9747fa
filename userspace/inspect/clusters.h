/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What shapes.c and summary.c share: the samples, sorted into flocks.
 */
#ifndef INSPECT_CLUSTERS_H
#define INSPECT_CLUSTERS_H

#include "inspect/groups.h"
#include "inspect/signatures.h"

/* The samples that look alike, and whose nearest holders are alike. */
struct cluster {
	uint32_t group;
	/* NULL if nothing points to them. */
	const char *nearest;
	/* Places among the samples: those that were drawn come first. */
	uint32_t *members;
	size_t count, drawn;
};

struct clusters {
	struct index index;
	struct holders holders;
	struct signatures signatures;
	const struct sampling *sampling;
	/* For each sample. */
	uint32_t *nodes;
	struct cluster *items;
	size_t count;
	/* The drawn samples that were still in use after the pass. */
	size_t drawn;
};

/* All of a shape but its share, its sizes and its holders. */
struct shape summary_of(struct clusters *clusters,
			const struct cluster *cluster);

#endif /* INSPECT_CLUSTERS_H */
