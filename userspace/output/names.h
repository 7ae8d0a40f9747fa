/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names as the reports need them. A byte that cannot stay becomes \xNN.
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

/* The rest are not yet repaired or escaped. The symbol or, without one, "[module]". */
char *names_function(const struct frame *frame);

/*
 * "foo_submit+0x34 [foo] foo.c:7"; the frame may be NULL. If it @shortens, a long name
 * loses what its innermost brackets hold, and in the end its middle.
 */
char *names_frame(const struct frame *frame, bool shortens);

/* A slab cache, by all the names that it has. */
char *names_cache(const struct profile *profile, const char *cache);

/* Their names, parted by commas; or NULL. */
char *names_of_notes(const struct notes *notes);

#endif /* OUTPUT_NAMES_H */
