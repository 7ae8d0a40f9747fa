/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory that check does not count: by a file in LeakSanitizer's form, or as the
 * C runtime's own.
 */
#ifndef MODEL_SUPPRESSIONS_H
#define MODEL_SUPPRESSIONS_H

#include <stdio.h>

#include "model/profile.h"

struct suppression {
	/* What follows "leak:". */
	char *text;
	/* What it has matched. */
	struct counts counts;
};

/* All zeroes has no lines. */
struct suppressions {
	struct suppression *items;
	size_t count;
	struct counts of_runtime;
};

/* @name is for messages. */
int suppressions_read(struct suppressions *suppressions, FILE *file,
		      const char *name);
void suppressions_free(struct suppressions *suppressions);

/* Take them out of what the profile's sites hold, and all mappings too. */
void suppressions_apply(struct suppressions *suppressions,
			struct profile *profile);

/* Whether the C library keeps for good what it allocates under this function. */
bool suppressions_is_libc_owned(const char *function);

#endif /* MODEL_SUPPRESSIONS_H */
