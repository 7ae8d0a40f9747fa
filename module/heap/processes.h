/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_PROCESSES_H
#define MEMALLOC_HEAP_PROCESSES_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

#include "heap/unwind.h"

#define HEAP_PROCESSES_MAX 8192

/**
 * struct heap_process - a followed process; its place in the array is its number
 * @by_key: in the hash table
 * @key: its signal_struct, or the thread whose next child is to be followed; or NULL
 * @pid: its id, which the process itself keeps alive
 * @mm: its address space, only to compare with; NULL until it is to be probed
 * @old_mm: the address space that it is about to leave by exec, or NULL
 * @probed_mm: the last one that it mapped a probed file into, as exec does
 * @mapping_address: see hints.c; guarded by the mmap lock
 * @stack_ids: how many its threads have given out
 * @announced: the reader knows what it is about to exec
 */
struct heap_process {
	struct hlist_node by_key;
	const void *key;
	struct pid *pid;
	const struct mm_struct *mm;
	const struct mm_struct *old_mm;
	const struct mm_struct *probed_mm;
	unsigned long mapping_address;
	atomic_t stack_ids;
	bool announced;
};

/**
 * struct heap_call - an allocator call that has not returned
 * @probe: its entry; NULL if there is no such call
 * @caller: where it will return to
 * @change: what it asks for
 * @pointer: where it puts its result, or the break that it moves
 * @stack: its id; 0 if its result is not to be reported
 */
struct heap_call {
	const struct heap_probe *probe;
	struct heap_frame caller;
	struct heap_change change;
	u64 pointer;
	u32 stack;
};

/* A thread that has called an allocator. Only it uses the fields from @calls. */
struct heap_thread {
	struct hlist_node by_task;
	struct llist_node in_ended;
	const struct task_struct *task;
	struct heap_process *process;
	u16 number;
	/* A signal handler can begin a second call during the first. */
	struct heap_call calls[2];
	u64 random;
	struct heap_unwinder unwinder;
};

/**
 * struct heap_processes - whom a session follows
 * @lock: guards @by_key, the records' keys and changes to @threads
 * @by_key: the records that are in use
 * @threads: running threads, read under RCU
 * @ended_threads: waiting for @reap
 * @reap: frees them
 * @budget: the session's
 * @limit: no record from here on has been used
 * @records: all there from the start, since the tracepoints may not allocate
 */
struct heap_processes {
	raw_spinlock_t lock;
	DECLARE_HASHTABLE(by_key, 10);
	DECLARE_HASHTABLE(threads, 10);
	struct llist_head ended_threads;
	struct work_struct reap;
	struct memalloc_budget *budget;
	unsigned int limit;
	struct heap_process records[HEAP_PROCESSES_MAX];
};

static inline u16 heap_process_number(const struct heap_processes *followed,
				      const struct heap_process *process)
{
	return process - followed->records + 1;
}

/* Context: Task. The record lasts until this thread exits or execs. */
static inline struct heap_thread *
heap_current_thread(struct heap_processes *followed)
{
	struct heap_thread *thread;

	rcu_read_lock();
	hash_for_each_possible_rcu(followed->threads, thread, by_task,
				   (unsigned long)current)
		if (thread->task == current)
			break;
	rcu_read_unlock();
	return thread;
}

void memalloc_heap_processes_init(struct heap_processes *followed,
				  struct memalloc_budget *budget);
void memalloc_heap_processes_destroy(struct heap_processes *followed);
struct heap_process *
memalloc_heap_processes_find(struct heap_processes *followed, const void *key);
struct heap_process *
memalloc_heap_processes_add(struct heap_processes *followed, const void *key,
			    struct task_struct *task);
void memalloc_heap_processes_remove(struct heap_process *process);
struct heap_thread *
memalloc_heap_processes_add_thread(struct heap_processes *followed,
				   struct heap_process *process);
void memalloc_heap_processes_end_thread(struct heap_processes *followed);
bool memalloc_heap_processes_use(struct heap_processes *followed,
				 const struct mm_struct *mm);
struct mm_struct *memalloc_heap_processes_get_mm(struct task_struct *task);
void memalloc_heap_processes_visit_mms(struct heap_processes *followed,
				       void (*visit)(struct mm_struct *mm,
						     void *data),
				       void *data);

#endif /* MEMALLOC_HEAP_PROCESSES_H */
