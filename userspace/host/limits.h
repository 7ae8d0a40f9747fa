/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Limits the reader's own memory, so that it never causes another process to be killed.
 */
#ifndef HOST_LIMITS_H
#define HOST_LIMITS_H

#include <stdint.h>

/* Become the OOM killer's first choice, and limit growth. */
void limits_init(void);

/* Restore the OOM score that the reader started with, so that it can record an OOM kill. */
void limits_restore_score(void);

/* Allow as many open files as the hard limit does. */
void limits_raise_files(void);

/*
 * In a child that will run a program: restore the score and limits that the reader
 * started with.
 */
void limits_restore(void);

/*
 * Let the reader grow by what can be spared now, and return that: half of what is
 * available. Past it, malloc() fails.
 */
uint64_t limits_update(void);

#endif /* HOST_LIMITS_H */
