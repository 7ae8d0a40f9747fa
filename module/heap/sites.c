// SPDX-License-Identifier: GPL-2.0
/* Interns a heap session's stacks, and the sites that count their blocks. */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "heap/sites.h"

#define BUCKET_BITS 15
#define BUCKET_BYTES (sizeof(struct heap_stack *) << BUCKET_BITS)
#define INDEX_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* An entry's share of the nodes of an xarray that has no gaps. */
#define INDEX_BYTES DIV_ROUND_UP(sizeof(struct xa_node), XA_CHUNK_SIZE)

static size_t stack_bytes(unsigned int depth)
{
	return sizeof(struct heap_stack) + depth * sizeof(u64);
}

/* Gets zeroed memory that @index already points to, at @id. */
static void *alloc_indexed(struct heap_sites *sites, struct xarray *index,
			   u32 id, size_t bytes)
{
	void *entry;

	if (id == U32_MAX ||
	    !memalloc_budget_charge(sites->budget, INDEX_BYTES))
		return NULL;
	entry = memalloc_budget_alloc(sites->budget, bytes);
	if (entry && !xa_insert(index, id, entry, INDEX_GFP))
		return entry;
	memalloc_budget_free(sites->budget, entry, bytes);
	memalloc_budget_uncharge(sites->budget, INDEX_BYTES);
	return NULL;
}

static void free_indexed(struct heap_sites *sites, void *entry, size_t bytes)
{
	memalloc_budget_free(sites->budget, entry, bytes);
	memalloc_budget_uncharge(sites->budget, INDEX_BYTES);
	cond_resched();
}

static u32 hash_trace(const struct heap_trace *trace)
{
	u64 hash = 0;
	unsigned int i;

	for (i = 0; i < trace->depth; i++)
		hash = (rol64(hash, 5) ^ trace->frames[i]) * GOLDEN_RATIO_64;
	return hash >> 32;
}

static bool is_same(const struct heap_stack *stack,
		    const struct heap_trace *trace)
{
	unsigned int i;

	if (stack->depth != trace->depth ||
	    stack->truncated != trace->truncated)
		return false;
	/* The kernel's memcmp() may go byte by byte. */
	for (i = 0; i < trace->depth; i++)
		if (stack->frames[i] != trace->frames[i])
			return false;
	return true;
}

static struct heap_stack *find_stack(struct heap_stack **bucket,
				     const struct heap_trace *trace, u32 hash)
{
	/* Pairs with the release in add_stack(). */
	struct heap_stack *stack = smp_load_acquire(bucket);

	while (stack && (stack->hash != hash || !is_same(stack, trace)))
		stack = stack->next_in_bucket;
	return stack;
}

static struct heap_stack *add_stack(struct heap_sites *sites,
				    struct heap_stack **bucket,
				    const struct heap_trace *trace, u32 hash)
{
	struct heap_stack *stack;

	lockdep_assert_held(&sites->lock);
	stack = alloc_indexed(sites, &sites->stacks, sites->stack_count,
			      stack_bytes(trace->depth));
	if (!stack)
		return NULL;
	stack->id = sites->stack_count++;
	stack->hash = hash;
	stack->depth = trace->depth;
	stack->truncated = trace->truncated;
	memcpy(stack->frames, trace->frames, trace->depth * sizeof(u64));
	stack->next_in_bucket = *bucket;
	/* Pairs with the acquire in find_stack(). */
	smp_store_release(bucket, stack);
	return stack;
}

/**
 * memalloc_heap_sites_stack() - intern a stack
 * @sites: the session's table
 * @trace: the frames
 *
 * Context: Process. May sleep.
 * Return: The stack, or the unknown stack if there is no room.
 */
struct heap_stack *memalloc_heap_sites_stack(struct heap_sites *sites,
					     const struct heap_trace *trace)
{
	u32 hash = hash_trace(trace);
	struct heap_stack **bucket, *stack;

	bucket = &sites->buckets[hash >> (32 - BUCKET_BITS)];
	stack = find_stack(bucket, trace, hash);
	if (likely(stack))
		return stack;

	mutex_lock(&sites->lock);
	stack = find_stack(bucket, trace, hash);
	if (!stack)
		stack = add_stack(sites, bucket, trace, hash);
	mutex_unlock(&sites->lock);
	return stack ?: sites->unknown;
}

/**
 * memalloc_heap_sites_stack_by_id() - look a stack up
 * @sites: the session's table
 * @id: any number
 *
 * Context: Process. May sleep.
 * Return: The stack, or NULL.
 */
struct heap_stack *memalloc_heap_sites_stack_by_id(struct heap_sites *sites,
						   u32 id)
{
	struct heap_stack *stack;

	/* Under the lock, a stack that is being added is whole or absent. */
	mutex_lock(&sites->lock);
	stack = xa_load(&sites->stacks, id);
	mutex_unlock(&sites->lock);
	return stack;
}

