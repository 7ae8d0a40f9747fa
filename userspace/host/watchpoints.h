/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hardware watchpoints on the kernel's memory, on every CPU, through perf_event_open().
 * They are open files, so they end with the reader however that ends.
 */
#ifndef HOST_WATCHPOINTS_H
#define HOST_WATCHPOINTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every x86-64 has four, and most arm64 do. */
#define WATCHPOINTS_MAX 4
/* After so many traps on one CPU, the kernel itself turns a watchpoint off. */
#define WATCHPOINT_TRAPS_MAX 2048
#define TRAP_FRAMES_MAX 32
#define TRAP_REGISTERS 32

/* One write to a watched address. */
struct trap {
	/* Traps are sorted by their first member. */
	uint64_t time_ns, address;
	uint32_t thread;
	/* By the numbers in asm/perf_regs.h. */
	uint64_t registers[TRAP_REGISTERS];
	/* Innermost first. */
	uint64_t frames[TRAP_FRAMES_MAX];
	unsigned int depth;
};

/* All zeroes is a closed set. */
struct watchpoints {
	unsigned int count;

	/* Private. */
	struct watchpoint_cpu *cpus;
	size_t cpu_count, ring_bytes;
	struct trap *traps;
	size_t trap_count;
};

/*
 * Take as many as are free, all turned off. @address is any of the kernel's data.
 * Returns 0, or an errno if there is none. Close them after a failure too.
 */
int watchpoints_open(struct watchpoints *watchpoints, uint64_t address);
void watchpoints_close(struct watchpoints *watchpoints);

/* Watch the four bytes at @address, or with 0 nothing. Returns false if it cannot. */
bool watchpoints_move(struct watchpoints *watchpoints, unsigned int which,
		      uint64_t address);

typedef void trap_visitor(void *context, const struct trap *trap);

/* Visit the traps so far, in their order. Returns false if some were dropped. */
bool watchpoints_read(struct watchpoints *watchpoints, trap_visitor *visit,
		      void *context);

#endif /* HOST_WATCHPOINTS_H */
