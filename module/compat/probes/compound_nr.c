// SPDX-License-Identifier: GPL-2.0
/* Are a compound page's parts counted by compound_nr()? */
#include <linux/mm.h>

unsigned long probe(struct page *page)
{
	return compound_nr(page);
}
