/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells people where a recording came from.
 */
#ifndef OUTPUT_TEXT_ORIGIN_H
#define OUTPUT_TEXT_ORIGIN_H

#include <stdio.h>

#include "model/origin.h"

/* A line for the machine and the time; more for filters, gaps and the like. */
void text_origin(FILE *out, const char *label, const struct profile *profile,
		 const struct origin *origin);

#endif /* OUTPUT_TEXT_ORIGIN_H */
