// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Objects of one type have the same symbols in the same words, and most of their
 * other pointers in common. Rare pointers are mostly left over from a slot's
 * earlier use, and are ignored.
 */
#include "inspect/signatures.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "base/units.h"
#include "inspect/page_pools.h"

#define RARE_ONE_IN 100
/* Two signatures are alike if they have this share of their pointers in common. */
#define COMMON_SHARE 0.5

/*
 * Name what word @i points to; or NULL. A list link is called just "list", so that the
 * member next to the head has the same signature as the others.
 */
static const char *name_target(struct address_map *map,
			       const struct location *loc,
			       const uint64_t *words, size_t i, size_t count,
			       bool *is_symbol)
{
	struct location target = address_map_locate(map, words[i]);
	uint64_t address = loc->start + i * WORD;

	if (!target.kind)
		return NULL;
	if (i + 1 < count && is_kernel_address(words[i + 1]) &&
	    memory_word(map->memory, words[i] + WORD) == address)
		return words[i] == address || (target.kind == loc->kind &&
					       target.name == loc->name) ?
			       "list of the same" :
			       "list";
	if (i && words[i] != words[i - 1] &&
	    memory_word(map->memory, words[i]) == address - WORD)
		return NULL;
	if (target.start == loc->start)
		return NULL;
	*is_symbol = target.kind == LOCATION_STATIC && target.start == words[i];
	return target.name;
}

static const char *find_kind(struct address_map *map,
			     const struct location *loc)
{
	struct memory *memory = map->memory;
	const char *pool;

	if (loc->kind == LOCATION_PAGES) {
		pool = page_pools_owner(map, memory_pfn_at(memory, loc->start));
		return address_map_text(map, "blocks of %s%s%s",
					units_size(loc->size).text,
					pool ? ", from the page pool of " : "",
					pool ?: "");
	}
	if (!strcmp(loc->name, "dentry") &&
	    !memory_follow(memory, loc->start, "dentry.d_inode"))
		return "negative dentries: names that were looked up, and not found";
	return NULL;
}

static struct signature read_signature(struct address_map *map,
				       const struct location *loc)
{
	size_t count = MIN(loc->size / WORD, SIGNATURE_WORDS);
	struct signature signature = { .kind = find_kind(map, loc) };
	uint64_t words[SIGNATURE_WORDS];

	memory_read(map->memory, loc->start, words, count * WORD);
	for (size_t i = 0; i < count; i++) {
		bool is_symbol = false;

		signature.targets[i] =
			name_target(map, loc, words, i, count, &is_symbol);
		signature.symbols |= (uint64_t)is_symbol << i;
	}
	return signature;
}

static uint64_t key_of(const struct signature *signature, size_t word)
{
	return hash_mix((uintptr_t)signature->targets[word]) + word;
}

static void count_key(struct map *counts, uint64_t key)
{
	/* MAP_NONE wraps to 0, so each holds one less than its count. */
	map_set(counts, key, map_get(counts, key) + 1);
}

static void drop_rare(const struct signatures *signatures,
		      struct signature *signature)
{
	for (size_t i = 0; i < SIGNATURE_WORDS; i++) {
		if (!signature->targets[i] ||
		    map_get(&signatures->counts, key_of(signature, i)) + 1 >=
			    signatures->rare_below)
			continue;
		signature->targets[i] = NULL;
		signature->symbols &= ~(1ULL << i);
	}
}

bool signature_is_blank(const struct signature *signature)
{
	for (size_t i = 0; i < SIGNATURE_WORDS; i++) {
		if (signature->targets[i])
			return false;
	}
	return true;
}

static bool are_alike(const struct signature *a, const struct signature *b)
{
	unsigned int common = 0, all = 0;

	if (a->kind != b->kind || !a->symbols != !b->symbols)
		return false;
	for (size_t i = 0; i < SIGNATURE_WORDS; i++) {
		if (a->symbols & b->symbols & 1ULL << i &&
		    a->targets[i] != b->targets[i])
			return false;
		all += a->targets[i] || b->targets[i];
		common += a->targets[i] && a->targets[i] == b->targets[i];
	}
	return common >= COMMON_SHARE * all;
}

static uint32_t find_group(const struct signatures *signatures,
			   const struct signature *signature)
{
	for (size_t i = 0; i < signatures->model_count; i++) {
		if (are_alike(&signatures->models[i], signature))
			return i;
	}
	return SIGNATURE_GROUPS_MAX;
}

struct ranked_signature {
	const struct signature *signature;
	uint32_t copies;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_signature *a = left, *b = right;

	return COMPARE(b->copies, a->copies) ?:
		       COMPARE(a->signature, b->signature);
}

static uint64_t hash_signature(const struct signature *signature)
{
	uint64_t hash = (uintptr_t)signature->kind;

	for (size_t i = 0; i < SIGNATURE_WORDS; i++)
		hash = hash_mix(hash ^ (uintptr_t)signature->targets[i]);
	return hash;
}

/* The commonest signatures become the models of the groups. */
static void choose_models(struct signatures *signatures, size_t count)
{
	struct ranked_signature *ranked = alloc_zeroed(count, sizeof(*ranked));
	struct map copies = {};

	for (size_t i = 0; i < count; i++)
		count_key(&copies, hash_signature(&signatures->items[i]));
	for (size_t i = 0; i < count; i++)
		ranked[i] = (struct ranked_signature){
			&signatures->items[i],
			map_get(&copies, hash_signature(&signatures->items[i]))
		};
	qsort(ranked, count, sizeof(*ranked), compare_ranked);
	for (size_t i = 0;
	     i < count && signatures->model_count < SIGNATURE_GROUPS_MAX; i++) {
		if (find_group(signatures, ranked[i].signature) ==
		    SIGNATURE_GROUPS_MAX)
			signatures->models[signatures->model_count++] =
				*ranked[i].signature;
	}
	map_clear(&copies);
	free(ranked);
}

void signatures_sort(struct signatures *signatures,
		     const struct sampling *sampling)
{
	size_t count = sampling->count;

	signatures->items = alloc_zeroed(count, sizeof(*signatures->items));
	signatures->groups = alloc_zeroed(count, sizeof(*signatures->groups));
	signatures->rare_below = MIN(count, SAMPLES_WANTED) / RARE_ONE_IN;
	for (size_t i = 0; i < count; i++) {
		struct signature *signature = &signatures->items[i];

		*signature = read_signature(signatures->map,
					    &sampling->items[i].loc);
		for (size_t word = 0;
		     !sampling->items[i].stack && word < SIGNATURE_WORDS;
		     word++) {
			if (signature->targets[word])
				count_key(&signatures->counts,
					  key_of(signature, word));
		}
	}
	for (size_t i = 0; i < count; i++) {
		/*
		 * Keep the rare pointers of tracked objects, or they could match the
		 * wrong group.
		 */
		if (!sampling->items[i].stack)
			drop_rare(signatures, &signatures->items[i]);
	}
	choose_models(signatures, count);
	for (size_t i = 0; i < count; i++)
		signatures->groups[i] =
			find_group(signatures, &signatures->items[i]);
}

void signatures_free(struct signatures *signatures)
{
	free(signatures->items);
	free(signatures->groups);
	map_clear(&signatures->counts);
}
