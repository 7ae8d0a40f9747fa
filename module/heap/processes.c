// SPDX-License-Identifier: GPL-2.0
/* Keeps the records of the processes and threads that a session follows. */
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "heap/processes.h"

/* How many forks and execs may happen before the worker gets to run. */
#define SPARES 128

static void refill_spares(struct work_struct *work)
{
	struct heap_processes *followed =
		container_of(work, struct heap_processes, refill);

	while (READ_ONCE(followed->spare_count) < SPARES) {
		struct heap_process *process;

		process = memalloc_budget_alloc_reserved(
			followed->sites->budget, sizeof(*process));
		if (!process)
			return;
		memalloc_heap_blocks_init(&process->blocks, followed->sites,
					  followed->losses);
		memalloc_heap_ring_init(&process->ring, &process->blocks,
					followed->intake);
		raw_spin_lock(&followed->lock);
		list_add_rcu(&process->in_all, &followed->all);
		llist_add(&process->in_queue, &followed->spares);
		WRITE_ONCE(followed->spare_count, followed->spare_count + 1);
		raw_spin_unlock(&followed->lock);
	}
}

static void free_process(struct heap_processes *followed,
			 struct heap_process *process)
{
	lockdep_assert_held(&followed->walk_lock);
	raw_spin_lock(&followed->lock);
	list_del(&process->in_all);
	raw_spin_unlock(&followed->lock);
	if (process->mm)
		mmdrop(process->mm);
	put_pid(process->pid);
	memalloc_heap_ring_close(&process->ring);
	memalloc_heap_blocks_clear(&process->blocks);
	memalloc_budget_free(followed->sites->budget, process,
			     sizeof(*process));
}

static void close_books(struct heap_process *owner)
{
	memalloc_heap_ring_close(&owner->ring);
	memalloc_heap_blocks_end(&owner->blocks);
}

static void reap_process(struct heap_processes *followed,
			 struct heap_process *process)
{
	struct heap_process *owner = process->owner;

	mmdrop(process->mm);
	process->mm = NULL;
	if (owner != process)
		free_process(followed, process);
	if (!refcount_dec_and_test(&owner->users))
		return;
	close_books(owner);
	if (!owner->keep || memalloc_heap_blocks_empty(&owner->blocks))
		free_process(followed, owner);
}

/* Under the walk lock: its address space, to be put; NULL unless it runs. */
static struct mm_struct *get_mm(const struct heap_process *process)
{
	/* Pairs with the release in memalloc_heap_processes_add(). */
	struct mm_struct *mm = smp_load_acquire(&process->mm);

	return mm && mmget_not_zero(mm) ? mm : NULL;
}

static void scan_unseen(struct heap_processes *followed)
{
	struct heap_process *process;
	struct mm_struct *mm;

	list_for_each_entry_lockless(process, &followed->all, in_all) {
		/* Pairs with the release in on_exec(). */
		if (!smp_load_acquire(&process->needs_scan))
			continue;
		process->needs_scan = false;
		mm = get_mm(process);
		if (mm) {
			memalloc_heap_images_scan(followed->images, mm);
			mmput(mm);
		}
	}
}

static void reap_ended(struct work_struct *work)
{
	struct heap_processes *followed =
		container_of(work, struct heap_processes, reap);
	struct llist_node *processes, *threads;
	struct heap_process *process, *next_process;
	struct heap_thread *thread, *next_thread;

	mutex_lock(&followed->walk_lock);
	scan_unseen(followed);
	processes = llist_del_all(&followed->ended_processes);
	threads = llist_del_all(&followed->ended_threads);
	/* At once, or they would add to the peak of the next program to run. */
	llist_for_each_entry(process, processes, in_queue)
		if (refcount_read(&process->owner->users) == 1)
			close_books(process->owner);
	synchronize_rcu();
	llist_for_each_entry_safe(thread, next_thread, threads, in_queue)
		memalloc_budget_free(followed->sites->budget, thread,
				     sizeof(*thread));
	llist_for_each_entry_safe(process, next_process, processes, in_queue)
		reap_process(followed, process);
	mutex_unlock(&followed->walk_lock);
}

static struct heap_process *find_process(struct heap_processes *followed,
					 const struct signal_struct *signal)
{
	struct heap_process *process;

	rcu_read_lock();
	hash_for_each_possible_rcu(followed->processes, process, by_signal,
				   (unsigned long)signal)
		if (process->signal == signal)
			break;
	rcu_read_unlock();
	return process;
}

/**
 * memalloc_heap_processes_current() - the record of the current process
 * @followed: the session's processes
 *
 * Context: Task.
 * Return: NULL, or a record that lasts until this thread exits or execs.
 */
struct heap_process *
memalloc_heap_processes_current(struct heap_processes *followed)
{
	return find_process(followed, current->signal);
}

/**
 * memalloc_heap_processes_thread() - the record of the current thread
 * @followed: the session's processes
 *
 * Context: Task.
 * Return: NULL, or a record that lasts until this thread exits or execs.
 */
