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
	bool is_open;
	int fd;
	Elf64_Phdr *segments;
	size_t count;
};

/* Refuses where reading is forbidden or unsafe. Close it after a failure too. */
int kcore_open(struct kcore *kcore);
void kcore_close(struct kcore *kcore);

/* Tell a memory that has its two sizes where its parts lie. */
int kcore_locate(const struct kcore *kcore, struct memory *memory);

bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer,
		size_t size);

#endif /* HOST_KCORE_H */
