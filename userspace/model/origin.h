/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The run that a profile came from.
 */
#ifndef MODEL_ORIGIN_H
#define MODEL_ORIGIN_H

#include "base/units.h"
#include "model/profile.h"

/* The attachment that holds origin->summary. */
#define ORIGIN_SUMMARY "summary"

/* Its strings are the profile's, and may be NULL. */
struct origin {
	/* "top", "leaks", "service" */
	const char *command;
	/* Of the reader. */
	const char *version;
	/* What the command concluded, in a sentence. */
	const char *summary;
	/* Since 1970. */
	uint64_t start_ms;
	/* When allocations ceased to be recorded, if they did; else 0. */
	uint64_t stopped_ms;
	/* The number of the profile's reading, from 1. */
	uint64_t interval;
	/* The times that tracking was interrupted before that reading. */
	uint64_t gap_count;
	/* The run was not killed, and did not fill its disk. */
	bool complete;
};

/* A time in a recording. All zeroes is its last interval. */
struct moment {
	enum {
		MOMENT_LAST,
		MOMENT_SINCE_START,
		MOMENT_SINCE_1970
	} kind;
	uint64_t ms;
};

/* "2026-01-31 15:40:43", in local time. */
struct unit_text origin_date(uint64_t time_ms);

/* The mean bytes between samples; 0 if the figures are exact. */
uint64_t origin_sample_bytes(const struct profile *profile);

/* "heap" or "kernel" */
const char *origin_scope(const struct profile *profile);

#endif /* MODEL_ORIGIN_H */
