/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps a profile through a database's intervals, trusting none of its rows.
 */
#ifndef STORE_REPLAY_H
#define STORE_REPLAY_H

#include "store/schema.h"

struct replay {
	struct database *database;
	struct profile *profile;
	/* The interval that the profile stands at, from 1; 0 before the first. */
	uint64_t interval;
	/* Why nothing was tracked before this interval, or NULL. */
	const char *gap;

	/* Private. */
	uint64_t epoch;
	uint64_t descriptions;
	/* Before this interval, the counts are read in part or not at all. */
	uint64_t checkpoint;
	bool needs_totals;
	struct statement selects[TABLES];
};

/*
 * The counts are whole at the interval @last. On the way there they may be missing or,
 * if it @needs_totals, lack all but the bytes, objects, calls and variance.
 * Closing the database releases all that this takes.
 */
void replay_begin(struct replay *replay, struct database *database,
		  struct profile *profile, uint64_t last, bool needs_totals);

/* Returns false after the last interval, or when the database has failed. */
bool replay_next(struct replay *replay);

#endif /* STORE_REPLAY_H */
