/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs an object's gets with its puts, to find the get that is left over.
 */
#ifndef REFS_PAIRING_H
#define REFS_PAIRING_H

#include "refs/lifetime.h"

/* The get and put pairs learned from objects that were freed. All zeroes is empty. */
struct pairing {
	struct map pairs, put_of_get, seen;
	const struct writer **puts;
	size_t put_count;
};

struct leftover {
	/* The get that has no put, or NULL; and how many of its references are left. */
	const struct ref_change *get;
	int64_t amount;
	/* What puts that reference in other objects, or NULL. */
	const struct writer *put;
	/* No other get is as likely to be the one. */
	bool is_clear;
};

void pairing_learn(struct pairing *pairing, const struct ref_changes *balanced);
struct leftover pairing_find_leftover(const struct pairing *pairing,
				      const struct ref_changes *changes);
void pairing_free(struct pairing *pairing);

#endif /* REFS_PAIRING_H */
