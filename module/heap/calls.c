// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a target's breakpoints into blocks allocated and freed.
 *
 * There are no return probes. Those replace the return address, and kill a
 * program that then throws, switches stacks or filters its system calls. The
 * reader finds each function's return instructions instead, and a call is
 * matched to its return by where it returns to. Nothing here writes to the
 * target's registers, nor to any memory but the preloaded library's own.
 */
#include <linux/mman.h>
#include <linux/overflow.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "heap/answers.h"
#include "heap/calls.h"
#include "heap/registers.h"
#include "heap/survey.h"

#define MAP_FAILED ((u64)-1)

static unsigned int allocator_of(enum memalloc_heap_role role)
{
	switch (role) {
	case MEMALLOC_HEAP_MMAP:
	case MEMALLOC_HEAP_MUNMAP:
	case MEMALLOC_HEAP_MREMAP:
	case MEMALLOC_HEAP_SHMAT:
	case MEMALLOC_HEAP_SHMDT:
	case MEMALLOC_HEAP_BRK:
		return MEMALLOC_HEAP_MAPPINGS;
	default:
		return MEMALLOC_HEAP_BLOCKS;
	}
}

static bool only_unmaps(enum memalloc_heap_role role)
{
	return role == MEMALLOC_HEAP_MUNMAP || role == MEMALLOC_HEAP_SHMDT;
}

/* The calls on a shared segment do not say how large it is. */
static u64 segment_size(u64 address)
{
	struct vm_area_struct *vma;
	u64 size = 0;

	mmap_read_lock(current->mm);
	vma = find_vma(current->mm, address);
	if (vma && vma->vm_start == address && vma->vm_file)
		size = PAGE_ALIGN(i_size_read(file_inode(vma->vm_file)));
	mmap_read_unlock(current->mm);
	return size;
}

/* A product that overflows makes the call fail, so any large value will do. */
static u64 product(const struct pt_regs *regs, unsigned int first)
{
	return array_size(heap_argument(regs, first),
			  heap_argument(regs, first + 1));
}

/* Makes the call one that maps, or unmaps, what lies between the two breaks. */
static void read_break(struct heap_call *call)
{
	u64 old = READ_ONCE(current->mm->brk), new = call->pointer ?: old;

	call->pointer = min(old, new);
	call->old_size = old - call->pointer;
	call->size = new - call->pointer;
}

static void read_arguments(struct heap_call *call, const struct pt_regs *regs)
{
	call->pointer = heap_argument(regs, 0);
	switch (call->probe->role) {
	case MEMALLOC_HEAP_MALLOC:
	case MEMALLOC_HEAP_NEW:
		call->size = heap_argument(regs, 0);
		break;
	case MEMALLOC_HEAP_CALLOC:
		call->size = product(regs, 0);
		break;
	case MEMALLOC_HEAP_REALLOCARRAY:
		call->size = product(regs, 1);
		break;
	case MEMALLOC_HEAP_POSIX_MEMALIGN:
		call->size = heap_argument(regs, 2);
		break;
	case MEMALLOC_HEAP_MUNMAP:
		call->old_size = heap_argument(regs, 1);
		break;
	case MEMALLOC_HEAP_MREMAP:
		if (!(heap_argument(regs, 3) & MREMAP_DONTUNMAP))
			call->old_size = heap_argument(regs, 1);
		call->size = heap_argument(regs, 2);
		break;
	case MEMALLOC_HEAP_SHMDT:
		call->old_size = segment_size(call->pointer);
		break;
	case MEMALLOC_HEAP_SHMAT:
		break;
	case MEMALLOC_HEAP_BRK:
		read_break(call);
		break;
	default:
		call->size = heap_argument(regs, 1);
	}
}

static bool is_wanted(struct heap_session *session, struct heap_thread *thread,
		      const struct heap_call *call)
{
	enum memalloc_heap_role role = call->probe->role;
	u32 sample_bytes = session->sites.tally.sample_bytes;

	if (only_unmaps(role) || (role == MEMALLOC_HEAP_BRK && !call->size))
		return false;
	if (role == MEMALLOC_HEAP_SHMAT)
		return true;
	if (!heap_intake_wants(&session->intake, call->size))
		return false;
	if (allocator_of(role) == MEMALLOC_HEAP_MAPPINGS)
		return true;
	if (unlikely(!READ_ONCE(session->intake.trapped)))
		WRITE_ONCE(session->intake.trapped, true);
	return !sample_bytes ||
	       memalloc_heap_is_drawn(memalloc_heap_random(&thread->random),
				      memalloc_heap_weight(sample_bytes,
							   call->size));
}

/* The call under way that will return to @caller, if there is one. */
static struct heap_call *find_call(struct heap_thread *thread,
				   const struct heap_frame *caller)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(thread->calls); i++) {
		struct heap_call *call = &thread->calls[i];

		if (call->probe && call->caller.sp == caller->sp &&
		    call->caller.pc == caller->pc)
			return call;
	}
	return NULL;
}

