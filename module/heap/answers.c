// SPDX-License-Identifier: GPL-2.0
/* Answers the preloaded library, in the memory that it has set aside for that. */
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <linux/uaccess.h>

#include "heap/answers.h"

static bool open_ring(struct heap_session *session, struct heap_process *owner,
		      struct memalloc_question *question)
{
	question->sample_bytes = session->sites.tally.sample_bytes;
	question->seed = get_random_u32();
	if (memalloc_heap_ring_open(&owner->ring, question->address,
				    atomic_read(&owner->generation))) {
		WRITE_ONCE(owner->is_preloaded, true);
		return true;
	}
	/* A forked child has no breakpoints to fall back on. */
	if (READ_ONCE(owner->is_preloaded))
		heap_lose(&session->losses, MEMALLOC_HEAP_LOST_PROCESSES, 0);
	return false;
}

static const struct heap_place *find_place(struct heap_session *session,
					   struct heap_thread *thread,
					   u64 address)
{
	return memalloc_heap_unwind_place(
		&thread->unwinder, &session->images,
		atomic_read(&thread->process->owner->generation), address);
}

static bool find_rule(struct heap_session *session, struct heap_thread *thread,
		      struct memalloc_question *question)
{
	const struct heap_place *place =
		find_place(session, thread, question->address);

	question->rule = place ? *place->rule : (struct memalloc_heap_rule){};
	/* Without an address, its table may yet come. */
	return !place || place->address;
}

static void find_bounds(struct memalloc_question *question)
{
	struct vm_area_struct *vma;

	mmap_read_lock(current->mm);
	vma = find_vma(current->mm, question->caller.sp);
	if (vma) {
		question->stack_start = vma->vm_start;
		question->stack_end = vma->vm_end;
	}
	mmap_read_unlock(current->mm);
}

static bool find_stack(struct heap_session *session, struct heap_thread *thread,
		       struct memalloc_question *question)
{
	const struct heap_place *function =
		find_place(session, thread, question->address);
	struct heap_unwinder *unwinder = &thread->unwinder;
	u32 id;

	if (!function)
		return false;
	memalloc_heap_unwind(unwinder, &session->images, unwinder->generation,
			     function->frame, question->caller);
	find_bounds(question);
	question->stack = MEMALLOC_EVENT_NESTED;
	if (unwinder->nested)
		return true;
	id = memalloc_heap_sites_stack(&session->sites, &unwinder->trace)->id;
	question->stack = id < MEMALLOC_EVENT_NESTED ? id :
						       MEMALLOC_UNKNOWN_STACK;
	return true;
}

static bool consider(struct heap_session *session, struct heap_process *process,
		     struct heap_thread *thread,
		     struct memalloc_question *question)
{
	switch (question->topic) {
	case MEMALLOC_ASK_LEAVE:
		return !seccomp_mode(&current->seccomp);
	case MEMALLOC_ASK_OPEN:
		return open_ring(session, process->owner, question);
	case MEMALLOC_ASK_ROOM:
		memalloc_heap_ring_drain(&process->owner->ring);
		return true;
	case MEMALLOC_ASK_RULE:
		return thread && find_rule(session, thread, question);
	case MEMALLOC_ASK_STACK:
		return thread && find_stack(session, thread, question);
	default:
		return false;
	}
}

/**
 * memalloc_heap_answer() - serve a call of MEMALLOC_ASK_FUNCTION
 * @session: the session
 * @process: the current one
 * @thread: the current one, or NULL if there is no room for it
 * @asked: the call's argument
 *
 * Of two sessions that follow the process, the same one always answers. The other
 * keeps its breakpoints.
 *
 * Context: A uprobe's handler. May sleep.
 */
void memalloc_heap_answer(struct heap_session *session,
			  struct heap_process *process,
			  struct heap_thread *thread,
			  struct memalloc_question __user *asked)
{
	struct memalloc_question question;

	if (copy_from_user(&question, asked, sizeof(question)) ||
	    question.answer)
		return;
	question.answer = consider(session, process, thread, &question) ?
				  MEMALLOC_YES :
				  MEMALLOC_NO;
	if (copy_to_user(asked, &question, sizeof(question)))
		heap_lose(&session->losses, MEMALLOC_HEAP_LOST_CALLS, 0);
}
