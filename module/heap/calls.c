// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a target's breakpoints into events.
 *
 * There are no return probes. Those replace the return address, and kill a
 * program that then throws, switches stacks or filters its system calls. The
 * reader finds each function's return instructions instead, and a call is
 * matched to its return by where it returns to. Nothing here writes to the
 * target's registers or memory.
 */
#include <linux/slab.h>

#include "heap/registers.h"
#include "heap/session.h"

static bool send(const struct heap_probe *probe,
		 const struct heap_thread *thread,
		 struct memalloc_heap_event event)
{
	event.process = thread->number;
	return memalloc_heap_queue_send(&probe->session->queue, event);
}

/* shmat() does not say how large the segment is. */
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

static bool fits(const struct heap_probe *probe, u64 size)
{
	return size >= probe->session->options.min_size &&
	       size <= probe->session->options.max_size;
}

static bool is_wanted(struct heap_thread *thread, const struct heap_call *call)
{
	u32 sample_bytes = call->probe->session->options.sample_bytes;
	enum memalloc_heap_role role = call->probe->role;
	u64 size = call->change.size;

	if (heap_role_maps(role))
		return role == MEMALLOC_HEAP_SHMAT ||
		       (size && fits(call->probe, size));
	return fits(call->probe, size) &&
	       (!sample_bytes ||
		memalloc_heap_is_drawn(memalloc_heap_random(&thread->random),
				       memalloc_heap_weight(sample_bytes,
							    size)));
}

/* When they run out, the ids are used again, so the remembered ones must go. */
static noinline u32 send_stack(const struct heap_probe *probe,
			       struct heap_thread *thread)
{
	const struct heap_unwinder *unwinder = &thread->unwinder;
	unsigned int depth = unwinder->depth;
	bool is_sent;
	u32 id;

	while (!(id = atomic_inc_return(&thread->process->stack_ids) &
		      (MEMALLOC_HEAP_STACKS - 1)))
		atomic_inc(&probe->session->generation);
	is_sent = send(probe, thread, HEAP_EVENT(STACK, .stack = id));
	if (is_sent && unwinder->truncated)
		is_sent = send(probe, thread,
			       HEAP_EVENT(FRAME, .stack = id,
					  .address = MEMALLOC_HEAP_TRUNCATED));
	while (is_sent && depth--)
		is_sent = send(probe, thread,
			       HEAP_EVENT(FRAME, .stack = id,
					  .address = unwinder->frames[depth],
					  .size = unwinder->frames[depth] >>
						  HEAP_OFFSET_BITS));
	return is_sent ? id : 0;
}

/* The id of the stack that has just been unwound; 0 if events were dropped. */
static u32 identify_stack(const struct heap_probe *probe,
			  struct heap_thread *thread)
{
	struct heap_unwinder *unwinder = &thread->unwinder;
	u64 *known =
		&unwinder->stacks[unwinder->hash >> (64 - HEAP_STACK_BITS)];
	u64 tag = heap_stack_tag(unwinder->hash);
	u32 id = heap_stack_id(*known, tag) ?: send_stack(probe, thread);

	*known = tag | id;
	return id;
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
	if (heap_role_maps(call->probe->role) &&
	    (unwinder->caller_flags & MEMALLOC_HEAP_ALLOCATOR))
		return true;
	/* An allocator may have no unwind rules, as musl has none. */
	return outer->probe && unwinder->truncated && unwinder->depth == 2 &&
	       call->caller.sp < outer->caller.sp &&
	       unwinder->frames[1] >> HEAP_OFFSET_BITS ==
		       outer->probe->image->id;
}

static void on_entry(struct heap_thread *thread, const struct heap_probe *probe,
		     struct pt_regs *regs)
{
	struct heap_unwinder *unwinder = &thread->unwinder;
	struct heap_session *session = probe->session;
	const __u64 *arguments = HEAP_ARGUMENTS(regs);
	struct heap_call *slot = &thread->calls[0];
	struct heap_call call = { .probe = probe, .pointer = arguments[0] };
	const struct heap_call *outer;
	bool wanted;

	if (!heap_caller(regs, &call.caller)) {
		heap_lose(&session->queue, MEMALLOC_HEAP_LOST_CALLS);
		return;
	}
	/* A tail call, such as realloc() makes to malloc(). */
	outer = find_call(thread, &call.caller);
	if (outer && outer->probe != probe)
		return;
	call.change = heap_change_of(probe->role, arguments);
	if (probe->role == MEMALLOC_HEAP_BRK) {
		call.pointer = READ_ONCE(current->mm->brk);
		call.change = heap_change_of_break(call.pointer, arguments[0]);
	}

	wanted = is_wanted(thread, &call);
	if (wanted || slot->probe) {
		heap_image_saw_base(probe->image, instruction_pointer(regs) -
							  probe->uprobe.offset);
		memalloc_heap_unwind(unwinder, &session->images,
				     atomic_read(&session->generation),
				     probe->frame, call.caller);
		if (is_nested(thread, &call))
			return;
		slot += unwinder->in_signal;
	}
	if (wanted)
		call.stack = identify_stack(probe, thread);
	if (call.change.released)
		send(probe, thread,
		     (struct memalloc_heap_event){
			     .kind = heap_release_kind(probe->role),
			     .address = call.change.released,
			     .size = heap_pack_size(
				     call.change.released_size) });
	/* It takes the place of a call whose return was not seen, if there was one. */
	if (unlikely(slot->probe) && slot->probe->role != MEMALLOC_HEAP_NEW)
		heap_lose(&session->queue, MEMALLOC_HEAP_LOST_CALLS);
	*slot = call;
}