static struct heap_site *find_site(struct heap_stack *stack,
				   unsigned int allocator,
				   unsigned int size_class)
{
	/* Pairs with the release in add_site(). */
	struct heap_site *site = smp_load_acquire(&stack->sites);

	while (site &&
	       (site->size_class != size_class || site->allocator != allocator))
		site = site->next_of_stack;
	return site;
}

static struct heap_site *add_site(struct heap_sites *sites,
				  struct heap_stack *stack,
				  unsigned int allocator,
				  unsigned int size_class)
{
	struct heap_site *site;

	lockdep_assert_held(&sites->lock);
	site = alloc_indexed(sites, &sites->sites, sites->site_count,
			     sizeof(*site));
	if (!site)
		return NULL;
	site->id = sites->site_count++;
	site->stack = stack;
	site->allocator = allocator;
	site->size_class = size_class;
	site->next_of_stack = stack->sites;
	/* Pairs with the acquire in find_site(). */
	smp_store_release(&stack->sites, site);
	return site;
}

/**
 * memalloc_heap_sites_get() - find or make the site of an allocation
 * @sites: the session's table
 * @stack: who allocated
 * @allocator: an enum memalloc_heap_allocator
 * @size: how many bytes
 *
 * Context: Process. May sleep.
 * Return: The site; one of the unknown stack's if there is no room.
 */
struct heap_site *memalloc_heap_sites_get(struct heap_sites *sites,
					  struct heap_stack *stack,
					  unsigned int allocator, u64 size)
{
	unsigned int size_class =
		min_t(u32, ilog2(size | 1), MEMALLOC_SIZE_CLASSES - 1);
	struct heap_site *site = find_site(stack, allocator, size_class);

	if (likely(site))
		return site;

	mutex_lock(&sites->lock);
	site = find_site(stack, allocator, size_class);
	if (!site)
		site = add_site(sites, stack, allocator, size_class);
	mutex_unlock(&sites->lock);
	return site ?: find_site(sites->unknown, allocator, size_class);
}

/**
 * memalloc_heap_sites_count() - how many sites there are
 * @sites: the session's table
 *
 * Context: Process. May sleep.
 * Return: A count; every site below it, and its stack, is complete.
 */
u32 memalloc_heap_sites_count(struct heap_sites *sites)
{
	u32 count;

	mutex_lock(&sites->lock);
	count = sites->site_count;
	mutex_unlock(&sites->lock);
	return count;
}

static int add_unknown_stack(struct heap_sites *sites)
{
	unsigned int i;

	sites->unknown = alloc_indexed(sites, &sites->stacks,
				       MEMALLOC_UNKNOWN_STACK, stack_bytes(0));
	if (!sites->unknown)
		return -ENOMEM;
	sites->stack_count++;
	for (i = 0; i < MEMALLOC_SIZE_CLASSES; i++)
		if (!add_site(sites, sites->unknown, MEMALLOC_HEAP_BLOCKS, i) ||
		    !add_site(sites, sites->unknown, MEMALLOC_HEAP_MAPPINGS, i))
			return -ENOMEM;
	return 0;
}

/**
 * memalloc_heap_sites_init() - make an empty table
 * @sites: zeroed memory
 * @budget: the session's
 *
 * Context: Process. May sleep.
 * Return: 0, or -ENOMEM with nothing left behind.
 */
int memalloc_heap_sites_init(struct heap_sites *sites,
			     struct memalloc_budget *budget)
{
	int err;

	mutex_init(&sites->lock);
	spin_lock_init(&sites->tally.lock);
	xa_init(&sites->stacks);
	xa_init(&sites->sites);
	sites->budget = budget;
	sites->buckets = memalloc_budget_alloc(sites->budget, BUCKET_BYTES);
	if (!sites->buckets)
		return -ENOMEM;

	mutex_lock(&sites->lock);
	err = add_unknown_stack(sites);
	mutex_unlock(&sites->lock);
	if (err)
		memalloc_heap_sites_destroy(sites);
	return err;
}

/**
 * memalloc_heap_sites_destroy() - free a table that nobody uses any more
 * @sites: the table
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_sites_destroy(struct heap_sites *sites)
{
	struct heap_stack *stack;
	struct heap_site *site;
	unsigned long id;

	xa_for_each(&sites->sites, id, site)
		free_indexed(sites, site, sizeof(*site));
	xa_for_each(&sites->stacks, id, stack)
		free_indexed(sites, stack, stack_bytes(stack->depth));
	xa_destroy(&sites->sites);
	xa_destroy(&sites->stacks);
	memalloc_budget_free(sites->budget, sites->buckets, BUCKET_BYTES);
}
