// SPDX-License-Identifier: GPL-2.0
/* Resolves a filter's process, cgroup and cache, and matches events to it. */
#include <linux/pid.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "settings/filter.h"
#include "slab/caches.h"

DEFINE_PER_CPU(u64, memalloc_filter_random);

#ifdef CONFIG_CGROUPS
static void hold_cgroup(struct cgroup *cgroup)
{
	if (cgroup)
		css_get(&cgroup->self);
}

static void drop_cgroup(struct cgroup *cgroup)
{
	if (cgroup)
		cgroup_put(cgroup);
}

/* Takes a reference to the child, if there is one. */
static struct cgroup *find_child(struct cgroup *parent, const char *name)
{
	struct kernfs_node *node = kernfs_find_and_get(parent->kn, name);
	struct cgroup *child = NULL;

	/* node->priv is cleared a grace period before the cgroup is freed. */
	rcu_read_lock();
	if (node && kernfs_type(node) == KERNFS_DIR)
		child = READ_ONCE(node->priv);
	if (child && !css_tryget_online(&child->self))
		child = NULL;
	rcu_read_unlock();
	kernfs_put(node);
	return child;
}

/* cgroup_get_from_path() only searches the v2 hierarchy, so walk v1's here. */
static struct cgroup *find_cgroup(const char *path)
{
	char *copy, *rest, *name;
	struct cgroup *cgroup, *parent;

	preempt_disable();
	cgroup = &memalloc_task_cgroup()->root->cgrp;
	if (cgroup->root == &cgrp_dfl_root || !css_tryget_online(&cgroup->self))
		cgroup = NULL;
	preempt_enable();
	if (!cgroup)
		return cgroup_get_from_path(path);

	copy = kstrdup(path, GFP_KERNEL);
	for (rest = copy; cgroup && (name = strsep(&rest, "/"));) {
		if (!*name)
			continue;
		parent = cgroup;
		cgroup = find_child(parent, name);
		cgroup_put(parent);
	}
	if (!copy) {
		cgroup_put(cgroup);
		return ERR_PTR(-ENOMEM);
	}
	kfree(copy);
	return cgroup ?: ERR_PTR(-ENOENT);
}

static bool in_cgroup(struct cgroup *cgroup)
{
	struct cgroup *owner = memalloc_owning_cgroup(in_task());

	return owner && cgroup_is_descendant(owner, cgroup);
}
#else
static void hold_cgroup(struct cgroup *cgroup)
{
}

static void drop_cgroup(struct cgroup *cgroup)
{
}

static struct cgroup *find_cgroup(const char *path)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static bool in_cgroup(struct cgroup *cgroup)
{
	return false;
}
#endif

/**
 * memalloc_filter_copy() - make a filter that can be changed
 * @to: overwritten; to be released
 * @from: any filter
 *
 * Context: Process.
 */
void memalloc_filter_copy(struct memalloc_filter *to,
			  const struct memalloc_filter *from)
{
	memcpy(to, from, offsetof(struct memalloc_filter, cache_matches));
	memset(to->cache_matches, 0, sizeof(to->cache_matches));
	get_pid(to->pid);
	hold_cgroup(to->cgroup);
	if (to->family)
		kref_get(&to->family->users);
}

/**
 * memalloc_filter_release() - drop what a filter holds
 * @filter: one that no hook can see
 *
 * Context: Process. May sleep.
 */
void memalloc_filter_release(struct memalloc_filter *filter)
{
	memalloc_family_put(filter->family);
	drop_cgroup(filter->cgroup);
	put_pid(filter->pid);
}

/**
 * memalloc_filter_set_pid() - filter by one process
 * @filter: one that no hook can see
 * @number: the pid of the process or of one of its threads, in the caller's
 *	namespace; or -1
 *
 * The filter holds the process's identity, so a reused number does not match.
 *
 * Context: Process.
 * Return: 0 or -ESRCH.
 */
int memalloc_filter_set_pid(struct memalloc_filter *filter, pid_t number)
{
	struct task_struct *task;
	struct pid *pid = NULL;

	if (number >= 0) {
		rcu_read_lock();
		task = pid_task(find_vpid(number), PIDTYPE_PID);
		if (task)
			pid = get_task_pid(task, PIDTYPE_TGID);
		rcu_read_unlock();
		if (!pid)
			return -ESRCH;
	}
	if (pid != filter->pid) {
		memalloc_family_put(filter->family);
		filter->family = NULL;
	}
	put_pid(filter->pid);
	filter->pid = pid;
	return 0;
}

/**
 * memalloc_filter_set_children() - include the process's descendants, or not
 * @filter: one that no hook can see, with its process set
 * @wanted: whether to
 *
 * Context: Process. Sleeps.
 * Return: 0, or why forks cannot be followed.
 */
