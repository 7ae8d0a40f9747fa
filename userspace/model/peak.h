/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The peak memory of a process tree.
 */
#ifndef MODEL_PEAK_H
#define MODEL_PEAK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One program that one process ran. */
struct peak_row {
	uint32_t pid;
	char comm[16];
	uint64_t mapped_peak_bytes;
	uint64_t brk_span_bytes;
	uint64_t resident_peak_bytes;
	/* It outlived the command, so these are its figures until then. */
	bool running;
};

struct peak {
	/* The largest of any row, dropped rows included. */
	uint64_t mapped_peak_bytes;
	uint64_t brk_span_bytes;
	/* The most address space that the tree had at one time. */
	uint64_t tree_peak_bytes;
	uint64_t processes;
	/* Processes that were not followed: every figure is a lower bound. */
	uint64_t missed;
	uint64_t dropped_rows;
	struct peak_row *rows;
	size_t row_count;
};

uint64_t peak_total_kb(const struct peak *peak);

/* Largest first. */
void peak_sort(struct peak *peak);
void peak_clear(struct peak *peak);

#endif /* MODEL_PEAK_H */
