/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names as the exports need them. A byte that cannot stay becomes \xNN.
 */
#ifndef OUTPUT_NAMES_H
#define OUTPUT_NAMES_H

#include "model/profile.h"

#define NAMES_UNKNOWN_STACK "[unknown stack]"

/* The caller frees what these return. */

/* Valid UTF-8, with ASCII as it was. */
char *names_repair(const char *text);

/* Valid UTF-8 on one line, without a backslash or a @reserved of its own. */
char *names_escape(const char *text, const char *reserved);

/* The symbol or, without one, "[module]". Not yet repaired. */
char *names_function(const struct frame *frame);

/* A long name loses what its innermost brackets hold, and in the end its middle. */
char *names_shorten(const char *symbol);

#endif /* OUTPUT_NAMES_H */
