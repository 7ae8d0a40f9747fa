/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One pass over all the memory that can hold the kernel's pointers.
 */
#ifndef INSPECT_SCAN_H
#define INSPECT_SCAN_H

#include "inspect/index.h"
#include "inspect/stale.h"

struct scan {
	/* What to look for. Call targets_index() on it first. */
	struct targets targets;
	/* Opened by each pass, for the callbacks to use. */
	struct stale stale;
	/*
	 * Optional: replaces the prefilter of the targets, and sees only kernel
	 * addresses. It runs on several threads without the lock, so it must not read
	 * what a callback changes.
	 */
	bool (*is_wanted)(const struct scan *scan, uint64_t word);
	/*
	 * Called under the lock for each @word that passes, with the address it was
	 * read from.
	 */
	void (*found)(struct scan *scan, uint64_t address, uint64_t word);
	/* Optional: called under the lock after each piece, which is in memory->piece. */
	void (*has_read)(struct scan *scan);
	/* Optional: a pass adds what it reads to this. */
	struct index *index;
	/* For the progress line. */
	const char *what;
	/* Counted anew by each pass. */
	uint64_t read_bytes, unread_bytes;
};

/* About how much a pass reads. */
uint64_t scan_bytes(const struct memory *memory);

/* Returns false if it was interrupted. */
bool scan_memory(struct address_map *map, struct scan *scan);

/* Scan one small range on this thread. scan->stale must be open. */
void scan_again(struct scan *scan, uint64_t start, uint64_t size);

void scan_free(struct scan *scan);

#endif /* INSPECT_SCAN_H */
