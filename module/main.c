// SPDX-License-Identifier: GPL-2.0
/* Sets the module up, and takes it down in the reverse order. */
#include <linux/module.h>
#include <memalloc/abi.h>

#include "base/budget.h"
#include "control/control.h"
#include "control/sessions.h"
#include "files.h"
#include "heap/heap.h"

/*
 * Only readers use this. A reader passes it when it loads the module, so the mark
 * is there even if that reader is killed right afterwards.
 */
static bool autoclean;
module_param(autoclean, bool, 0600);
MODULE_PARM_DESC(autoclean, "1 has the last reader unload the module");

static int __init memalloc_init(void)
{
	int err;

	/* Records pack a size and a site into a word. */
	BUILD_BUG_ON(BITS_PER_LONG != 64);
	if (memalloc_files_locked_down()) {
		pr_err("refusing to load under confidentiality lockdown: reports would reveal kernel addresses\n");
		return -EPERM;
	}
	memalloc_budget_set_cap(&memalloc_budget,
				memalloc_budget_default_cap());
	err = memalloc_parameters_start();
	if (err)
		return err;
	err = memalloc_files_create();
	if (err) {
		memalloc_control_exit();
		return err;
	}
	memalloc_parameters_connect(true);
	return 0;
}

static void __exit memalloc_exit(void)
{
	memalloc_parameters_connect(false);
	memalloc_files_remove();
#ifdef MEMALLOC_HEAP
	memalloc_heap_exit();
#endif
	memalloc_control_exit();
}

module_init(memalloc_init);
module_exit(memalloc_exit);

MODULE_DESCRIPTION("Tracks outstanding memory by the stack that allocated it");
MODULE_LICENSE("GPL");
MODULE_VERSION(MEMALLOC_VERSION);
