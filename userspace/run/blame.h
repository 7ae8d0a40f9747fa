/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives the stacks of a run their holders, from the kernel's memory.
 */
#ifndef RUN_BLAME_H
#define RUN_BLAME_H

#include "inspect/stack_samples.h"
#include "run/run.h"

/*
 * The suspects of a ranking that is BY_IDENTITY, and its first @traced rows. For a sum
 * by holder, the largest stacks too.
 */
void blame_choose(struct stack_samples *sampled, const struct run *run,
		  const struct ranking *ranking, size_t traced);

/* Once the keepers are traced, and the scan has counted what is lost. */
void blame_assign(const struct stack_samples *sampled,
		  const struct ranking *ranking, struct profile *profile);

#endif /* RUN_BLAME_H */
