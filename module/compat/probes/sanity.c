// SPDX-License-Identifier: GPL-2.0
/* Must always compile. If it does not, every other "no" means nothing. */
#include <linux/module.h>
#include <linux/slab.h>

void *probe(void)
{
	return kmalloc(1, GFP_KERNEL);
}
