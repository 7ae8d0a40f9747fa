/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which physical addresses are RAM that is online.
 */
#ifndef HOST_RAM_H
#define HOST_RAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ram_range {
	uint64_t first, last;
};

/* Private. */
struct ram {
	struct ram_range *ranges;
	size_t range_count;
	/* The size of the blocks in which memory goes offline; 0 without memory hotplug. */
	uint64_t block_bytes;
	/* The block that was last asked about. */
	uint64_t block;
	bool is_offline;
};

/* The RAM that the kernel manages, as in MemTotal. */
uint64_t ram_bytes(void);

void ram_open(struct ram *ram);
void ram_close(struct ram *ram);

/* Whether a physical address is online RAM. True if /proc/iomem hides its addresses. */
bool ram_may_have(struct ram *ram, uint64_t address);

#endif /* HOST_RAM_H */
