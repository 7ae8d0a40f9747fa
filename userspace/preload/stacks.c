// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks the stack by rules that the module has given, to make a hash of it, and
 * remembers the id for each hash. Whatever is unusual is left to the module.
 */
#include "preload/stacks.h"

#define STEP_BITS 13
#define STACK_BITS 16
#define GOLDEN 0x9e3779b97f4a7c15ULL
#define ID_MASK ((uint64_t)MEMALLOC_EVENT_NESTED)

#ifdef __aarch64__
/* Pointer authentication keeps its signature above these. */
#define CODE_MASK ((1ULL << 48) - 1)
#else
#define CODE_MASK UINT64_MAX
#endif

enum step_kind {
	STEP_UNUSUAL,
	STEP_FROM_SP,
	STEP_FROM_FP,
	STEP_LAST,
};

/* A rule of the common kind, in one word. An @fp_offset of 0 leaves that register. */
union step {
	struct {
		int32_t cfa_offset : 30;
		uint32_t kind : 2;
		int16_t return_offset;
		int16_t fp_offset;
	};
	uint64_t word;
};

/* @check is the key XOR the step, so one that is half written matches no key. */
struct known_step {
	uint64_t check;
	uint64_t step;
};

/* Both have sets of two, the newer first. A stack is a hash's low bits over an id. */
static struct known_step steps[1 << STEP_BITS][2];
static uint64_t stacks[1 << STACK_BITS][2];

/* Nothing outside this is read: a faulty rule must not kill the program. */
static __thread uint64_t stack_start, stack_end;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

static union step pack(const struct memalloc_heap_rule *rule)
{
	bool keeps_fp = rule->fp_base == MEMALLOC_HEAP_REGISTER;
	union step step = {
		.cfa_offset = rule->cfa_offset,
		.kind = rule->cfa_base == MEMALLOC_HEAP_SP ? STEP_FROM_SP :
							     STEP_FROM_FP,
		.return_offset = (int16_t)rule->return_offset,
		.fp_offset = (int16_t)(keeps_fp ? 0 : rule->fp_offset),
	};

	if (rule->flags & MEMALLOC_HEAP_OUTERMOST ||
	    rule->cfa_base == MEMALLOC_HEAP_UNKNOWN)
		return (union step){ .kind = STEP_LAST };
	if (rule->flags & (MEMALLOC_HEAP_INDIRECT | MEMALLOC_HEAP_SIGNAL) ||
	    rule->return_base != MEMALLOC_HEAP_CFA ||
	    step.cfa_offset != rule->cfa_offset ||
	    step.return_offset != rule->return_offset ||
	    (!keeps_fp &&
	     (rule->fp_base != MEMALLOC_HEAP_CFA ||
	      step.fp_offset != rule->fp_offset || !step.fp_offset)))
		return (union step){ .kind = STEP_UNUSUAL };
	return step;
}

/* A return address may lie past its function; the call is before it. */
static __attribute__((noinline)) union step
learn_step(struct known_step *set, uint64_t key, uint64_t pc)
{
	struct memalloc_question question = { MEMALLOC_ASK_RULE,
					      .address = pc - 1 };
	union step step = { .word = LOAD(set[1].step) };

	if ((LOAD(set[1].check) ^ step.word) == key)
		return step;
	if (!channel_ask(&question))
		return (union step){ .kind = STEP_UNUSUAL };
	step = pack(&question.rule);
	STORE(set[1].check, LOAD(set[0].check));
	STORE(set[1].step, LOAD(set[0].step));
	STORE(set[0].check, key ^ step.word);
	STORE(set[0].step, step.word);
	return step;
}

static bool read_stack(uint64_t address, uint64_t start, uint64_t span,
		       __u64 *word)
{
	if (address - start > span)
		return false;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	*word = *(const uint64_t *)address;
	return true;
}

/* Returns 0 if the stack cannot be walked here. */
static uint64_t hash_stack(uint64_t hash, struct heap_frame frame)
{
	uint64_t salt = (channel_generation() + 1) * GOLDEN;
	uint64_t start = frame.sp, span = stack_end - sizeof(uint64_t) - start;

	if (start < stack_start || start + sizeof(uint64_t) > stack_end)
		return 0;
	for (int depth = 1; depth < MEMALLOC_HEAP_DEPTH; depth++) {
		uint64_t key = ((frame.pc & CODE_MASK) ^ salt) * GOLDEN;
		struct known_step *set = steps[key >> (64 - STEP_BITS)];
		union step step = { .word = LOAD(set->step) };

		hash = ((hash << 29 | hash >> 35) ^ key) * GOLDEN;
		if ((LOAD(set->check) ^ step.word) != key)
			step = learn_step(set, key, frame.pc & CODE_MASK);
		if (step.kind == STEP_FROM_FP)
			frame.sp = frame.fp;
		else if (step.kind != STEP_FROM_SP)
			return step.kind == STEP_LAST ? hash : 0;
		frame.sp += step.cfa_offset;
		if (!read_stack(frame.sp + step.return_offset, start, span,
				&frame.pc) ||
		    (step.fp_offset && !read_stack(frame.sp + step.fp_offset,
						   start, span, &frame.fp)))
			return 0;
	}
	return hash;
}

static __attribute__((noinline)) uint32_t
ask_for_stack(const void *function, const struct heap_frame *caller)
{
	struct memalloc_question question = { MEMALLOC_ASK_STACK,
					      .address = (uintptr_t)function,
					      .caller = *caller };

	channel_ask(&question);
	stack_start = question.stack_start;
	stack_end = question.stack_end;
	return question.stack;
}

uint32_t stacks_identify(const void *function, const struct heap_frame *caller)
{
	uint64_t hash = hash_stack((uintptr_t)function, *caller);
	uint64_t *set = stacks[hash >> (64 - STACK_BITS)];
	uint64_t tag = (hash ^ hash >> 32) << MEMALLOC_EVENT_STACK_BITS;
	uint32_t id;

	for (int way = 0; tag && way < 2; way++) {
		uint64_t known = LOAD(set[way]) ^ tag;

		if (known <= ID_MASK)
			return known;
	}
	id = ask_for_stack(function, caller);
	if (tag && id) {
		STORE(set[1], LOAD(set[0]));
		STORE(set[0], tag | id);
	}
	return id;
}
