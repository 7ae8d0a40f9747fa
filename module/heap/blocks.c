// SPDX-License-Identifier: GPL-2.0
/* Records one address space's live blocks, and keeps their sites' counts. */
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "heap/blocks.h"

/* How many blocks a report looks at before it lets the target run again. */
#define VISIT_BATCH 256

static struct heap_block *block_of(struct rb_node *node)
{
	return rb_entry_safe(node, struct heap_block, node);
}

enum change {
	ALLOCATED,
	FREED,
	/* Neither is a call: a mapping is split, or a process has ended. */
	ADDED,
	DROPPED,
};

static __always_inline void count_block(struct heap_blocks *blocks,
					const struct heap_block *block,
					enum change change)
{
	s64 objects =
		heap_sites_weight(blocks->sites, block->site, block->size);
	struct heap_tally *tally = &blocks->sites->tally;
	struct heap_counts *counts = &block->site->counts;
	s64 bytes;

	if (change == FREED || change == DROPPED)
		objects = -objects;
	bytes = objects * block->size;
	spin_lock(&tally->lock);
	counts->bytes += bytes;
	counts->objects += objects;
	if (change == ALLOCATED) {
		counts->allocs += objects;
		counts->alloc_bytes += bytes;
	}
	if (block->site->allocator == MEMALLOC_HEAP_BLOCKS &&
	    !blocks->has_ended) {
		heap_tally_change(tally, counts, bytes);
		counts->temporaries += change == FREED &&
				       block == blocks->newest;
		blocks->newest = change == ALLOCATED ? block : NULL;
	}
	spin_unlock(&tally->lock);
}

/* The lowest block at or above @address. */
static struct heap_block *find_from(struct heap_tree *tree, u64 address)
{
	struct rb_node *node = tree->root.rb_node;
	struct heap_block *found = NULL;

