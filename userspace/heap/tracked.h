/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tracked processes, and the events that mean the same from either sender.
 */
#ifndef HEAP_TRACKED_H
#define HEAP_TRACKED_H

#include "heap/images.h"
#include "heap/space.h"
#include "model/tracking.h"

/* From a fork, an exec or an attach, to the next exec or the exit. */
struct process {
	pid_t pid;
	/* NULL once it has ended. */
	struct space *space;
	/* The call tree's id for each of the sender's. */
	uint32_t *stacks;
	size_t stack_capacity;
	struct image *generated;
	/* Its blocks stay in the report when it exits. */
	bool keeps;
	/* It has said that it will exec, which takes its blocks away. */
	bool is_replaced;
	uint32_t born_tick;
	/* As from waitpid(), or -1. */
	int status;
};

/* All that the tracking of a heap has learnt. */
struct heap {
	struct tracking tracking;
	struct process **running;
	size_t running_count;
	/* How many have started, and for each pid that count at its last start. */
	uint32_t starts;
	struct map last_starts;
	/* Of the last to end of the processes whose blocks are kept; or -1. */
	int wait_status;
	/* By which ways heap blocks have been seen. */
	bool was_preloaded, was_trapped;
	struct images images;
	struct accounts accounts;
};

/* The pieces of TEXT events, with a 0 after them. */
struct text {
	char *bytes;
	size_t length;
};

void text_add(struct text *text, struct memalloc_heap_event event);
void text_clear(struct text *text);

/* One of this pid that runs has done an exec. @sharer has the same memory, or is NULL. */
struct process *tracked_start(struct heap *heap, pid_t pid,
			      const struct process *sharer);
struct process *tracked_find(const struct heap *heap, pid_t pid);

/* Ends it, unless that has been done, and frees it. It may be NULL. */
void tracked_free(struct heap *heap, struct process *process);

/* Apply a FRAME whose code is at @offset of the @image, which is NULL if generated. */
void tracked_add_frame(struct heap *heap, struct process *process,
		       struct memalloc_heap_event event,
		       const struct image *image, uint64_t offset);

void tracked_begin_stack(struct heap *heap, struct process *process,
			 struct memalloc_heap_event event);

/* Apply an event that changes what the process holds. */
static inline void tracked_apply(const struct process *process,
				 struct memalloc_heap_event event)
{
	space_apply(process->space, event,
		    event.stack < process->stack_capacity ?
			    process->stacks[event.stack] :
			    MEMALLOC_UNKNOWN_STACK);
}

#endif /* HEAP_TRACKED_H */
