// SPDX-License-Identifier: GPL-2.0
/*
 * Works out from the names of a stack's frames who owns its memory, and what its
 * pages are for. Each list has every function on the path through an allocator, so
 * it works whichever of them the compiler has inlined.
 */
#include "base/allocator.h"
#include "tables/roles.h"

/* Allocators whose objects are counted in place of the pages under them. */
static const char *const object_allocators[] = { "alloc_from_new_slab",
						 "alloc_percpu*",
						 "alloc_slab_page",
						 "allocate_slab",
						 "do_kmalloc*",
						 "do_krealloc",
						 "kmalloc*",
						 "kmem_cache_alloc*",
						 "kmem_cache_prefill_sheaf",
						 "kmem_cache_refill_sheaf",
						 "kmem_getpages",
						 "krealloc*",
						 "kvmalloc*",
						 "kvrealloc*",
						 "new_slab*",
						 "pcpu_alloc*",
						 "pcpu_balance*",
						 "pcpu_populate_chunk",
						 "refill_objects*",
						 "refill_sheaf",
						 "slab_alloc*",
						 "vcalloc",
						 "vm_area_alloc_pages*",
						 "vmalloc*",
						 "vrealloc*",
						 "vzalloc*",
						 NULL };

/* The slab allocator's own records, which any caller may trigger. */
static const char *const slab_metadata_allocators[] = {
	"alloc_empty_sheaf",
	"alloc_full_sheaf",
	"alloc_slab_obj_exts",
	"alloc_slabmgmt",
	"cache_alloc_refill",
	"cache_grow_begin",
	"kfree_rcu_sheaf",
	"kmalloc_flags",
	"memcg_alloc_page_obj_cgroups",
	"memcg_alloc_slab_cgroups",
	"pcs_replace_*",
	NULL
};

static const char *const page_cache_allocators[] = { "filemap_alloc_folio*",
						     "page_cache_alloc", NULL };

/* The page allocator, and calls that only pass an allocation on. */
static const char *const other_allocators[] = { "alloc_contig_*",
						"alloc_frozen_pages*",
						"alloc_page_interleave",
						"alloc_pages*",
						"alloc_vmap_area",
						"cma_alloc*",
						"devm_kasprintf",
						"devm_kmalloc",
						"devm_kmemdup",
						"devm_kstrdup",
						"devm_kvasprintf",
						"folio_alloc",
						"folio_alloc_mpol",
						"get_free_pages",
						"get_vm_area_node",
						"get_zeroed_page",
						"kasprintf",
						"kmemdup*",
						"kstrdup*",
						"kstrndup",
						"kvasprintf*",
						"kvmemdup",
						"memdup_user*",
						"mempool_alloc*",
						"mempool_kmalloc",
						"pcpu_create_chunk",
						"pcpu_mem_zalloc",
						"strndup_user",
						"vma_alloc_folio",
						"vma_alloc_zeroed_movable_folio",
						"vmemdup_user",
						NULL };

static const char *const page_cache_owners[] = {
	"do_read_cache_*",    "filemap_*", "page_cache_*",
	"pagecache_get_page", "shmem_*",   NULL
};

/* They ask for movable pages, but no process maps them as its own. */
static const char *const pool_owners[] = {
	"alloc_buddy_*",    "alloc_fresh_huge*",
	"alloc_gigantic_*", "alloc_pool_huge_*",
	"alloc_zspage",	    "only_alloc_fresh_huge*",
	"zs_malloc",	    NULL
};

/* They take pages only to hand them to the hypervisor. Most are in modules. */
static const char *const balloons[] = { "alloc_balloon_pages",
					"balloon_*",
					"decrease_reservation",
					"fill_balloon",
					"update_balloon_size_func",
					"virtio_mem_*",
					"vmballoon_*",
					NULL };

/* A kernel built for size does not inline these into the allocators. */
static const char *const event_stubs[] = { "do_trace_*", "trace_*", NULL };

