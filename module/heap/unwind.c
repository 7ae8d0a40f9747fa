// SPDX-License-Identifier: GPL-2.0
/* Walks the current thread's user stack by the tables of its images. */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sched.h>

#include "heap/registers.h"
#include "heap/unwind.h"

/* A loader's entry code realigns the stack that the kernel gave it. */
#define ENTRY_SLACK 16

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
	const struct memalloc_heap_rule *rule = NULL;
	const struct heap_table *table;
	struct heap_image *image;
	u64 code = 0;

	if (!locate(images, &place, &image))
		return false;
	if (image) {
		if (!heap_image_table(image))
			memalloc_heap_queue_await(images->queue);
		table = heap_image_table(image);
		if (table)
			rule = heap_table_find(
				table, heap_frame_key(NULL, place.frame));
		else /* Its table may yet come: let this entry match nothing. */
			place.address = 0;
	}
	if (rule && (rule->cfa_base || rule->flags)) {
		place.rule = *rule;
	} else {
		heap_read_user(address + 1, &code);
		place.rule = heap_rule_from_code(code);
	}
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
		 struct heap_frame frame)
{
	u64 *next = unwinder->frames + 1, hash = unwinder->frames[0];
	bool is_whole = false;

	while (next < unwinder->frames + MEMALLOC_HEAP_DEPTH) {
		/* A return address may lie past its function; the call is before it. */
		const struct heap_place *place = find_place(
			unwinder, images, heap_code_address(frame.pc) - 1);
		u8 flags;

		if (!place)
			break;
		*next++ = place->frame + 1;
		hash = heap_hash_frame(hash, place->frame);
		flags = place->rule.flags;
		if (unlikely(flags)) {
			if (next == unwinder->frames + 2)
				unwinder->caller_flags = flags;
			unwinder->in_signal |= flags & MEMALLOC_HEAP_SIGNAL;
			unwinder->nested = (flags & MEMALLOC_HEAP_PROBED) &&
					   !unwinder->in_signal;
			is_whole = flags & MEMALLOC_HEAP_OUTERMOST;
			if (is_whole || unwinder->nested)
				break;
		}
		if (!heap_frame_step(&frame, &place->rule, heap_read_user)) {
			is_whole = is_process_entry(frame.sp);
			break;
		}
	}
	unwinder->depth = next - unwinder->frames;
	unwinder->hash = hash;
	return is_whole;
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
	if (unlikely(unwinder->generation != generation)) {
		memset(unwinder->places, 0, sizeof(unwinder->places));
		memset(unwinder->stacks, 0, sizeof(unwinder->stacks));
		unwinder->generation = generation;
	}
	unwinder->caller_flags = 0;
	unwinder->nested = false;
	unwinder->in_signal = false;
	unwinder->frames[0] = function;
	unwinder->truncated = !walk(unwinder, images, frame);
}
