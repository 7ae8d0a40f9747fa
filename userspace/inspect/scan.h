/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One pass over all the memory that can hold the kernel's pointers.
 */
#ifndef INSPECT_SCAN_H
#define INSPECT_SCAN_H

#include "inspect/stale.h"
#include "inspect/targets.h"

struct scan {
	/* Indexed. */
	struct targets targets;
	/* The scan keeps it, for its callbacks to ask. */
	struct stale stale;
	/* The word at @address has passed the targets' sieve. */
	void (*found)(struct scan *scan, uint64_t address, uint64_t word);
	/* Optional: the static word at @address holds a kernel address. */
	void (*found_static)(struct scan *scan, uint64_t address,
			     uint64_t pointer);
	/* For the progress line. */
	const char *what;
	/* Of the latest pass. */
	uint64_t read_bytes, unread_bytes;
};

/* Returns false if it was interrupted. */
bool scan_memory(struct atlas *atlas, struct scan *scan);

/* After a pass, go over some memory again. */
void scan_again(struct atlas *atlas, struct scan *scan, uint64_t start,
		uint64_t size);

void scan_free(struct scan *scan);

#endif /* INSPECT_SCAN_H */