int memalloc_filter_set_children(struct memalloc_filter *filter, bool wanted)
{
	struct memalloc_family *family = NULL;

	if (wanted && filter->family)
		return 0;
	if (wanted && filter->pid)
		family = memalloc_family_create(filter->pid);
	if (IS_ERR(family))
		return PTR_ERR(family);
	memalloc_family_put(filter->family);
	filter->family = family;
	return 0;
}

/**
 * memalloc_filter_set_cgroup() - filter by one cgroup and those below it
 * @filter: one that no hook can see
 * @path: in the hierarchy that controls memory; or empty
 *
 * Context: Process. May sleep.
 * Return: 0, or why there is no such cgroup.
 */
int memalloc_filter_set_cgroup(struct memalloc_filter *filter, const char *path)
{
	struct cgroup *cgroup = *path ? find_cgroup(path) : NULL;

	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	drop_cgroup(filter->cgroup);
	filter->cgroup = cgroup;
	return 0;
}

/**
 * memalloc_filter_set_cache() - filter by one slab cache
 * @filter: one that no hook can see
 * @name: any of its names, though it need not exist yet; or empty
 *
 * Context: Process. Sleeps.
 * Return: 0, -ENOMEM, or -E2BIG if its names do not fit.
 */
int memalloc_filter_set_cache(struct memalloc_filter *filter, const char *name)
{
	memset(filter->caches, 0, sizeof(filter->caches));
	if (!*name)
		return 0;
	return memalloc_cache_list_names(name, filter->caches,
					 sizeof(filter->caches));
}

/**
 * memalloc_filter_seal() - finish a filter, before hooks can see it
 * @filter: the filter
 *
 * Context: Any.
 */
void memalloc_filter_seal(struct memalloc_filter *filter)
{
	filter->per_event = filter->min_size || filter->max_size ||
			    filter->sample_bytes || filter->caches[0];
}

/**
 * memalloc_filter_seed() - restart the sampler
 * @seed: for the same draws each time, or zero for random ones
 *
 * Context: Process.
 */
void memalloc_filter_seed(u64 seed)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(memalloc_filter_random, cpu) =
			seed ? (seed + cpu) * GOLDEN_RATIO_64 :
			       get_random_u64();
}

/**
 * memalloc_filter_wants_owner() - match the context, command and cgroup
 * @filter: one that filters by task
 *
 * Context: Any, with preemption off.
 * Return: true on a match. An interrupt has no task, but may charge a cgroup.
 */
bool memalloc_filter_wants_owner(const struct memalloc_filter *filter)
{
	if (!in_task() && (filter->pid || filter->comm[0]))
		return false;
	if (filter->comm[0] &&
	    strncmp(current->comm, filter->comm, TASK_COMM_LEN))
		return false;
	return !filter->cgroup || in_cgroup(filter->cgroup);
}

/*
 * With RANDOM_KMALLOC_CACHES, kmalloc() is spread over copies of each cache, with
 * names like kmalloc-rnd-07-64. The plain name stands for them all.
 */
static bool is_copy_of(const char *name, const char *plain)
{
	size_t prefix = str_has_prefix(plain, "kmalloc-");
	size_t kind;

	if (!prefix || strncmp(name, plain, prefix))
		return false;
	name += prefix;
	kind = str_has_prefix(name, "rnd-") ?: str_has_prefix(name, "part-");
	name = kind ? strchr(name + kind, '-') : NULL;
	return name && !strcmp(name + 1, plain + prefix);
}

static bool names_cache(const char *names, const char *name)
{
	for (; *names; names += strlen(names) + 1) {
		if (!strcmp(names, name) || is_copy_of(name, names))
			return true;
	}
	return false;
}

/**
 * memalloc_filter_wants_cache() - match a slab cache
 * @filter: one that filters by cache
 * @cache: a live cache, or NULL for a large kmalloc()
 *
 * Context: Any, under the guard.
 * Return: true on a match.
 */
bool memalloc_filter_wants_cache(struct memalloc_filter *filter,
				 const struct kmem_cache *cache)
{
	unsigned long token = memalloc_cache_token(cache) << 2 | 2;
	unsigned long *slot = &filter->cache_matches[hash_long(
		token, ilog2(MEMALLOC_CACHE_MATCHES))];
	unsigned long match = READ_ONCE(*slot);

	/* The cache's token and the result share one word, so no lock is needed. */
	if ((match & ~1UL) != token) {
		match = token |
			names_cache(filter->caches, memalloc_cache_name(cache));
		WRITE_ONCE(*slot, match);
	}
	return match & 1;
}

/**
 * memalloc_filter_wants_frees() - whether to record who frees a stack's objects
 * @filter: the filter
 * @stack: the id of the stack that allocated them
 *
 * Context: Any.
 * Return: true if so.
 */
bool memalloc_filter_wants_frees(const struct memalloc_filter *filter,
				 u32 stack)
{
	const u32 *id;

	for (id = filter->frees_of; *id; id++) {
		if (*id == stack || *id == MEMALLOC_FREES_OF_ALL)
			return true;
	}
	return false;
}
