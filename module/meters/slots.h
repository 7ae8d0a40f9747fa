/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_SLOTS_H
#define MEMALLOC_METERS_SLOTS_H

#include <linux/list.h>

/* The start of every entry. */
struct memalloc_slot {
	struct hlist_node link;
	unsigned long key;
};

/**
 * struct memalloc_slots - a fixed number of entries, found by key
 * @buckets: the chains of entries in use
 * @entries: room for @capacity entries
 * @spare: entries that were used and given back
 * @entry_bytes: the size of one entry
 * @capacity: how many there is room for
 * @touched: how many have ever been used
 * @used: how many are in use
 * @bucket_bits: log2 of the number of @buckets
 *
 * The owner's lock guards all of it, but see memalloc_slots_may_hold().
 */
struct memalloc_slots {
	struct hlist_head *buckets;
	void *entries;
	struct hlist_head spare;
	size_t entry_bytes;
	unsigned int capacity;
	unsigned int touched;
	unsigned int used;
	unsigned int bucket_bits;
};

int memalloc_slots_init(struct memalloc_slots *slots, unsigned int capacity,
			size_t entry_bytes);
void memalloc_slots_destroy(struct memalloc_slots *slots);

bool memalloc_slots_may_hold(const struct memalloc_slots *slots,
			     unsigned long key);
void *memalloc_slots_find(const struct memalloc_slots *slots,
			  unsigned long key);
void *memalloc_slots_add(struct memalloc_slots *slots, unsigned long key);
void memalloc_slots_remove(struct memalloc_slots *slots,
			   struct memalloc_slot *slot);
void *memalloc_slots_at(const struct memalloc_slots *slots, unsigned int index);

#endif /* MEMALLOC_METERS_SLOTS_H */
