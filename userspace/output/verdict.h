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

struct verdict_lead {
	/* Its findings are numbered, and the first row has one. */
	const struct ranking *ranking;
	enum status status;
	/* What the first row's confidence rests on, unless it is lost. */
	const char *basis;
	/* What would settle it, if that is low. */
	const char *remedy;
	/* --scan would work, and was not given. */
	bool could_scan;
};

struct leaks_report {
	const struct judgement *judgement;
	const struct gauges *gauges;
	/* As in struct verdict_lead, but it may have no finding. */
	const struct ranking *ranking;
	/* As in struct source. */
	const char *subject;
	bool could_scan;
	/* Of the whole, with the scan's. */
	enum status status;
	/* After gains_find(); or NULL. */
	const struct gains *gains;
};

/* A line each: the culprit and its rate, any holder, how sure that is, and the next step. */
void verdict_lead(FILE *out, const struct verdict_lead *lead);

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
