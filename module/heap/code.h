/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_CODE_H
#define MEMALLOC_HEAP_CODE_H

#include <linux/mm_types.h>
#include <memalloc/heap.h>

/* A jump written over code differs from it within so many bytes of any place. */
#define HEAP_CODE_BEFORE 8
#define HEAP_CODE_AFTER 16

/**
 * struct heap_code - what a file has around a probe
 * @inode: the file
 * @offset: the probe's place
 * @before: how many of @bytes lie before that place
 * @needed: how many, from that place on, the probe depends on
 * @after: how many there are from that place on
 * @bytes: a copy, which crosses no page boundary
 */
struct heap_code {
	const struct inode *inode;
	u32 offset;
	u8 before;
	u8 needed;
	u8 after;
	u8 bytes[HEAP_CODE_BEFORE + HEAP_CODE_AFTER];
};

/* What one mapping has there. */
enum heap_code_state {
	/* It is not executable, or it cannot be read. */
	HEAP_CODE_DATA,
	HEAP_CODE_INTACT,
	/* Intact, but for a breakpoint. */
	HEAP_CODE_ARMED,
	HEAP_CODE_PATCHED,
	/* Patched, and the patch has a breakpoint's value at the very place. */
	HEAP_CODE_LOOKALIKE,
};

int memalloc_heap_code_read(struct heap_code *code, struct file *file,
			    const struct inode *inode,
			    const struct memalloc_heap_probe *probe);
bool memalloc_heap_code_in(const struct heap_code *code,
			   const struct vm_area_struct *vma);
enum heap_code_state memalloc_heap_code_state(const struct heap_code *code,
					      struct vm_area_struct *vma);
bool memalloc_heap_code_may_probe(const struct heap_code *code,
				  struct mm_struct *mm, unsigned long address);

#endif /* MEMALLOC_HEAP_CODE_H */
