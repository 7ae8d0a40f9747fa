/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts votes among a few choices, such as interned names.
 */
#ifndef INSPECT_TALLY_H
#define INSPECT_TALLY_H

#include <stddef.h>

struct vote {
	const void *choice;
	double weight;
};

/* All zeroes is empty. Free the votes afterwards. */
struct tally {
	struct vote *votes;
	size_t count;
};

void tally_add(struct tally *tally, const void *choice, double weight);

/* Takes the winner out of the tally. Its choice is NULL if none is left. */
struct vote tally_take_winner(struct tally *tally);

#endif /* INSPECT_TALLY_H */
