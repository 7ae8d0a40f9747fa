// SPDX-License-Identifier: GPL-2.0
/*
 * Walks frame records on an x86-64 interrupt stack, which is aligned only to a page
 * and has a guard page above it. Prints how many records each walk has found.
 */
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

/* All that a walk needs of the kernel. It is never on the task's stack. */
#define CONFIG_X86_64 1
#define IS_ENABLED(CONFIG_option) (CONFIG_option)
#define PAGE_SIZE 4096UL
#define THREAD_SIZE (4 * PAGE_SIZE)
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#define ror64(word, bits) ((word) >> (bits) | (word) << (64 - (bits)))
#define OPTIMIZER_HIDE_VAR(variable)
#define object_is_on_stack(object) false
#define task_pt_regs(task) ((struct pt_regs *)NULL)

struct pt_regs {
	unsigned long bp, ip;
};

/* No cached stack is looked up. */
#define MEMALLOC_UNWIND_STACK_CACHE_H
#define MEMALLOC_CHECK_END 0
#define memalloc_stack_word(slot) (*(slot))
#define memalloc_stack_cache_find(cache, branch) NULL
#define memalloc_stack_cache_branch_at(branch, cached, check)

struct memalloc_checks;
struct memalloc_stack_cache;

struct memalloc_check {
	unsigned long value, kind;
};

struct memalloc_branch {
	unsigned long value;
};

struct memalloc_cached_stack {
	struct memalloc_check checks[1];
};

#include "unwind/records.h"

/* Two records, of which the outer has a wild link into the guard page. */
static int walk_below(unsigned long *top)
{
	struct memalloc_records_walk walk;
	int count = 0;

	top[-8] = (unsigned long)&top[-2];
	top[-2] = (unsigned long)&top[2];
	top[-7] = 0x1000;
	top[-1] = 0x2000;
	mprotect(top, PAGE_SIZE, PROT_NONE);
	for (walk = memalloc_records_start(&top[-8]);
	     walk.address != MEMALLOC_RECORDS_END; memalloc_records_step(&walk))
		count++;
	mprotect(top, PAGE_SIZE, PROT_READ | PROT_WRITE);
	return count;
}

int main(void)
{
	char *area = mmap(NULL, 2 * THREAD_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t at = PAGE_SIZE; at <= THREAD_SIZE; at += PAGE_SIZE)
		printf("%d\n", walk_below((void *)(area + at)));
	return 0;
}
