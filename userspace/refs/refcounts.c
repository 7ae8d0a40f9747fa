// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A count is a word that is small and positive in the surviving objects. If their cache
 * is named after a structure, BTF says which of those words have the type of a count.
 */
#include "refs/refcounts.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"

#define SAMPLES_MAX 64
#define WORDS_MAX 4096
#define REFERENCES_MAX 4096
#define PADDING_MAX 64
#define GUESSES_MAX 12
#define COUNT_TYPES "@(atomic_t|atomic64_t|lockref)"
#define BIASED_TYPES "@(file_ref_t|rcuref_t)"

/* Statistics of one 32-bit word over the samples. */
struct word_stat {
	unsigned int positive, zero;
	int32_t least;
};

struct word_stats {
	struct word_stat words[WORDS_MAX];
	size_t word_count;
	unsigned int samples;
	const struct cache *cache;
};

static void add_sample(struct word_stats *word_stats, struct address_map *map,
		       uint64_t object)
{
	struct memory *memory = map->memory;
	const struct cache *cache =
		slabs_cache_of(&map->slabs, memory_head_pfn(memory, object));
	int32_t values[WORDS_MAX];

	word_stats->cache = word_stats->cache ?: cache;
	if (!cache || cache != word_stats->cache)
		return;
	word_stats->word_count =
		MIN(cache->object_size / sizeof(*values), WORDS_MAX);
	memory_read(memory, object, values,
		    word_stats->word_count * sizeof(*values));
	word_stats->samples++;
	for (size_t i = 0; i < word_stats->word_count; i++) {
		struct word_stat *word_stat = &word_stats->words[i];

		word_stat->zero += !values[i];
		if (values[i] <= 0 || values[i] > REFERENCES_MAX)
			continue;
		if (!word_stat->positive++ || values[i] < word_stat->least)
			word_stat->least = values[i];
	}
}

/* A majority is enough: some samples were young objects, and have been freed since. */
static bool is_most(const struct word_stats *word_stats, unsigned int samples)
{
	return 2 * samples > word_stats->samples;
}

static void add_typed(struct refcounts *refcounts,
		      const struct word_stats *word_stats, struct types *types,
		      const char *type, struct refcount refcount)
{
	refcount.is_certain = true;
	for (size_t i = 0; i < word_stats->word_count; i++) {
		const struct word_stat *word_stat = &word_stats->words[i];

		refcount.offset = i * sizeof(int32_t);
		if (!is_most(word_stats, word_stat->positive + word_stat->zero))
			continue;
		refcount.bias = types_find_part(types, type, refcount.offset,
						BIASED_TYPES) ==
				refcount.offset;
		refcount.least = refcount.bias && word_stat->zero ?
					 1 :
					 word_stat->least + refcount.bias;
		if (refcount.bias ||
		    (is_most(word_stats, word_stat->positive) &&
		     types_find_part(types, type, refcount.offset,
				     COUNT_TYPES) >= 0))
			*ARRAY_APPEND(refcounts->items, refcounts->count) =
				refcount;
	}
}

/*
 * The structure that a cache is named after, or "". The name may have a suffix, as
 * net_namespace and cred_jar do. Then the sizes must agree.
 */
static const char *type_of(struct types *types, char *name,
			   const struct cache *cache)
{
	char *end;

	if (!strcmp(name, "filp"))
		return "file";
	if (types_field(types, name).size)
		return name;
	while ((end = strrchr(name, '_'))) {
		*end = '\0';
		if (cache->object_size - types_field(types, name).size <
		    PADDING_MAX)
			return name;
	}
	return "";
}

/* A merged cache has the names of all its users. */
static void add_by_names(struct refcounts *refcounts,
			 const struct word_stats *word_stats,
			 struct address_map *map, struct types *types,
			 struct refcount refcount)
{
	const char *name = word_stats->cache->name;
	char *names = alloc_printf(
		"%s,%s", name,
		notes_find(&map->names->cache_aliases, name) ?: "");

