/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that one open heap file holds. Sessions share nothing.
 *
 * Lock order: session.lock, processes.walk_lock, an mmap lock, images.lock,
 * requests.lock; and processes.walk_lock, a ring's lock, a tree's lock,
 * sites.lock. processes.lock, tally.lock and cost.lock are leaves.
 */
#ifndef MEMALLOC_HEAP_SESSION_H
#define MEMALLOC_HEAP_SESSION_H

#include "compat/uprobes.h"
#include "control/pressure.h"
#include "heap/code.h"
#include "heap/cost.h"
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
 * @is_wrapped: as MEMALLOC_HEAP_WRAPPED
 * @is_watched: as MEMALLOC_HEAP_WATCHED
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
	bool is_wrapped;
	bool is_watched;
	u8 gap;
	const struct mm_struct *lookalike_in;
	struct heap_code code;
	struct page *pages[2];
};

/**
 * struct heap_session - the tracking of one process and its descendants
 * @lock: guards @started, and the loading of images
 * @started: @options is fixed
 * @options: what the reader asked for
 * @start_jiffies: when it did
 * @failures: allocations that failed
 * @intake: what is recorded
 * @wait_status: as in struct memalloc_heap_lives
 * @hooks: exit, exec and fork
 * @hints: which mapping is about to be probed
 * @cost: what the breakpoints cost the target
 * @budget: what all of this may take
 * @pressure: makes it give memory back
 * @losses: what went unrecorded
 * @requests: work for the reader
 * @images: executable files
 * @sites: stacks and their counts
 * @processes: processes, threads and blocks
 */
struct heap_session {
	struct mutex lock; /* guards starting and loading */
	bool started;
	struct memalloc_heap_start options;
	unsigned long start_jiffies;
	atomic64_t failures;
	struct heap_intake intake;
	int wait_status;
	struct memalloc_tracepoint hooks[3];
	struct heap_hints hints;
	struct heap_cost cost;
	struct memalloc_budget budget;
	struct memalloc_pressure pressure;
	struct heap_losses losses;
	struct heap_requests requests;
	struct heap_images images;
	struct heap_sites sites;
	struct heap_processes processes;
};

#endif /* MEMALLOC_HEAP_SESSION_H */
