/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One pass over all the memory that can hold the kernel's pointers.
 */
#ifndef INSPECT_SCAN_H
#define INSPECT_SCAN_H

#include "inspect/index.h"
#include "inspect/stale.h"

struct scan {
	/* Indexed. */
	struct targets targets;
	/* The scan keeps it, for its callbacks to ask. */
	struct stale stale;
	/*
	 * Optional: a test for kernel addresses, in place of the targets' sieve. Threads
	 * call it at once, so it may only look at what no callback changes.
	 */
	bool (*is_wanted)(const struct scan *scan, uint64_t word);
	/* The word at @address has passed the test. One thread calls it at a time. */
	void (*found)(struct scan *scan, uint64_t address, uint64_t word);
	/* Optional: the same thread calls it for each piece, which is memory->piece. */
	void (*has_read)(struct scan *scan);
	/* Optional: a pass adds what it reads to this. */
	struct index *index;
	/* For the progress line. */
	const char *what;
	/* Of the latest pass. */
	uint64_t read_bytes, unread_bytes;
};

/* About how much a pass reads. */
uint64_t scan_bytes(const struct memory *memory);

/* Returns false if it was interrupted. */
bool scan_memory(struct address_map *map, struct scan *scan);

/* With scan->stale open, go over a little memory again. */
void scan_again(struct scan *scan, uint64_t start, uint64_t size);

void scan_free(struct scan *scan);

#endif /* INSPECT_SCAN_H */
