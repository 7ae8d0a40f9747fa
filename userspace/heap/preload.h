/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The library that is preloaded into a workload.
 */
#ifndef HEAP_PRELOAD_H
#define HEAP_PRELOAD_H

/* The value that PRELOAD_VARIABLE is to have, to be freed; NULL if it does not suit. */
char *preload_variable_for(const char *command);

#endif /* HEAP_PRELOAD_H */
