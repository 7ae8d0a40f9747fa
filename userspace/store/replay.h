/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps a profile through a database's intervals, trusting none of its rows.
 */
#ifndef STORE_REPLAY_H
#define STORE_REPLAY_H

#include "model/profile.h"
#include "store/schema.h"
#include "store/sql.h"

/* The start of the year 9999: the last time that every report can print. */
#define REPLAY_MAX_TIME_MS 253370764800000ULL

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
	uint64_t text_bytes;
	struct statement intervals, frames, stacks, sites, counts,
		lists[LIST_COUNT];
};

/* Closing the database releases all that this takes. */
void replay_begin(struct replay *replay, struct database *database,
		  struct profile *profile);

/* Returns false after the last interval, or when the database has failed. */
bool replay_next(struct replay *replay);

#endif /* STORE_REPLAY_H */