struct heap_thread *
memalloc_heap_processes_thread(struct heap_processes *followed)
{
	const struct task_struct *task = current;
	struct heap_thread *thread;

	rcu_read_lock();
	hash_for_each_possible_rcu(followed->threads, thread, by_task,
				   (unsigned long)task)
		if (thread->task == task)
			break;
	rcu_read_unlock();
	return thread;
}

/**
 * memalloc_heap_processes_add_thread() - give the current thread a record
 * @followed: the session's processes
 * @process: the current process
 *
 * Context: Process. May sleep.
 * Return: The record, or NULL if there is no room.
 */
struct heap_thread *
memalloc_heap_processes_add_thread(struct heap_processes *followed,
				   struct heap_process *process)
{
	struct heap_thread *thread =
		memalloc_budget_alloc(followed->sites->budget, sizeof(*thread));

	if (!thread)
		return NULL;
	thread->task = current;
	thread->process = process;
	thread->random = get_random_u64() | 1;
	raw_spin_lock(&followed->lock);
	hash_add_rcu(followed->threads, &thread->by_task,
		     (unsigned long)current);
	raw_spin_unlock(&followed->lock);
	return thread;
}

/**
 * memalloc_heap_processes_end_thread() - drop the current thread's record
 * @followed: the session's processes
 *
 * Context: Task. Does not sleep.
 */
void memalloc_heap_processes_end_thread(struct heap_processes *followed)
{
	struct heap_thread *thread = memalloc_heap_processes_thread(followed);

	if (!thread)
		return;
	raw_spin_lock(&followed->lock);
	hash_del_rcu(&thread->by_task);
	raw_spin_unlock(&followed->lock);
	llist_add(&thread->in_queue, &followed->ended_threads);
	queue_work(system_long_wq, &followed->reap);
}

/**
 * memalloc_heap_processes_add() - begin to follow a process
 * @followed: the session's processes
 * @task: one of its threads
 * @mm: its address space
 * @sharer: a running process with the same address space, or NULL
 *
 * Context: Task. Does not sleep.
 * Return: Its record; -EEXIST if it has one; -ENOMEM, counted as a loss, if no
 * spare is left.
 */
struct heap_process *
memalloc_heap_processes_add(struct heap_processes *followed,
			    struct task_struct *task, struct mm_struct *mm,
			    struct heap_process *sharer)
{
	struct heap_process *process = ERR_PTR(-ENOMEM);

	rcu_read_lock();
	raw_spin_lock(&followed->lock);
	if (find_process(followed, task->signal)) {
		process = ERR_PTR(-EEXIST);
	} else if (followed->spare_count) {
		WRITE_ONCE(followed->spare_count, followed->spare_count - 1);
		process = llist_entry(llist_del_first(&followed->spares),
				      struct heap_process, in_queue);
		mmgrab(mm);
		/* Pairs with the acquire in get_mm(). */
		smp_store_release(&process->mm, mm);
		process->pid = get_pid(task_tgid(task));
		process->signal = task->signal;
		process->owner = sharer ? sharer->owner : process;
		if (sharer)
			refcount_inc(&process->owner->users);
		else
			refcount_set(&process->users, 1);
		hash_add_rcu(followed->processes, &process->by_signal,
			     (unsigned long)task->signal);
	}
	raw_spin_unlock(&followed->lock);
	rcu_read_unlock();

	queue_work(system_highpri_wq, &followed->refill);
	if (process == ERR_PTR(-ENOMEM))
		heap_lose(followed->losses, MEMALLOC_HEAP_LOST_PROCESSES, 0);
	return process;
}

/**
 * memalloc_heap_processes_end() - stop following a process, if it is followed
 * @followed: the session's processes
 * @signal: its key; none of its threads may be in a probe's handler
 * @may_keep: false if its blocks are to go, as after an exec
 *
 * Context: Task. Does not sleep.
 */
void memalloc_heap_processes_end(struct heap_processes *followed,
				 const struct signal_struct *signal,
				 bool may_keep)
{
	struct heap_process *process;

	if (!find_process(followed, signal))
		return;
	/* Its last two threads may both get here. */
	raw_spin_lock(&followed->lock);
	process = find_process(followed, signal);
	if (process)
		hash_del_rcu(&process->by_signal);
	raw_spin_unlock(&followed->lock);
	if (!process)
		return;
	if (!may_keep)
		process->keep = false;
	llist_add(&process->in_queue, &followed->ended_processes);
	queue_work(system_long_wq, &followed->reap);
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
	unsigned int bucket;
	bool used = false;

	/* exec maps the program and its loader before the tracepoint fires. */
	if (mm == current->mm) {
		process = memalloc_heap_processes_current(followed);
		if (process) {
			WRITE_ONCE(process->probed_mm, mm);
			return true;
		}
	}
	rcu_read_lock();
	hash_for_each_rcu(followed->processes, bucket, process, by_signal)
		used |= process->mm == mm;
	rcu_read_unlock();
	return used;
}

