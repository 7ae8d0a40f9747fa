/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_SETTINGS_FILTER_H
#define MEMALLOC_SETTINGS_FILTER_H

#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "compat/memcg.h"
#include "settings/family.h"
#include "tables/roles.h"

#define MEMALLOC_OWNER_CGROUP BIT(0)
#define MEMALLOC_OWNER_COMMAND BIT(1)

#define MEMALLOC_FREES_OF_MAX 16
#define MEMALLOC_FREES_OF_ALL U32_MAX
#define MEMALLOC_CACHE_MATCHES 256

/**
 * struct memalloc_filter - which allocations to record, and in what detail
 * @pid: only this process; a reference is held
 * @family: in place of @pid, its descendants too; a reference is held
 * @cgroup: only tasks in or below this; a reference is held
 * @comm: only tasks of this name, unless it is empty
 * @per_event: a size filter, a cache filter or sampling must examine each event
 * @min_size: the least bytes
 * @max_size: the most, or zero for no limit
 * @sample_bytes: the mean bytes between samples, or zero
 * @statistics: MEMALLOC_KMEM_*, of tracker/kmem.h
 * @caches: only this cache: its names, each with its NUL, and then an empty one
 * @owners: MEMALLOC_OWNER_*
 * @user_pages: whether to record page cache and anonymous pages
 * @page_cache: whether to record page cache, even without @user_pages
 * @old_frees: whether to count the frees of what has no record
 * @frees_of: record who frees the objects of these stacks; ended by zero
 * @cache_matches: recent results of comparing a cache's name with @caches
 *
 * Once hooks can see a filter, nothing in it changes but @cache_matches.
 */
struct memalloc_filter {
	struct pid *pid;
	struct memalloc_family *family;
	struct cgroup *cgroup;
	char comm[TASK_COMM_LEN];
	bool per_event;
	u64 min_size;
	u64 max_size;
	u32 sample_bytes;
	u32 statistics;
	u32 owners;
	u32 user_pages;
	u32 page_cache;
	u32 old_frees;
	u32 frees_of[MEMALLOC_FREES_OF_MAX + 1];
	char caches[1024];
	unsigned long cache_matches[MEMALLOC_CACHE_MATCHES];
};

void memalloc_filter_copy(struct memalloc_filter *to,
			  const struct memalloc_filter *from);
void memalloc_filter_release(struct memalloc_filter *filter);
int memalloc_filter_set_pid(struct memalloc_filter *filter, pid_t number);
int memalloc_filter_set_children(struct memalloc_filter *filter, bool wanted);
int memalloc_filter_set_cgroup(struct memalloc_filter *filter,
			       const char *path);
int memalloc_filter_set_cache(struct memalloc_filter *filter, const char *name);
void memalloc_filter_seal(struct memalloc_filter *filter);
void memalloc_filter_seed(u64 seed);

bool memalloc_filter_wants_owner(const struct memalloc_filter *filter);
bool memalloc_filter_wants_cache(struct memalloc_filter *filter,
				 const struct kmem_cache *cache);
bool memalloc_filter_wants_frees(const struct memalloc_filter *filter,
				 u32 stack);

static inline bool memalloc_filter_by_task(const struct memalloc_filter *filter)
{
	return filter->pid || filter->cgroup || filter->comm[0];
}

/* With preemption off. It makes no call, so that a probe needs no frame. */
static __always_inline bool
memalloc_filter_wants_process(const struct memalloc_filter *filter)
{
	if (filter->family)
		return memalloc_family_has(filter->family, current);
	return !filter->pid || task_tgid(current) == filter->pid;
}

/* With preemption off. */
static inline bool
memalloc_filter_wants_task(const struct memalloc_filter *filter)
{
	return !memalloc_filter_by_task(filter) ||
	       (memalloc_filter_wants_process(filter) &&
		memalloc_filter_wants_owner(filter));
}

static inline bool
memalloc_filter_wants_size(const struct memalloc_filter *filter, size_t size)
{
	/* A max_size of 0 means no limit: less one, it wraps to the maximum. */
	return size >= filter->min_size && size - 1 <= filter->max_size - 1;
}

static inline bool
memalloc_filter_wants_class(const struct memalloc_filter *filter,
			    enum memalloc_class class)
{
	if (class == MEMALLOC_CLASS_PAGE_CACHE)
		return filter->user_pages || filter->page_cache;
	return filter->user_pages || class != MEMALLOC_CLASS_USER;
}

/*
 * One allocation in N is taken and stands for N, where N is sample_bytes divided
 * by its size. Each draw is independent, so estimates are unbiased whatever the
 * pattern of allocations; and N is whole, so they need no rounding.
 */
static __always_inline u32 memalloc_filter_weight(u32 sample_bytes, size_t size)
{
	return size - 1 < sample_bytes ? sample_bytes / (u32)size : 1;
}

DECLARE_PER_CPU(u64, memalloc_filter_random);

/* A random number below @weight. An interrupt or a preemption may repeat one. */
static __always_inline u32 memalloc_filter_pick(u32 weight)
{
	/* A linear congruential generator, whose high bits are the random ones. */
	u64 random =
		raw_cpu_read(memalloc_filter_random) * 6364136223846793005ULL +
		1;

	raw_cpu_write(memalloc_filter_random, random);
	return (random >> 32) * weight >> 32;
}

/* True one time in @weight. */
static __always_inline bool memalloc_filter_draw(u32 weight)
{
	return !memalloc_filter_pick(weight);
}

#ifdef CONFIG_CGROUPS
/*
 * With preemption off: the task's cgroup in the hierarchy that controls memory.
 * That is version 2's, unless the controller is mounted as version 1.
 */
static __always_inline struct cgroup *memalloc_task_cgroup(void)
{
	/* The usual accessor wants rcu_read_lock() itself. */
	struct css_set *set = rcu_dereference_sched(current->cgroups);

#ifdef CONFIG_MEMCG
	if (!cgroup_subsys_on_dfl(memory_cgrp_subsys))
		return set->subsys[memory_cgrp_id]->cgroup;
#endif
	return set->dfl_cgrp;
}

/*
 * With preemption off: the cgroup that the kernel charges on another's behalf, or
 * else the task's own. NULL in an interrupt that charges none. @is_task is
 * in_task().
 */
static __always_inline struct cgroup *memalloc_owning_cgroup(bool is_task)
{
	struct cgroup *charged = compat_charged_cgroup(is_task);

	if (unlikely(charged || !is_task))
		return charged;
	return memalloc_task_cgroup();
}
#endif

#endif /* MEMALLOC_SETTINGS_FILTER_H */