	lockdep_assert_held(&tree->lock);
	while (node) {
		struct heap_block *block = block_of(node);

		if (block->address == address)
			return block;
		if (block->address > address) {
			found = block;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return found;
}

static void drop_block(struct heap_blocks *blocks, struct heap_block *block,
		       enum change change)
{
	count_block(blocks, block, change);
	memalloc_budget_free(blocks->sites->budget, block, sizeof(*block));
}

/* An older block at the same address was released by a call still under way. */
static void insert_block(struct heap_blocks *blocks, struct heap_tree *tree,
			 struct heap_block *block)
{
	struct rb_node **link = &tree->root.rb_node, *parent = NULL;

	lockdep_assert_held(&tree->lock);
	while (*link) {
		struct heap_block *other = block_of(*link);

		if (other->address == block->address) {
			rb_replace_node(&other->node, &block->node,
					&tree->root);
			drop_block(blocks, other, DROPPED);
			return;
		}
		parent = *link;
		link = block->address < other->address ? &parent->rb_left :
							 &parent->rb_right;
	}
	rb_link_node(&block->node, parent, link);
	rb_insert_color(&block->node, &tree->root);
}

static struct heap_block *new_block(struct heap_blocks *blocks,
				    struct heap_stack *stack,
				    unsigned int allocator, u64 size)
{
	struct heap_block *block =
		memalloc_budget_alloc(blocks->sites->budget, sizeof(*block));

	if (!block) {
		heap_lose(blocks->losses, MEMALLOC_HEAP_LOST_OBJECTS, size);
		return NULL;
	}
	block->size = size;
	block->site =
		memalloc_heap_sites_get(blocks->sites, stack, allocator, size);
	if (block->site->stack == blocks->sites->unknown)
		heap_lose(blocks->losses, MEMALLOC_HEAP_LOST_STACKS, size);
	return block;
}

/**
 * memalloc_heap_blocks_add() - record an allocation
 * @blocks: its address space
 * @stack: who made it
 * @allocator: an enum memalloc_heap_allocator
 * @address: where; for a mapping, nothing recorded may overlap it
 * @size: the bytes asked
 * @serial: its place in its process's ring, or HEAP_NEXT_SERIAL
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_blocks_add(struct heap_blocks *blocks,
			      struct heap_stack *stack, unsigned int allocator,
			      u64 address, u64 size, u64 serial)
{
	struct heap_tree *tree = heap_blocks_tree(blocks, allocator, address);
	struct heap_block *block = new_block(blocks, stack, allocator, size);

	if (!block)
		return;
	block->address = address;
	block->born_jiffies = jiffies;
	count_block(blocks, block, ALLOCATED);

	mutex_lock(&tree->lock);
	WRITE_ONCE(tree->serial, tree->serial + 1);
	block->serial = serial ?: tree->serial;
	insert_block(blocks, tree, block);
	mutex_unlock(&tree->lock);
}

/**
 * memalloc_heap_blocks_remove() - record that a heap block was freed
 * @blocks: its address space
 * @address: the block, recorded or not
 * @serial: its tree's serial when the call began
 *
 * Context: Process. May sleep.
 * Return: false if there was no record at that address.
 */
bool memalloc_heap_blocks_remove(struct heap_blocks *blocks, u64 address,
				 u64 serial)
{
	struct heap_tree *tree;
	struct heap_block *block;
	bool found;

	tree = heap_blocks_tree(blocks, MEMALLOC_HEAP_BLOCKS, address);
	mutex_lock(&tree->lock);
	block = find_from(tree, address);
	found = block && block->address == address;
	if (found && block->serial <= serial) {
		rb_erase(&block->node, &tree->root);
		drop_block(blocks, block, FREED);
	}
	mutex_unlock(&tree->lock);
	return found;
}

/* Keeps a part of a mapping as a block of its own, in its own size class. */
static void keep_part(struct heap_blocks *blocks,
		      const struct heap_block *whole, u64 start, u64 end)
{
	struct heap_block *part;

	if (start >= end)
		return;
	part = new_block(blocks, whole->site->stack, MEMALLOC_HEAP_MAPPINGS,
			 end - start);
	if (!part)
		return;
	part->address = start;
	part->serial = whole->serial;
	part->born_jiffies = whole->born_jiffies;
	count_block(blocks, part, ADDED);
	insert_block(blocks, &blocks->mappings, part);
}

static struct heap_block *first_overlap(struct heap_tree *tree, u64 address)
{
	struct heap_block *above = find_from(tree, address);
	struct heap_block *below;

	below = block_of(above ? rb_prev(&above->node) : rb_last(&tree->root));
	return below && below->address + below->size > address ? below : above;
}

/**
 * memalloc_heap_blocks_unmap() - record that a range is no longer mapped
 * @blocks: its address space
 * @address: its start
 * @size: its length, which is rounded up to whole pages
 * @serial: the serial of the mappings when the call began
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_blocks_unmap(struct heap_blocks *blocks, u64 address,
				u64 size, u64 serial)
{
	struct heap_tree *tree = &blocks->mappings;
	u64 end = address + PAGE_ALIGN(size);
	struct heap_block *block, *next;

	if (end <= address)
		return;
	mutex_lock(&tree->lock);
	for (block = first_overlap(tree, address);
	     block && block->address < end; block = next) {
		next = block_of(rb_next(&block->node));
		if (block->serial > serial)
			continue;
		rb_erase(&block->node, &tree->root);
		keep_part(blocks, block, block->address, address);
		keep_part(blocks, block, end, block->address + block->size);
		drop_block(blocks, block, DROPPED);
	}
	mutex_unlock(&tree->lock);
}

static void visit_tree(struct heap_tree *tree, heap_block_visitor *visit,
		       void *data)
{
	struct heap_block *block, *next;
	u64 resume = 0;
	unsigned int i;

	do {
		mutex_lock(&tree->lock);
		block = find_from(tree, resume);
		for (i = 0; block && i < VISIT_BATCH; i++) {
			/* The visitor may remove the block. */
			next = block_of(rb_next(&block->node));
			visit(block, data);
			block = next;
		}
		resume = block ? block->address : 0;
		mutex_unlock(&tree->lock);
		cond_resched();
	} while (resume);
}

