// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the rule for each return address in .eh_frame, once, and keeps it in a word.
 * No rule is trusted with memory that might not be there.
 */
#include "preload/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "preload/channel.h"
#include "preload/hooks.h"
#include "preload/objects.h"
#include "symbols/cfi.h"

#define STEP_BITS 13
#define GOLDEN 0x9e3779b97f4a7c15ULL
#define SMALLEST_PAGE 4096
#define WORD sizeof(uint64_t)
/* A loader's entry code realigns the stack that the kernel gave it. */
#define ENTRY_SLACK 16

#ifdef __aarch64__
/* Pointer authentication keeps its signature above these. */
#define CODE_MASK ((1ULL << 48) - 1)
#else
#define CODE_MASK UINT64_MAX
#endif

/* What every linker writes: .eh_frame_hdr, with a sorted table. */
struct frame_index {
	uint8_t version, pointer_encoding, count_encoding, table_encoding;
	int32_t pointer;
	uint32_t count;
	struct {
		int32_t function, entry;
	} table[];
};

enum step_kind {
	STEP_FROM_SP,
	STEP_FROM_FP,
	/* The rule does not fit here. */
	STEP_UNUSUAL,
	STEP_OUTERMOST,
	STEP_NO_RULE,
	STEP_NO_CODE,
	STEP_ALLOCATOR,
};

/* A rule of the common kind. An @fp_offset of 0 leaves that register. */
union step {
	struct {
		uint32_t kind : 3;
		uint32_t cfa_offset : 29;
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

/* Sets of two, the newer first. */
static struct known_step steps[1 << STEP_BITS][2];

/* Words can be read at @start, and up to @span bytes further. */
struct window {
	uint64_t start, span;
};

static __thread struct window own_stack;

void unwind_set_stack(uint64_t low, uint64_t high)
{
	own_stack = (struct window){ low, high - WORD - low };
}

/* A coroutine or a signal handler may run on a stack whose ends nobody knows. */
static __attribute__((noinline)) struct window find_window(uint64_t address)
{
	if (address - own_stack.start < own_stack.span)
		return own_stack;
	if (address % WORD || !libc_is_readable(address))
		return (struct window){};
	return (struct window){ address & -SMALLEST_PAGE, SMALLEST_PAGE };
}

static __always_inline bool read_in(struct window *window, uint64_t address,
				    __u64 *word)
{
	if (address - window->start >= window->span || address % WORD) {
		*window = find_window(address);
		if (!window->span)
			return false;
	}
	memcpy(word, libc_pointer(address), WORD);
	return true;
}

static bool read_word(__u64 address, __u64 *word)
{
	return read_in(&(struct window){}, address, word);
}

struct search {
	uint64_t address;
	struct memalloc_heap_rule rule;
};

static void match_rule(uint64_t start, uint64_t end,
		       struct memalloc_heap_rule rule, void *data)
{
	struct search *search = data;

