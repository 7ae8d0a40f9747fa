// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A count does not say whose reference a put gives back. So the likeliest pairs are
 * made first: those that freed objects have shown, then those of equal amounts, those
 * within one module, and those whose get has returned to the function that puts.
 */
#include "refs/pairing.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"

/* Each outweighs all that follow it. */
#define SCORE_LEARNED 1024
#define SCORE_SAME_AMOUNT 512
#define SCORE_SAME_MODULE 256
#define SCORE_PER_FRAME 1

/* Learning stops after this many distinct histories. */
#define LEARNED_MAX 512

struct pair {
	unsigned int get, put;
	int score;
	bool is_made;
};

struct matching {
	struct pair *pairs;
	size_t count;
	/* For each change, how much of its amount is still unpaired. */
	int64_t left[CHANGES_MAX];
};

static uint64_t key_of(const struct ref_change *get,
		       const struct ref_change *put)
{
	return hash_number(get->writer->key, put->writer->key);
}

/*
 * How many outer frames the two stacks share. 0 if the put is more than one call and
 * its helpers below them, since such code has references of its own.
 */
static int shared_frames(const struct writer *get, const struct writer *put)
{
	unsigned int count = 0;

	while (count < MIN(get->depth, put->depth) &&
	       get->frames[get->depth - count - 1].symbol ==
		       put->frames[put->depth - count - 1].symbol)
		count++;
	return count + 1 + put->helpers >= put->depth ? (int)count : 0;
}

static int score_of(const struct pairing *pairing, const struct ref_change *get,
		    const struct ref_change *put)
{
	const struct writer *a = get->writer, *b = put->writer;
	int score = 0;

	if (map_get(&pairing->pairs, key_of(get, put)) != MAP_NONE)
		score += SCORE_LEARNED;
	if (get->amount == -put->amount)
		score += SCORE_SAME_AMOUNT;
	if (a->name->module == b->name->module)
		score += SCORE_SAME_MODULE;
	if (get->thread == put->thread && !a->is_interrupt && !b->is_interrupt)
		score += SCORE_PER_FRAME * shared_frames(a, b);
	return score;
}

/* On a tie the earliest get wins, since an object's last put matches its first reference. */
static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	if (a->score != b->score)
		return b->score - a->score;
	return (int)a->put - (int)b->put ?: (int)a->get - (int)b->get;
}

static void match(struct matching *matching, const struct pairing *pairing,
		  const struct ref_changes *changes)
{
	const struct ref_change *all = changes->items;

	for (unsigned int put = 0; put < changes->count; put++) {
		matching->left[put] = llabs(all[put].amount);
		for (unsigned int get = 0; get < put; get++) {
			if (all[get].amount > 0 && all[put].amount < 0)
				*ARRAY_APPEND(matching->pairs,
					      matching->count) = (struct pair){
					get, put,
					score_of(pairing, &all[get], &all[put])
				};
		}
	}
	ARRAY_SORT(matching->pairs, matching->count, compare_pairs);
	for (size_t i = 0; i < matching->count; i++) {
		struct pair *pair = &matching->pairs[i];
		int64_t amount = MIN(matching->left[pair->get],
				     matching->left[pair->put]);

		matching->left[pair->get] -= amount;
		matching->left[pair->put] -= amount;
		pair->is_made = amount;
	}
}

void pairing_learn(struct pairing *pairing, const struct ref_changes *balanced)
{
	const struct ref_change *all = balanced->items;
	struct matching matching = {};
	uint64_t history = HASH_START;

	for (unsigned int i = 0; i < balanced->count; i++)
		history = hash_number(history, all[i].writer->key);
	if (pairing->seen.count == LEARNED_MAX ||
	    map_get(&pairing->seen, history) != MAP_NONE)
		return;
	map_set(&pairing->seen, history, 0);
	match(&matching, pairing, balanced);
	for (size_t i = 0; i < matching.count; i++) {
		const struct ref_change *get = &all[matching.pairs[i].get];
		const struct ref_change *put = &all[matching.pairs[i].put];

		if (!matching.pairs[i].is_made)
			continue;
		map_set(&pairing->pairs, key_of(get, put), 0);
		if (map_get(&pairing->put_of_get, get->writer->key) != MAP_NONE)
			continue;
		map_set(&pairing->put_of_get, get->writer->key,
			pairing->put_count);
		*ARRAY_APPEND(pairing->puts, pairing->put_count) = put->writer;
	}
	free(matching.pairs);
}

/*
 * Prefer to blame a module's get, and not the first reference. The core kernel rightly
 * keeps references to cached pages and files.
 */
static int suspicion_of(const struct ref_change *get)
{
	return 2 * writer_is_in_module(get->writer) + !get->is_first;
}

/*
 * Whether another function's get could be the leaked one: it was paired with a put that
 * suits @get as well, or it is unpaired too and as suspicious.
 */
static bool has_rival(const struct matching *matching,
		      const struct pairing *pairing,
		      const struct ref_changes *changes,
		      const struct ref_change *get)
{
	const struct ref_change *all = changes->items;

	for (size_t i = 0; i < matching->count; i++) {
		const struct pair *pair = &matching->pairs[i];

		if (pair->is_made && &all[pair->put] > get &&
		    all[pair->get].writer->name->symbol !=
			    get->writer->name->symbol &&
		    score_of(pairing, get, &all[pair->put]) >= pair->score)
			return true;
	}
	/* If the first reference was never put, the object may simply be in use. */
	if (all->is_first && get != all && *matching->left)
		return true;
	for (unsigned int i = 0; i < changes->count; i++) {
		if (matching->left[i] && all[i].amount > 0 &&
		    all[i].writer->name->symbol != get->writer->name->symbol &&
		    suspicion_of(&all[i]) >= suspicion_of(get))
			return true;
	}
	return false;
}

struct leftover pairing_find_leftover(const struct pairing *pairing,
				      const struct ref_changes *changes)
{
	struct matching matching = {};
	struct leftover leftover = {};

	match(&matching, pairing, changes);
	for (unsigned int i = 0; i < changes->count; i++) {
		const struct ref_change *get = &changes->items[i];

		if (get->amount > 0 && matching.left[i] &&
		    (!leftover.get ||
		     suspicion_of(get) >= suspicion_of(leftover.get)))
			leftover = (struct leftover){ get, matching.left[i] };
	}
	/* One call may add its references in steps, as a pin does. */
	for (unsigned int i = 0; leftover.get && i < changes->count; i++) {
		const struct ref_change *get = &changes->items[i];

		if (get != leftover.get && get->amount > 0 &&
		    get->writer->name->address ==
			    leftover.get->writer->name->address)
			leftover.amount += matching.left[i];
	}
	if (leftover.get) {
		uint32_t put = map_get(&pairing->put_of_get,
				       leftover.get->writer->key);

		leftover.put = put == MAP_NONE ? NULL : pairing->puts[put];
		leftover.is_clear =
			!has_rival(&matching, pairing, changes, leftover.get);
	}
	free(matching.pairs);
	return leftover;
}

void pairing_free(struct pairing *pairing)
{
	map_clear(&pairing->pairs);
	map_clear(&pairing->put_of_get);
	map_clear(&pairing->seen);
	free(pairing->puts);
}