/* Whether the call just unwound is an allocator's own doing. */
static bool is_nested(const struct heap_thread *thread,
		      const struct heap_call *call)
{
	const struct heap_unwinder *unwinder = &thread->unwinder;
	const struct heap_call *outer = &thread->calls[0];

	if (unwinder->nested)
		return true;
	if (allocator_of(call->probe->role) == MEMALLOC_HEAP_MAPPINGS &&
	    (unwinder->caller_flags & MEMALLOC_HEAP_ALLOCATOR))
		return true;
	/* An allocator may have no unwind rules, as musl has none. */
	return outer->probe && unwinder->trace.truncated &&
	       unwinder->trace.depth == 2 &&
	       call->caller.sp < outer->caller.sp &&
	       unwinder->trace.frames[1] >> MEMALLOC_HEAP_OFFSET_BITS ==
		       outer->probe->image->id;
}

/* Takes the place of a call whose return was not seen, if there was one. */
static void begin_call(struct heap_thread *thread, struct heap_call *slot,
		       struct heap_call *call)
{
	struct heap_blocks *blocks = &thread->process->owner->blocks;
	struct heap_tree *tree;

	if (unlikely(slot->probe) && slot->probe->role != MEMALLOC_HEAP_NEW)
		heap_lose(blocks->losses, MEMALLOC_HEAP_LOST_CALLS, slot->size);
	tree = heap_blocks_tree(blocks, allocator_of(call->probe->role),
				call->pointer);
	call->serial = READ_ONCE(tree->serial);
	*slot = *call;
}

static void on_entry(struct heap_thread *thread, const struct heap_probe *probe,
		     struct pt_regs *regs)
{
	struct heap_unwinder *unwinder = &thread->unwinder;
	struct heap_session *session = probe->session;
	struct heap_call call = { .probe = probe };
	const struct heap_call *outer;
	bool wanted;

	read_arguments(&call, regs);
	if (!heap_caller(regs, &call.caller)) {
		heap_lose(&session->losses, MEMALLOC_HEAP_LOST_CALLS, 0);
		return;
	}
	/* A tail call, such as realloc() makes to malloc(). */
	outer = find_call(thread, &call.caller);
	if (outer && outer->probe != probe)
		return;

	wanted = is_wanted(session, thread, &call);
	if (!wanted && !thread->calls[0].probe) {
		begin_call(thread, &thread->calls[0], &call);
		return;
	}
	heap_image_saw_base(probe->image,
			    instruction_pointer(regs) - probe->uprobe.offset);
	memalloc_heap_unwind(unwinder, &session->images,
			     atomic_read(&thread->process->owner->generation),
			     probe->frame, call.caller);
	if (is_nested(thread, &call))
		return;
	if (wanted)
		call.stack = memalloc_heap_sites_stack(&session->sites,
						       &unwinder->trace);
	begin_call(thread, &thread->calls[unwinder->in_signal], &call);
}

/* Each of these returns false if the call failed. */
static bool end_mapping_call(struct heap_blocks *blocks, struct heap_call *call,
			     u64 result)
{
	enum memalloc_heap_role role = call->probe->role;

	if (only_unmaps(role) && (int)result)
		return true;
	if (role == MEMALLOC_HEAP_BRK) {
		if (READ_ONCE(current->mm->brk) != call->pointer + call->size)
			return false;
		result = call->pointer;
	}
	if (!only_unmaps(role) && result == MAP_FAILED)
		return false;
	if (role == MEMALLOC_HEAP_SHMAT) {
		call->size = segment_size(result);
		if (!heap_intake_wants(&call->probe->session->intake,
				       call->size))
			call->stack = NULL;
	}
	memalloc_heap_blocks_unmap(blocks, call->pointer, call->old_size,
				   call->serial);
	/* A mapping replaces whatever was there. */
	memalloc_heap_blocks_unmap(blocks, result, call->size, HEAP_ANY_SERIAL);
	if (call->stack)
		memalloc_heap_blocks_add(blocks, call->stack,
					 MEMALLOC_HEAP_MAPPINGS, result,
					 call->size, HEAP_NEXT_SERIAL);
	return true;
}

static void release(struct heap_session *session, struct heap_blocks *blocks,
		    u64 address, u64 serial)
{
	if (!memalloc_heap_blocks_remove(blocks, address, serial))
		atomic64_inc(&session->intake.old_frees);
}

static bool end_heap_call(struct heap_blocks *blocks,
			  const struct heap_call *call, u64 result)
{
	switch (call->probe->role) {
	case MEMALLOC_HEAP_POSIX_MEMALIGN:
		if ((int)result || !heap_read_user(call->pointer, &result))
			return false;
		break;
	case MEMALLOC_HEAP_REALLOC:
	case MEMALLOC_HEAP_REALLOCARRAY:
		/* A size of 0 frees the block, and may return NULL. */
		if (call->pointer && (result || !call->size))
			release(call->probe->session, blocks, call->pointer,
				call->serial);
		break;
	default:
		break;
	}
	if (result && call->stack)
		memalloc_heap_blocks_add(blocks, call->stack,
					 MEMALLOC_HEAP_BLOCKS, result,
					 call->size, HEAP_NEXT_SERIAL);
	return result || !call->size;
}

