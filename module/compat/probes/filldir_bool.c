// SPDX-License-Identifier: GPL-2.0
/* Does a directory callback return true to go on, rather than 0? */
#include <linux/fs.h>

bool actor(struct dir_context *context, const char *name, int length,
	   loff_t offset, u64 inode, unsigned int type);

filldir_t probe = actor;