/**
 * memalloc_heap_blocks_visit() - look at every block, in short batches
 * @blocks: the address space
 * @visit: called under a tree's lock
 * @data: passed to @visit
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_blocks_visit(struct heap_blocks *blocks,
				heap_block_visitor *visit, void *data)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(blocks->shards); i++)
		visit_tree(&blocks->shards[i], visit, data);
	visit_tree(&blocks->mappings, visit, data);
}

struct eviction_walk {
	struct heap_blocks *blocks;
	const struct memalloc_eviction *eviction;
};

static void evict(const struct heap_block *block, void *data)
{
	const struct eviction_walk *walk = data;
	struct heap_block *victim;
	struct heap_tree *tree;

	/* Neighbours in memory go together, or no slab would become empty. */
	if (!memalloc_eviction_picks(walk->eviction,
				     (unsigned long)block / SZ_32K))
		return;
	tree = heap_blocks_tree(walk->blocks, block->site->allocator,
				block->address);
	victim = find_from(tree, block->address);
	heap_lose(walk->blocks->losses, MEMALLOC_HEAP_LOST_OBJECTS,
		  victim->size);
	rb_erase(&victim->node, &tree->root);
	drop_block(walk->blocks, victim, DROPPED);
}

/**
 * memalloc_heap_blocks_evict() - drop some blocks, as if they had never fitted
 * @blocks: the address space
 * @eviction: which blocks
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_blocks_evict(struct heap_blocks *blocks,
				const struct memalloc_eviction *eviction)
{
	struct eviction_walk walk = { blocks, eviction };

	memalloc_heap_blocks_visit(blocks, evict, &walk);
}

static void leave_the_running(const struct heap_block *block, void *data)
{
	struct heap_sites *sites = data;
	s64 weight = heap_sites_weight(sites, block->site, block->size);

	spin_lock(&sites->tally.lock);
	heap_tally_change(&sites->tally, &block->site->counts,
			  -weight * block->size);
	spin_unlock(&sites->tally.lock);
}

/**
 * memalloc_heap_blocks_end() - keep its blocks out of later peaks
 * @blocks: an address space in which nothing runs any more
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_blocks_end(struct heap_blocks *blocks)
{
	unsigned int i;

	for (i = 0; !blocks->has_ended && i < ARRAY_SIZE(blocks->shards); i++)
		visit_tree(&blocks->shards[i], leave_the_running,
			   blocks->sites);
	blocks->has_ended = true;
}

/**
 * memalloc_heap_blocks_empty() - whether nothing is held
 * @blocks: an address space that nobody else is using
 *
 * Context: Any.
 * Return: true without a block or a mapping.
 */
bool memalloc_heap_blocks_empty(const struct heap_blocks *blocks)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(blocks->shards); i++)
		if (!RB_EMPTY_ROOT(&blocks->shards[i].root))
			return false;
	return RB_EMPTY_ROOT(&blocks->mappings.root);
}

static void clear_tree(struct heap_blocks *blocks, struct heap_tree *tree)
{
	struct heap_block *block, *next;

	rbtree_postorder_for_each_entry_safe(block, next, &tree->root, node) {
		drop_block(blocks, block, DROPPED);
		cond_resched();
	}
	tree->root = RB_ROOT;
}

/**
 * memalloc_heap_blocks_clear() - forget every block, as if it had been freed
 * @blocks: an address space that nobody else is using
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_blocks_clear(struct heap_blocks *blocks)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(blocks->shards); i++)
		clear_tree(blocks, &blocks->shards[i]);
	clear_tree(blocks, &blocks->mappings);
}

/**
 * memalloc_heap_blocks_init() - start an empty address space
 * @blocks: zeroed memory
 * @sites: where its blocks are counted
 * @losses: where those that do not fit are
 *
 * Context: Any.
 */
void memalloc_heap_blocks_init(struct heap_blocks *blocks,
			       struct heap_sites *sites,
			       struct heap_losses *losses)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(blocks->shards); i++)
		mutex_init(&blocks->shards[i].lock);
	mutex_init(&blocks->mappings.lock);
	blocks->sites = sites;
	blocks->losses = losses;
}
