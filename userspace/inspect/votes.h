/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts votes among a few choices, such as interned names.
 */
#ifndef INSPECT_VOTES_H
#define INSPECT_VOTES_H

#include <stddef.h>

struct vote {
	const void *choice;
	double weight;
};

/* All zeroes is empty. Free @items afterwards. */
struct votes {
	struct vote *items;
	size_t count;
};

void votes_add(struct votes *votes, const void *choice, double weight);

/* Remove and return the choice with the most weight. Its choice is NULL if none is left. */
struct vote votes_take_winner(struct votes *votes);

#endif /* INSPECT_VOTES_H */
