// SPDX-License-Identifier: GPL-2.0
/* Does a bulk page allocation fill only an array? */
#include <linux/gfp.h>

unsigned long probe(struct page **array)
{
	return __alloc_pages_bulk(GFP_KERNEL, 0, NULL, 1, array);
}
