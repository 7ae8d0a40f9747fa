// SPDX-License-Identifier: GPL-2.0
/*
 * Looks at cached memory, to see whether reclaim could really free it. A record
 * holds nothing, so its memory may be freed or reused at any moment. That may
 * give a wrong answer for that one object, but never a fault.
 */
#include <linux/buffer_head.h>
#include <linux/dcache.h>
#include <linux/memory_hotplug.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "compat/pages.h"
#include "reports/pins.h"
#include "tables/objects.h"

/**
 * memalloc_pins_release() - flush kernel caches that would look like leaks
 *
 * These are the lazily freed vmap areas, and each CPU's LRU of buffer heads. On an
 * idle host, both stay allocated indefinitely.
 *
 * Context: Process. Sleeps.
 */
void memalloc_pins_release(void)
{
	vm_unmap_aliases();
	invalidate_bh_lrus();
}

/* page->private may be anything, so check that each buffer points back to the page. */
static bool has_held_buffer(const struct page *page)
{
	const void *first = (void *)READ_ONCE(page->private), *next = first;
	unsigned int left = MAX_BUF_PER_PAGE;
	struct buffer_head buffer;

	do {
		if (copy_from_kernel_nofault(&buffer, next, sizeof(buffer)) ||
		    buffer.b_page != page)
			return false;
		/* A journal holds its buffers until it needs the room. */
		if (atomic_read(&buffer.b_count) > !!buffer.b_private)
			return true;
		next = buffer.b_this_page;
	} while (next != first && --left);
	return false;
}

static bool has_extra_reference(struct page *page, bool has_private)
{
	long ours = 1,
	     of_cache = READ_ONCE(page->mapping) ? compound_nr(page) : 0;

	/* Reclaim can unmap a mapped page, and one under I/O is only briefly busy. */
	return !compat_page_is_mapped(page) &&
	       !compat_page_flag(page, PG_locked) &&
	       !compat_page_flag(page, PG_writeback) &&
	       page_ref_count(page) > ours + of_cache + has_private;
}

static enum memalloc_pin look_at_page(struct page *page)
{
	bool has_private = compat_page_flag(page, PG_private);

	/* A tmpfs page counts as held: reclaim can only move it to swap. */
	if (compat_page_flag(page, PG_swapbacked) ||
	    compat_page_flag(page, PG_unevictable) ||
	    has_extra_reference(page, has_private) ||
	    (has_private && has_held_buffer(page)))
		return MEMALLOC_PIN_HELD;
	return compat_page_flag(page, PG_dirty) ? MEMALLOC_PIN_DIRTY :
						  MEMALLOC_PIN_NONE;
}

/* Once its last mapping is gone, only swap or a reference keeps an anonymous page. */
static enum memalloc_pin look_at_anonymous(struct page *page)
{
	return compat_page_is_mapped(page) ||
			       compat_page_flag(page, PG_swapcache) ||
			       compat_page_flag(page, PG_locked) ||
			       page_ref_count(page) < 2 ?
		       MEMALLOC_PIN_NONE :
		       MEMALLOC_PIN_HELD;
}

static enum memalloc_pin hold_and_look(unsigned long key,
				       enum memalloc_pin (*look)(struct page *))
{
	enum memalloc_pin pin = MEMALLOC_PIN_NONE;
	struct page *page = NULL;

	if (MEMALLOC_KEY_IS_PAGE(key))
		page = pfn_to_online_page(MEMALLOC_KEY_PFN(key));
	if (!page || PageTail(page) || !compat_page_flag(page, PG_lru) ||
	    !get_page_unless_zero(page))
		return pin;
	/* It may have been given to someone else before we held it. */
	if (compat_page_flag(page, PG_lru))
		pin = look(page);
	put_page(page);
	return pin;
}

/**
 * memalloc_pins_of_page() - whether something keeps page cache from reclaim
 * @key: of its record
 *
 * Context: Process, not under the guard: it may drop the last reference.
 * Return: What holds it.
 */
enum memalloc_pin memalloc_pins_of_page(unsigned long key)
{
	return hold_and_look(key, look_at_page);
}

/* Context: As above. Whether an anonymous page has outlived its mappings. */
enum memalloc_pin memalloc_pins_of_anonymous(unsigned long key)
{
	return hold_and_look(key, look_at_anonymous);
}

/**
 * memalloc_pins_of_dentry() - whether something keeps a dentry from reclaim
 * @key: of its record
 *
 * Each cached child holds a reference to its directory, so a directory's count
 * does not show whether it is pinned.
 *
 * Context: Any.
 * Return: What holds it.
 */
enum memalloc_pin memalloc_pins_of_dentry(unsigned long key)
{
	struct dentry dentry;

	if (copy_from_kernel_nofault(&dentry, (void *)key, sizeof(dentry)) ||
	    d_is_dir(&dentry) || (int)d_count(&dentry) <= 0)
		return MEMALLOC_PIN_NONE;
	return MEMALLOC_PIN_HELD;
}
