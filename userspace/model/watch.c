// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps each stack's life table: how many of each cohort are alive, and at what
 * ages the others died.
 */
#include "model/watch.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/excuses.h"
#include "model/origin.h"

#define HALF (WATCH_STEPS / 2)

void watch_init(struct watch *watch, uint64_t duration_ms, uint64_t step_ms)
{
	/* One step is spare, since the last reading is always a little late. */
	uint64_t fitting_ms = duration_ms / (WATCH_STEPS - 1);

	while (fitting_ms >= 2 * step_ms)
		fitting_ms /= 2;
	*watch = (struct watch){
		.is.step_ms = MAX(fitting_ms, step_ms),
		.names = profile_new(),
	};
}

void watch_free(struct watch *watch)
{
	free(watch->lives);
	free(watch->pools);
	map_clear(&watch->life_map);
	map_clear(&watch->pool_map);
	profile_free(watch->names);
	*watch = (struct watch){};
}

unsigned int watch_steps(const struct watch *watch)
{
	return memalloc_cohort(watch->is.duration_ms, 0, watch->is.step_ms);
}

/* Each of these frees the later half of an array, by merging or by forgetting. */
static void halve_series(int64_t *series, bool merge)
{
	for (unsigned int i = 0; i <= WATCH_STEPS; i++)
		series[i] = series[MIN(merge ? 2 * i : HALF + i, WATCH_STEPS)];
}

static void halve_life(struct life *life, bool merge)
{
	uint32_t alive[MEMALLOC_COHORTS] = {}, died[MEMALLOC_COHORTS] = {};

	for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
		alive[merge ? (i + 1) / 2 : MAX(i, HALF) - HALF] +=
			life->alive[i];
		died[merge ? i / 2 : i] += life->died[i] / (merge ? 1 : 2);
	}
	memcpy(life->alive, alive, sizeof(alive));
	memcpy(life->died, died, sizeof(died));
	halve_series(life->bytes, merge);
}

static uint64_t life_key(uint64_t identity, uint32_t pool,
			 enum memory_class class)
{
	return hash_number(identity, (uint64_t)pool * CLASS_COUNT + class);
}

/* Stacks come and go for as long as a host runs. */
static void forget_empty_lives(struct watch *watch)
{
	size_t count = watch->life_count;

	map_clear(&watch->life_map);
	watch->life_count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct life *life = &watch->lives[i];

		if (!life->counts.objects)
			continue;
		map_set(&watch->life_map,
			life_key(life->identity, life->pool, life->class),
			watch->life_count);
		watch->lives[watch->life_count++] = *life;
	}
}

static void halve(struct watch *watch)
{
	bool merge = !watch->step_max_ms ||
		     2 * watch->is.step_ms <= watch->step_max_ms;
	uint64_t half_ms = HALF * watch->is.step_ms;
	unsigned int open = watch_steps(watch);

	for (size_t i = 0; i < watch->life_count; i++)
		halve_life(&watch->lives[i], merge);
	for (size_t i = 0; i < watch->pool_count; i++) {
		halve_series(watch->pools[i].drained, merge);
		halve_series(watch->pools[i].size, merge);
	}
	for (int i = 0; i < BALANCE_COUNT; i++) {
		halve_series(watch->balances[i].used, merge);
		halve_series(watch->balances[i].tracked, merge);
	}
	if (merge) {
		watch->is.step_ms *= 2;
		return;
	}
	watch->start_ms += half_ms;
	watch->is.duration_ms -= open > HALF ? half_ms : watch->is.duration_ms;
	forget_empty_lives(watch);
}

void watch_prepare(struct watch *watch, uint64_t elapsed_ms)
{
	while (watch->has_begun && !watch->has_stopped &&
	       elapsed_ms >= watch->start_ms + WATCH_STEPS * watch->is.step_ms)
		halve(watch);
}

/* A step that no reading fell in gets this value, as do those still to come. */
void watch_note(const struct watch *watch, int64_t *series, int64_t value)
{
	for (unsigned int i = watch->first_open; i <= WATCH_STEPS; i++)
		series[i] = value;
}

uint32_t watch_pool(struct watch *watch, enum allocator allocator,
		    const char *cache)
{
	uint64_t key = hash_text(hash_number(HASH_START, allocator), cache);
	uint32_t i = map_get(&watch->pool_map, key);
	struct pool *pool;

	if (i != MAP_NONE)
		return i;
	map_set(&watch->pool_map, key, watch->pool_count);
	pool = ARRAY_APPEND(watch->pools, watch->pool_count);
	pool->allocator = allocator;
	pool->cache = profile_intern(watch->names, cache);
	return watch->pool_count - 1;
}

static uint64_t kind_of(const struct stack *stack, uint32_t pool)
{
	const struct frame *owner = stack_owner(stack);
	uint64_t kind = hash_number(HASH_START, pool);

	if (!owner)
		return kind;
	kind = hash_text(hash_text(kind, owner->symbol), owner->module);
	return hash_number(kind, owner->offset);
}

bool watch_is_own(const struct watch *watch, const struct site *site)
{
	return site->comm && watch->own_comm &&
	       !strcmp(site->comm, watch->own_comm);
}

