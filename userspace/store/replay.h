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
	struct statement selects[TABLES];
};

/* Closing the database releases all that this takes. */
void replay_begin(struct replay *replay, struct database *database,
		  struct profile *profile);

/* Returns false after the last interval, or when the database has failed. */
bool replay_next(struct replay *replay);

#endif /* STORE_REPLAY_H */
