// SPDX-License-Identifier: GPL-2.0
/* Is an inode's modification time read by inode_get_mtime()? */
#include <linux/fs.h>

struct timespec64 probe(const struct inode *inode)
{
	return inode_get_mtime(inode);
}