	if (search->address >= start && search->address < end)
		search->rule = rule;
}

/* The address of the only entry of .eh_frame that can describe @address, or 0. */
static uint64_t search_index(const struct frame_index *index, uint64_t address)
{
	int64_t wanted = (int64_t)(address - (uintptr_t)index);
	uint32_t low = 0, high;

	if (!index || index->version != 1 ||
	    index->pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return 0;
	for (high = index->count; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (index->table[middle].function <= wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (uintptr_t)index + index->table[low - 1].entry : 0;
}

static struct memalloc_heap_rule rule_in(const struct object *object,
					 uint64_t address)
{
	struct cfi_section section = { libc_pointer(object->frames),
				       object->unindexed_size, object->frames };
	struct search search = { address };
	uint64_t entry = 0, start, end;

	while (entry < section.size &&
	       !(cfi_function(&section, entry, &start, &end) &&
		 address >= start && address < end))
		entry = cfi_next_entry(&section, entry);
	if (!section.size) {
		entry = search_index(libc_pointer(object->frames), address) -
			object->start;
		section = (struct cfi_section){ libc_pointer(object->start),
						object->end - object->start,
						object->start };
	}
	cfi_visit_rules(&section, entry, match_rule, &search);
	return search.rule;
}

/* A return address may lie past its function; the call is before it. */
static bool find_rule(uint64_t pc, struct memalloc_heap_rule *rule)
{
	const struct object *object = objects_find(pc - 1);
	uint64_t code = 0;

	*rule = (struct memalloc_heap_rule){};
	if (object) {
		objects_announce(object);
		*rule = rule_in(object, pc - 1);
	}
	if (rule->cfa_base || rule->flags || (object && object->is_libc))
		return true;
	if (libc_is_readable(pc))
		memcpy(&code, libc_pointer(pc), sizeof(code));
	else if (!object)
		return false;
	*rule = heap_rule_from_code(code);
	return true;
}

static union step make_step(uint64_t pc)
{
	struct memalloc_heap_rule rule;
	union step step;
	bool keeps_fp;

	if (hooks_contain(pc - 1))
		return (union step){ .kind = STEP_ALLOCATOR };
	if (!find_rule(pc, &rule))
		return (union step){ .kind = STEP_NO_CODE };
	if (rule.flags & MEMALLOC_HEAP_OUTERMOST)
		return (union step){ .kind = STEP_OUTERMOST };
	if (!rule.cfa_base)
		return (union step){ .kind = STEP_NO_RULE };
	keeps_fp = rule.fp_base == MEMALLOC_HEAP_REGISTER;
	step = (union step){
		.kind = rule.cfa_base == MEMALLOC_HEAP_SP ? STEP_FROM_SP :
							    STEP_FROM_FP,
		.cfa_offset = rule.cfa_offset,
		.return_offset = (int16_t)rule.return_offset,
		.fp_offset = (int16_t)(keeps_fp ? 0 : rule.fp_offset),
	};
	if (rule.flags || rule.return_base != MEMALLOC_HEAP_CFA ||
	    step.cfa_offset != rule.cfa_offset ||
	    step.return_offset != rule.return_offset ||
	    (!keeps_fp &&
	     (rule.fp_base != MEMALLOC_HEAP_CFA ||
	      step.fp_offset != rule.fp_offset || !step.fp_offset)))
		return (union step){ .kind = STEP_UNUSUAL };
	return step;
}

static __attribute__((noinline)) union step
learn_step(struct known_step *set, uint64_t key, uint64_t pc)
{
	union step step = { .word = LOAD(set[1].step) };

	if ((LOAD(set[1].check) ^ step.word) == key)
		return step;
	step = make_step(pc);
	STORE(set[1].check, LOAD(set[0].check));
	STORE(set[1].step, LOAD(set[0].step));
	STORE(set[0].check, key ^ step.word);
	STORE(set[0].step, step.word);
	return step;
}

static __attribute__((noinline)) struct heap_frame
step_by_rule(struct heap_frame frame, bool *is_in_signal)
{
	struct memalloc_heap_rule rule;

	if (!find_rule(frame.pc & CODE_MASK, &rule) ||
	    !heap_frame_step(&frame, &rule, read_word))
		return (struct heap_frame){ .sp = frame.sp };
	*is_in_signal |= rule.flags & MEMALLOC_HEAP_SIGNAL;
	return frame;
}

/* The loader's entry code has no unwind rules, but runs at the stack's start. */
static bool is_process_entry(uint64_t sp)
{
	return &__libc_stack_end &&
	       (uintptr_t)__libc_stack_end - sp <= ENTRY_SLACK;
}

uint64_t unwind(struct trace *trace, struct heap_frame frame)
{
	uint64_t *next = trace->frames + 1, salt = LOAD(objects_unloads);
	uint64_t hash =
		heap_hash_frame(salt ^ channel_self->salt, trace->frames[0]);
	struct window window = own_stack;
	bool is_in_signal = false;
	union step step = {};

	salt = (salt + 1) * GOLDEN;
	while (next < trace->frames + MEMALLOC_HEAP_DEPTH) {
		uint64_t pc = frame.pc & CODE_MASK, key = pc ^ salt, cfa;
		struct known_step *set = steps[pc * GOLDEN >> (64 - STEP_BITS)];

		step.word = LOAD(set->step);
		if ((LOAD(set->check) ^ step.word) != key)
			step = learn_step(set, key, pc);
		*next++ = pc;
		hash = heap_hash_frame(hash, pc);
		if (step.kind > STEP_FROM_FP) {
			if (step.kind == STEP_ALLOCATOR && !is_in_signal)
				return 0;
			next -= step.kind == STEP_NO_CODE;
			if (step.kind != STEP_UNUSUAL &&
			    step.kind != STEP_ALLOCATOR)
				break;
			frame = step_by_rule(frame, &is_in_signal);
			continue;
		}
		cfa = (step.kind ? frame.fp : frame.sp) + step.cfa_offset;
		if (cfa <= frame.sp ||
		    !read_in(&window, cfa + step.return_offset, &frame.pc) ||
		    (step.fp_offset &&
		     !read_in(&window, cfa + step.fp_offset, &frame.fp)))
			break;
		frame.sp = cfa;
	}
	if (step.kind != STEP_OUTERMOST && !is_process_entry(frame.sp))
		*next++ = MEMALLOC_HEAP_TRUNCATED;
	trace->depth = next - trace->frames;
	return hash ?: 1;
}