static void end_call(struct heap_thread *thread, const struct heap_call *call,
		     u64 result)
{
	const struct heap_probe *probe = call->probe;
	enum memalloc_heap_kind kind = MEMALLOC_EVENT_ALLOC;
	u64 size = call->change.size;

	if (heap_call_failed(probe->role, size, result)) {
		if (call->change.released)
			send(probe, thread,
			     HEAP_EVENT(UNDO,
					.address = call->change.released));
		return;
	}
	if (probe->role == MEMALLOC_HEAP_POSIX_MEMALIGN &&
	    !heap_read_user(call->pointer, &result))
		return;
	if (heap_role_maps(probe->role)) {
		if (probe->role == MEMALLOC_HEAP_BRK)
			result = call->pointer;
		if (probe->role == MEMALLOC_HEAP_SHMAT)
			size = segment_size(result);
		if (!size)
			return;
		/* One that is not wanted still replaces whatever was there. */
		kind = call->stack && fits(probe, size) ? MEMALLOC_EVENT_MAP :
							  MEMALLOC_EVENT_UNMAP;
	} else if (!result || !call->stack) {
		return;
	}
	send(probe, thread,
	     (struct memalloc_heap_event){ .kind = kind,
					   .address = result,
					   .size = heap_pack_size(size),
					   .stack = call->stack });
}

static void on_return(struct heap_thread *thread,
		      const struct heap_probe *probe, struct pt_regs *regs)
{
	struct heap_frame caller;
	struct heap_call *call;

	call = heap_caller(regs, &caller) ? find_call(thread, &caller) : NULL;
	if (!call)
		return;
	end_call(thread, call,
		 probe->role == MEMALLOC_HEAP_RETURN ? heap_result(regs) :
						       HEAP_ARGUMENTS(regs)[0]);
	call->probe = NULL;
}

/* The loader calls here before it runs any code of a new library. */
static void on_loader(struct heap_session *session)
{
	atomic_inc(&session->generation);
	memalloc_heap_images_scan(&session->images, current->mm);
	memalloc_heap_queue_await(&session->queue);
}

static bool send_path(const struct heap_probe *probe,
		      const struct heap_thread *thread, const char __user *path)
{
	unsigned int sent;
	long length;
	u64 bytes;

	for (sent = 0; sent < PATH_MAX; sent += length) {
		bytes = 0;
		length = strncpy_from_user((char *)&bytes, path + sent,
					   MEMALLOC_HEAP_TEXT_BYTES);
		if (length < 0)
			break;
		send(probe, thread,
		     HEAP_EVENT(TEXT, .address = bytes, .size = length));
		if (length < MEMALLOC_HEAP_TEXT_BYTES)
			return true;
	}
	return false;
}

/* Past an exec nothing could hold the thread, so the reader prepares now. */
static void on_exec(struct heap_thread *thread, const struct heap_probe *probe,
		    u64 path)
{
	struct heap_session *session = probe->session;
	pid_t tid = pid_nr_ns(task_pid(current), ns_of_pid(session->reader));

	thread->process->announced =
		send_path(probe, thread, u64_to_user_ptr(path));
	send(probe, thread, HEAP_EVENT(EXEC, .address = tid));
	memalloc_heap_queue_await(&session->queue);
}

static void on_hit(struct heap_thread *thread, const struct heap_probe *probe,
		   struct pt_regs *regs)
{
	u64 argument = HEAP_ARGUMENTS(regs)[0];

	switch (probe->role) {
	case MEMALLOC_HEAP_RETURN:
	case MEMALLOC_HEAP_RETURN_ARGUMENT:
		on_return(thread, probe, regs);
		break;
	case MEMALLOC_HEAP_FREE:
		if (argument)
			send(probe, thread,
			     HEAP_EVENT(FREE, .address = argument));
		break;
	case MEMALLOC_HEAP_LOADER:
		on_loader(probe->session);
		break;
	case MEMALLOC_HEAP_EXEC:
		memalloc_heap_survey(probe->session, current->mm);
		on_exec(thread, probe, argument);
		break;
	case MEMALLOC_HEAP_EXIT:
		memalloc_heap_survey(probe->session, current->mm);
		break;
	default:
		on_entry(thread, probe, regs);
	}
}

/**
 * memalloc_heap_calls_hit() - handle a breakpoint
 * @probe: which one
 * @regs: the current thread's user registers
 *
 * Context: A uprobe's handler. May sleep.
 * Return: false if the current process is not followed.
 */
bool memalloc_heap_calls_hit(const struct heap_probe *probe,
			     struct pt_regs *regs)
{
	struct heap_processes *followed = &probe->session->processes;
	struct heap_thread *thread = heap_current_thread(followed);
	struct heap_process *process;

	if (unlikely(!thread)) {
		process =
			memalloc_heap_processes_find(followed, current->signal);
		if (!process || !READ_ONCE(process->mm))
			return false;
		thread = memalloc_heap_processes_add_thread(followed, process);
	}
	if (likely(thread))
		on_hit(thread, probe, regs);
	else /* It may be a free, so this is the graver kind of loss. */
		heap_lose(&probe->session->queue, MEMALLOC_HEAP_LOST_EVENTS);
	return true;
}
