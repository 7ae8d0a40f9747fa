/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_PROCESSES_H
#define MEMALLOC_HEAP_PROCESSES_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "heap/blocks.h"
#include "heap/cost.h"
#include "heap/ring.h"
#include "heap/unwind.h"

/**
 * struct heap_process - a followed process, from its fork or exec to its next
 * @by_signal: in the hash table, while it runs
 * @in_all: in the list of every record
 * @in_queue: among the spares or the ended
 * @signal: the key, which all its threads share
 * @pid: its id, held
 * @mm: its address space, grabbed
 * @mapping_address: see hints.c; guarded by the mmap lock
 * @probed_mm: the last one that it mapped a probed file into, as exec does
 * @owner: whose @blocks and @generation it uses: its own, but after vfork()
 * @users: the processes that have this one as @owner
 * @keep: its blocks stay in the report when it exits
 * @announced: it has told the reader what it is about to exec
 * @needs_scan: nobody has looked at its mappings
 * @is_preloaded: the preloaded library reports its calls of the C library's heap
 * @generation: counts the dynamic loader's changes
 * @blocks: what it holds
 * @ring: through which that library reports
 */
struct heap_process {
	struct hlist_node by_signal;
	struct list_head in_all;
	struct llist_node in_queue;
	const struct signal_struct *signal;
	struct pid *pid;
	struct mm_struct *mm;
	unsigned long mapping_address;
	const struct mm_struct *probed_mm;
	struct heap_process *owner;
	refcount_t users;
	bool keep;
	bool announced;
	bool needs_scan;
	bool is_preloaded;
	atomic_t generation;
	struct heap_blocks blocks;
	struct heap_ring ring;
};

/**
 * struct heap_call - an allocator call that has not returned
 * @probe: its entry; NULL if there is no such call
 * @caller: where it will return to
 * @stack: NULL if its result is not to be recorded
 * @size: the bytes asked
 * @pointer: the block or range that it releases, or where it puts its result
 * @old_size: the length of that range
 * @serial: see struct heap_tree
 */
struct heap_call {
	const struct heap_probe *probe;
	struct heap_frame caller;
	struct heap_stack *stack;
	u64 size;
	u64 pointer;
	u64 old_size;
	u64 serial;
};

/* A thread that has called an allocator. Only it uses the fields from @calls. */
struct heap_thread {
	struct hlist_node by_task;
	struct llist_node in_queue;
	const struct task_struct *task;
	struct heap_process *process;
	/* A signal handler can begin a second call during the first. */
	struct heap_call calls[2];
	u64 random;
	struct heap_meter meter;
	struct heap_unwinder unwinder;
};

/**
 * struct heap_processes - whom a session follows
 * @lock: guards changes to the hash tables, @all and the spares
 * @walk_lock: keeps records in @all; taken before @lock
 * @processes: running processes, read under RCU
 * @threads: running threads, read under RCU
 * @all: every process record: spare, running, ended or kept
 * @spares: records for the tracepoints, which may not allocate
 * @spare_count: how many
 * @ended_processes: waiting for @reap
 * @ended_threads: waiting for @reap
 * @refill: makes spares
 * @reap: frees what has ended, and scans what has begun unseen
 * @images: the session's
 * @sites: the session's
 * @losses: the session's
 * @intake: the session's
 */
struct heap_processes {
	raw_spinlock_t lock;
	struct mutex walk_lock; /* guards removals from @all */
	DECLARE_HASHTABLE(processes, 8);
	DECLARE_HASHTABLE(threads, 10);
	struct list_head all;
	struct llist_head spares;
	unsigned int spare_count;
	struct llist_head ended_processes;
	struct llist_head ended_threads;
	struct work_struct refill;
	struct work_struct reap;
	struct heap_images *images;
	struct heap_sites *sites;
	struct heap_losses *losses;
	struct heap_intake *intake;
};

void memalloc_heap_processes_init(struct heap_processes *followed,
				  struct heap_images *images,
				  struct heap_sites *sites,
				  struct heap_losses *losses,
				  struct heap_intake *intake);
void memalloc_heap_processes_destroy(struct heap_processes *followed);
struct heap_process *
memalloc_heap_processes_add(struct heap_processes *followed,
			    struct task_struct *task, struct mm_struct *mm,
			    struct heap_process *sharer);
void memalloc_heap_processes_end(struct heap_processes *followed,
				 const struct signal_struct *signal,
				 bool may_keep);
void memalloc_heap_processes_end_thread(struct heap_processes *followed);

struct heap_process *
memalloc_heap_processes_current(struct heap_processes *followed);
struct heap_thread *
memalloc_heap_processes_thread(struct heap_processes *followed);
struct heap_thread *
memalloc_heap_processes_add_thread(struct heap_processes *followed,
				   struct heap_process *process);
bool memalloc_heap_processes_use(struct heap_processes *followed,
				 const struct mm_struct *mm);
bool memalloc_heap_processes_is_preloaded(struct heap_processes *followed,
					  const struct mm_struct *mm);
void memalloc_heap_processes_drain(struct heap_processes *followed);
void memalloc_heap_processes_shrink(struct heap_processes *followed);
void memalloc_heap_processes_visit(struct heap_processes *followed,
				   heap_block_visitor *visit, void *data);
void memalloc_heap_processes_visit_mms(struct heap_processes *followed,
				       void (*visit)(struct mm_struct *mm,
						     void *data),
				       void *data);
void memalloc_heap_processes_list(struct heap_processes *followed,
				  struct memalloc_heap_pids *list);

#endif /* MEMALLOC_HEAP_PROCESSES_H */
