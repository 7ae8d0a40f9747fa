// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the lives that keep memory past their own usual lifetime, again and again.
 */
#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/excuses.h"
#include "model/judgement.h"

/* An age is usual while one in this many of those that reach it still die. */
#define USUAL_ONE_IN 10
/* A death's age is known to a step on each side. */
#define AGE_ERROR_STEPS 2
/* Of the innocent stacks with so many events, one in this many has one more. */
#define ODDS_PER_EVENT 3
/* The chance, for a whole watch, that an innocent one has enough for a leak. */
#define FALSE_LEAK_CHANCE 0.01
#define EVENTS_FOR_LEAK_MIN 6
/* Two can be two unrelated things. */
#define EVENTS_MIN 3
#define LAST_MOMENTS_MS 3000

/* All the lives of one kind, as one. */
struct kind {
	struct life sum;
	struct opinion opinion;
	bool has_suspect;
};

struct kinds {
	struct map by_key;
	struct kind *items;
	size_t count;
};

static unsigned int usual_lifetime(const struct life *life, unsigned int steps)
{
	uint64_t died = 0, outlived = 0;

	for (unsigned int age = WATCH_STEPS + 1; age--;) {
		died += life->died[age];
		if (steps > age + AGE_ERROR_STEPS)
			outlived += life->alive[steps - age - AGE_ERROR_STEPS];
		if (died && died * USUAL_ONE_IN >= died + outlived)
			return age + age / 4 + AGE_ERROR_STEPS;
	}
	/* What dies between two readings is never seen alive. */
	return life->counts.allocs > life->counts.objects;
}

static double units_held(const struct watch *watch, const struct life *life)
{
	if (watch->pools[life->pool].allocator == ALLOCATOR_PAGE)
		return (double)life->counts.bytes / (double)watch->is.page_size;
	return (double)life->counts.objects;
}

static struct opinion look_at_survivors(const struct watch *watch,
					const struct life *life,
					unsigned int lifetime)
{
	unsigned int steps = watch_steps(watch);
	struct opinion opinion = {
		.life = life,
		.lifetime = lifetime,
		.signs.steps = steps - MIN(lifetime, steps),
	};
	double records = 0;

	for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
		records += life->alive[i];
		if (i && i <= opinion.signs.steps)
			opinion.signs.gains[i] = life->alive[i];
	}
	opinion.scale = units_held(watch, life) / MAX(records, 1);
	signs_read(&opinion.signs);
	return opinion;
}

static struct opinion look_at(const struct watch *watch,
			      const struct life *life)
{
	return look_at_survivors(watch, life,
				 usual_lifetime(life, watch_steps(watch)));
}

static struct kind *kind_of(struct kinds *kinds, const struct life *life)
{
	uint32_t i = map_get(&kinds->by_key, life->kind);

	if (i != MAP_NONE)
		return &kinds->items[i];
	map_set(&kinds->by_key, life->kind, kinds->count);
	ARRAY_APPEND(kinds->items, kinds->count)->sum.pool = life->pool;
	return &kinds->items[kinds->count - 1];
}

static void add_to_kind(struct kinds *kinds, const struct life *life)
{
	struct life *sum = &kind_of(kinds, life)->sum;

	counts_add(&sum->counts, &life->counts);
	for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
		sum->alive[i] += life->alive[i];
		sum->died[i] += life->died[i];
	}
}

static const char *why_it_will_go(const struct watch *watch,
				  const struct life *life)
{
	const struct circumstances *is = &watch->is;
	struct counts counts = life->counts;
	unsigned int oldest = 0;
	const char *habit;

	while (oldest < watch_steps(watch) && !life->alive[oldest])
		oldest++;
	counts.oldest_ms = (watch_steps(watch) - oldest) * is->step_ms;
	habit = excuses_find(life->stack, &counts, is->cpus);
	if (habit)
		return habit;
	/* A journal keeps some through reclaim. A leaked one shows as a pinned page. */
	if (excuses_is_part_of_page(life->stack))
		return "buffer heads, which go with their pages";
	if (is->reclaimed)
		return NULL;
	if (life->class == CLASS_RECLAIMABLE && !life->checked)
		return "a cache that a shrinker can free, by its flag";
	if (excuses_is_part_of_inode(life->stack))
		return "parts of cached inodes, which go with them";
	if (is->cached_cgroups && 2 * is->cached_cgroups >= is->dying_cgroups &&
	    excuses_is_part_of_cgroup(life->stack))
		return "removed cgroups, which go with their page cache";
	return NULL;
}

/* The more stacks keep anything, the more events one of them has by chance. */
static void set_thresholds(struct judgement *judgement)
{
	double trials = 1;

	for (size_t i = 0; i < judgement->count; i++)
		trials += judgement->opinions[i].signs.events &&
			  !judgement->opinions[i].is_cache;
	judgement->events_for_leak =
		MAX(ceil(log(trials / FALSE_LEAK_CHANCE) / log(ODDS_PER_EVENT)),
		    EVENTS_FOR_LEAK_MIN);
	judgement->events_for_doubt =
		MAX(ceil(log(trials) / log(ODDS_PER_EVENT)), EVENTS_MIN);
}

static enum confidence grade(const struct judgement *judgement,
			     const struct signs *signs)
{
	unsigned int steps = watch_steps(judgement->watch);
	unsigned int span = signs_span(signs);

	if (signs->course == COURSE_STOPPED || signs->events < EVENTS_MIN ||
	    4 * span < steps)
		return CONFIDENCE_NONE;
	if (signs->events >= judgement->events_for_leak && 2 * span >= steps &&
	    signs->course == COURSE_STEADY)
		return CONFIDENCE_HIGH;
	return CONFIDENCE_LOW;
}

