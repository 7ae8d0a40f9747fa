/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_HINTS_H
#define MEMALLOC_HEAP_HINTS_H

#include <linux/kprobes.h>

#include "heap/processes.h"

/**
 * struct heap_hints - which mapping the kernel is about to probe
 * @followed: the session's processes, each of which has an address of its own
 * @placer: the worker that is registering probes, or NULL
 * @placer_address: the last address that it looked up
 * @on_mapping: sees a target map a file, or split or join a mapping
 * @on_lookup: sees @placer look a mapping up
 */
struct heap_hints {
	struct heap_processes *followed;
	struct task_struct *placer;
	unsigned long placer_address;
#ifdef CONFIG_KPROBES
	struct kprobe on_mapping;
	struct kprobe on_lookup;
#endif
};

void memalloc_heap_hints_start(struct heap_hints *hints,
			       struct heap_processes *followed);
void memalloc_heap_hints_stop(struct heap_hints *hints);
void memalloc_heap_hints_begin_placing(struct heap_hints *hints, bool needed);
void memalloc_heap_hints_end_placing(struct heap_hints *hints);

#endif /* MEMALLOC_HEAP_HINTS_H */
