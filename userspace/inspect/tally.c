// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts votes.
 */
#include "inspect/tally.h"

#include "base/alloc.h"

void tally_add(struct tally *tally, const void *choice, double weight)
{
	size_t at = 0;

	while (at < tally->count && tally->votes[at].choice != choice)
		at++;
	if (at == tally->count)
		ARRAY_APPEND(tally->votes, tally->count)->choice = choice;
	tally->votes[at].weight += weight;
}

struct vote tally_take_winner(struct tally *tally)
{
	struct vote winner = {};
	size_t at = 0;

	for (size_t i = 0; i < tally->count; i++) {
		if (tally->votes[i].weight > winner.weight) {
			winner = tally->votes[i];
			at = i;
		}
	}
	if (winner.weight)
		tally->votes[at].weight = 0;
	return winner;
}
