/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reports of memalloc doctor.
 */
#ifndef OUTPUT_DOCTOR_H
#define OUTPUT_DOCTOR_H

#include <stdio.h>

#include "host/diagnosis.h"

struct doctor_report {
	struct diagnosis diagnosis;
	uint64_t duration_ms;
	/* Whether the module could be used, and the lines that say so. */
	bool is_usable;
	char *notes;
};

void doctor_print_text(FILE *out, const struct doctor_report *report);
void doctor_print_json(FILE *out, const struct doctor_report *report);

#endif /* OUTPUT_DOCTOR_H */
