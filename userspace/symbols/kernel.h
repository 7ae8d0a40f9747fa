/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives kernel and module frames their files, lines and inlined functions.
 */
#ifndef SYMBOLS_KERNEL_H
#define SYMBOLS_KERNEL_H

#include "base/log.h"
#include "model/profile.h"

struct kernel_lines;

/* Debug information that is missing is logged at this level, once a file. */
struct kernel_lines *kernel_lines_open(enum log_level level);
void kernel_lines_close(struct kernel_lines *lines);

/* Describes the stack anew. Frames that cannot be resolved stay as they are. */
void kernel_lines_add(struct kernel_lines *lines, struct profile *profile,
		      struct stack *stack);

#endif /* SYMBOLS_KERNEL_H */
