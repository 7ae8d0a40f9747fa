// SPDX-License-Identifier: GPL-2.0
/* Does a bulk page allocation fill either a list or an array? */
#include <linux/gfp.h>

unsigned long probe(struct list_head *list, struct page **array)
{
	return __alloc_pages_bulk(GFP_KERNEL, 0, NULL, 1, list, array);
}
