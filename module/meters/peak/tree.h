/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_PEAK_TREE_H
#define MEMALLOC_METERS_PEAK_TREE_H

#include <linux/sched.h>

#include "meters/meter.h"
#include "meters/peak/syscalls.h"

/* The figures of one program that one process ran; the meter's record. */
struct memalloc_peak_row {
	u64 mapped_peak_bytes;
	u64 brk_span_bytes;
	u64 resident_peak_bytes;
	char comm[TASK_COMM_LEN];
	pid_t pid;
	bool running;
};

/**
 * struct memalloc_peak_process - a live process of the tree; the meter's slot
 * @slot: keyed by the thread group's id
 * @row: its figures so far
 * @sharers: a ring of the processes with this address space, as after vfork()
 * @space_bytes: the size of that address space when it was last seen
 * @sum_bytes: lengths mapped less lengths unmapped; inherited mappings can
 *             take it below zero
 * @lowest_brk: 0 before the first brk()
 * @highest_brk: also 0 before the first brk()
 * @has_run: it has mapped memory or run a program since its fork, so it gets a row
 */
struct memalloc_peak_process {
	struct memalloc_slot slot;
	struct memalloc_peak_row row;
	struct list_head sharers;
	u64 space_bytes;
	s64 sum_bytes;
	unsigned long lowest_brk;
	unsigned long highest_brk;
	bool has_run;
};

/**
 * struct memalloc_peak_totals - figures that stay right even when rows are dropped
 * @mapped_peak_bytes: the largest of any row
 * @brk_span_bytes: the largest of any row
 * @tree_bytes: the sum of the live address spaces
 * @tree_peak_bytes: the most that this has been
 * @processes: how many were followed
 * @missed: how many did not fit in the table; their descendants are unknown
 */
struct memalloc_peak_totals {
	u64 mapped_peak_bytes;
	u64 brk_span_bytes;
	u64 tree_bytes;
	u64 tree_peak_bytes;
	u64 processes;
	u64 missed;
};

/* The meter's lock guards the totals and every process. */
struct memalloc_peak_tree {
	struct memalloc_meter meter;
	struct memalloc_peak_totals totals;
};

void memalloc_tree_forked(struct memalloc_peak_tree *tree,
			  struct task_struct *child);
void memalloc_tree_executed(struct memalloc_peak_tree *tree);
void memalloc_tree_called(struct memalloc_peak_tree *tree,
			  const struct memalloc_mapping_call *call);
void memalloc_tree_exited(struct memalloc_peak_tree *tree);
void memalloc_tree_abandon(struct memalloc_peak_tree *tree);

#endif /* MEMALLOC_METERS_PEAK_TREE_H */
