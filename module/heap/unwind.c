// SPDX-License-Identifier: GPL-2.0
/* Walks the current thread's user stack by the tables of its images. */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sched.h>

#include "heap/registers.h"
#include "heap/unwind.h"

/* A loader's entry code realigns the stack that the kernel gave it. */
#define ENTRY_SLACK 16

static const struct memalloc_heap_rule no_rule;

/* Fills in @place's frame. False if @place is not code at all. */
static bool locate(struct heap_images *images, struct heap_place *place,
		   struct heap_image **image)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	u64 base = 0;
	bool is_code;

	mmap_read_lock(mm);
	vma = find_vma(mm, place->address);
	is_code = vma && vma->vm_start <= place->address &&
		  (vma->vm_flags & VM_EXEC);
	*image = is_code ? memalloc_heap_images_of(images, vma) : NULL;
	if (*image) {
		base = vma->vm_start - ((u64)vma->vm_pgoff << PAGE_SHIFT);
		heap_image_saw_base(*image, base);
	}
	mmap_read_unlock(mm);

	place->frame = heap_frame_key(*image, place->address - base);
	return is_code;
}

/* Puts @address first in @set, over the older of its two entries. */
static noinline bool learn(struct heap_images *images, struct heap_place *set,
			   u64 address)
{
	struct heap_place place = { .address = address };
	const struct heap_table *table = NULL;
	struct heap_image *image;

	if (!locate(images, &place, &image))
		return false;
	if (image) {
		if (!heap_image_table(image))
			memalloc_heap_requests_await(images->requests);
		table = heap_image_table(image);
		/* Its table may yet come: let this entry match nothing. */
		if (!table)
			place.address = 0;
	}
	if (table)
		place.rule = heap_table_find(
			table, place.frame & MEMALLOC_HEAP_OFFSET_MASK);
	if (!place.rule)
		place.rule = &no_rule;
	set[1] = set[0];
	set[0] = place;
	return true;
}

static __always_inline const struct heap_place *
find_place(struct heap_unwinder *unwinder, struct heap_images *images,
	   u64 address)
{
	struct heap_place *set;

	if (unlikely(!address))
		return NULL;
	set = &unwinder->places[hash_64(address, HEAP_PLACE_BITS - 1) * 2];
	if (likely(set[0].address == address))
		return &set[0];
	if (set[1].address == address)
		return &set[1];
	return learn(images, set, address) ? &set[0] : NULL;
}

/* The loader's entry code has no unwind rules, but runs at the stack's start. */
static bool is_process_entry(u64 sp)
{
	return current->mm->start_stack - sp <= ENTRY_SLACK;
}

/* True if the walk reached the first frame of the thread. */
static bool walk(struct heap_unwinder *unwinder, struct heap_images *images,
		 struct heap_frame *frame)
{
	struct heap_trace *trace = &unwinder->trace;
	/* A return address may lie past its function; the call is before it. */
	unsigned int before = 1;

	while (trace->depth < MEMALLOC_HEAP_DEPTH) {
		const struct heap_place *place;
		u8 flags;

		place = find_place(unwinder, images,
				   heap_code_address(frame->pc) - before);
		if (!place)
			return false;
		flags = place->rule->flags;
		if (trace->depth == 1)
			unwinder->caller_flags = flags;
		trace->frames[trace->depth++] = place->frame + 1;

		before = 1;
		if (unlikely(flags)) {
			if (flags & MEMALLOC_HEAP_OUTERMOST)
				return true;
			if (flags & MEMALLOC_HEAP_SIGNAL) {
				unwinder->in_signal = true;
				before = 0;
			}
			if ((flags & MEMALLOC_HEAP_PROBED) &&
			    !unwinder->in_signal) {
				unwinder->nested = true;
				return false;
			}
		}
		if (!heap_frame_step(frame, place->rule, heap_read_user))
			return is_process_entry(frame->sp);
	}
	return false;
}

static void forget_old_places(struct heap_unwinder *unwinder,
			      unsigned int generation)
{
	if (likely(unwinder->generation == generation))
		return;
	memset(unwinder->places, 0, sizeof(unwinder->places));
	unwinder->generation = generation;
}

/* Context: As below. NULL if it is no code; else good until the next call here. */
const struct heap_place *
memalloc_heap_unwind_place(struct heap_unwinder *unwinder,
			   struct heap_images *images, unsigned int generation,
			   u64 address)
{
	forget_old_places(unwinder, generation);
	return find_place(unwinder, images, address);
}

/**
 * memalloc_heap_unwind() - find the stack of a call that is just beginning
 * @unwinder: the current thread's, which receives the results
 * @images: the session's images
 * @generation: changes whenever an address may have come to hold other code
 * @function: the first frame: the function called
 * @frame: its caller
 *
 * Context: A uprobe's handler. May sleep.
 */
void memalloc_heap_unwind(struct heap_unwinder *unwinder,
			  struct heap_images *images, unsigned int generation,
			  u64 function, struct heap_frame frame)
{
	forget_old_places(unwinder, generation);
	unwinder->caller_flags = 0;
	unwinder->nested = false;
	unwinder->in_signal = false;
	unwinder->trace.frames[0] = function;
	unwinder->trace.depth = 1;
	unwinder->trace.truncated = !walk(unwinder, images, &frame);
}
