/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines that open the report of memalloc leaks.
 */
#ifndef OUTPUT_TEXT_LEAKS_H
#define OUTPUT_TEXT_LEAKS_H

#include <stdio.h>

#include "host/gauges.h"
#include "model/judgement.h"

struct leaks_report {
	const struct judgement *judgement;
	const struct gauges *gauges;
	/* BY_IDENTITY, with its trends. */
	const struct ranking *ranking;
	/* As in struct source. */
	const char *subject;
	/* --scan would work, and was not given; or it was, and did not finish. */
	bool could_scan, is_scan_incomplete;
};

/* How much of the growth in /proc the stacks explain. The caller frees it. */
char *text_leaks_balance(const struct watch *watch, pid_t pid);

/* The count of verdicts, and what the status rests on. */
void text_leaks_summary(FILE *out, const struct leaks_report *report);

/* The table of the owners' verdicts and growth. */
void text_leaks_owners(FILE *out, const struct profile *profile,
		       enum grouping grouping, size_t top);

#endif /* OUTPUT_TEXT_LEAKS_H */
