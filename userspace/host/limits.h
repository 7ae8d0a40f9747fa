/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the reader from costing anyone else their memory, or their life.
 */
#ifndef HOST_LIMITS_H
#define HOST_LIMITS_H

#include <stdint.h>

/* Become the OOM killer's first choice, and limit growth. */
void limits_init(void);

/* Go back to the given OOM score, so as to outlive a kill and record it. */
void limits_restore_score(void);

/* Allow as many open files as the hard limit does. */
void limits_raise_files(void);

/* In a child that will run a program: go back to what the reader was given. */
void limits_restore(void);

/*
 * Let the reader grow by what can be spared now, and return that: half of what is
 * available. Past it, malloc() fails.
 */
uint64_t limits_update(void);

#endif /* HOST_LIMITS_H */
