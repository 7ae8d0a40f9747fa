/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The run that a profile came from.
 */
#ifndef MODEL_ORIGIN_H
#define MODEL_ORIGIN_H

#include "base/units.h"
#include "model/profile.h"

/* The attachments that hold the texts of the same names below. */
#define ORIGIN_SUMMARY "summary"
#define ORIGIN_VERDICT "verdict"
#define ORIGIN_ENDING "ending"
#define ORIGIN_STATUS "status"
#define ORIGIN_BOOT_ID "boot_id"
#define ORIGIN_COMMAND_LINE "host/command_line"
#define ORIGIN_TAINT "host/taint"
#define ORIGIN_MODULES "host/modules"

/* Its strings are the profile's, and may be NULL. */
struct origin {
	/* "top", "leaks", "service" */
	const char *command;
	/* Of the reader. */
	const char *version;
	/* What the command concluded, in a sentence. */
	const char *summary;
	/* The lines that leaks or check printed above its stacks. */
	const char *verdict;
	/* How the workload ended, and the command's own exit status. */
	const char *ending, *status;
	/* The taint is the number from the start. The modules have a line each. */
	const char *command_line, *taint, *modules;
	/* Of the service: the kernel's random name for that boot. */
	const char *boot_id;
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
		MOMENT_SINCE_1970,
		MOMENT_INTERVAL,
	} kind;
	uint64_t ms;
	uint64_t interval;
};

/* "2026-01-31 15:40:43", in local time. */
struct unit_text origin_date(uint64_t time_ms);

/* The mean bytes between samples; 0 if the figures are exact. */
uint64_t origin_sample_bytes(const struct profile *profile);

/* The line of the verdict that gives the status, to be freed; or NULL. */
char *origin_finding(const struct origin *origin);

/* "12288 (an out-of-tree module, an unsigned module)", to be freed; or NULL. */
char *origin_taint(const struct origin *origin);

/* ORDER_PEAK for a heap whose program ended without a leak, since little is left then. */
enum order origin_order(const struct origin *origin,
			const struct profile *profile);

/* "heap" or "kernel" */
const char *origin_scope(const struct profile *profile);

#endif /* MODEL_ORIGIN_H */
