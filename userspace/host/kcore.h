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

/* Read the list of segments again, to include RAM that was added since. */
int kcore_refresh(struct kcore *kcore);

/* Whether the offsets in the file have changed since then, as they can when RAM is added. */
bool kcore_has_moved(const struct kcore *kcore);

/*
 * Fill in where the image, the direct map, the struct pages and the page tables are. Set
 * @memory's page_size and page_struct_size first.
 */
int kcore_locate(const struct kcore *kcore, struct memory *memory);

bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer,
		size_t size);

#endif /* HOST_KCORE_H */
