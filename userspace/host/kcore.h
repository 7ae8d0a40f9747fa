/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The running kernel's memory, through /proc/kcore.
 */
#ifndef HOST_KCORE_H
#define HOST_KCORE_H

#include <elf.h>

#include "inspect/memory.h"

/* All zeroes is a closed one. */
struct kcore {
	/* One for each thread: the kernel copies through a buffer of the open file's. */
	int fds[MEMORY_THREADS_MAX];
	unsigned int fd_count;
	Elf64_Phdr *segments;
	size_t count;
};

/* Refuses where reading is forbidden or unsafe. Close it after a failure too. */
int kcore_open(struct kcore *kcore, unsigned int thread_count);
void kcore_close(struct kcore *kcore);

/* Make RAM that has been added since readable. */
int kcore_refresh(struct kcore *kcore);

/* Whether the file's contents have moved since then, as more RAM can make them. */
bool kcore_has_moved(const struct kcore *kcore);

/* Tell a memory that has its two sizes where its parts, and its page tables, lie. */
int kcore_locate(const struct kcore *kcore, struct memory *memory);

bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer,
		size_t size);

#endif /* HOST_KCORE_H */
