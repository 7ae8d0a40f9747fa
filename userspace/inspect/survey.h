/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What shapes.c and portrait.c share: the samples, sorted into flocks.
 */
#ifndef INSPECT_SURVEY_H
#define INSPECT_SURVEY_H

#include "inspect/holders.h"
#include "inspect/likeness.h"
#include "model/census.h"

/* So many of a flock are traced to their roots. */
#define FLOCK_TRACED 24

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
	/* It comes first, so that the scan's callbacks can find the rest. */
	struct holders holders;
	struct likeness likeness;
	const struct sampling *sampling;
	/* For each sample. */
	uint32_t *nodes;
	/* For each group: the static that begins a chain of its objects; or NULL. */
	const char *chain_heads[LIKENESS_GROUPS_MAX + 1];
	struct flock *flocks;
	size_t flock_count;
	/* The drawn samples that were still in use after the first pass. */
	size_t drawn;
};

static inline size_t flock_traced_count(const struct flock *flock)
{
	return flock->drawn < FLOCK_TRACED ? flock->drawn : FLOCK_TRACED;
}

/* The traced are spread evenly over the flock. */
static inline uint32_t flock_traced(const struct flock *flock, size_t i)
{
	return flock->members[i * flock->drawn / flock_traced_count(flock)];
}

/* All of a shape but its share and its sizes. */
struct shape portrait_of(struct survey *survey, const struct flock *flock);

#endif /* INSPECT_SURVEY_H */
