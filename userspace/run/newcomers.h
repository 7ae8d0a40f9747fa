/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Objects that were allocated just now, whose stacks are therefore known. An old
 * object that looks the same was most likely allocated by the same code.
 */
#ifndef RUN_NEWCOMERS_H
#define RUN_NEWCOMERS_H

#include "inspect/sampling.h"
#include "run/run.h"

struct newcomers {
	struct sample *items;
	size_t count;
};

/* Track for the run's duration, end the tracking, and keep a few of each stack. */
int newcomers_gather(struct newcomers *newcomers, struct run *run);

/* Add those that are still there to a sampling, and free the rest. */
void newcomers_join(struct newcomers *newcomers, struct sampling *sampling,
		    struct atlas *atlas);

#endif /* RUN_NEWCOMERS_H */
