// SPDX-License-Identifier: GPL-2.0
/* Is the swap-backed flag read from a folio? */
#include <linux/page-flags.h>

bool probe(struct page *page)
{
	return folio_test_swapbacked(page_folio(page));
}
