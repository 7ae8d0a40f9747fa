// SPDX-License-Identifier: GPL-2.0
/* Does procfs have a table of operations of its own? */
#include <linux/proc_fs.h>

const struct proc_ops probe;
