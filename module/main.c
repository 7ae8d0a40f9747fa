// SPDX-License-Identifier: GPL-2.0
/* Sets the module up, and takes it down in the reverse order. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <memalloc/abi.h>

#include "files.h"
#include "memory.h"

static int __init memalloc_init(void)
{
	if (memalloc_files_locked_down()) {
		pr_err("refusing to load under confidentiality lockdown: reports would reveal kernel addresses\n");
		return -EPERM;
	}
	memalloc_memory_set_cap(memalloc_memory_default_cap());
	return memalloc_files_create();
}

static void __exit memalloc_exit(void)
{
	memalloc_files_remove();
}

module_init(memalloc_init);
module_exit(memalloc_exit);

MODULE_DESCRIPTION("Tracks outstanding memory by the stack that allocated it");
MODULE_LICENSE("GPL");
MODULE_VERSION(MEMALLOC_VERSION);
