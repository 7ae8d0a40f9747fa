// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Knows the kernel's habits by the names of its functions. Each entry is either
 * bounded, in time or in number, or is bookkeeping for something else, whose own
 * leak is still reported.
 */
#include "model/excuses.h"

#include "base/alloc.h"
#include "base/units.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* A timer may fire late, and a collector come round later still. */
#define TIMER_SLACK_S 15

static const struct habit {
	const char *what;
	const char *const *functions;
	/* Unless NULL, the stack has one of these as well. */
	const char *const *callers;
	/* Each is 0 for no limit. */
	unsigned int lifetime_s;
	unsigned int objects_per_cpu;
} habits[] = {
	{ "records of vmalloc addresses, which are purged lazily",
	  NAMES("alloc_vmap_area") },
	{ "the slab allocator's records of its own pages",
	  NAMES("memcg_alloc_page_obj_cgroups", "memcg_alloc_slab_cgroups",
		"alloc_slab_obj_exts", "alloc_empty_sheaf",
		"__alloc_empty_sheaf") },
	/* A closed socket's state, and the records that reserve its port. */
	{ "TCP sockets in TIME_WAIT, which expire in a minute",
	  NAMES("inet_twsk_alloc", "__inet_hash_connect", "__inet_inherit_port",
		"__inet_bhash2_update_saddr", "inet_csk_get_port"),
	  .lifetime_s = 60 },
	{ "tracked connections, which expire two minutes after they close",
	  NAMES("__nf_conntrack_alloc", "nf_ct_ext_add"), .lifetime_s = 120 },
	{ "page tables of the direct map, which it splits once and keeps",
	  NAMES("__change_page_attr_set_clr") },
	{ "thread stacks that each CPU keeps for reuse",
	  NAMES("__vmalloc_node_range", "__vmalloc_node_range_noprof"),
	  NAMES("dup_task_struct", "copy_process"), .objects_per_cpu = 2 },
};

const char *excuses_find(const struct stack *stack, const struct counts *counts,
			 uint64_t cpus)
{
	for (size_t i = 0; i < ARRAY_SIZE(habits); i++) {
		const struct habit *habit = &habits[i];
		uint64_t lifetime_ms =
			(habit->lifetime_s + TIMER_SLACK_S) * MS_PER_SECOND;

		if ((habit->lifetime_s && counts->oldest_ms > lifetime_ms) ||
		    (habit->objects_per_cpu &&
		     counts->objects > habit->objects_per_cpu * cpus))
			continue;
		if (stack_has_any(stack, habit->functions) &&
		    (!habit->callers || stack_has_any(stack, habit->callers)))
			return habit->what;
	}
	return NULL;
}

bool excuses_is_part_of_page(const struct stack *stack)
{
	return stack_has_function(stack, "alloc_buffer_head");
}

bool excuses_is_part_of_inode(const struct stack *stack)
{
	return stack_has_any(stack,
			     NAMES("inode_init_always", "inode_init_always_gfp",
				   "ext4_inode_attach_jinode",
				   "locks_get_lock_context", "ovl_alloc_entry",
				   "ovl_cache_get"));
}

bool excuses_is_part_of_cgroup(const struct stack *stack)
{
	return stack_has_function(stack, "cgroup_mkdir");
}

bool excuses_is_held_by_process(const struct stack *stack)
{
	return stack_has_any(stack,
			     NAMES("alloc_empty_file", "copy_process",
				   "vm_area_alloc", "vm_area_dup",
				   "pte_alloc_one", "ep_insert",
				   "do_timer_create", "inotify_new_watch"));
}

bool excuses_is_echo(const struct old_freed *freed)
{
	const struct stack *stack = freed->by;

	if (!stack || !stack->depth)
		return false;
	/* The pages under objects that are counted by themselves. */
	if (freed->allocator == ALLOCATOR_PAGE)
		return stack_has_any(stack, NAMES("__free_slab", "discard_slab",
						  "free_slab", "kmem_freepages",
						  "kfree", "vfree", "__vunmap",
						  "pcpu_balance_workfn",
						  "free_large_kmalloc"));
	/* vfree() passes more than one hook. */
	if (freed->allocator == ALLOCATOR_VMALLOC)
		return stack_has_any(stack, NAMES("remove_vm_area", "free_work",
						  "delayed_vfree_work"));
	/* kfree_rcu() was counted when it was called. */
	return stack_has_any(stack, NAMES("kfree_rcu_work", "kfree_rcu_monitor",
					  "kvfree_rcu_bulk", "kvfree_rcu_list",
					  "kvfree_rcu_cb"));
}
