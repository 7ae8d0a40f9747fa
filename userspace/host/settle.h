/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hurries the frees that the kernel puts off, and knows those that cannot be
 * hurried.
 */
#ifndef HOST_SETTLE_H
#define HOST_SETTLE_H

#include "model/profile.h"

/* Wait for RCU callbacks, as far as this kernel lets a program. */
void settle_rcu(void);

/* Write back, and drop the page cache and reclaimable slab. Logs nothing. */
int settle_caches(void);

/* Why the kernel keeps these objects for now by design, or NULL. */
const char *settle_excuse(const struct stack *stack, uint64_t objects);

#endif /* HOST_SETTLE_H */
