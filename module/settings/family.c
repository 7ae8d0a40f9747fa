// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a process's descendants through their forks. Walking up the parents at
 * each event would cost more, and would lose a daemon once it is orphaned.
 */
#include <linux/sched/signal.h>
#include <linux/threads.h>
#include <trace/events/sched.h>

#include "base/budget.h"
#include "settings/family.h"

#define MEMBERS_BYTES (PID_MAX_LIMIT / BITS_PER_BYTE)

/* Context: the parent, before the child first runs. */
static void probe_fork(void *data, struct task_struct *parent,
		       struct task_struct *child)
{
	struct memalloc_family *family = data;

	/*
	 * The id may be that of a member that has exited, so clear the bit for a child
	 * of any other process.
	 */
	if (thread_group_leader(child))
		assign_bit(child->tgid, family->members,
			   memalloc_family_has(family, parent));
}

static bool descends(struct task_struct *task, const struct pid *root)
{
	for (; task->pid; task = rcu_dereference(task->real_parent)) {
		if (task_tgid(task) == root)
			return true;
		/* A released task's parent pointer is no longer kept valid. */
		if (!pid_alive(task))
			break;
	}
	return false;
}

static void add_living(struct memalloc_family *family)
{
	struct task_struct *task;

	rcu_read_lock();
	for_each_process(task) {
		if (descends(task, family->root))
			set_bit(task->tgid, family->members);
	}
	rcu_read_unlock();
}

static void release(struct kref *users)
{
	struct memalloc_family *family =
		container_of(users, struct memalloc_family, users);

	memalloc_tracepoint_detach(&family->forks);
	memalloc_tracepoint_quiesce();
	memalloc_budget_free(&memalloc_budget, family->members, MEMBERS_BYTES);
	memalloc_budget_free(&memalloc_budget, family, sizeof(*family));
}

/**
 * memalloc_family_create() - start following a process's descendants
 * @root: the process, which the caller keeps a reference to
 *
 * Context: Process. Sleeps.
 * Return: The family, or an error pointer.
 */
struct memalloc_family *memalloc_family_create(const struct pid *root)
{
	static const struct memalloc_tracepoint forks =
		MEMALLOC_TRACEPOINT(sched_process_fork, probe_fork);
	struct memalloc_family *family =
		memalloc_budget_alloc(&memalloc_budget, sizeof(*family));
	int err = -ENOMEM;

	if (!family)
		return ERR_PTR(err);
	kref_init(&family->users);
	family->root = root;
	family->forks = forks;
	family->members =
		memalloc_budget_alloc(&memalloc_budget, MEMBERS_BYTES);
	if (family->members)
		err = memalloc_tracepoint_attach(&family->forks, family);
	if (err) {
		memalloc_family_put(family);
		return ERR_PTR(err);
	}
	add_living(family);
	return family;
}

/**
 * memalloc_family_put() - drop a reference
 * @family: the family, or NULL
 *
 * Context: Process. May sleep.
 */
void memalloc_family_put(struct memalloc_family *family)
{
	if (family)
		kref_put(&family->users, release);
}
