// SPDX-License-Identifier: GPL-2.0
/*
 * Names frames when a report asks, or just before their code goes away.
 *
 * An address can have several names over time. Stack ids only rise, so a name
 * whose code has been unloaded records the id of the last stack that it applies
 * to.
 */
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "base/budget.h"
#include "tables/names.h"

#define BUCKET_BITS 12
#define BUCKET_BYTES (sizeof(struct hlist_head) << BUCKET_BITS)
#define STILL_LOADED U32_MAX

/* @text is the function's name and then the module's, each with its NUL. */
struct name {
	struct hlist_node link;
	struct name *next_removed;
	unsigned long address;
	u32 last_stack;
	u32 offset;
	u16 bytes;
	bool unloaded;
	bool needed;
	char text[];
};

int memalloc_names_init(struct memalloc_names *names)
{
	mutex_init(&names->lock);
	names->buckets = memalloc_budget_alloc(&memalloc_budget, BUCKET_BYTES);
	return names->buckets ? 0 : -ENOMEM;
}

void memalloc_names_destroy(struct memalloc_names *names)
{
	struct hlist_node *next;
	struct name *name;
	unsigned int i;

	for (i = 0; names->buckets && i < BIT(BUCKET_BITS); i++) {
		hlist_for_each_entry_safe(name, next, &names->buckets[i], link)
			memalloc_budget_free(&memalloc_budget, name,
					     name->bytes);
	}
	memalloc_budget_free(&memalloc_budget, names->buckets, BUCKET_BYTES);
	memalloc_patches_destroy(&names->patches);
}

static struct hlist_head *bucket(struct memalloc_names *names,
				 unsigned long address)
{
	return &names->buckets[hash_long(address, BUCKET_BITS)];
}

static const char *module_of(const struct name *name)
{
	return name->text + strlen(name->text) + 1;
}

static struct name *find(struct memalloc_names *names, unsigned long address,
			 u32 stack)
{
	struct name *name, *best = NULL;
	u32 last;

	hlist_for_each_entry_rcu(name, bucket(names, address), link,
				 lockdep_is_held(&names->lock)) {
		last = READ_ONCE(name->last_stack);
		if (name->address == address && last >= stack &&
		    (!best || last < READ_ONCE(best->last_stack)))
			best = name;
	}
	return best;
}

static struct name *keep(struct memalloc_names *names, unsigned long address,
			 const struct memalloc_symbol *symbol)
{
	size_t function = strlen(symbol->name) + 1;
	size_t module = strlen(symbol->module) + 1;
	size_t bytes = sizeof(struct name) + function + module;
	struct name *name =
		memalloc_budget_alloc_reserved(&memalloc_budget, bytes);

	lockdep_assert_held(&names->lock);
	if (!name)
		return NULL;
	name->address = address;
	name->last_stack = STILL_LOADED;
	name->offset = symbol->offset;
	name->bytes = bytes;
	memcpy(name->text, symbol->name, function);
	memcpy(name->text + function, symbol->module, module);
	hlist_add_head_rcu(&name->link, bucket(names, address));
	return name;
}

/* Returns whether the name was looked up just now, and is worth keeping. */
static bool resolve(struct memalloc_names *names,
		    const struct memalloc_stack *stack, unsigned int frame,
		    struct memalloc_symbol *symbol)
{
	const struct name *name = find(names, stack->frames[frame], stack->id);
	bool current_code = !name ||
			    READ_ONCE(name->last_stack) == STILL_LOADED;

	if (name) {
		strscpy(symbol->name, name->text, sizeof(symbol->name));
		strscpy(symbol->module, module_of(name),
			sizeof(symbol->module));
		symbol->offset = name->offset;
		symbol->unloaded = READ_ONCE(name->unloaded);
	} else {
		memalloc_symbol_lookup_return(stack->frames[frame], symbol);
	}
	/* Another module may have this address now, so give no name. */
	if (READ_ONCE(stack->names_lost) && current_code && symbol->module[0])
		memset(symbol, 0, sizeof(*symbol));
	return !name && symbol->name[0];
}

/**
 * memalloc_names_peek() - name a frame, without allocating or waiting
 * @names: the table, which need not be locked
 * @stack: the stack
 * @frame: an index into it
 * @symbol: filled in, but for its size
 *
 * Context: Any.
 */
void memalloc_names_peek(struct memalloc_names *names,
			 const struct memalloc_stack *stack, unsigned int frame,
			 struct memalloc_symbol *symbol)
{
	/* RCU keeps a module from being unloaded while its frame is named. */
	rcu_read_lock();
	resolve(names, stack, frame, symbol);
	rcu_read_unlock();
}

/**
 * memalloc_names_get() - name a frame, and keep the name for next time
 * @names: the table, locked by the caller
 * @stack: the stack
 * @frame: an index into it
 * @symbol: filled in, but for its size
 *
 * Context: Process. May sleep.
 */
