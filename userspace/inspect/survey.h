/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What shapes.c and portrait.c share: the samples, sorted into flocks.
 */
#ifndef INSPECT_SURVEY_H
#define INSPECT_SURVEY_H

#include "inspect/groups.h"
#include "inspect/likeness.h"

/* The samples that look alike, and whose nearest holders are alike. */
struct flock {
	uint32_t group;
	/* NULL if nothing points to them. */
	const char *nearest;
	/* Places among the samples: those that were drawn come first. */
	uint32_t *members;
	size_t count, drawn;
};

struct survey {
	struct index index;
	struct holders holders;
	struct likeness likeness;
	const struct sampling *sampling;
	/* For each sample. */
	uint32_t *nodes;
	struct flock *flocks;
	size_t flock_count;
	/* The drawn samples that were still in use after the pass. */
	size_t drawn;
};

/* All of a shape but its share, its sizes and its holders. */
struct shape portrait_of(struct survey *survey, const struct flock *flock);

#endif /* INSPECT_SURVEY_H */
