// SPDX-License-Identifier: GPL-2.0
/* Remembers things under way, such as processes and requests, in fixed room. */
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/string.h>

#include "base/budget.h"
#include "meters/slots.h"

static size_t bucket_bytes(const struct memalloc_slots *slots)
{
	return sizeof(*slots->buckets) << slots->bucket_bits;
}

/**
 * memalloc_slots_init() - allocate an empty table
 * @slots: the table, zeroed
 * @capacity: the most entries that it will hold; at least 1
 * @entry_bytes: the size of one, which starts with a &struct memalloc_slot
 *
 * Context: Process. May sleep.
 * Return: 0, or -ENOMEM with nothing left behind.
 */
int memalloc_slots_init(struct memalloc_slots *slots, unsigned int capacity,
			size_t entry_bytes)
{
	slots->capacity = capacity;
	slots->entry_bytes = entry_bytes;
	slots->bucket_bits = order_base_2(capacity) ?: 1;
	slots->buckets =
		memalloc_budget_alloc(&memalloc_budget, bucket_bytes(slots));
	slots->entries =
		memalloc_budget_alloc(&memalloc_budget, capacity * entry_bytes);
	if (slots->buckets && slots->entries)
		return 0;
	memalloc_slots_destroy(slots);
	return -ENOMEM;
}

/**
 * memalloc_slots_destroy() - free a table, and leave it zeroed
 * @slots: the table, allocated or zeroed
 *
 * Context: Process. May sleep.
 */
void memalloc_slots_destroy(struct memalloc_slots *slots)
{
	memalloc_budget_free(&memalloc_budget, slots->buckets,
			     bucket_bytes(slots));
	memalloc_budget_free(&memalloc_budget, slots->entries,
			     slots->capacity * slots->entry_bytes);
	memset(slots, 0, sizeof(*slots));
}

static struct hlist_head *bucket_of(const struct memalloc_slots *slots,
				    unsigned long key)
{
	return &slots->buckets[hash_long(key, slots->bucket_bits)];
}

/**
 * memalloc_slots_may_hold() - rule a key out without taking the lock
 * @slots: the table
 * @key: a key that nobody is adding at this moment
 *
 * Context: Any.
 * Return: false if the key is certainly absent.
 */
bool memalloc_slots_may_hold(const struct memalloc_slots *slots,
			     unsigned long key)
{
	return !hlist_empty(bucket_of(slots, key));
}

/**
 * memalloc_slots_find() - look a key up
 * @slots: the table
 * @key: the key
 *
 * Context: Any, under the owner's lock.
 * Return: Its entry, or NULL.
 */
void *memalloc_slots_find(const struct memalloc_slots *slots, unsigned long key)
{
	struct memalloc_slot *slot;

	hlist_for_each_entry(slot, bucket_of(slots, key), link) {
		if (slot->key == key)
			return slot;
	}
	return NULL;
}

/**
 * memalloc_slots_add() - make an entry
 * @slots: the table
 * @key: a key that it does not hold; not 0
 *
 * Context: Any, under the owner's lock.
 * Return: The entry, zeroed, or NULL if the table is full.
 */
void *memalloc_slots_add(struct memalloc_slots *slots, unsigned long key)
{
	struct memalloc_slot *slot;

	if (slots->used == slots->capacity)
		return NULL;
	if (hlist_empty(&slots->spare)) {
		slot = slots->entries + slots->touched++ * slots->entry_bytes;
	} else {
		slot = hlist_entry(slots->spare.first, typeof(*slot), link);
		hlist_del(&slot->link);
		memset(slot, 0, slots->entry_bytes);
	}
	slot->key = key;
	hlist_add_head(&slot->link, bucket_of(slots, key));
	WRITE_ONCE(slots->used, slots->used + 1);
	return slot;
}

/**
 * memalloc_slots_remove() - give an entry back
 * @slots: the table
 * @slot: an entry in use
 *
 * Context: Any, under the owner's lock.
 */
void memalloc_slots_remove(struct memalloc_slots *slots,
			   struct memalloc_slot *slot)
{
	slot->key = 0;
	hlist_del(&slot->link);
	hlist_add_head(&slot->link, &slots->spare);
	WRITE_ONCE(slots->used, slots->used - 1);
}

/**
 * memalloc_slots_at() - step through the table
 * @slots: the table
 * @index: a number below its capacity
 *
 * Context: Any, under the owner's lock.
 * Return: The entry at that place, or NULL if it is not in use.
 */
void *memalloc_slots_at(const struct memalloc_slots *slots, unsigned int index)
{
	struct memalloc_slot *slot;

	slot = slots->entries + index * slots->entry_bytes;
	return slot->key ? slot : NULL;
}
