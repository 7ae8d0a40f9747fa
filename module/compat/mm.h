/* SPDX-License-Identifier: GPL-2.0 */
/* Names and arguments of the page, vmalloc and percpu calls that are hooked. */
#ifndef MEMALLOC_COMPAT_MM_H
#define MEMALLOC_COMPAT_MM_H

#include <linux/gfp.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "compat/generated/features.h"

/* In each list of names, the first that the running kernel has is the one. */
#define COMPAT_MIGRATE_NAMES                                 \
	{                                                    \
		"folio_migrate_flags", "migrate_page_states" \
	}
#define COMPAT_CONTIG_NAMES                                               \
	{                                                                 \
		"alloc_contig_frozen_range_noprof",                       \
			"alloc_contig_range_noprof", "alloc_contig_range" \
	}

/*
 * Before huge mappings, __vmalloc_node_range() is small enough to be inlined into
 * each variant. __vmalloc_area_node() is then not inlined, so hook that. It takes
 * a vm_struct in place of a size.
 */
#if defined(VM_ALLOW_HUGE_VMAP) || defined(VM_NO_HUGE_VMAP)
#define COMPAT_VMALLOC_NAMES                                          \
	{                                                             \
		"__vmalloc_node_range_noprof", "__vmalloc_node_range" \
	}
#else
#define COMPAT_VMALLOC_NAMES                                  \
	{                                                     \
		"__vmalloc_area_node", "__vmalloc_node_range" \
	}
#endif

/* Returns the size asked for, given the hooked function and its first argument. */
static inline size_t compat_vmalloc_size(const char *function,
					 unsigned long argument)
{
	if (!strcmp(function, "__vmalloc_area_node"))
		return get_vm_area_size((struct vm_struct *)argument);
	return argument;
}

/* Older forms of vrealloc() never give pages back. */
#ifdef vrealloc_node_align
#define COMPAT_VREALLOC_NAMES                \
	{                                    \
		"vrealloc_node_align_noprof" \
	}
#endif

#if defined(HAVE_PAGE_BULK_LIST) || defined(HAVE_PAGE_BULK_ARRAY)
#define COMPAT_PAGE_BULK_NAMES                                  \
	{                                                       \
		"alloc_pages_bulk_noprof", "__alloc_pages_bulk" \
	}
#elif defined(__alloc_pages_bulk) || defined(alloc_pages_bulk)
#error "memalloc does not know the arguments of this kernel's alloc_pages_bulk()"
#endif

/* Where a bulk page allocation puts its pages: the array, or else the list. */
static inline void compat_page_bulk_targets(const unsigned long *arguments,
					    struct list_head **list,
					    struct page ***array)
{
#ifdef HAVE_PAGE_BULK_LIST
	*list = (void *)arguments[4];
	*array = (void *)arguments[5];
#else
	*list = NULL;
	*array = (void *)arguments[4];
#endif
}

/* The parameters of percpu_alloc_percpu. Each form has size, base and offset. */
#ifdef HAVE_PERCPU_EVENT_CALL_SITE
#define COMPAT_PERCPU_ALLOC_PARAMETERS                                   \
	void *data, unsigned long call_site, bool reserved, bool atomic, \
		size_t size, size_t align, void *base, int offset,       \
		void __percpu *cookie, size_t bytes, gfp_t gfp
#else
#define COMPAT_PERCPU_ALLOC_PARAMETERS                                     \
	void *data, bool reserved, bool atomic, size_t size, size_t align, \
		void *base, int offset, void __percpu *cookie
#endif

/*
 * Each memory cgroup gets a copy of a cache, named like "dentry(12:sshd.service)".
 * The kernel destroys the copies by itself.
 */
#ifdef HAVE_CGROUP_CACHES
#define COMPAT_CACHES_HAVE_COPIES 1
#else
#define COMPAT_CACHES_HAVE_COPIES 0
#endif

/* Whether the kmem_cache_alloc event passes the cache. If not, it passes sizes. */
#ifdef HAVE_SLAB_EVENTS_CACHE
#define COMPAT_EVENTS_NAME_CACHES true
#else
#define COMPAT_EVENTS_NAME_CACHES false
#endif

#endif /* MEMALLOC_COMPAT_MM_H */
