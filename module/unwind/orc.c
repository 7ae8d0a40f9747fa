// SPDX-License-Identifier: GPL-2.0
/*
 * Unwinds with the kernel's ORC unwinder one step at a time, and notes for each
 * step the check that would repeat it.
 */
#include <asm/unwind.h>

#include "unwind/orc.h"

/* An address outside every stack: a step that uses it fails without a warning. */
#define NO_FRAME_POINTER 0x10UL

/*
 * The frames between the end of an interrupt stack and the entry code. They are
 * always the same, so they need no checks.
 */
#define INTERRUPT_TAIL_FRAMES 3

/* A function saves the frame pointer among this many registers. */
#define SAVED_REGISTERS 6

/**
 * struct walk - one unwinding
 * @state: the kernel's
 * @base: what the offsets of checks count from
 * @checks: the checks so far
 * @saved: just above the words that the frame pointer was last restored from
 * @saved_count: how many of those words there are
 * @checking: the checks so far lead to the current frame
 * @tail: once @checking is false, how many more frames may follow for the stack
 *	still to be cached; negative if it cannot be
 */
struct walk {
	struct unwind_state state;
	const void *base;
	struct memalloc_checks *checks;
	const unsigned long *saved;
	unsigned int saved_count;
	bool checking;
	int tail;
};

static void stop_checking(struct walk *walk, int tail)
{
	walk->checking = false;
	walk->tail = tail;
}

static void add_check(struct walk *walk, enum memalloc_check_kind kind,
		      const void *slot, unsigned long value)
{
	struct memalloc_checks *checks = walk->checks;

	if (checks->count == MEMALLOC_CHECKS_MAX) {
		stop_checking(walk, -1);
		return;
	}
	checks->items[checks->count++] = (struct memalloc_check){
		.kind = kind,
		.offset = slot - walk->base,
		.value = value,
	};
}

static void check_address(struct walk *walk, const unsigned long *slot)
{
	unsigned long value = READ_ONCE_NOCHECK(*slot);

	add_check(walk, MEMALLOC_CHECK_SLOT, slot, value);
	/* A trampoline: the real address is kept somewhere else. */
	if (value != walk->state.ip)
		stop_checking(walk, -1);
}

/* An exception: the frame that it interrupted is wherever its registers say. */
static void check_registers(struct walk *walk)
{
	const struct pt_regs *regs = walk->state.regs;
	const unsigned long *segment = (const void *)&regs->cs;

	add_check(walk, MEMALLOC_CHECK_SLOT, segment,
		  READ_ONCE_NOCHECK(*segment));
	if (user_mode(walk->state.regs))
		return;
	if (!in_task()) {
		stop_checking(walk, 1);
		return;
	}
	if (!walk->state.full_regs ||
	    !on_stack(&walk->state.stack_info, (void *)walk->state.sp,
		      sizeof(long))) {
		stop_checking(walk, -1);
		return;
	}
	/* The processor aligns the stack, so the distance to it can vary. */
	add_check(walk, MEMALLOC_CHECK_POINTER, &regs->sp,
		  walk->state.sp - (unsigned long)walk->base);
	check_address(walk, &regs->ip);
}

/*
 * With a randomized kernel stack offset, the frame just below the system call
 * entry code has a different size each time. So check its return address from the
 * top of the task's stack, where its place is fixed.
 */
static bool check_system_call(struct walk *walk)
{
	const unsigned long *slot = memalloc_stack_cache_entry_slot();

	if (!in_task() || (long)task_pt_regs(current)->orig_ax < 0 ||
	    walk->state.sp != (unsigned long)(slot + 1) ||
	    READ_ONCE_NOCHECK(*slot) != walk->state.ip)
		return false;
	add_check(walk, MEMALLOC_CHECK_ENTRY, walk->base, walk->state.ip);
	if (walk->checking)
		stop_checking(walk, 1);
	return true;
}

