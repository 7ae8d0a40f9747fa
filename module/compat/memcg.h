/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup that a worker or an interrupt allocates for. */
#ifndef MEMALLOC_COMPAT_MEMCG_H
#define MEMALLOC_COMPAT_MEMCG_H

#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

/*
 * Returns the cgroup given to set_active_memcg(), whose caller keeps it alive; or
 * NULL if there is none. The root cgroup is never charged, so it gives NULL too.
 * Call this with preemption off.
 */
static __always_inline struct cgroup *compat_charged_cgroup(bool is_task)
{
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg = NULL;

	if (likely(is_task))
		memcg = current->active_memcg;
#ifdef HAVE_INTERRUPT_MEMCG
	else
		memcg = this_cpu_read(int_active_memcg);
#endif
	if (unlikely(memcg) && memcg->css.parent)
		return memcg->css.cgroup;
#endif
	return NULL;
}

#endif /* MEMALLOC_COMPAT_MEMCG_H */
