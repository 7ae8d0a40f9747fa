/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The module's file: finds it, inserts it, and knows why a kernel refuses it.
 */
#ifndef KERNEL_MODFILE_H
#define KERNEL_MODFILE_H

#include <stdbool.h>

#define MODFILE_LOCKED_OUT \
	"the kernel is locked down for confidentiality, and reports reveal addresses; boot with lockdown=integrity"

/* Whether lockdown keeps the module from loading, and a loaded one's files shut. */
bool modfile_is_locked_out(void);

/* Load it idle. Returns 1, or 0 if someone else was first, or -1. */
int modfile_insert(void);

/* Returns 0 or a negative errno, and logs nothing. */
int modfile_remove(void);

/*
 * Without trying: what would keep the module from loading, as "cause; cure",
 * or NULL. Sets *path to its file or NULL. The caller frees both.
 */
char *modfile_obstacle(char **path);

#endif /* KERNEL_MODFILE_H */
