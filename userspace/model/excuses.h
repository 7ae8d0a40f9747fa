/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of the kernel's habits: memory that it keeps by design, for
 * longer than most watches last.
 */
#ifndef MODEL_EXCUSES_H
#define MODEL_EXCUSES_H

#include "model/profile.h"

/* What this much memory from this stack is, if it is kept by design; or NULL. */
const char *excuses_find(const struct stack *stack, const struct counts *counts,
			 uint64_t cpus);

/* Whether the stack's memory goes when reclaim takes the page that has it. */
bool excuses_is_part_of_page(const struct stack *stack);

/* The same for an inode. */
bool excuses_is_part_of_inode(const struct stack *stack);

/* Whether it goes when a removed cgroup's last page does. */
bool excuses_is_part_of_cgroup(const struct stack *stack);

/* Whether it is a file, task or mapping, which goes when its process lets go. */
bool excuses_is_held_by_process(const struct stack *stack);

/* Whether a free found no record only because it had been counted already. */
bool excuses_is_echo(const struct old_freed *freed);

#endif /* MODEL_EXCUSES_H */
