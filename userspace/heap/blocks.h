/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A number for the address of each live block, in little more than four bytes.
 */
#ifndef HEAP_BLOCKS_H
#define HEAP_BLOCKS_H

#include <stdint.h>

#include "heap/room.h"

/* All zeroes is an empty table. */
struct blocks {
	struct region_slot *slots;
	size_t capacity, count;
	/* Regions without a block. They stay a while, since most are soon used again. */
	size_t empty_count;
};

/* Where the address's number is kept, until the next call: 0 if new, NULL if full. */
uint32_t *blocks_place(struct blocks *blocks, struct room *room,
		       uint64_t address);

/* Removes the address. Returns its number, or 0. */
uint32_t blocks_take(struct blocks *blocks, uint64_t address);

/* Removes blocks, and shows @visit their numbers, until @room is down to @bytes. */
void blocks_drop(struct blocks *blocks, struct room *room, size_t bytes,
		 void (*visit)(uint32_t number, void *data), void *data);

#endif /* HEAP_BLOCKS_H */
