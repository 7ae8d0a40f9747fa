// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a tree of processes and keeps their sums. Its roots are the programs
 * that the meter's owner starts, each from its exec.
 */
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>

#include "meters/peak/tree.h"

static void raise_to(u64 *peak, u64 value)
{
	if (value > *peak)
		*peak = value;
}

static struct memalloc_peak_process *find_current(struct memalloc_meter *meter)
{
	lockdep_assert_held(&meter->lock);
	if (meter->state != MEMALLOC_METER_RUNNING)
		return NULL;
	return memalloc_slots_find(&meter->slots, current->tgid);
}

/* A lockless test, so that other processes never take the lock. */
static bool may_be_followed(const struct memalloc_meter *meter)
{
	return memalloc_slots_may_hold(&meter->slots, current->tgid);
}

static struct memalloc_peak_process *follow(struct memalloc_peak_tree *tree,
					    struct task_struct *task)
{
	struct memalloc_peak_process *process;

	process = memalloc_slots_add(&tree->meter.slots, task->tgid);
	if (!process) {
		tree->totals.missed++;
		return NULL;
	}
	tree->totals.processes++;
	process->row.pid = memalloc_meter_pid(&tree->meter, task_tgid(task));
	INIT_LIST_HEAD(&process->sharers);
	return process;
}

/* Stacks grow without a system call, so sizes are read and not summed. */
static void measure(struct memalloc_peak_tree *tree,
		    struct memalloc_peak_process *process, struct mm_struct *mm)
{
	struct memalloc_peak_totals *totals = &tree->totals;
	struct memalloc_peak_process *sharer;
	u64 bytes;

	if (!mm)
		return;
	bytes = (u64)READ_ONCE(mm->total_vm) << PAGE_SHIFT;
	totals->tree_bytes += bytes - process->space_bytes;
	raise_to(&totals->tree_peak_bytes, totals->tree_bytes);
	process->space_bytes = bytes;
	list_for_each_entry(sharer, &process->sharers, sharers)
		sharer->space_bytes = bytes;

	raise_to(&process->row.resident_peak_bytes, (u64)get_mm_hiwater_rss(mm)
							    << PAGE_SHIFT);
}

static void leave_space(struct memalloc_peak_tree *tree,
			struct memalloc_peak_process *process)
{
	if (list_empty(&process->sharers))
		tree->totals.tree_bytes -= process->space_bytes;
	list_del_init(&process->sharers);
	process->space_bytes = 0;
}

static void add_child(struct memalloc_peak_tree *tree,
		      struct memalloc_peak_process *parent,
		      struct task_struct *task)
{
	struct memalloc_peak_process *child = follow(tree, task);

	measure(tree, parent, current->mm);
	if (!child)
		return;
	memcpy(child->row.comm, parent->row.comm, TASK_COMM_LEN);
	if (task->mm == current->mm) {
		list_add(&child->sharers, &parent->sharers);
		child->space_bytes = parent->space_bytes;
	}
	measure(tree, child, task->mm);
}

/**
 * memalloc_tree_forked() - the current task made a process or a thread
 * @tree: the tree
 * @child: the new task, which has not yet run
 *
 * Context: A tracepoint.
 */
void memalloc_tree_forked(struct memalloc_peak_tree *tree,
			  struct task_struct *child)
{
	struct memalloc_meter *meter = &tree->meter;
	struct memalloc_peak_process *parent;
	unsigned long flags;

	if (same_thread_group(child, current) || !may_be_followed(meter))
		return;
	raw_spin_lock_irqsave(&meter->lock, flags);
	parent = find_current(meter);
	if (parent)
		add_child(tree, parent, child);
	raw_spin_unlock_irqrestore(&meter->lock, flags);
}

static void begin_program(struct memalloc_peak_tree *tree,
			  struct memalloc_peak_process *process)
{
	if (process->has_run)
		memalloc_meter_queue(&tree->meter, &process->row);
	leave_space(tree, process);

	process->row = (struct memalloc_peak_row){ .pid = process->row.pid };
	memcpy(process->row.comm, current->comm, TASK_COMM_LEN - 1);
	process->sum_bytes = 0;
	process->lowest_brk = 0;
	process->highest_brk = 0;
	process->has_run = true;
	measure(tree, process, current->mm);
}

