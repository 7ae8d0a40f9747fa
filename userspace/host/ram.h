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
	/* Memory goes offline in blocks; 0 if it cannot. */
	uint64_t block_bytes;
	/* The block that was last asked about. */
	uint64_t block;
	bool is_offline;
};

/* All that the kernel manages. */
uint64_t ram_bytes(void);

void ram_open(struct ram *ram);
void ram_close(struct ram *ram);

/* Where the kernel hides its map of addresses, any of them may be RAM. */
bool ram_may_have(struct ram *ram, uint64_t address);

#endif /* HOST_RAM_H */
