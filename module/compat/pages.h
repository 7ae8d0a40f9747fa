/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a page, before folios and after. */
#ifndef MEMALLOC_COMPAT_PAGES_H
#define MEMALLOC_COMPAT_PAGES_H

#include <linux/mm.h>

#include "compat/generated/features.h"

/* Unlike PageLocked() and the like, this has no VM_BUG_ON, so any page is safe. */
static inline bool compat_page_flag(const struct page *page,
				    enum pageflags flag)
{
	return test_bit(flag, (const unsigned long *)&page->flags);
}

/* For a head page that the caller holds. */
static inline bool compat_page_is_mapped(struct page *page)
{
#ifdef HAVE_FOLIO_SWAPBACKED
	return folio_mapped(page_folio(page));
#else
	return page_mapped(page);
#endif
}

#endif /* MEMALLOC_COMPAT_PAGES_H */