/* Returns MAP_NONE for a stack that has never been seen to hold anything. */
static uint32_t find_life(struct watch *watch, const struct site *site)
{
	uint32_t pool, i;
	uint64_t key;

	/* A trimmed mapping moves to a site that has allocated nothing. */
	if (site->class == CLASS_BACKING || watch_is_own(watch, site) ||
	    (!site->counts.allocs && !site->counts.objects))
		return MAP_NONE;
	pool = watch_pool(watch, site->allocator, site->cache);
	key = life_key(site->stack->identity, pool, site->class);
	i = map_get(&watch->life_map, key);
	if (i != MAP_NONE || !site->counts.objects)
		return i;
	map_set(&watch->life_map, key, watch->life_count);
	*ARRAY_APPEND(watch->lives, watch->life_count) = (struct life){
		.identity = site->stack->identity,
		.kind = kind_of(site->stack, pool),
		.pool = pool,
		.class = site->class,
	};
	return watch->life_count - 1;
}

/* What one reading has of a life. */
struct sighting {
	uint32_t alive[MEMALLOC_COHORTS];
	uint64_t largest_site_bytes;
};

static void add_site(struct life *life, struct sighting *sighting,
		     const struct site *site)
{
	const struct cohorts *cohorts = site->cohorts;
	struct counts counts = site->counts;

	if (!life->stack || life->stack->index < site->stack->index)
		life->stack = site->stack;
	if (cohorts && cohorts->checked) {
		life->checked = true;
		counts_keep_pinned(&counts, cohorts);
	}
	if (counts.bytes > sighting->largest_site_bytes) {
		sighting->largest_site_bytes = counts.bytes;
		life->command = site->comm ? hash_text(HASH_START, site->comm) :
					     0;
		life->cgroup =
			site->cgroup ? hash_text(HASH_START, site->cgroup) : 0;
	}
	counts_add(&life->counts, &counts);
	for (unsigned int i = 0; cohorts && i <= WATCH_STEPS; i++)
		sighting->alive[i] += cohorts->objects[i];
}

/* Whatever died was alive at the last reading, which gives its least age. */
static void note_deaths(const struct watch *watch, struct life *life,
			const uint32_t *alive)
{
	uint64_t since_ms =
		MAX(watch->read_ms, watch->start_ms) - watch->start_ms;
	uint64_t steps = since_ms / watch->is.step_ms;

	for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
		if (alive[i] < life->alive[i])
			life->died[MIN(MAX(steps, i) - i, WATCH_STEPS)] +=
				life->alive[i] - alive[i];
	}
}

static void add_lives(struct watch *watch, const struct profile *profile)
{
	struct sighting *sightings;

	/* An empty site counts too, if a later one gives its stack a life. */
	for (size_t i = 0; i < profile->site_count; i++)
		find_life(watch, profile->sites[i]);
	sightings = alloc_zeroed(watch->life_count, sizeof(*sightings));
	for (size_t i = 0; i < watch->life_count; i++) {
		watch->lives[i].stack = NULL;
		watch->lives[i].counts = (struct counts){};
	}
	for (size_t i = 0; i < profile->site_count; i++) {
		uint32_t at = find_life(watch, profile->sites[i]);

		if (at != MAP_NONE)
			add_site(&watch->lives[at], &sightings[at],
				 profile->sites[i]);
	}
	for (size_t i = 0; i < watch->life_count; i++) {
		struct life *life = &watch->lives[i];

		/* Neither an exit nor reclaim says how long objects usually live. */
		if (!watch->is.has_ended && !watch->is.reclaimed)
			note_deaths(watch, life, sightings[i].alive);
		memcpy(life->alive, sightings[i].alive, sizeof(life->alive));
		watch_note(watch, life->bytes, (int64_t)life->counts.bytes);
	}
	free(sightings);
}

static void add_drains(struct watch *watch, const struct profile *profile)
{
	for (size_t i = 0; i < watch->pool_count; i++)
		watch_note(watch, watch->pools[i].drained, 0);
	for (size_t i = 0; i < profile->old_freed_count; i++) {
		const struct old_freed *freed = &profile->old_freed[i];
		uint32_t pool =
			watch_pool(watch, freed->allocator, freed->cache);
		int64_t *drained = watch->pools[pool].drained;
		uint64_t count = freed->allocator == ALLOCATOR_PAGE ?
					 freed->bytes / profile->page_size :
					 freed->objects;

		if (!excuses_is_echo(freed))
			watch_note(watch, drained,
				   drained[WATCH_STEPS] + (int64_t)count);
	}
}

static void add_circumstances(struct circumstances *is,
			      const struct profile *profile)
{
	struct counts total = {};

	for (size_t i = 0; i < profile->site_count; i++)
		total.variance += profile->sites[i]->counts.variance;
	is->error_bytes = counts_error_bytes(&total);
	is->sample_bytes = origin_sample_bytes(profile);
	is->page_size = profile->page_size;
	is->cpus = profile->cpus;
	is->blind_spots = profile->blind_spots.count;
	is->missed_calls = profile_loss(profile, "missed_calls");
	is->lost_events = profile_lost_events(profile) - is->missed_calls;
	is->has_drains = profile->has_old_frees;
	is->has_failed = !!profile->failure;
}

void watch_add(struct watch *watch, const struct profile *profile)
{
	if (!watch->has_begun)
		watch->start_ms = profile->elapsed_ms;
	else if (watch->has_stopped)
		watch->first_open = MEMALLOC_COHORTS;
	else
		watch->first_open = watch_steps(watch);
	watch->has_begun = true;
	if (!watch->has_stopped)
		watch->is.duration_ms =
			MAX(profile->elapsed_ms, watch->start_ms) -
			watch->start_ms;
	add_circumstances(&watch->is, profile);
	add_lives(watch, profile);
	if (!watch->has_stopped)
		add_drains(watch, profile);
	watch->read_ms = profile->elapsed_ms;
}