static void on_return(struct heap_thread *thread,
		      const struct heap_probe *probe, struct pt_regs *regs)
{
	struct heap_blocks *blocks = &thread->process->owner->blocks;
	struct heap_frame caller;
	struct heap_call *call;
	bool succeeded;
	u64 result;

	call = heap_caller(regs, &caller) ? find_call(thread, &caller) : NULL;
	if (!call)
		return;
	result = probe->role == MEMALLOC_HEAP_RETURN ? heap_result(regs) :
						       heap_argument(regs, 0);
	if (allocator_of(call->probe->role) == MEMALLOC_HEAP_MAPPINGS)
		succeeded = end_mapping_call(blocks, call, result);
	else
		succeeded = end_heap_call(blocks, call, result);
	if (!succeeded)
		atomic64_inc(&probe->session->failures);
	call->probe = NULL;
}

/* The loader calls here before it runs any code of a new library. */
static void on_loader(struct heap_session *session,
		      struct heap_process *process)
{
	struct heap_process *owner = process->owner;

	memalloc_heap_ring_tell(&owner->ring,
				atomic_inc_return(&owner->generation));
	memalloc_heap_images_scan(&session->images, current->mm);
	memalloc_heap_requests_await(&session->requests);
}

/* Past an exec nothing could hold the thread, so the reader prepares now. */
static void on_exec(struct heap_session *session, struct heap_process *process,
		    u64 path_address)
{
	char *path = memalloc_budget_alloc_reserved(&session->budget,
						    MEMALLOC_HEAP_PATH_MAX);

	/* The last byte stays 0. */
	process->announced =
		path &&
		strncpy_from_user(path, u64_to_user_ptr(path_address),
				  MEMALLOC_HEAP_PATH_MAX - 1) > 0 &&
		memalloc_heap_requests_ask(&session->requests, 0, path);
	memalloc_budget_free(&session->budget, path, MEMALLOC_HEAP_PATH_MAX);
	memalloc_heap_requests_await(&session->requests);
}

static void on_hit(struct heap_process *process, struct heap_thread *thread,
		   const struct heap_probe *probe, struct pt_regs *regs)
{
	struct heap_session *session = probe->session;
	u64 argument = heap_argument(regs, 0);

	switch (probe->role) {
	case MEMALLOC_HEAP_RETURN:
	case MEMALLOC_HEAP_RETURN_ARGUMENT:
		if (thread)
			on_return(thread, probe, regs);
		break;
	case MEMALLOC_HEAP_FREE:
		if (argument)
			release(session, &process->owner->blocks, argument,
				HEAP_ANY_SERIAL);
		break;
	case MEMALLOC_HEAP_LOADER:
		on_loader(session, process);
		break;
	case MEMALLOC_HEAP_EXEC:
		memalloc_heap_survey(session, current->mm);
		on_exec(session, process, argument);
		break;
	case MEMALLOC_HEAP_EXIT:
		memalloc_heap_survey(session, current->mm);
		break;
	default:
		if (!thread)
			thread = memalloc_heap_processes_add_thread(
				&session->processes, process);
		if (probe->role == MEMALLOC_HEAP_ASK)
			memalloc_heap_answer(session, process, thread,
					     u64_to_user_ptr(argument));
		else if (thread)
			on_entry(thread, probe, regs);
		else
			heap_lose(&session->losses, MEMALLOC_HEAP_LOST_CALLS,
				  0);
	}
}

/**
 * memalloc_heap_calls_hit() - handle a breakpoint
 * @probe: which one
 * @regs: the current thread's user registers
 *
 * Context: A uprobe's handler. May sleep.
 * Return: Whether the current process has a use for the breakpoint.
 */
enum heap_hit memalloc_heap_calls_hit(const struct heap_probe *probe,
				      struct pt_regs *regs)
{
	struct heap_session *session = probe->session;
	struct heap_processes *followed = &session->processes;
	struct heap_thread *thread = memalloc_heap_processes_thread(followed);
	struct heap_process *process;
	u64 start_ns = 0;

	process = thread ? thread->process :
			   memalloc_heap_processes_current(followed);
	if (!process)
		return HEAP_HIT_STRANGER;
	if (probe->is_watched ||
	    (probe->is_wrapped && READ_ONCE(process->owner->is_preloaded)))
		return HEAP_HIT_NEEDLESS;

	if (thread && probe->role != MEMALLOC_HEAP_ASK &&
	    heap_meter_is_due(&thread->meter))
		start_ns = local_clock();
	on_hit(process, thread, probe, regs);
	if (unlikely(start_ns))
		memalloc_heap_cost_add(&session->cost, &thread->meter,
				       probe->role, start_ns);
	return HEAP_HIT_HANDLED;
}
