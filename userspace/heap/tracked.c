// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts and ends processes, and builds their stacks. */
#include "heap/tracked.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"

/* A path, and the folders to look for it in. */
#define TEXT_MAX (4 * PATH_MAX)

void text_add(struct text *text, struct memalloc_heap_event event)
{
	uint64_t bytes = event.address;

	if (!text->bytes)
		text->bytes = alloc_zeroed(1, TEXT_MAX + 2);
	if (event.size > MEMALLOC_HEAP_TEXT_BYTES ||
	    text->length + event.size > TEXT_MAX)
		return;
	memcpy(text->bytes + text->length, &bytes, event.size);
	text->length += event.size;
}

void text_clear(struct text *text)
{
	free(text->bytes);
	*text = (struct text){};
}

struct process *tracked_find(const struct heap *heap, pid_t pid)
{
	for (size_t i = 0; pid && i < heap->running_count; i++) {
		if (heap->running[i]->pid == pid)
			return heap->running[i];
	}
	return NULL;
}

/* What a series of short programs leaves behind would add up to a trend of none of them. */
static bool was_brief(const struct heap *heap, const struct process *process)
{
	uint64_t now = heap->accounts.tick;

	return heap->tracking.drops_brief &&
	       5 * (now - process->born_tick) < 2 * now;
}

static void end(struct heap *heap, struct process *process)
{
	size_t i = 0;

	if (process->keeps)
		heap->wait_status = process->status;
	space_put(process->space, process->keeps && !process->is_replaced &&
					  !was_brief(heap, process));
	process->space = NULL;
	while (heap->running[i] != process)
		i++;
	heap->running[i] = heap->running[--heap->running_count];
}

struct process *tracked_start(struct heap *heap, pid_t pid,
			      const struct process *sharer)
{
	struct process *process = alloc_zeroed(1, sizeof(*process));
	struct process *before = tracked_find(heap, pid);
	bool is_target = pid == heap->tracking.pid;

	*process = (struct process){
		.pid = pid,
		.space = sharer && sharer->space ? space_share(sharer->space) :
						   space_new(&heap->accounts),
		.keeps = is_target || heap->tracking.workload,
		.born_tick = is_target ? 0 : heap->accounts.tick,
		.status = -1,
	};
	if (before) {
		process->born_tick = before->born_tick;
		before->is_replaced = true;
		end(heap, before);
	}
	*ARRAY_APPEND(heap->running, heap->running_count) = process;
	map_set(&heap->last_starts, pid, ++heap->starts);
	return process;
}

void tracked_free(struct heap *heap, struct process *process)
{
	if (!process)
		return;
	if (process->space)
		end(heap, process);
	room_free(&heap->accounts.room, process->stacks,
		  process->stack_capacity * sizeof(*process->stacks));
	free(process);
}

static bool reserve_stack(struct heap *heap, struct process *process,
			  uint32_t id)
{
	size_t old = process->stack_capacity, capacity = id + id / 4 + 64;
	uint32_t *stacks;

	if (id < old)
		return true;
	stacks = room_resize(&heap->accounts.room, process->stacks,
			     old * sizeof(*stacks), capacity * sizeof(*stacks));
	if (!stacks)
		return false;
	memset(stacks + old, 0, (capacity - old) * sizeof(*stacks));
	process->stacks = stacks;
	process->stack_capacity = capacity;
	return true;
}

void tracked_begin_stack(struct heap *heap, struct process *process,
			 struct memalloc_heap_event event)
{
	uint32_t stack = CALLTREE_ROOT;

	if (!event.stack || !reserve_stack(heap, process, event.stack))
		return;
	if (event.address)
		stack = event.address < process->stack_capacity ?
				process->stacks[event.address] :
				MEMALLOC_UNKNOWN_STACK;
	for (uint64_t i = 0; i < event.size && stack > CALLTREE_ROOT; i++)
		stack = calltree_node(&heap->accounts.tree, stack)->parent;
	process->stacks[event.stack] = stack;
}

void tracked_add_frame(struct heap *heap, struct process *process,
		       struct memalloc_heap_event event,
		       const struct image *image, uint64_t offset)
{
	struct accounts *accounts = &heap->accounts;
	uint64_t id;

	if (event.stack >= process->stack_capacity)
		return;
	if (!image && offset != MEMALLOC_HEAP_TRUNCATED) {
		if (!process->generated)
			process->generated = images_add_generated(&heap->images,
								  process->pid);
		image = process->generated;
	}
	id = image ? image->id : 0;
	process->stacks[event.stack] = calltree_add(
		&accounts->tree, &accounts->room, process->stacks[event.stack],
		id << FRAME_OFFSET_BITS | (offset & FRAME_OFFSET_MASK));
}
