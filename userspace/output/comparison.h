/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The report of memalloc diff.
 */
#ifndef OUTPUT_COMPARISON_H
#define OUTPUT_COMPARISON_H

#include <stdio.h>

#include "model/diff.h"
#include "model/origin.h"

/* The @top rows that grew most; 0 is all that grew. */
void comparison_text(FILE *out, const struct diff *diff,
		     const struct origin *old, const struct origin *new,
		     size_t top);

/* Every row that changed. */
void comparison_json(FILE *out, const struct diff *diff,
		     const struct origin *old, const struct origin *new);

#endif /* OUTPUT_COMPARISON_H */
