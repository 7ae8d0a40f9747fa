/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocator statistics are built on the tracker. While they are on, allocations go
 * to sites that are marked as counted, and a page's site also stands for its
 * order, type and flags. So the tracker follows splits, moves and frees, and what
 * is kept here is only what sites cannot hold.
 */
#ifndef MEMALLOC_TRACKER_KMEM_H
#define MEMALLOC_TRACKER_KMEM_H

#include <linux/gfp.h>
#include <linux/mmzone.h>

#include "base/allocator.h"
#include "tables/sites.h"
#include "tables/tallies.h"

#define MEMALLOC_KMEM_SLAB BIT(0)
#define MEMALLOC_KMEM_PAGE BIT(1)
#define MEMALLOC_KMEM_ADDRESSES BIT(2)

struct memalloc_volume {
	u64 count;
	u64 bytes;
};

/* Page events that belong to no site. Each CPU has its own. */
struct memalloc_page_events {
	struct memalloc_volume frees;
	struct memalloc_volume failures;
	u64 matched_frees;
};

/**
 * struct memalloc_kmem - one ledger's statistics; zeroed until wanted
 * @kinds: each MEMALLOC_KMEM_* that has ever been on. Frees count for
 *         these, whatever the setting is now
 * @started: when the first came on, in jiffies
 * @page_events: frees and failures of pages
 * @slab_sites: a tally for each counted slab site on each CPU
 * @addresses: a tally for each object address, and each page frame and request
 */
struct memalloc_kmem {
	u32 kinds;
	unsigned long started;
	struct memalloc_page_events __percpu *page_events;
	struct memalloc_tallies slab_sites;
	struct memalloc_tallies addresses;
};

/* One allocation, as far as its site does not describe it. */
struct memalloc_kmem_event {
	unsigned long key;
	unsigned long call_site;
	size_t bytes;
	size_t asked_bytes;
	int node;
};

int memalloc_kmem_prepare(struct memalloc_kmem *kmem, u32 kinds,
			  struct memalloc_growth *growth);
void memalloc_kmem_destroy(struct memalloc_kmem *kmem);

struct memalloc_tally
memalloc_kmem_site_tally(struct memalloc_kmem *kmem,
			 const struct memalloc_site *site);
void memalloc_kmem_allocated(struct memalloc_kmem *kmem, u32 kinds,
			     const struct memalloc_site *site,
			     const struct memalloc_kmem_event *event);
void memalloc_kmem_freed(struct memalloc_kmem *kmem,
			 const struct memalloc_sites *sites, unsigned long key,
			 struct memalloc_record record);
void memalloc_kmem_pages_freed(struct memalloc_kmem *kmem,
			       const struct memalloc_sites *sites, size_t bytes,
			       struct memalloc_record record);
void memalloc_kmem_pages_failed(struct memalloc_kmem *kmem, size_t bytes);

/* Whether frees are of any interest. The calls above check it again. */
static __always_inline bool
memalloc_kmem_has_run(const struct memalloc_kmem *kmem)
{
	return unlikely(READ_ONCE(kmem->kinds));
}

static inline u32 memalloc_kmem_kinds(const struct memalloc_kmem *kmem)
{
	/* Pairs with the release in memalloc_kmem_prepare(). */
	return smp_load_acquire(&kmem->kinds);
}

/* Marks the site of an allocation, if @kinds count its allocator. */
static __always_inline void
memalloc_kmem_mark(struct memalloc_site_key *key, u32 kinds,
		   enum memalloc_allocator allocator, gfp_t gfp,
		   int migrate_type)
{
	if (allocator == MEMALLOC_SLAB && (kinds & MEMALLOC_KMEM_SLAB))
		key->flags |= MEMALLOC_SITE_COUNTED;
	if (allocator == MEMALLOC_PAGE && (kinds & MEMALLOC_KMEM_PAGE)) {
		key->flags |= MEMALLOC_SITE_COUNTED;
		key->request = (u64)(key->size_class - PAGE_SHIFT) << 40 |
			       (u64)(u8)migrate_type << 32 | (__force u32)gfp;
	}
}

static inline bool memalloc_site_is_counted(const struct memalloc_site *site)
{
	return site->key.flags & MEMALLOC_SITE_COUNTED;
}

/* These three are for counted page sites. */
static inline gfp_t memalloc_site_gfp(const struct memalloc_site *site)
{
	return (__force gfp_t)lower_32_bits(site->key.request);
}

static inline u32 memalloc_site_migrate_type(const struct memalloc_site *site)
{
	return min_t(u32, (u8)(site->key.request >> 32), MIGRATE_TYPES - 1);
}

/*
 * The order that was asked for. What is left of a split block has a smaller size
 * class.
 */
static inline u32 memalloc_site_order(const struct memalloc_site *site)
{
	return site->key.request >> 40;
}

#endif /* MEMALLOC_TRACKER_KMEM_H */
