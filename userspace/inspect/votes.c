// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts votes.
 */
#include "inspect/votes.h"

#include "base/alloc.h"

void votes_add(struct votes *votes, const void *choice, double weight)
{
	size_t at = 0;

	while (at < votes->count && votes->items[at].choice != choice)
		at++;
	if (at == votes->count)
		ARRAY_APPEND(votes->items, votes->count)->choice = choice;
	votes->items[at].weight += weight;
}

struct vote votes_take_winner(struct votes *votes)
{
	struct vote winner = {};
	size_t at = 0;

	for (size_t i = 0; i < votes->count; i++) {
		if (votes->items[i].weight > winner.weight) {
			winner = votes->items[i];
			at = i;
		}
	}
	if (winner.weight)
		votes->items[at].weight = 0;
	return winner;
}
