// SPDX-License-Identifier: GPL-2.0
/* Keeps the records of the processes and threads that a session follows. */
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "heap/processes.h"

static struct heap_process *find(struct heap_processes *followed,
				 const void *key)
{
	struct heap_process *process;

	lockdep_assert_held(&followed->lock);
	hash_for_each_possible(followed->by_key, process, by_key,
			       (unsigned long)key)
		if (process->key == key)
			break;
	return process;
}

/**
 * memalloc_heap_processes_find() - look a record up
 * @followed: the session's processes
 * @key: as in struct heap_process
 *
 * Every task of the host comes here, and nearly all find their bucket empty.
 *
 * Context: Task. Does not sleep.
 * Return: The record or NULL. The current process's lasts until this thread exits.
 */
struct heap_process *
memalloc_heap_processes_find(struct heap_processes *followed, const void *key)
{
	struct heap_process *process;

	if (hlist_empty(&followed->by_key[hash_min(
		    (unsigned long)key, HASH_BITS(followed->by_key))]))
		return NULL;
	raw_spin_lock(&followed->lock);
	process = find(followed, key);
	raw_spin_unlock(&followed->lock);
	return process;
}

/**
 * memalloc_heap_processes_add() - make a record, as yet without an address space
 * @followed: the session's processes
 * @key: as in struct heap_process
 * @task: one of the process's threads
 *
 * Context: Task, under @followed's lock.
 * Return: The record, -EEXIST or -ENOMEM.
 */
struct heap_process *
memalloc_heap_processes_add(struct heap_processes *followed, const void *key,
			    struct task_struct *task)
{
	unsigned int i = 0;

	if (find(followed, key))
		return ERR_PTR(-EEXIST);
	while (i < followed->limit && followed->records[i].key)
		i++;
	if (i == HEAP_PROCESSES_MAX)
		return ERR_PTR(-ENOMEM);
	if (i == followed->limit)
		WRITE_ONCE(followed->limit, i + 1);
	followed->records[i].key = key;
	followed->records[i].pid = task_tgid(task);
	hash_add(followed->by_key, &followed->records[i].by_key,
		 (unsigned long)key);
	return &followed->records[i];
}

/* Context: Task, under the lock. None of its threads may be in a probe's handler. */
void memalloc_heap_processes_remove(struct heap_process *process)
{
	hash_del(&process->by_key);
	process->key = NULL;
	WRITE_ONCE(process->mm, NULL);
	process->old_mm = NULL;
	process->probed_mm = NULL;
	process->announced = false;
	atomic_set(&process->stack_ids, 0);
}

/* Context: Process. May sleep. Gives the current thread a record; NULL at the cap. */
struct heap_thread *
memalloc_heap_processes_add_thread(struct heap_processes *followed,
				   struct heap_process *process)
{
	struct heap_thread *thread =
		memalloc_budget_alloc(followed->budget, sizeof(*thread));

	if (!thread)
		return NULL;
	thread->task = current;
	thread->process = process;
	thread->number = heap_process_number(followed, process);
	thread->random = get_random_u64() | 1;
	raw_spin_lock(&followed->lock);
	hash_add_rcu(followed->threads, &thread->by_task,
		     (unsigned long)current);
	raw_spin_unlock(&followed->lock);
	return thread;
}

/* Context: Task. Does not sleep. Drops the current thread's record, if it has one. */
void memalloc_heap_processes_end_thread(struct heap_processes *followed)
{
	struct heap_thread *thread = heap_current_thread(followed);

	if (!thread)
		return;
	raw_spin_lock(&followed->lock);
	hash_del_rcu(&thread->by_task);
	raw_spin_unlock(&followed->lock);
	llist_add(&thread->in_ended, &followed->ended_threads);
	queue_work(system_long_wq, &followed->reap);
}

static void reap_threads(struct work_struct *work)
{
	struct heap_processes *followed =
		container_of(work, struct heap_processes, reap);
	struct llist_node *ended = llist_del_all(&followed->ended_threads);
	struct heap_thread *thread, *next;

	synchronize_rcu();
	llist_for_each_entry_safe(thread, next, ended, in_ended)
		memalloc_budget_free(followed->budget, thread, sizeof(*thread));
}

/**
 * memalloc_heap_processes_use() - whether a followed process runs in @mm
 * @followed: the session's processes
 * @mm: an address space that maps a probed file
 *
 * Context: Task.
 * Return: true if @mm is to have breakpoints.
 */
bool memalloc_heap_processes_use(struct heap_processes *followed,
				 const struct mm_struct *mm)
{
	struct heap_process *process;
	unsigned int i;

	/* exec maps the program and its loader before the tracepoint fires. */
	if (mm == current->mm) {
		process =
			memalloc_heap_processes_find(followed, current->signal);
		if (process && READ_ONCE(process->old_mm) != mm) {
			WRITE_ONCE(process->probed_mm, mm);
			return true;
		}
	}
	for (i = 0; i < READ_ONCE(followed->limit); i++)
		if (READ_ONCE(followed->records[i].mm) == mm)
			return true;
	return false;
}

/* Context: Process. To be put; or NULL. The first thread may have left the others. */
struct mm_struct *memalloc_heap_processes_get_mm(struct task_struct *task)
{
	struct mm_struct *mm = NULL;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread) {
		mm = get_task_mm(thread);
		if (mm)
			break;
	}
	rcu_read_unlock();
	return mm;
}

/**
 * memalloc_heap_processes_visit_mms() - look at each probed process's mappings
 * @followed: the session's processes
 * @visit: called for each address space, which it may lock
 * @data: passed to @visit
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_processes_visit_mms(struct heap_processes *followed,
				       void (*visit)(struct mm_struct *mm,
						     void *data),
				       void *data)
{
	unsigned int i;

	for (i = 0; i < READ_ONCE(followed->limit); i++) {
		const struct heap_process *process = &followed->records[i];
		struct task_struct *task = NULL;
		struct mm_struct *mm;

		raw_spin_lock(&followed->lock);
		if (READ_ONCE(process->mm))
			task = get_pid_task(process->pid, PIDTYPE_PID);
		raw_spin_unlock(&followed->lock);
		if (!task)
			continue;
		mm = memalloc_heap_processes_get_mm(task);
		put_task_struct(task);
		if (mm) {
			visit(mm, data);
			mmput(mm);
		}
		cond_resched();
	}
}

/* Context: Process. The @followed must be zeroed. */
void memalloc_heap_processes_init(struct heap_processes *followed,
				  struct memalloc_budget *budget)
{
	raw_spin_lock_init(&followed->lock);
	INIT_WORK(&followed->reap, reap_threads);
	followed->budget = budget;
}

/* Context: Process. Sleeps. No hook or probe may be able to reach them any more. */
void memalloc_heap_processes_destroy(struct heap_processes *followed)
{
	struct heap_thread *thread;
	struct hlist_node *after;
	unsigned int bucket;

	flush_work(&followed->reap);
	hash_for_each_safe(followed->threads, bucket, after, thread, by_task)
		memalloc_budget_free(followed->budget, thread, sizeof(*thread));
}
