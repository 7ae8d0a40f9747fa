/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives frames their files, lines and inlined functions.
 */
#ifndef SYMBOLS_LINES_H
#define SYMBOLS_LINES_H

#include "base/log.h"
#include "model/profile.h"

struct lines;

/* Debug information that is missing is logged at this level, once a file. */
struct lines *lines_open(enum log_level level);
void lines_close(struct lines *lines);

/* Describes the stacks anew, each once. Frames that cannot be resolved stay as they are. */
void lines_add(struct lines *lines, struct profile *profile,
	       struct stack *const *stacks, size_t count);

#endif /* SYMBOLS_LINES_H */