static enum memalloc_purpose owner_purpose(const struct memalloc_symbol *owner)
{
	if (memalloc_symbol_is(owner, page_cache_owners))
		return MEMALLOC_PURPOSE_PAGE_CACHE;
	if (memalloc_symbol_is_named(owner, balloons))
		return MEMALLOC_PURPOSE_BALLOON;
	if (owner->module[0] || memalloc_symbol_is(owner, pool_owners))
		return MEMALLOC_PURPOSE_OTHER;
	return MEMALLOC_PURPOSE_USER_IF_MOVABLE;
}

/* Returns false at the first frame outside the allocators. */
static bool note_allocator(const struct memalloc_symbol *symbol, u8 *purpose)
{
	enum memalloc_purpose found = MEMALLOC_PURPOSE_OTHER;
	bool allocator = true;

	if (memalloc_symbol_is(symbol, slab_metadata_allocators)) {
		*purpose = MEMALLOC_PURPOSE_SLAB_METADATA;
	} else if (memalloc_symbol_is(symbol, object_allocators)) {
		found = MEMALLOC_PURPOSE_BACKING;
	} else if (memalloc_symbol_is(symbol, page_cache_allocators)) {
		found = MEMALLOC_PURPOSE_PAGE_CACHE;
	} else if (!memalloc_symbol_is(symbol, other_allocators)) {
		found = owner_purpose(symbol);
		allocator = false;
	}
	if (*purpose == MEMALLOC_PURPOSE_OTHER)
		*purpose = found;
	return allocator;
}

enum reading {
	KEEP_NAMES, /* Under the names' lock. */
	PEEK,
	PEEK_AT_PURPOSE, /* Stops early, and sets only the purpose. */
};

/**
 * struct module_search - the search for the innermost frame in a module
 * @found: whether there is one so far
 * @frame: that frame
 * @patch: the live patch that this frame is in, as long as the frames after it are
 *	in that patch too. If one of those replaces a function, this was only its
 *	helper
 */
struct module_search {
	bool found;
	unsigned int frame;
	const void *patch;
};

/* If the frame is a live patch's replacement, this also gives @symbol the old name. */
static void note_module(const struct llist_head *patches,
			struct memalloc_symbol *symbol, unsigned int frame,
			struct module_search *search)
{
	const void *patch = memalloc_patches_find(patches, symbol->module);

	if (patch != search->patch)
		search->patch = NULL;
	if (memalloc_patches_undo(patches, symbol)) {
		if (search->patch)
			*search = (struct module_search){};
		patch = NULL;
	}
	if (!search->found && symbol->module[0])
		*search = (struct module_search){ true, frame, patch };
}

static void read_role(struct memalloc_names *names,
		      const struct memalloc_stack *stack, enum reading reading,
		      struct memalloc_role *role)
{
	struct memalloc_symbol symbol;
	struct module_search search = {};
	bool in_allocators = true;
	unsigned int i;

	for (i = 0; i < stack->depth; i++) {
		if (reading == PEEK_AT_PURPOSE && !in_allocators)
			return;
		if (reading == KEEP_NAMES)
			memalloc_names_get(names, stack, i, &symbol);
		else
			memalloc_names_peek(names, stack, i, &symbol);
		if (memalloc_symbol_is_trampoline(&symbol))
			break;
		note_module(&names->patches, &symbol, i, &search);
		if (i == role->first && i + 1 < stack->depth &&
		    memalloc_symbol_is(&symbol, event_stubs)) {
			role->first++;
		} else if (in_allocators) {
			role->owner = i;
			in_allocators = note_allocator(&symbol, &role->purpose);
		}
	}
	role->module = search.found ? search.frame : i;
	role->depth = i;
}

static bool is_known(const struct memalloc_stack *stack)
{
	/* Pairs with the release in memalloc_roles_get(). */
	return smp_load_acquire(&stack->role.known);
}

