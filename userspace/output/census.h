/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reports of memalloc census.
 */
#ifndef OUTPUT_CENSUS_H
#define OUTPUT_CENSUS_H

#include <stdio.h>

#include "model/census.h"

/* @top limits the caches, the callers and the shapes. */
void census_print_text(FILE *out, const struct census *census, size_t top);

/* Its table of what is abnormally large. */
void census_print_abnormal(FILE *out, const struct census *census);
struct json_object *census_abnormal_json(const struct census *census);

/* It has every row, and is also what the browser page reads. */
int census_print_json(FILE *out, const struct census *census);

#endif /* OUTPUT_CENSUS_H */
