/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How much memory each thing has now, and which of them have abnormally much.
 */
#ifndef HOST_LEVELS_H
#define HOST_LEVELS_H

#include "host/usage.h"
#include "inspect/pages.h"
#include "model/census.h"

/* Fill the tables of caches and vmalloc's callers, what is abnormal, and what is next. */
void levels_read(struct census *census, const struct usage *usage);

/* Fill the table of kinds, from the counts of pages. */
void levels_sum_kinds(struct census *census, const struct usage *usage,
		      const struct pages *pages);

/* "COMMAND OPTION NAME", if a shell would take the name as it is; else @otherwise. */
const char *levels_command(struct census *census, const char *start,
			   const char *name, const char *otherwise);

#endif /* HOST_LEVELS_H */