	for (char *rest = names; rest;) {
		const char *type =
			type_of(types, strsep(&rest, ","), word_stats->cache);

		if (*type)
			add_typed(refcounts, word_stats, types, type, refcount);
	}
	free(names);
}

static int compare_guesses(const void *left, const void *right)
{
	const struct refcount *a = left, *b = right;

	return a->least - b->least ?: (int)a->offset - (int)b->offset;
}

static void add_guesses(struct refcounts *refcounts,
			const struct word_stats *word_stats,
			struct refcount refcount)
{
	size_t first = refcounts->count;

	for (size_t i = 0; i < word_stats->word_count; i++) {
		refcount.offset = i * sizeof(int32_t);
		refcount.least = word_stats->words[i].least;
		if (is_most(word_stats, word_stats->words[i].positive))
			*ARRAY_APPEND(refcounts->items, refcounts->count) =
				refcount;
	}
	ARRAY_SORT(refcounts->items + first, refcounts->count - first,
		   compare_guesses);
	refcounts->count = MIN(refcounts->count, first + GUESSES_MAX);
}

static void add_of_objects(struct refcounts *refcounts, struct address_map *map,
			   struct types *types,
			   const struct sampled_stack *stack)
{
	struct word_stats *word_stats = alloc_zeroed(1, sizeof(*word_stats));
	size_t samples = MIN(stack->sample_count, SAMPLES_MAX);
	struct refcount refcount = { stack->identity };
	size_t first = refcounts->count;

	for (size_t i = 0; i < samples; i++)
		add_sample(
			word_stats, map,
			stack->samples[i * stack->sample_count / samples].start);
	refcount.cache = word_stats->cache ? word_stats->cache->address : 0;
	if (!refcounts->has_offset && word_stats->cache) {
		add_by_names(refcounts, word_stats, map, types, refcount);
		if (refcounts->count == first)
			add_guesses(refcounts, word_stats, refcount);
	} else if (refcounts->offset / sizeof(int32_t) <
		   word_stats->word_count) {
		refcount.offset = refcounts->offset;
		refcount.least =
			word_stats->words[refcount.offset / sizeof(int32_t)]
				.least;
		refcount.is_certain = true;
		*ARRAY_APPEND(refcounts->items, refcounts->count) = refcount;
	}
	free(word_stats);
}

void refcounts_add(struct refcounts *refcounts, struct address_map *map,
		   struct types *types, const struct sampled_stack *stack)
{
	if (stack->sample_count && stack->samples->id == ALLOCATOR_SLAB)
		add_of_objects(refcounts, map, types, stack);
	else if (stack->sample_count && stack->samples->id == ALLOCATOR_PAGE)
		*ARRAY_APPEND(refcounts->items,
			      refcounts->count) = (struct refcount){
			stack->identity, 0,
			memory_field(map->memory, "page._refcount").offset,
			.is_certain = true
		};
}

const struct refcount *refcounts_first(const struct refcounts *refcounts,
				       uint64_t identity)
{
	for (size_t i = 0; i < refcounts->count; i++) {
		if (refcounts->items[i].identity == identity)
			return &refcounts->items[i];
	}
	return NULL;
}

/* A page has a reference for each mapping, one for its file and one for its buffers. */
bool refcount_is_unexplained(const struct refcount *refcount,
			     struct memory *memory, uint64_t object,
			     int64_t references)
{
	uint64_t mapping;

	if (refcount->cache)
		return references > 0;
	mapping = memory_follow(memory, object, "page.mapping");
	references -= MAX(
		(int32_t)memory_follow(memory, object, "page._mapcount") + 1,
		0);
	if (mapping && !(mapping & MAPPING_IS_ANONYMOUS))
		references -=
			1 + !!memory_follow(memory, object, "page.private");
	return references > 0;
}