/**
 * memalloc_roles_get() - read a stack's role from its names, once
 * @names: the table, not locked
 * @stack: the stack
 *
 * Context: Process. May sleep.
 * Return: The role.
 */
const struct memalloc_role *memalloc_roles_get(struct memalloc_names *names,
					       struct memalloc_stack *stack)
{
	if (is_known(stack))
		return &stack->role;
	mutex_lock(&names->lock);
	if (!stack->role.known) {
		read_role(names, stack, KEEP_NAMES, &stack->role);
		/* Pairs with the acquire in is_known(). */
		smp_store_release(&stack->role.known, true);
	}
	mutex_unlock(&names->lock);
	return &stack->role;
}

static struct memalloc_role peek(struct memalloc_names *names,
				 const struct memalloc_stack *stack,
				 enum reading reading)
{
	struct memalloc_role role = {};

	if (is_known(stack))
		return stack->role;
	read_role(names, stack, reading, &role);
	return role;
}

/**
 * memalloc_roles_peek() - read a stack's role, without allocating or waiting
 * @names: the table
 * @stack: the stack
 *
 * Context: Any.
 * Return: A copy of the role, which is not kept.
 */
struct memalloc_role memalloc_roles_peek(struct memalloc_names *names,
					 const struct memalloc_stack *stack)
{
	return peek(names, stack, PEEK);
}

static enum memalloc_class class_of(const struct memalloc_site *site,
				    enum memalloc_purpose purpose)
{
	if (purpose == MEMALLOC_PURPOSE_SLAB_METADATA)
		return MEMALLOC_CLASS_BACKING;
	if (site->facts.reclaimable)
		return MEMALLOC_CLASS_RECLAIMABLE;
	if (site->key.allocator != MEMALLOC_PAGE)
		return MEMALLOC_CLASS_OTHER;
	if (purpose == MEMALLOC_PURPOSE_BACKING)
		return MEMALLOC_CLASS_BACKING;
	if (purpose == MEMALLOC_PURPOSE_BALLOON)
		return MEMALLOC_CLASS_BALLOON;
	if (purpose == MEMALLOC_PURPOSE_PAGE_CACHE)
		return MEMALLOC_CLASS_PAGE_CACHE;
	if (purpose == MEMALLOC_PURPOSE_USER_IF_MOVABLE &&
	    (site->key.flags & MEMALLOC_SITE_MOVABLE))
		return MEMALLOC_CLASS_USER;
	return MEMALLOC_CLASS_OTHER;
}

/**
 * memalloc_roles_class() - say what kind of memory a site holds
 * @site: the site; the answer is final once its stack's role is known
 *
 * Context: Any.
 * Return: The class.
 */
enum memalloc_class memalloc_roles_class(const struct memalloc_site *site)
{
	const struct memalloc_stack *stack = site->key.stack;

	return class_of(site, is_known(stack) ? stack->role.purpose :
						MEMALLOC_PURPOSE_OTHER);
}

/**
 * memalloc_roles_peek_class() - the final class, without allocating or waiting
 * @names: the table
 * @site: the site
 *
 * Context: Any, but too slow for the event path.
 * Return: The class.
 */
enum memalloc_class memalloc_roles_peek_class(struct memalloc_names *names,
					      const struct memalloc_site *site)
{
	return class_of(site,
			peek(names, site->key.stack, PEEK_AT_PURPOSE).purpose);
}

const char *memalloc_roles_class_name(enum memalloc_class class)
{
	static const char *const names[] = {
		[MEMALLOC_CLASS_OTHER] = "other",
		[MEMALLOC_CLASS_RECLAIMABLE] = "reclaimable",
		[MEMALLOC_CLASS_BACKING] = "backing",
		[MEMALLOC_CLASS_PAGE_CACHE] = "page_cache",
		[MEMALLOC_CLASS_USER] = "user",
		[MEMALLOC_CLASS_BALLOON] =
			"other", /* It has no counts to show. */
	};

	return names[class];
}
