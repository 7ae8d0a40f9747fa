/* SPDX-License-Identifier: GPL-2.0 */
/* Differences in procfs and the VFS. */
#ifndef MEMALLOC_COMPAT_FS_H
#define MEMALLOC_COMPAT_FS_H

#include <linux/fs.h>
#include <linux/proc_fs.h>

#include "compat/generated/features.h"

static inline void *compat_proc_data(const struct inode *inode)
{
#ifdef HAVE_PDE_DATA
	return pde_data(inode);
#else
	return PDE_DATA(inode);
#endif
}

#ifdef HAVE_FILLDIR_BOOL
#define compat_filldir_result bool
#define COMPAT_FILLDIR_CONTINUE true
#else
#define compat_filldir_result int
#define COMPAT_FILLDIR_CONTINUE 0
#endif

#endif /* MEMALLOC_COMPAT_FS_H */
