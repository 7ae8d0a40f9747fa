// SPDX-License-Identifier: GPL-2.0
/*
 * Compares a target's mappings with their file, to decide where a breakpoint is
 * safe. Left to itself, the kernel writes one into every private mapping of the
 * file, be it data, and over whatever the program has put there.
 */
#include <linux/mm.h>

#include "compat/uprobes.h"
#include "heap/code.h"

#define OPCODE_BYTES ((int)UPROBE_SWBP_INSN_SIZE)

/**
 * memalloc_heap_code_read() - copy what a file has around a probe
 * @code: overwritten
 * @file: the file
 * @inode: the inode that its mappings have
 * @probe: the probe
 *
 * Context: Process. Sleeps.
 * Return: 0, -EINVAL, or an error of the file.
 */
int memalloc_heap_code_read(struct heap_code *code, struct file *file,
			    const struct inode *inode,
			    const struct memalloc_heap_probe *probe)
{
	u32 in_page = offset_in_page(probe->offset);
	u32 slide = probe->offset - probe->function;
	u32 before = HEAP_CODE_BEFORE, needed = HEAP_CODE_AFTER;
	loff_t start;
	ssize_t length;

	if (!IS_ALIGNED(probe->offset | slide, OPCODE_BYTES))
		return -EINVAL;
	/* A patch to a neighbour must not count against this function. */
	if (probe->role == MEMALLOC_HEAP_RETURN) {
		needed = OPCODE_BYTES;
	} else if (probe->role != MEMALLOC_HEAP_RETURN_ARGUMENT) {
		before = min(before, slide);
		needed -= before;
	}
	code->inode = inode;
	code->offset = probe->offset;
	code->before = min(before, in_page);
	code->after = min_t(u32, HEAP_CODE_AFTER, PAGE_SIZE - in_page);
	code->needed = min_t(u32, needed, code->after);

	/* Past the end of the file, both the copy and a mapping have zeroes. */
	memset(code->bytes, 0, sizeof(code->bytes));
	start = code->offset - code->before;
	length = kernel_read(file, code->bytes, code->before + code->after,
			     &start);
	return min_t(ssize_t, length, 0);
}

/**
 * memalloc_heap_code_in() - whether a private mapping includes a probe's place
 * @code: the probe's
 * @vma: any mapping
 *
 * Context: Under the mmap lock.
 * Return: true if the kernel would look there for the breakpoint.
 */
bool memalloc_heap_code_in(const struct heap_code *code,
			   const struct vm_area_struct *vma)
{
	return vma->vm_file && file_inode(vma->vm_file) == code->inode &&
	       (vma->vm_flags & (VM_MAYEXEC | VM_MAYSHARE)) == VM_MAYEXEC &&
	       (code->offset >> PAGE_SHIFT) - vma->vm_pgoff <
		       (vma->vm_end - vma->vm_start) >> PAGE_SHIFT;
}

static bool is_breakpoint(const u8 *place)
{
	const uprobe_opcode_t opcode = UPROBE_SWBP_INSN;

	return !memcmp(place, &opcode, OPCODE_BYTES);
}

/* Breakpoints are not changes: they may be ours, or another tracer's. */
static bool differs(const struct heap_code *code, const u8 *place, int from,
		    int to)
{
	const u8 *original = code->bytes + code->before;

	for (; from < to; from += OPCODE_BYTES)
		if (memcmp(place + from, original + from, OPCODE_BYTES) &&
		    !is_breakpoint(place + from))
			return true;
	return false;
}

static enum heap_code_state compare(const struct heap_code *code,
				    const u8 *place)
{
	bool changed_before = differs(code, place, -code->before, 0);

	if (!changed_before && !differs(code, place, 0, code->needed))
		return is_breakpoint(place) ? HEAP_CODE_ARMED :
					      HEAP_CODE_INTACT;
	/* Just outside a patch, the breakpoint is a real one. */
	if (is_breakpoint(place) && changed_before &&
	    differs(code, place, 0, code->after))
		return HEAP_CODE_LOOKALIKE;
	return HEAP_CODE_PATCHED;
}

/**
 * memalloc_heap_code_state() - look at a probe's place in one mapping
 * @code: the probe's
 * @vma: a mapping that includes it
 *
 * Context: Process, under the mmap lock. May sleep.
 * Return: What is there.
 */
enum heap_code_state memalloc_heap_code_state(const struct heap_code *code,
					      struct vm_area_struct *vma)
{
	unsigned long address =
		vma->vm_start + code->offset - (vma->vm_pgoff << PAGE_SHIFT);
	enum heap_code_state state;
	struct page *page;

	if (!(vma->vm_flags & VM_EXEC))
		return HEAP_CODE_DATA;
	/* No page of it has ever been written to. */
	if (!vma->anon_vma)
		return HEAP_CODE_INTACT;
	page = compat_get_code_page(vma->vm_mm, address);
	if (!page)
		return HEAP_CODE_DATA;
	state = compare(code, page_address(page) + offset_in_page(address));
	put_page(page);
	return state;
}

static bool is_candidate(const struct heap_code *code,
			 const struct vm_area_struct *vma)
{
	return memalloc_heap_code_in(code, vma) && !(vma->vm_flags & VM_WRITE);
}

/**
 * memalloc_heap_code_may_probe() - whether the kernel may write a breakpoint
 * @code: the probe's
 * @mm: the address space that the kernel asks about
 * @address: within the mapping that it means, or 0 if that is unknown
 *
 * Context: Process, under the mmap lock. May sleep.
 * Return: true only if no mapping that it can mean would be harmed.
 */
bool memalloc_heap_code_may_probe(const struct heap_code *code,
				  struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma = address ? find_vma(mm, address) : NULL;
	enum heap_code_state state = HEAP_CODE_DATA;

	/* An address left over from an earlier call leads to an armed place. */
	if (vma && vma->vm_start <= address && is_candidate(code, vma)) {
		state = memalloc_heap_code_state(code, vma);
		if (state != HEAP_CODE_ARMED)
			return state == HEAP_CODE_INTACT;
	}
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (!is_candidate(code, vma))
			continue;
		state = memalloc_heap_code_state(code, vma);
		if (state != HEAP_CODE_INTACT && state != HEAP_CODE_ARMED)
			return false;
	}
	return state != HEAP_CODE_DATA;
}
