/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An image's unwind table: checking it, searching it, and applying one rule.
 * This is all that interprets what the reader loads. It needs nothing of the
 * kernel, so that the preloaded library shares it and the unit tests can fuzz it.
 */
#ifndef MEMALLOC_UNWIND_H
#define MEMALLOC_UNWIND_H

#include <memalloc/heap.h>

struct heap_table {
	struct memalloc_heap_row *rows;
	struct memalloc_heap_rule *rules;
	__u32 row_count;
	__u32 rule_count;
};

/* The registers that unwinding needs. An @fp of 0 is unknown. */
struct heap_frame {
	__u64 pc;
	__u64 sp;
	__u64 fp;
};

/* Reads one word of the target's memory; false if that is impossible. */
typedef bool heap_read_word(__u64 address, __u64 *word);

static inline bool heap_rule_is_valid(const struct memalloc_heap_rule *rule)
{
	return rule->cfa_base <= MEMALLOC_HEAP_FP &&
	       rule->return_base < MEMALLOC_HEAP_BASES &&
	       rule->fp_base < MEMALLOC_HEAP_BASES &&
	       !(rule->flags & ~MEMALLOC_HEAP_RULE_FLAGS);
}

static inline bool heap_table_is_valid(const struct heap_table *table)
{
	__u32 i;

	for (i = 0; i < table->rule_count; i++)
		if (!heap_rule_is_valid(&table->rules[i]))
			return false;
	for (i = 0; i < table->row_count; i++) {
		if (table->rows[i].rule >= table->rule_count)
			return false;
		if (i && table->rows[i].offset <= table->rows[i - 1].offset)
			return false;
	}
	return true;
}

/* The rule at @offset of a valid table, or NULL before its first row. */
static inline const struct memalloc_heap_rule *
heap_table_find(const struct heap_table *table, __u64 offset)
{
	__u32 low = 0, high = table->row_count;

	while (low < high) {
		__u32 middle = low + (high - low) / 2;

		if (table->rows[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->rules[table->rows[low - 1].rule] : NULL;
}

/*
 * Generated code has no rules, so one is made from the @code at a return address.
 * Most of it keeps a frame pointer, which is then the best that can be had.
 */
static inline struct memalloc_heap_rule heap_rule_from_code(__u64 code)
{
	struct memalloc_heap_rule rule = {
		.cfa_base = MEMALLOC_HEAP_FP,
		.cfa_offset = 16,
		.return_base = MEMALLOC_HEAP_CFA,
		.return_offset = -8,
		.fp_base = MEMALLOC_HEAP_CFA,
		.fp_offset = -16,
	};

#ifdef __x86_64__
	/* "add $N, %rsp; ret" says how large the frame is. */
	if ((code & 0xff80ffffff) == 0xc300c48348) {
		rule.cfa_base = MEMALLOC_HEAP_SP;
		rule.cfa_offset = (__s32)(code >> 24 & 0xff) + 8;
		rule.fp_base = MEMALLOC_HEAP_REGISTER;
	}
#endif
	return rule;
}

/* The address that a base and an offset name, or 0 if it is not known. */
static inline __u64 heap_frame_place(const struct heap_frame *frame, __u64 cfa,
				     __u8 base, __s32 offset)
{
	if (base == MEMALLOC_HEAP_CFA)
		return cfa + offset;
	if (base == MEMALLOC_HEAP_SP)
		return frame->sp + offset;
	if (base == MEMALLOC_HEAP_FP && frame->fp)
		return frame->fp + offset;
	return 0;
}

/* Turns @frame into its caller's. False if the caller cannot be found. */
static __always_inline bool
heap_frame_step(struct heap_frame *frame, const struct memalloc_heap_rule *rule,
		heap_read_word *read_word)
{
	__u64 cfa, place, pc;

	cfa = heap_frame_place(frame, 0, rule->cfa_base, rule->cfa_offset);
	if (!cfa)
		return false;
	if ((rule->flags & MEMALLOC_HEAP_INDIRECT) && !read_word(cfa, &cfa))
		return false;
	/* Only a signal, which may have a stack of its own, moves downwards. */
	if (cfa <= frame->sp && !(rule->flags & MEMALLOC_HEAP_SIGNAL))
		return false;

	place = heap_frame_place(frame, cfa, rule->return_base,
				 rule->return_offset);
	if (!place || !read_word(place, &pc))
		return false;

	if (rule->fp_base != MEMALLOC_HEAP_REGISTER) {
		place = heap_frame_place(frame, cfa, rule->fp_base,
					 rule->fp_offset);
		if (!place || !read_word(place, &frame->fp))
			frame->fp = 0;
	}
	/* An interrupted instruction made no call, so this makes it look as if it had. */
	frame->pc = pc + !!(rule->flags & MEMALLOC_HEAP_SIGNAL);
	frame->sp = cfa;
	return true;
}

/* Adds a frame to the hash by which a stack is recognised. */
static inline __u64 heap_hash_frame(__u64 hash, __u64 frame)
{
	return ((hash << 29 | hash >> 35) ^ frame) * 0x9e3779b97f4a7c15ULL;
}

#endif /* MEMALLOC_UNWIND_H */
