// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A count is a word that is small and positive in the objects that stay. Where their
 * cache is named after a structure, BTF says which of those words count something.
 */
#include "refs/refcounts.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define SAMPLES_MAX 64
#define WORDS_MAX 4096
#define REFERENCES_MAX 4096
#define PADDING_MAX 64
#define GUESSES_MAX 12
#define COUNT_TYPES "@(atomic_t|atomic64_t|lockref)"
#define BIASED_TYPES "@(file_ref_t|rcuref_t)"

/* What the samples have in one word. */
struct word {
	unsigned int positive, zero;
	int32_t least;
};

struct survey {
	struct word words[WORDS_MAX];
	size_t word_count;
	unsigned int samples;
	const struct cache *cache;
};

static void add_sample(struct survey *survey, struct atlas *atlas,
		       uint64_t object)
{
	struct memory *memory = atlas->memory;
	const struct cache *cache = slabs_cache_of(
		&atlas->slabs,
		pages_head(&memory->pages, memory_pfn_at(memory, object)));
	int32_t values[WORDS_MAX];

	survey->cache = survey->cache ?: cache;
	if (!cache || cache != survey->cache)
		return;
	survey->word_count =
		MIN(cache->object_size / sizeof(*values), WORDS_MAX);
	memory_read(memory, object, values,
		    survey->word_count * sizeof(*values));
	survey->samples++;
	for (size_t i = 0; i < survey->word_count; i++) {
		struct word *word = &survey->words[i];

		word->zero += !values[i];
		if (values[i] <= 0 || values[i] > REFERENCES_MAX)
			continue;
		if (!word->positive++ || values[i] < word->least)
			word->least = values[i];
	}
}

/* Some samples are of young objects, which have been freed since. */
static bool is_most(const struct survey *survey, unsigned int samples)
{
	return 2 * samples > survey->samples;
}

static void add_typed(struct refcounts *refcounts, const struct survey *survey,
		      struct types *types, const char *type,
		      struct refcount refcount)
{
	refcount.is_certain = true;
	for (size_t i = 0; i < survey->word_count; i++) {
		const struct word *word = &survey->words[i];

		refcount.offset = i * sizeof(int32_t);
		if (!is_most(survey, word->positive + word->zero))
			continue;
		refcount.bias = types_find_part(types, type, refcount.offset,
						BIASED_TYPES) ==
				refcount.offset;
		refcount.least = refcount.bias && word->zero ?
					 1 :
					 word->least + refcount.bias;
		if (refcount.bias ||
		    (is_most(survey, word->positive) &&
		     types_find_part(types, type, refcount.offset,
				     COUNT_TYPES) >= 0))
			*ARRAY_APPEND(refcounts->items, refcounts->count) =
				refcount;
	}
}

/* A cache's name may add to its structure's, as net_namespace and cred_jar do. */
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
			 const struct survey *survey, struct atlas *atlas,
			 struct types *types, struct refcount refcount)
{
	const char *name = survey->cache->name;
	char *names = alloc_printf(
		"%s,%s", name,
		notes_find(&atlas->names->cache_aliases, name) ?: "");

	for (char *rest = names; rest;) {
		const char *type =
			type_of(types, strsep(&rest, ","), survey->cache);

		if (*type)
			add_typed(refcounts, survey, types, type, refcount);
	}
	free(names);
}

static int compare_guesses(const void *left, const void *right)
{
	const struct refcount *a = left, *b = right;

	return a->least - b->least ?: (int)a->offset - (int)b->offset;
}

static void add_guesses(struct refcounts *refcounts,
			const struct survey *survey, struct refcount refcount)
{
	size_t first = refcounts->count;

	for (size_t i = 0; i < survey->word_count; i++) {
		refcount.offset = i * sizeof(int32_t);
		refcount.least = survey->words[i].least;
		if (is_most(survey, survey->words[i].positive))
			*ARRAY_APPEND(refcounts->items, refcounts->count) =
				refcount;
	}
	if (refcounts->count > first)
		qsort(refcounts->items + first, refcounts->count - first,
		      sizeof(refcount), compare_guesses);
	refcounts->count = MIN(refcounts->count, first + GUESSES_MAX);
}

static void add_of_objects(struct refcounts *refcounts, struct atlas *atlas,
			   struct types *types, const struct kept_stack *stack)
{
	struct survey *survey = alloc_zeroed(1, sizeof(*survey));
	size_t samples = MIN(stack->sample_count, SAMPLES_MAX);
	struct refcount refcount = { stack->identity };
	size_t first = refcounts->count;

	for (size_t i = 0; i < samples; i++)
		add_sample(
			survey, atlas,
			stack->samples[i * stack->sample_count / samples].start);
	refcount.cache = survey->cache ? survey->cache->address : 0;
	if (!refcounts->has_offset && survey->cache) {
		add_by_names(refcounts, survey, atlas, types, refcount);
		if (refcounts->count == first)
			add_guesses(refcounts, survey, refcount);
	} else if (refcounts->offset / sizeof(int32_t) < survey->word_count) {
		refcount.offset = refcounts->offset;
		refcount.least =
			survey->words[refcount.offset / sizeof(int32_t)].least;
		refcount.is_certain = true;
		*ARRAY_APPEND(refcounts->items, refcounts->count) = refcount;
	}
	free(survey);
}

void refcounts_add(struct refcounts *refcounts, struct atlas *atlas,
		   struct types *types, const struct kept_stack *stack)
{
	if (stack->sample_count && stack->samples->id == ALLOCATOR_SLAB)
		add_of_objects(refcounts, atlas, types, stack);
	else if (stack->sample_count && stack->samples->id == ALLOCATOR_PAGE)
		*ARRAY_APPEND(refcounts->items,
			      refcounts->count) = (struct refcount){
			stack->identity, 0,
			memory_field(atlas->memory, "page._refcount").offset,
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

/* Each mapping of a page has a reference, as do its file and that file's buffers. */
bool refcount_is_owed(const struct refcount *refcount, struct memory *memory,
		      uint64_t object, int64_t references)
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
