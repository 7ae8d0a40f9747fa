/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_NAMES_H
#define MEMALLOC_TABLES_NAMES_H

#include <linux/list.h>
#include <linux/mutex.h>

#include "tables/patches.h"
#include "tables/stacks.h"

/**
 * struct memalloc_names - the names of frames, kept past their module's life
 * @lock: guards changes to the next two, to each stack's role and names_lost, and
 *	removals from the list of stacks. A task that holds it may be in direct
 *	reclaim.
 * @buckets: names by address. RCU is enough for a search.
 * @unloads: how often known frames have been marked as unloaded
 * @patches: the functions that live patches replace
 */
struct memalloc_names {
	struct mutex lock; /* The OOM dump must not take it. */
	struct hlist_head *buckets;
	u32 unloads;
	struct llist_head patches;
};

int memalloc_names_init(struct memalloc_names *names);
void memalloc_names_destroy(struct memalloc_names *names);
void memalloc_names_peek(struct memalloc_names *names,
			 const struct memalloc_stack *stack, unsigned int frame,
			 struct memalloc_symbol *symbol);
void memalloc_names_get(struct memalloc_names *names,
			const struct memalloc_stack *stack, unsigned int frame,
			struct memalloc_symbol *symbol);
bool memalloc_names_follow_module(struct memalloc_names *names,
				  struct memalloc_stacks *stacks,
				  struct module *module,
				  enum module_state state);
void memalloc_names_prune(struct memalloc_names *names,
			  struct memalloc_stacks *stacks);

#endif /* MEMALLOC_TABLES_NAMES_H */