/* ORC does not tell which word saved a pointer, so check each that could have. */
static bool check_pointer(struct walk *walk, const unsigned long *above,
			  unsigned int count, unsigned long pointer)
{
	const unsigned long *slot;
	bool found = false;

	for (slot = above - count; slot < above; slot++) {
		if (READ_ONCE_NOCHECK(*slot) != pointer)
			continue;
		add_check(walk, MEMALLOC_CHECK_POINTER, slot,
			  pointer - (unsigned long)walk->base);
		found = true;
	}
	return found;
}

/* For a frame that ORC finds through the frame pointer, check that saved pointer. */
static void check_frame_pointer(struct walk *walk, unsigned long pointer)
{
	const unsigned long *frame = (const unsigned long *)pointer;
	const unsigned long *outer = (const unsigned long *)walk->state.sp;

	/* One that realigns the stack has saved its caller's stack pointer too. */
	if (!check_pointer(walk, walk->saved, walk->saved_count, pointer) ||
	    (outer != frame + 2 &&
	     !check_pointer(walk, frame, SAVED_REGISTERS, walk->state.sp))) {
		stop_checking(walk, -1);
		return;
	}
	check_address(walk, outer - 1);
	walk->saved = frame + 1;
	walk->saved_count = 1;
}

static void note_saved_pointer(struct walk *walk, unsigned long inner_sp)
{
	const struct unwind_state *state = &walk->state;

	if (state->regs) {
		walk->saved = &state->regs->bp + 1;
		walk->saved_count = 1;
	} else {
		walk->saved = (const unsigned long *)state->sp - 1;
		walk->saved_count =
			min_t(unsigned long, SAVED_REGISTERS,
			      walk->saved - (unsigned long *)inner_sp);
	}
}

/* Takes one step. Returns whether the stack pointer alone decided it. */
static bool step(struct walk *walk)
{
	struct unwind_state before = walk->state;

	walk->state.bp = NO_FRAME_POINTER;
	unwind_next_frame(&walk->state);
	if (unwind_error(&walk->state)) {
		walk->state = before;
		unwind_next_frame(&walk->state);
		return false;
	}
	if (walk->state.bp == NO_FRAME_POINTER)
		walk->state.bp = before.bp;
	else
		note_saved_pointer(walk, before.sp);
	return true;
}

static void advance(struct walk *walk)
{
	struct unwind_state *state = &walk->state;
	enum stack_type stack = state->stack_info.type;
	unsigned long pointer = state->bp;
	bool fixed;

	if (!walk->checking) {
		unwind_next_frame(state);
		return;
	}
	fixed = step(walk);
	if (unwind_error(state))
		stop_checking(walk, -1);
	else if (unwind_done(state))
		return;
	else if (state->stack_info.type != stack)
		stop_checking(walk, in_task() ? -1 : INTERRUPT_TAIL_FRAMES);
	else if (fixed && state->regs)
		check_registers(walk);
	else if (fixed)
		check_address(walk, (const unsigned long *)state->sp - 1);
	else if (state->regs)
		stop_checking(walk, -1);
	else if (!check_system_call(walk))
		check_frame_pointer(walk, pointer);
}

/**
 * memalloc_orc_unwind() - unwind the current stack, and make the checks that recognise it
 * @base: the slot of a return address, with the saved frame pointer below it
 * @collector: takes the frames
 * @checks: overwritten
 *
 * Context: Any, under the guard.
 */
void memalloc_orc_unwind(const void *base, struct memalloc_collector *collector,
			 struct memalloc_checks *checks)
{
	struct walk walk = {
		.base = base,
		.checks = checks,
		.saved = base,
		.saved_count = 1,
		.checking = true,
	};
	unsigned long address;

	checks->count = 0;
	unwind_start(&walk.state, current, NULL, (unsigned long *)base);
	if (unwind_done(&walk.state) || unwind_error(&walk.state) ||
	    walk.state.sp != (unsigned long)base + sizeof(long))
		stop_checking(&walk, -1);
	else
		check_address(&walk, base);

	while (!unwind_done(&walk.state)) {
		address = unwind_get_return_address(&walk.state);
		if (!address)
			break;
		if (!walk.checking)
			walk.tail--;
		if (!memalloc_collector_offer(collector, address))
			break;
		advance(&walk);
	}
	checks->whole = walk.checking || walk.tail >= 0;
}
