// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Objects of one type have the same symbols in the same words, and most of their
 * other pointers in common. Rare pointers are mostly left over from a slot's
 * earlier use, and are ignored.
 */
#include "inspect/likeness.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "inspect/page_pools.h"

#define RARE_ONE_IN 100
/* The share of their pointers that two looks of one group have in common. */
#define COMMON_SHARE 0.5

/* The head of a list is no trait of the member that happens to be next to it. */
static const char *name_target(struct atlas *atlas, const struct spot *spot,
			       const uint64_t *words, size_t i, size_t count,
			       bool *is_symbol)
{
	struct spot target = atlas_locate(atlas, words[i]);
	uint64_t address = spot->start + i * WORD;

	if (!target.kind)
		return NULL;
	if (i + 1 < count && is_kernel_address(words[i + 1]) &&
	    memory_word(atlas->memory, words[i] + WORD) == address)
		return words[i] == address || (target.kind == spot->kind &&
					       target.name == spot->name) ?
			       "list of the same" :
			       "list";
	if (i && words[i] != words[i - 1] &&
	    memory_word(atlas->memory, words[i]) == address - WORD)
		return NULL;
	if (target.start == spot->start)
		return NULL;
	*is_symbol = target.kind == SPOT_STATIC && target.start == words[i];
	return target.name;
}

static const char *find_kind(struct atlas *atlas, const struct spot *spot)
{
	struct memory *memory = atlas->memory;
	const char *pool;

	if (spot->kind == SPOT_PAGES) {
		pool = page_pools_owner(atlas,
					memory_pfn_at(memory, spot->start));
		return profile_adopt(
			atlas->names,
			alloc_printf("blocks of %s%s%s",
				     units_size(spot->size).text,
				     pool ? ", from the page pool of " : "",
				     pool ?: ""));
	}
	if (!strcmp(spot->name, "dentry") &&
	    !memory_follow(memory, spot->start, "dentry.d_inode"))
		return "negative dentries: names that were looked up, and not found";
	return NULL;
}

static struct look look_at(struct atlas *atlas, const struct spot *spot)
{
	size_t count = MIN(spot->size / WORD, LOOK_WORDS);
	struct look look = { .kind = find_kind(atlas, spot) };
	uint64_t words[LOOK_WORDS];

	memory_read(atlas->memory, spot->start, words, count * WORD);
	for (size_t i = 0; i < count; i++) {
		bool is_symbol = false;

		look.targets[i] =
			name_target(atlas, spot, words, i, count, &is_symbol);
		look.symbols |= (uint64_t)is_symbol << i;
	}
	return look;
}

static uint64_t key_of(const struct look *look, size_t word)
{
	return hash_mix((uintptr_t)look->targets[word]) + word;
}

static void count_key(struct map *map, uint64_t key)
{
	/* MAP_NONE wraps to 0, so each holds one less than its count. */
	map_set(map, key, map_get(map, key) + 1);
}

static void drop_rare(const struct likeness *likeness, struct look *look)
{
	for (size_t i = 0; i < LOOK_WORDS; i++) {
		if (!look->targets[i] ||
		    map_get(&likeness->counts, key_of(look, i)) + 1 >=
			    likeness->rare_below)
			continue;
		look->targets[i] = NULL;
		look->symbols &= ~(1ULL << i);
	}
}

bool look_is_blank(const struct look *look)
{
	for (size_t i = 0; i < LOOK_WORDS; i++) {
		if (look->targets[i])
			return false;
	}
	return true;
}

static bool are_alike(const struct look *a, const struct look *b)
{
	unsigned int common = 0, all = 0;

	if (a->kind != b->kind || !a->symbols != !b->symbols)
		return false;
	for (size_t i = 0; i < LOOK_WORDS; i++) {
		if (a->symbols & b->symbols & 1ULL << i &&
		    a->targets[i] != b->targets[i])
			return false;
		all += a->targets[i] || b->targets[i];
		common += a->targets[i] && a->targets[i] == b->targets[i];
	}
	return common >= COMMON_SHARE * all;
}

static uint32_t find_group(const struct likeness *likeness,
			   const struct look *look)
{
	for (size_t i = 0; i < likeness->model_count; i++) {
		if (are_alike(&likeness->models[i], look))
			return i;
	}
	return LIKENESS_GROUPS_MAX;
}

struct candidate {
	const struct look *look;
	uint32_t twins;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (a->twins < b->twins) - (a->twins > b->twins) ?:
		       (a->look > b->look) - (a->look < b->look);
}

static uint64_t hash_look(const struct look *look)
{
	uint64_t hash = (uintptr_t)look->kind;

	for (size_t i = 0; i < LOOK_WORDS; i++)
		hash = hash_mix(hash ^ (uintptr_t)look->targets[i]);
	return hash;
}

/* The commonest looks become the models. */
static void choose_models(struct likeness *likeness, size_t count)
{
	struct candidate *candidates = alloc_zeroed(count, sizeof(*candidates));
	struct map twins = {};

	for (size_t i = 0; i < count; i++)
		count_key(&twins, hash_look(&likeness->looks[i]));
	for (size_t i = 0; i < count; i++)
		candidates[i] = (struct candidate){
			&likeness->looks[i],
			map_get(&twins, hash_look(&likeness->looks[i]))
		};
	qsort(candidates, count, sizeof(*candidates), compare_candidates);
	for (size_t i = 0;
	     i < count && likeness->model_count < LIKENESS_GROUPS_MAX; i++) {
		if (find_group(likeness, candidates[i].look) ==
		    LIKENESS_GROUPS_MAX)
			likeness->models[likeness->model_count++] =
				*candidates[i].look;
	}
	map_clear(&twins);
	free(candidates);
}

void likeness_sort(struct likeness *likeness, const struct sampling *sampling)
{
	size_t count = sampling->count;

	likeness->looks = alloc_zeroed(count, sizeof(*likeness->looks));
	likeness->groups = alloc_zeroed(count, sizeof(*likeness->groups));
	likeness->rare_below = MIN(count, SAMPLES_WANTED) / RARE_ONE_IN;
	for (size_t i = 0; i < count; i++) {
		struct look *look = &likeness->looks[i];

		*look = look_at(likeness->atlas, &sampling->items[i].spot);
		for (size_t word = 0;
		     !sampling->items[i].stack && word < LOOK_WORDS; word++) {
			if (look->targets[word])
				count_key(&likeness->counts,
					  key_of(look, word));
		}
	}
	for (size_t i = 0; i < count; i++) {
		/* A new object is what it is, though no old one is like it. */
		if (!sampling->items[i].stack)
			drop_rare(likeness, &likeness->looks[i]);
	}
	choose_models(likeness, count);
	for (size_t i = 0; i < count; i++)
		likeness->groups[i] = find_group(likeness, &likeness->looks[i]);
}

uint32_t likeness_group_of(struct likeness *likeness, const struct spot *spot)
{
	struct look look = look_at(likeness->atlas, spot);

	drop_rare(likeness, &look);
	return find_group(likeness, &look);
}

void likeness_free(struct likeness *likeness)
{
	free(likeness->looks);
	free(likeness->groups);
	map_clear(&likeness->counts);
}
