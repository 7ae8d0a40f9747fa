/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two profiles side by side, with what grew most first.
 */
#ifndef MODEL_DIFF_H
#define MODEL_DIFF_H

#include "model/ranking.h"

struct diff_row {
	/* As in struct row; from the new profile if it is in both. */
	const struct stack *stack;
	const char *name;
	unsigned int allocators;
	struct counts old;
	struct counts new;
};

struct diff {
	struct ranking old;
	struct ranking new;
	/* Those that changed: first the grown_count that grew, then the rest. */
	struct diff_row *rows;
	size_t row_count;
	size_t grown_count;
};

/* Stacks match by their names, so the profiles may be of different kernels. */
void diff_build(struct diff *diff, const struct profile *old,
		const struct profile *new, enum grouping grouping);
void diff_free(struct diff *diff);

int64_t diff_bytes(const struct counts *old, const struct counts *new);
int64_t diff_objects(const struct counts *old, const struct counts *new);
/* One standard deviation of diff_bytes(). */
uint64_t diff_error_bytes(const struct counts *old, const struct counts *new);

#endif /* MODEL_DIFF_H */
