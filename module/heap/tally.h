/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_TALLY_H
#define MEMALLOC_HEAP_TALLY_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>

/**
 * struct heap_counts - of one site, scaled if the heap is sampled
 * @bytes: held now, or never freed
 * @objects: the same in blocks
 * @allocs: ever allocated
 * @alloc_bytes: the same in bytes
 * @temporaries: blocks whose free was their process's next event
 * @running_bytes: the heap blocks of the processes that still run
 * @peak_bytes: those at the peak of @peak_number
 * @peak_number: the latest peak before @running_bytes last changed
 */
struct heap_counts {
	u64 bytes;
	u64 objects;
	u64 allocs;
	u64 alloc_bytes;
	u64 temporaries;
	u64 running_bytes;
	u64 peak_bytes;
	u64 peak_number;
};

/**
 * struct heap_tally - of a whole session
 * @lock: guards the rest but @sample_bytes, and every site's counts
 * @sample_bytes: fixed before the start; 0 is exact
 * @running_bytes: the sum of the sites'
 * @peak_bytes: the most that it has been
 * @peak_number: how often that has risen
 * @peak_jiffies: when it last did
 */
struct heap_tally {
	spinlock_t lock; /* a leaf */
	u32 sample_bytes;
	u64 running_bytes;
	u64 peak_bytes;
	u64 peak_number;
	unsigned long peak_jiffies;
};

/* A site that has not changed since the peak still has what it had then. */
static inline u64 heap_tally_at_peak(const struct heap_tally *tally,
				     const struct heap_counts *counts)
{
	return counts->peak_number == tally->peak_number ?
		       counts->peak_bytes :
		       counts->running_bytes;
}

/* So a new peak need not visit the sites. */
static inline void heap_tally_change(struct heap_tally *tally,
				     struct heap_counts *counts, s64 bytes)
{
	lockdep_assert_held(&tally->lock);
	counts->peak_bytes = heap_tally_at_peak(tally, counts);
	counts->peak_number = tally->peak_number;
	counts->running_bytes += bytes;
	tally->running_bytes += bytes;
	if (tally->running_bytes <= tally->peak_bytes)
		return;
	tally->peak_bytes = tally->running_bytes;
	tally->peak_number++;
	tally->peak_jiffies = jiffies;
}

#endif /* MEMALLOC_HEAP_TALLY_H */