/* A few events mean nothing where others of the kind have lived as long. */
static bool is_chance(const struct judgement *judgement,
		      const struct opinion *opinion, const struct kind *kind)
{
	const struct watch *watch = judgement->watch;
	struct opinion strict = look_at_survivors(watch, opinion->life,
						  MAX(opinion->lifetime,
						      kind->opinion.lifetime));

	if (opinion->signs.events >= judgement->events_for_leak)
		return false;
	if (grade(judgement, &strict.signs) == CONFIDENCE_NONE)
		return true;
	return strict.signs.events < judgement->events_for_doubt &&
	       2 * signs_span(&strict.signs) < strict.signs.steps;
}

/* A buffer that is made anew, ever larger, has no old survivors. Nor has a queue. */
static void look_at_total(const struct judgement *judgement,
			  struct opinion *opinion)
{
	const struct life *life = opinion->life;
	unsigned int steps = watch_steps(judgement->watch);
	struct signs signs = signs_of_floor(life->bytes, steps);
	enum confidence confidence = grade(judgement, &signs);
	/* More rises than objects are no chance, however few: it may be doubling. */
	bool is_resized = life->counts.objects < signs.events;

	/* The series ends with the watch. Reclaim or waiting may have undone it. */
	if (2 * (int64_t)life->counts.bytes < life->bytes[steps])
		return;
	if (confidence <= opinion->confidence || !opinion->lifetime ||
	    (!is_resized && signs.events < judgement->events_for_doubt))
		return;
	opinion->signs = signs;
	opinion->scale =
		units_held(judgement->watch, life) / (double)life->counts.bytes;
	opinion->confidence = confidence;
	opinion->lifetime = 0;
	opinion->is_resized = is_resized;
	opinion->is_queue = !is_resized;
	opinion->reason =
		is_resized ? "its objects are replaced by ever larger ones" :
			     "its objects are freed, but more come than go";
}

/* A program's last frees come at every age, and would excuse what they miss. */
static void look_at_remains(const struct judgement *judgement,
			    struct opinion *opinion)
{
	struct opinion all =
		look_at_survivors(judgement->watch, opinion->life, 0);
	unsigned int steps = all.signs.steps;

	if (grade(judgement, &all.signs) == CONFIDENCE_HIGH &&
	    3 * signs_gain(&all.signs, 1, steps / 2) >=
		    signs_gain(&all.signs, 1, steps)) {
		*opinion = all;
		opinion->confidence = CONFIDENCE_HIGH;
	}
}

/* A stack that began in a program's last moments has had no time to show a trend. */
static void look_at_last_losses(const struct watch *watch,
				struct opinion *opinion)
{
	const struct life *life = opinion->life;

	if (!watch->is.has_ended || life->counts.objects < EVENTS_MIN ||
	    watch->pools[life->pool].allocator != ALLOCATOR_HEAP ||
	    life->counts.allocs < 2 * life->counts.objects)
		return;
	for (unsigned int i = 0;
	     i * watch->is.step_ms + LAST_MOMENTS_MS < watch->is.duration_ms;
	     i++) {
		if (life->bytes[i])
			return;
	}
	opinion->confidence = CONFIDENCE_LOW;
	opinion->reason = "it freed most of its blocks, but never these";
}

static void suspect(const struct judgement *judgement, struct opinion *opinion,
		    struct kind *kind)
{
	const struct watch *watch = judgement->watch;

	if (judgement->is_too_short) {
		look_at_last_losses(watch, opinion);
		return;
	}
	opinion->confidence = grade(judgement, &opinion->signs);
	if (opinion->confidence && is_chance(judgement, opinion, kind))
		opinion->confidence = CONFIDENCE_NONE;
	if (watch->is.has_ended && opinion->confidence != CONFIDENCE_HIGH)
		look_at_remains(judgement, opinion);
	look_at_total(judgement, opinion);
	if (!opinion->confidence)
		look_at_last_losses(watch, opinion);
	kind->has_suspect |= opinion->confidence == CONFIDENCE_HIGH;
}

/* One faulty call may be reached by so many ways that each has few events. */
static void suspect_with_kind(const struct judgement *judgement,
			      struct opinion *opinion, const struct kind *kind)
{
	if (kind->has_suspect || judgement->is_too_short ||
	    grade(judgement, &kind->opinion.signs) != CONFIDENCE_HIGH ||
	    !signs_gain(&opinion->signs, 1, kind->opinion.signs.steps))
		return;
	opinion->confidence = CONFIDENCE_HIGH;
	opinion->reason =
		"it grows together with the other stacks of its owner";
}

void suspects_find(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;
	struct kinds kinds = {};

	for (size_t i = 0; i < watch->life_count; i++) {
		const struct life *life = &watch->lives[i];
		struct opinion opinion = {};

		if (life->counts.objects) {
			opinion = look_at(watch, life);
			opinion.reason = why_it_will_go(watch, life);
			opinion.is_cache = opinion.reason;
			*ARRAY_APPEND(judgement->opinions, judgement->count) =
				opinion;
		}
		if (!opinion.is_cache)
			add_to_kind(&kinds, life);
	}
	for (size_t i = 0; i < kinds.count; i++)
		kinds.items[i].opinion = look_at(watch, &kinds.items[i].sum);
	set_thresholds(judgement);

	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];

		if (!opinion->is_cache)
			suspect(judgement, opinion,
				kind_of(&kinds, opinion->life));
	}
	/* Only now is it known which kinds have a suspect of their own. */
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];

		if (!opinion->is_cache)
			suspect_with_kind(judgement, opinion,
					  kind_of(&kinds, opinion->life));
	}
	map_clear(&kinds.by_key);
	free(kinds.items);
}
