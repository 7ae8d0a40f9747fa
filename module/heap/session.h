/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that one open heap file holds. Sessions share nothing.
 *
 * Lock order: session.lock, an mmap lock, images.lock, processes.lock, queue.lock.
 */
#ifndef MEMALLOC_HEAP_SESSION_H
#define MEMALLOC_HEAP_SESSION_H

#include "compat/uprobes.h"
#include "heap/code.h"
#include "heap/hints.h"
#include "heap/processes.h"
#include "hooks/tracepoint.h"

/**
 * struct heap_probe - one breakpoint
 * @uprobe: the kernel's side of it
 * @session: its session
 * @image: its file
 * @frame: the first frame of the stacks that begin at it
 * @role: what it stands on
 * @gap: an enum memalloc_heap_gap
 * @lookalike_in: the last address space found with HEAP_CODE_LOOKALIKE here
 * @code: what the file has around it
 * @pages: the cached pages in which its instruction may begin and end, or NULL
 */
struct heap_probe {
	struct compat_uprobe uprobe;
	struct heap_session *session;
	struct heap_image *image;
	u64 frame;
	enum memalloc_heap_role role;
	u8 gap;
	const struct mm_struct *lookalike_in;
	struct heap_code code;
	struct page *pages[2];
};

/**
 * struct heap_session - the tracking of one process and its descendants
 * @lock: guards @reader, and what the reader does with the queue and the images
 * @reader: its id, held, for its namespace; NULL until the start
 * @options: what it asked for, fixed at the start
 * @generation: changes whenever an address may have come to hold other code
 * @hooks: exit, exec and fork
 * @hints: which mapping is about to be probed
 * @budget: what the unwind tables, probes and threads may take
 * @images: executable files
 * @processes: processes and threads
 * @queue: events for the reader
 */
struct heap_session {
	struct mutex lock; /* guards the reader's requests */
	struct pid *reader;
	struct memalloc_heap_start options;
	atomic_t generation;
	struct memalloc_tracepoint hooks[3];
	struct heap_hints hints;
	struct memalloc_budget budget;
	struct heap_images images;
	struct heap_processes processes;
	struct heap_queue queue;
};

int memalloc_heap_follow_start(struct heap_session *session);
int memalloc_heap_follow(struct heap_session *session, pid_t number,
			 enum memalloc_heap_moment moment);
void memalloc_heap_follow_stop(struct heap_session *session);

bool memalloc_heap_calls_hit(const struct heap_probe *probe,
			     struct pt_regs *regs);

int memalloc_heap_probes_place(struct heap_session *session,
			       struct heap_image *image,
			       const struct memalloc_heap_load *load);
void memalloc_heap_probes_remove_all(struct heap_session *session);

void memalloc_heap_survey(struct heap_session *session, struct mm_struct *mm);
void memalloc_heap_survey_all(struct heap_session *session);
void memalloc_heap_survey_keep_patches(struct heap_session *session);
int memalloc_heap_survey_gaps(struct heap_session *session,
			      struct memalloc_heap_gaps __user *argument);

void memalloc_heap_idle_uprobe_add(const struct heap_image *image,
				   loff_t offset, struct mm_struct *mm);

#endif /* MEMALLOC_HEAP_SESSION_H */
