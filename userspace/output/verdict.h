/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines that open the reports of memalloc leaks and memalloc check.
 */
#ifndef OUTPUT_VERDICT_H
#define OUTPUT_VERDICT_H

#include <stdio.h>

#include "host/gauges.h"
#include "model/gains.h"
#include "model/judgement.h"
#include "model/suppressions.h"

struct leaks_report {
	const struct judgement *judgement;
	/* NULL for a repeated command. */
	const struct gauges *gauges;
	/* From judgement_rank(). */
	const struct ranking *ranking;
	/* As in struct source. */
	const char *subject;
	/* A scan was forbidden. */
	bool could_scan;
	/* Of the whole, with the scan's. */
	enum status status;
	/* After gains_find(); or NULL. */
	const struct gains *gains;
	/* The first stack has a count that --refs could follow. */
	bool suggests_references;
};

/*
 * A line each: the culprit and its rate, any holder, how sure that is, and the next
 * step. Without a finding, the reason for the status.
 */
void verdict_status(FILE *out, const struct leaks_report *report);

/* While a command waits for evidence: what it has, and what it waits for. */
void verdict_show_progress(const struct judgement *judgement, uint64_t bytes);

/* A line for each entry that has matched. @unit is what it counts, in the singular. */
void verdict_suppressed(FILE *out, const struct suppressions *suppressions,
			const char *unit);

/* A line for each thing about the run that leaves its result in doubt. */
void verdict_obstacles(FILE *out, const struct profile *profile,
		       size_t unproven);

/* The stacks' growth beside that in /proc. The caller frees it. */
char *verdict_balance(const struct watch *watch, pid_t pid);

/* All that memalloc leaks prints above its stacks. */
void verdict_of_leaks(FILE *out, const struct leaks_report *report);

/* The table of the owners' verdicts and growth. */
void verdict_owners(FILE *out, const struct profile *profile,
		    enum grouping grouping, size_t top);

#endif /* OUTPUT_VERDICT_H */
