/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives the stacks of a run their holders, from the kernel's memory.
 */
#ifndef RUN_BLAME_H
#define RUN_BLAME_H

#include "inspect/stack_samples.h"
#include "run/run.h"

/*
 * Choose the stacks to trace: the suspects of a BY_IDENTITY ranking and its first
 * @traced rows, and for --by holder the largest stacks too.
 */
void blame_choose(struct stack_samples *sampled, const struct run *run,
		  const struct ranking *ranking, size_t traced);

/* Call it once the samples are traced, and the scan has counted what is lost. */
void blame_assign(const struct stack_samples *sampled,
		  const struct ranking *ranking, struct profile *profile);

#endif /* RUN_BLAME_H */