void memalloc_names_get(struct memalloc_names *names,
			const struct memalloc_stack *stack, unsigned int frame,
			struct memalloc_symbol *symbol)
{
	/*
	 * Leave half of the reserve for unloading modules, whose names cannot be
	 * looked up later.
	 */
	if (resolve(names, stack, frame, symbol) &&
	    memalloc_budget_has_slack(&memalloc_budget))
		keep(names, stack->frames[frame], symbol);
}

/* Stores a frame's name for good, for the stacks up to @last_stack. */
static void freeze(struct memalloc_names *names, struct memalloc_stack *stack,
		   unsigned long address, u32 last_stack, bool nameless)
{
	struct name *name = find(names, address, stack->id);
	struct memalloc_symbol symbol = {};

	if (!name) {
		if (!nameless && !stack->names_lost)
			memalloc_symbol_lookup_return(address, &symbol);
		name = keep(names, address, &symbol);
	}
	if (!name)
		WRITE_ONCE(stack->names_lost, true);
	else if (name->last_stack == STILL_LOADED)
		WRITE_ONCE(name->last_stack, last_stack);
}

static bool mark_unloaded(struct memalloc_names *names, const char *module)
{
	bool marked = false;
	struct name *name;
	unsigned int i;

	for (i = 0; i < BIT(BUCKET_BITS); i++) {
		hlist_for_each_entry(name, &names->buckets[i], link) {
			if (name->unloaded || strcmp(module_of(name), module))
				continue;
			WRITE_ONCE(name->unloaded, true);
			marked = true;
		}
	}
	return marked;
}

static bool is_changing(unsigned long address, const struct module *module,
			enum module_state state)
{
	if (state == MODULE_STATE_LIVE)
		return within_module_init(address - 1, module);
	return within_module(address - 1, module);
}

/**
 * memalloc_names_follow_module() - retire the stacks in text that is changing
 * @names: the table
 * @stacks: the stacks
 * @module: a module
 * @state: its new state. Live: its init text is about to go. Going: all of it is.
 *	Coming: it has replaced whatever generated code was there.
 *
 * Context: Process, from a module notifier. May sleep.
 * Return: Whether any stack was retired.
 */
bool memalloc_names_follow_module(struct memalloc_names *names,
				  struct memalloc_stacks *stacks,
				  struct module *module,
				  enum module_state state)
{
	struct memalloc_stack *newest, *stack;
	bool retired = false;
	unsigned int i;

	if (state == MODULE_STATE_LIVE && is_livepatch_module(module))
		memalloc_patches_read(&names->patches);
	mutex_lock(&names->lock);
	newest = memalloc_stacks_newest(stacks);
	for (stack = newest; stack; stack = stack->older) {
		for (i = 0; i < stack->depth; i++) {
			if (!is_changing(stack->frames[i], module, state))
				continue;
			freeze(names, stack, stack->frames[i], newest->id,
			       state == MODULE_STATE_COMING);
			WRITE_ONCE(stack->retired, true);
			retired = true;
		}
		cond_resched();
	}
	if (state == MODULE_STATE_GOING && mark_unloaded(names, module->name))
		WRITE_ONCE(names->unloads, names->unloads + 1);
	mutex_unlock(&names->lock);
	return retired;
}

static void mark_needed(struct memalloc_names *names,
			const struct memalloc_stack *stack)
{
	struct name *name;
	unsigned int i;

	for (i = 0; i < stack->depth; i++) {
		name = find(names, stack->frames[i], stack->id);
		if (name)
			name->needed = true;
	}
}

/**
 * memalloc_names_prune() - free the names that no stack has any more
 * @names: the table, not locked
 * @stacks: the stacks
 *
 * Context: A sweep.
 */
void memalloc_names_prune(struct memalloc_names *names,
			  struct memalloc_stacks *stacks)
{
	struct name *name, *removed = NULL;
	struct memalloc_stack *stack;
	struct hlist_node *next;
	unsigned int i;

	mutex_lock(&names->lock);
	memalloc_for_each_stack(stack, stacks) {
		mark_needed(names, stack);
		cond_resched();
	}
	for (i = 0; i < BIT(BUCKET_BITS); i++) {
		hlist_for_each_entry_safe(name, next, &names->buckets[i],
					  link) {
			if (!name->needed) {
				hlist_del_rcu(&name->link);
				name->next_removed = removed;
				removed = name;
			}
			name->needed = false;
		}
	}
	mutex_unlock(&names->lock);

	if (removed)
		synchronize_rcu();
	while (removed) {
		name = removed;
		removed = name->next_removed;
		memalloc_budget_free(&memalloc_budget, name, name->bytes);
		cond_resched();
	}
}
