// SPDX-License-Identifier: GPL-2.0
/* Is a procfs entry's data read by pde_data(), not PDE_DATA()? */
#include <linux/proc_fs.h>

void *probe(struct inode *inode)
{
	return pde_data(inode);
}
