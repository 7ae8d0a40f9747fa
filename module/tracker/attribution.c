// SPDX-License-Identifier: GPL-2.0
/* Makes the site for an event. Without room, it leaves the owners' names out. */
#include <linux/string.h>
#include <linux/uaccess.h>

#include "slab/caches.h"
#include "tracker/attribution.h"

#ifdef CONFIG_CGROUPS
/*
 * Copies a cgroup's name to end just before @end, and returns where it begins; or
 * NULL if that would be before @limit. Renaming a v1 cgroup frees its old name at
 * once, so the name is read with a nofault copy, and read again if the pointer has
 * changed.
 */
static char *prepend_name(const struct cgroup *cgroup, char *limit, char *end)
{
	const char *name;
	size_t length;

	do {
		name = (__force const char *)READ_ONCE(cgroup->kn->name);
		for (length = 0; limit + length < end; length++) {
			if (copy_from_kernel_nofault(limit + length,
						     name + length, 1) ||
			    !limit[length])
				break;
		}
		/* The bytes count only if the name was still in use after them. */
		smp_rmb();
	} while (name != (__force const char *)READ_ONCE(cgroup->kn->name));
	return limit + length < end ? memmove(end - length, limit, length) :
				      NULL;
}

/*
 * cgroup_path() takes a lock that the caller may hold. None is needed: a cgroup
 * never gets another parent, and whoever allocates keeps these alive.
 */
static const char *format_cgroup_path(char *buffer)
{
	static const char cut[] = "...";
	char *start = buffer + MEMALLOC_LABEL_MAX - 1, *name;
	struct cgroup *cgroup = memalloc_owning_cgroup(in_task());

	*start = '\0';
	for (; cgroup_parent(cgroup); cgroup = cgroup_parent(cgroup)) {
		name = prepend_name(cgroup, buffer + strlen(cut), start);
		if (!name)
			return memcpy(start - strlen(cut), cut, strlen(cut));
		start = name - 1;
		*start = '/';
	}
	return *start ? start : "/";
}
#else
static const char *format_cgroup_path(char *buffer)
{
	return "/";
}
#endif

static struct memalloc_site *intern(struct memalloc_ledger *ledger,
				    const struct memalloc_site_key *key,
				    struct memalloc_site_facts facts)
{
	if (key->cgroup_id) {
		/* Do not store a label for a site that cannot be made. */
		if (!memalloc_sites_have_room(&ledger->sites, key))
			return memalloc_sites_find(&ledger->sites, key);
		facts.cgroup = memalloc_labels_intern(
			&ledger->labels,
			format_cgroup_path(this_cpu_ptr(ledger->cpus)->path));
		if (!facts.cgroup)
			return NULL;
	}
	return memalloc_sites_intern(&ledger->sites, key, &facts);
}

static void ask_for_class(struct memalloc_ledger *ledger,
			  struct memalloc_stack *stack)
{
	WRITE_ONCE(stack->of_pages, true);
	/* Pairs with the xchg() in classify_new_pages(). */
	smp_store_release(&ledger->has_unclassified, true);
	if (READ_ONCE(ledger->classify_pages))
		memalloc_growth_request(&ledger->growth);
}

/**
 * memalloc_attribution_make() - get a site that the quick search did not find
 * @ledger: the tables
 * @key: the site wanted, for the current event; changed to the one found
 * @cache: the event's slab cache, if @key names one
 *
 * Context: Any, under the guard.
 * Return: That site; or, for want of room, one without task owners, one of the
 * unknown stack, or NULL.
 */
struct memalloc_site *memalloc_attribution_make(struct memalloc_ledger *ledger,
						struct memalloc_site_key *key,
						const struct kmem_cache *cache)
{
	struct memalloc_site_facts facts = {};
	struct memalloc_site *site;

	if (key->allocator == MEMALLOC_SLAB) {
		facts.cache = memalloc_labels_intern(
			&ledger->labels, memalloc_cache_name(cache));
		facts.reclaimable = memalloc_cache_is_reclaimable(cache);
	}

	site = intern(ledger, key, facts);
	if (!site && (key->cgroup_id || key->comm[0])) {
		key->cgroup_id = 0;
		memset(key->comm, 0, sizeof(key->comm));
		key->flags |= MEMALLOC_SITE_OWNERS_LOST;
		site = intern(ledger, key, facts);
	}
	if (!site && key->stack->shown->depth) {
		key->stack = memalloc_stacks_stub(
			&ledger->stacks,
			&(struct memalloc_trace){ .frames = key->stack->frames,
						  .depth = key->stack->depth });
		site = intern(ledger, key, facts);
	}
	if (!site) {
		key->stack = ledger->stacks.unknown;
		site = intern(ledger, key, facts);
	}
	if (key->allocator == MEMALLOC_PAGE && !READ_ONCE(key->stack->of_pages))
		ask_for_class(ledger, key->stack);
	return site;
}
