// SPDX-License-Identifier: GPL-2.0
/*
 * A uprobe's filter is told the address space, but not the mapping. That is not
 * enough where a process maps a file both as code and as data, so two kprobes
 * note what the kernel is working on. They change nothing. Without them such a
 * process gets no breakpoint there, and the report names a blind spot.
 */
#include <linux/string.h>

#include "heap/hints.h"

#ifdef CONFIG_KPROBES

/* Context: uprobe_mmap(vma), in any task, under its mmap lock for writing. */
static int on_mapping(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct heap_hints *hints =
		container_of(kprobe, struct heap_hints, on_mapping);
	const struct vm_area_struct *vma =
		(void *)regs_get_kernel_argument(regs, 0);
	struct heap_process *process;

	process =
		memalloc_heap_processes_find(hints->followed, current->signal);
	if (process && vma->vm_mm == current->mm)
		process->mapping_address = vma->vm_start;
	return 0;
}

/* Context: find_vma(mm, address), in any task or interrupt. */
static int on_lookup(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct heap_hints *hints =
		container_of(kprobe, struct heap_hints, on_lookup);

	if (in_task() && current == READ_ONCE(hints->placer))
		hints->placer_address = regs_get_kernel_argument(regs, 1);
	return 0;
}

static void attach(struct kprobe *kprobe, const char *function,
		   kprobe_pre_handler_t handler)
{
	memset(kprobe, 0, sizeof(*kprobe));
	kprobe->symbol_name = function;
	kprobe->pre_handler = handler;
	if (register_kprobe(kprobe))
		kprobe->pre_handler = NULL;
}

static void detach(struct kprobe *kprobe)
{
	if (kprobe->pre_handler)
		unregister_kprobe(kprobe);
	kprobe->pre_handler = NULL;
}

#else /* !CONFIG_KPROBES */

#define attach(kprobe, function, handler) ((void)0)
#define detach(kprobe) ((void)0)

#endif

/* Context: Process. Sleeps. */
void memalloc_heap_hints_start(struct heap_hints *hints,
			       struct heap_processes *followed)
{
	hints->followed = followed;
	attach(&hints->on_mapping, "uprobe_mmap", on_mapping);
}

/* Context: Process. Sleeps. The hints need not have been started. */
void memalloc_heap_hints_stop(struct heap_hints *hints)
{
	detach(&hints->on_mapping);
}

/**
 * memalloc_heap_hints_begin_placing() - make the current task the placer
 * @hints: the session's
 * @needed: whether to hook find_vma(), which the whole host calls often
 *
 * Context: Process. Sleeps.
 */
void memalloc_heap_hints_begin_placing(struct heap_hints *hints, bool needed)
{
	hints->placer_address = 0;
	WRITE_ONCE(hints->placer, current);
	if (needed)
		attach(&hints->on_lookup, "find_vma", on_lookup);
}

/* Context: The placer. Sleeps. */
void memalloc_heap_hints_end_placing(struct heap_hints *hints)
{
	detach(&hints->on_lookup);
	WRITE_ONCE(hints->placer, NULL);
}
