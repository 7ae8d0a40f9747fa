/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The report of "memalloc peak".
 */
#ifndef OUTPUT_PEAK_H
#define OUTPUT_PEAK_H

#include <stdio.h>

#include "model/peak.h"

/* Ends with the total's line. */
void peak_print_text(FILE *out, const struct peak *peak);

/* "total: N kB" */
void peak_print_total(FILE *out, const struct peak *peak);

int peak_print_json(FILE *out, const struct peak *peak, int exit_status);

#endif /* OUTPUT_PEAK_H */