static bool is_child_of_owner(const struct memalloc_meter *meter)
{
	bool is_child;

	rcu_read_lock();
	is_child = task_tgid(rcu_dereference(current->real_parent)) ==
		   meter->owner;
	rcu_read_unlock();
	return is_child;
}

/**
 * memalloc_tree_executed() - the current task began a new program
 * @tree: the tree
 *
 * Context: A tracepoint.
 */
void memalloc_tree_executed(struct memalloc_peak_tree *tree)
{
	struct memalloc_meter *meter = &tree->meter;
	bool is_root = is_child_of_owner(meter);
	struct memalloc_peak_process *process;
	unsigned long flags;

	if (!is_root && !may_be_followed(meter))
		return;
	raw_spin_lock_irqsave(&meter->lock, flags);
	process = find_current(meter);
	if (!process && is_root && meter->state == MEMALLOC_METER_RUNNING)
		process = follow(tree, current);
	if (process)
		begin_program(tree, process);
	raw_spin_unlock_irqrestore(&meter->lock, flags);
}

static void apply(struct memalloc_peak_totals *totals,
		  struct memalloc_peak_process *process,
		  const struct memalloc_mapping_call *call)
{
	struct memalloc_peak_row *row = &process->row;

	process->has_run = true;
	process->sum_bytes += call->change_bytes;
	if (process->sum_bytes > 0)
		raise_to(&row->mapped_peak_bytes, process->sum_bytes);
	if (call->brk) {
		process->lowest_brk =
			min_not_zero(process->lowest_brk, call->brk);
		process->highest_brk = max(process->highest_brk, call->brk);
		row->brk_span_bytes =
			process->highest_brk - process->lowest_brk;
	}
	raise_to(&totals->mapped_peak_bytes, row->mapped_peak_bytes);
	raise_to(&totals->brk_span_bytes, row->brk_span_bytes);
}

/**
 * memalloc_tree_called() - the current task's mappings changed, or are about to go
 * @tree: the tree
 * @call: the call that changed it, or NULL only to read its size
 *
 * Context: A tracepoint.
 */
void memalloc_tree_called(struct memalloc_peak_tree *tree,
			  const struct memalloc_mapping_call *call)
{
	struct memalloc_meter *meter = &tree->meter;
	struct memalloc_peak_process *process;
	unsigned long flags;

	if (!may_be_followed(meter))
		return;
	raw_spin_lock_irqsave(&meter->lock, flags);
	process = find_current(meter);
	if (process) {
		if (call)
			apply(&tree->totals, process, call);
		measure(tree, process, current->mm);
	}
	raw_spin_unlock_irqrestore(&meter->lock, flags);
}

static void retire(struct memalloc_peak_tree *tree,
		   struct memalloc_peak_process *process)
{
	memalloc_meter_queue(&tree->meter, &process->row);
	leave_space(tree, process);
	memalloc_slots_remove(&tree->meter.slots, &process->slot);
}

/**
 * memalloc_tree_exited() - the current thread is exiting
 * @tree: the tree
 *
 * Context: A tracepoint.
 */
void memalloc_tree_exited(struct memalloc_peak_tree *tree)
{
	struct memalloc_meter *meter = &tree->meter;
	struct memalloc_peak_process *process;
	unsigned long flags;

	/* Several threads may see none left. Only the first finds the entry. */
	if (atomic_read(&current->signal->live) || !may_be_followed(meter))
		return;
	raw_spin_lock_irqsave(&meter->lock, flags);
	process = find_current(meter);
	if (process)
		retire(tree, process);
	raw_spin_unlock_irqrestore(&meter->lock, flags);
}

/**
 * memalloc_tree_abandon() - give the processes that outlive the meter a row
 * @tree: a tree whose meter has stopped
 *
 * Context: Process. May sleep.
 */
void memalloc_tree_abandon(struct memalloc_peak_tree *tree)
{
	struct memalloc_meter *meter = &tree->meter;
	struct memalloc_peak_process *process;
	unsigned int i;

	for (i = 0; i < meter->slots.touched; i++) {
		raw_spin_lock_irq(&meter->lock);
		process = memalloc_slots_at(&meter->slots, i);
		if (process) {
			process->row.running = true;
			retire(tree, process);
		}
		raw_spin_unlock_irq(&meter->lock);
		cond_resched();
	}
}