/* Context: Task. Whether the preloaded library is at work in @mm. */
bool memalloc_heap_processes_is_preloaded(struct heap_processes *followed,
					  const struct mm_struct *mm)
{
	struct heap_process *process;
	bool preloaded = false;
	unsigned int bucket;

	rcu_read_lock();
	hash_for_each_rcu(followed->processes, bucket, process, by_signal)
		preloaded |= process->mm == mm &&
			     READ_ONCE(process->owner->is_preloaded);
	rcu_read_unlock();
	return preloaded;
}

/* Context: Process. Sleeps. Brings the counts up to date with the rings and exits. */
void memalloc_heap_processes_drain(struct heap_processes *followed)
{
	struct heap_process *process;

	flush_work(&followed->reap);
	mutex_lock(&followed->walk_lock);
	list_for_each_entry_lockless(process, &followed->all, in_all)
		memalloc_heap_ring_drain(&process->ring);
	mutex_unlock(&followed->walk_lock);
}

/**
 * memalloc_heap_processes_visit() - look at the blocks of every process
 * @followed: the session's processes
 * @visit: called for each block
 * @data: passed to @visit
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_processes_visit(struct heap_processes *followed,
				   heap_block_visitor *visit, void *data)
{
	struct heap_process *process;

	mutex_lock(&followed->walk_lock);
	list_for_each_entry_lockless(process, &followed->all, in_all)
		memalloc_heap_blocks_visit(&process->blocks, visit, data);
	mutex_unlock(&followed->walk_lock);
}

static void count_block(const struct heap_block *block, void *count)
{
	++*(size_t *)count;
}

/* Context: Process. Sleeps. Evicts blocks, to come down to the budget's limit. */
void memalloc_heap_processes_shrink(struct heap_processes *followed)
{
	struct memalloc_eviction eviction;
	struct heap_process *process;
	size_t count = 0;

	memalloc_heap_processes_visit(followed, count_block, &count);
	if (!memalloc_eviction_plan(&eviction, followed->sites->budget, count,
				    sizeof(struct heap_block)))
		return;
	mutex_lock(&followed->walk_lock);
	list_for_each_entry_lockless(process, &followed->all, in_all)
		memalloc_heap_blocks_evict(&process->blocks, &eviction);
	mutex_unlock(&followed->walk_lock);
}

/**
 * memalloc_heap_processes_visit_mms() - look at each running process's mappings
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
	struct heap_process *process;
	struct mm_struct *mm;

	mutex_lock(&followed->walk_lock);
	list_for_each_entry_lockless(process, &followed->all, in_all) {
		mm = get_mm(process);
		if (mm) {
			visit(mm, data);
			mmput(mm);
		}
		cond_resched();
	}
	mutex_unlock(&followed->walk_lock);
}

/**
 * memalloc_heap_processes_list() - name the processes that still run
 * @followed: the session's processes
 * @list: zeroed; gets their ids in the caller's namespace
 *
 * Context: Process.
 */
void memalloc_heap_processes_list(struct heap_processes *followed,
				  struct memalloc_heap_pids *list)
{
	struct heap_process *process;
	unsigned int bucket;

	rcu_read_lock();
	hash_for_each_rcu(followed->processes, bucket, process, by_signal) {
		if (list->count < ARRAY_SIZE(list->pids))
			list->pids[list->count] = pid_vnr(process->pid);
		list->count++;
	}
	rcu_read_unlock();
}

/**
 * memalloc_heap_processes_init() - follow nobody yet
 * @followed: zeroed memory
 * @images: the session's
 * @sites: the session's
 * @losses: the session's
 * @intake: the session's
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_processes_init(struct heap_processes *followed,
				  struct heap_images *images,
				  struct heap_sites *sites,
				  struct heap_losses *losses,
				  struct heap_intake *intake)
{
	raw_spin_lock_init(&followed->lock);
	mutex_init(&followed->walk_lock);
	INIT_LIST_HEAD(&followed->all);
	INIT_WORK(&followed->refill, refill_spares);
	INIT_WORK(&followed->reap, reap_ended);
	followed->images = images;
	followed->sites = sites;
	followed->losses = losses;
	followed->intake = intake;
	refill_spares(&followed->refill);
}

/**
 * memalloc_heap_processes_destroy() - free every record
 * @followed: processes that no hook or probe can reach any more
 *
 * Context: Process. Sleeps.
 */
void memalloc_heap_processes_destroy(struct heap_processes *followed)
{
	struct heap_process *process, *next;
	struct heap_thread *thread;
	struct hlist_node *after;
	unsigned int bucket;

	cancel_work_sync(&followed->refill);
	flush_work(&followed->reap);
	hash_for_each_safe(followed->threads, bucket, after, thread, by_task)
		memalloc_budget_free(followed->sites->budget, thread,
				     sizeof(*thread));
	mutex_lock(&followed->walk_lock);
	list_for_each_entry_safe(process, next, &followed->all, in_all)
		free_process(followed, process);
	mutex_unlock(&followed->walk_lock);
}
