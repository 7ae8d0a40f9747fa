/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes the kernel finish its deferred frees.
 */
#ifndef HOST_SETTLE_H
#define HOST_SETTLE_H

/* It takes several drops: dentries release inodes, and those release pages and buffers. */
#define SETTLE_CACHE_DROPS 3
/* The time between two readings while waiting for late frees. */
#define SETTLE_STEP_MS 500

/* Wait for RCU callbacks, as far as this kernel lets a program. */
void settle_rcu(void);

/* Write back, and drop the page cache and reclaimable slab. Logs nothing. */
int settle_caches(void);

#endif /* HOST_SETTLE_H */
