/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * memalloc check --heap: runs a command once, and reports what it never freed.
 */
#ifndef CMD_CHECK_HEAP_H
#define CMD_CHECK_HEAP_H

#include "model/suppressions.h"
#include "run/run.h"

/* @path is that of the suppressions, or NULL. Returns the status; the caller closes the run. */
int check_heap(struct run *run, char **command,
	       struct suppressions *suppressions, const char *path);

#endif /* CMD_CHECK_HEAP_H */
