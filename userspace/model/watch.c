// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps each stack's life table: how many of each cohort are alive, and at what
 * ages the others died.
 */
#include "model/watch.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/origin.h"

#define HALF (WATCH_STEPS / 2)
/* Frees are told apart by so many of their innermost frames. */
#define FREER_DEPTH 6
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

void watch_init(struct watch *watch, uint64_t duration_ms, uint64_t step_ms)
{
	/* Keep one step in reserve, since the last reading is always a little late. */
	uint64_t fitting_ms = duration_ms / (WATCH_STEPS - 1);

	while (fitting_ms >= 2 * step_ms)
		fitting_ms /= 2;
	*watch = (struct watch){
		.is.step_ms = MAX(fitting_ms, step_ms),
		.is.has_ages = true,
		.names = profile_new(),
	};
}

void watch_free(struct watch *watch)
{
	free(watch->series);
	free(watch->pools);
	free(watch->freers);
	map_clear(&watch->series_map);
	map_clear(&watch->pool_map);
	map_clear(&watch->freer_map);
	profile_free(watch->names);
	*watch = (struct watch){};
}

static void count_steps(struct circumstances *is)
{
	is->steps = memalloc_cohort(is->duration_ms, 0, is->step_ms);
}

static unsigned int halved(unsigned int step, bool merge)
{
	return merge ? (step + 1) / 2 : MAX(step, HALF) - HALF;
}

/* Each of these frees the later half of an array, by merging or by forgetting. */
static void halve_series(int64_t *series, bool merge)
{
	for (unsigned int i = 0; i <= WATCH_STEPS; i++)
		series[i] = series[MIN(merge ? 2 * i : HALF + i, WATCH_STEPS)];
}

static void halve_stack_series(struct stack_series *series, bool merge)
{
	uint32_t alive[MEMALLOC_COHORTS] = {}, died[MEMALLOC_COHORTS] = {};

	for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
		alive[halved(i, merge)] += series->alive[i];
		died[merge ? i / 2 : i] += series->died[i] / (merge ? 1 : 2);
	}
	memcpy(series->alive, alive, sizeof(alive));
	memcpy(series->died, died, sizeof(died));
	halve_series(series->bytes, merge);
}

static uint64_t series_key(uint64_t identity, uint32_t pool,
			   enum memory_class class)
{
	return hash_number(identity, (uint64_t)pool * CLASS_COUNT + class);
}

/* Stacks come and go for as long as a host runs. */
static void forget_empty_series(struct watch *watch)
{
	size_t count = watch->series_count;

	map_clear(&watch->series_map);
	watch->series_count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct stack_series *series = &watch->series[i];

		if (!series->counts.objects)
			continue;
		map_set(&watch->series_map,
			series_key(series->identity, series->pool,
				   series->class),
			watch->series_count);
		watch->series[watch->series_count++] = *series;
	}
}

static void halve(struct watch *watch)
{
	bool merge = !watch->step_max_ms ||
		     2 * watch->is.step_ms <= watch->step_max_ms;
	uint64_t half_ms = HALF * watch->is.step_ms;
	uint64_t read_steps = watch->is.read_steps;
	unsigned int open = watch->is.steps;

	watch->is.read_steps = 0;
	for (unsigned int i = 0; i <= WATCH_STEPS; i++)
		watch->is.read_steps |= (read_steps >> i & 1)
					<< halved(i, merge);
	for (size_t i = 0; i < watch->series_count; i++)
		halve_stack_series(&watch->series[i], merge);
	for (size_t i = 0; i < watch->pool_count; i++)
		halve_series(watch->pools[i].size, merge);
	for (size_t i = 0; i < watch->freer_count; i++)
		halve_series(watch->freers[i].freed, merge);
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
	forget_empty_series(watch);
}

void watch_prepare(struct watch *watch, uint64_t elapsed_ms)
{
	while (watch->has_begun && !watch->has_stopped &&
	       elapsed_ms >=
		       watch->start_ms + WATCH_STEPS * watch->is.step_ms) {
		halve(watch);
		count_steps(&watch->is);
	}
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

static uint64_t hash_call(uint64_t hash, const struct frame *frame)
{
	if (!frame)
		return hash;
	hash = hash_text(hash_text(hash, frame->symbol), frame->module);
	return hash_number(hash, frame->offset);
}

static uint64_t kind_of(const struct stack *stack, uint32_t pool)
{
	return hash_call(hash_call(hash_number(HASH_START, pool),
				   stack_owner(stack)),
			 stack_culprit(stack));
}

/* The reader forks a command that it repeats, so that one's task has the reader's name. */
bool watch_is_own(const struct watch *watch, const struct site *site)
{
	return site->comm && watch->own_comm &&
	       !strcmp(site->comm, watch->own_comm) &&
	       !(watch->is.by_runs && site->class == CLASS_OTHER);
}

double watch_units_held(const struct watch *watch,
			const struct stack_series *series)
{
	if (watch->pools[series->pool].allocator == ALLOCATOR_PAGE)
		return (double)series->counts.bytes /
		       (double)watch->is.page_size;
	return (double)series->counts.objects;
}

/* Returns MAP_NONE for a stack that has never been seen to hold anything. */
static uint32_t find_series(struct watch *watch, const struct site *site)
{
	uint32_t pool, i;
	uint64_t key;

	/* A trimmed mapping moves to a site that has allocated nothing. */
	if (site->class == CLASS_BACKING || watch_is_own(watch, site) ||
	    (!site->counts.allocs && !site->counts.objects))
		return MAP_NONE;
	pool = watch_pool(watch, site->allocator, site->cache);
	key = series_key(site->stack->identity, pool, site->class);
	i = map_get(&watch->series_map, key);
	if (i != MAP_NONE || !site->counts.objects)
		return i;
	map_set(&watch->series_map, key, watch->series_count);
	*ARRAY_APPEND(watch->series, watch->series_count) =
		(struct stack_series){
			.identity = site->stack->identity,
			.kind = kind_of(site->stack, pool),
			.pool = pool,
			.class = site->class,
		};
	return watch->series_count - 1;
}

/* What one reading has of a series. */
struct sighting {
	uint32_t alive[MEMALLOC_COHORTS];
	uint64_t largest_site_bytes;
};

/* Of a cache, only what reclaim cannot free counts. */
static struct counts counts_of(const struct site *site)
{
	struct counts counts = site->counts;

	if (site->cohorts && site->cohorts->checked)
		counts_keep_pinned(&counts, site->cohorts);
	return counts;
}

static void add_site(struct stack_series *series, struct sighting *sighting,
		     const struct site *site)
{
	const struct cohorts *cohorts = site->cohorts;
	struct counts counts = counts_of(site);

	if (!series->stack || series->stack->index < site->stack->index)
		series->stack = site->stack;
	series->checked |= cohorts && cohorts->checked;
	if (counts.bytes > sighting->largest_site_bytes) {
		sighting->largest_site_bytes = counts.bytes;
		series->command =
			site->comm ? hash_text(HASH_START, site->comm) : 0;
		series->cgroup =
			site->cgroup ? hash_text(HASH_START, site->cgroup) : 0;
	}
	counts_add(&series->counts, &counts);
	for (unsigned int i = 0; cohorts && i <= WATCH_STEPS; i++)
		sighting->alive[i] += cohorts->objects[i];
}

/* Whatever died was alive at the last reading, which gives its least age. */
static void note_deaths(const struct watch *watch, struct stack_series *series,
			const uint32_t *alive)
{
	uint64_t since_ms =
		MAX(watch->read_ms, watch->start_ms) - watch->start_ms;
	uint64_t steps = since_ms / watch->is.step_ms;

	for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
		if (alive[i] < series->alive[i])
			series->died[MIN(MAX(steps, i) - i, WATCH_STEPS)] +=
				series->alive[i] - alive[i];
	}
}

static void add_series(struct watch *watch, const struct profile *profile)
{
	struct sighting *sightings;

	/* An empty site counts too, if a later one gives its stack a series. */
	for (size_t i = 0; i < profile->site_count; i++)
		find_series(watch, profile->sites[i]);
	sightings = alloc_zeroed(watch->series_count, sizeof(*sightings));
	for (size_t i = 0; i < watch->series_count; i++) {
		watch->series[i].stack = NULL;
		watch->series[i].counts = (struct counts){};
	}
	for (size_t i = 0; i < profile->site_count; i++) {
		uint32_t at = find_series(watch, profile->sites[i]);

		if (at != MAP_NONE)
			add_site(&watch->series[at], &sightings[at],
				 profile->sites[i]);
	}
	for (size_t i = 0; i < watch->series_count; i++) {
		struct stack_series *series = &watch->series[i];

		watch_note(watch, series->bytes, (int64_t)series->counts.bytes);
		if (watch->is.by_runs)
			continue;
		/* Neither an exit nor reclaim says how long objects usually live. */
		if (!watch->is.has_ended && !watch->is.reclaimed)
			note_deaths(watch, series, sightings[i].alive);
		memcpy(series->alive, sightings[i].alive,
		       sizeof(series->alive));
	}
	free(sightings);
}

void watch_add_survivors(struct watch *watch, const struct profile *profile,
			 unsigned int batch)
{
	for (size_t i = 0; i < watch->series_count; i++) {
		watch->series[i].alive[batch] = 0;
		watch->series[i].warm_bytes = 0;
	}
	for (size_t i = 0; i < profile->site_count; i++) {
		uint32_t at = find_series(watch, profile->sites[i]);
		struct counts counts = counts_of(profile->sites[i]);

		if (at == MAP_NONE)
			continue;
		watch->series[at].alive[batch] += counts.objects;
		watch->series[at].warm_bytes += counts.bytes;
	}
	/* The later batch has been counted together with all before it. */
	for (size_t i = 0; batch < watch->is.steps && i < watch->series_count;
	     i++) {
		uint32_t *alive = &watch->series[i].alive[batch];

		alive[1] -= MIN(alive[0], alive[1]);
	}
}

void watch_add_scan(struct watch *watch, const struct profile *profile)
{
	for (size_t i = 0; i < watch->series_count; i++)
		watch->series[i].scan = (struct scanned){};
	for (size_t i = 0; profile->scan.count && i < profile->site_count;
	     i++) {
		const struct site *site = profile->sites[i];
		const struct trend *trend = &site->stack->trend;
		uint32_t at = find_series(watch, site);
		struct scanned *scan;
		const char *holder;

		if (at == MAP_NONE || !site->counts.objects)
			continue;
		scan = &watch->series[at].scan;
		holder = profile_main_holder(profile, site->stack);
		scan->lost_objects += site->counts.lost_objects;
		scan->lost_bytes += site->counts.lost_bytes;
		scan->probable_objects += site->counts.probable_objects;
		scan->lost_root = scan->lost_root ?: trend->lost_root;
		scan->root_kind = trend->root_kind;
		scan->distance = trend->distance;
		scan->holder = holder ? hash_text(HASH_START, holder) : 0;
		scan->is_shared = trend->holder && !holder;
	}
}

/* Some frees find no record only because they have been counted already. */
static bool is_counted_twice(const struct old_freed *freed)
{
	const struct stack *stack = freed->by;

	if (!stack)
		return false;
	/* The pages under objects that are counted by themselves. */
	if (freed->allocator == ALLOCATOR_PAGE)
		return stack_has_any(stack, NAMES("__free_slab", "discard_slab",
						  "free_slab", "kmem_freepages",
						  "kfree", "vfree", "__vunmap",
						  "pcpu_balance_workfn",
						  "free_large_kmalloc"));
	/* vfree() passes more than one hook. */
	if (freed->allocator == ALLOCATOR_VMALLOC)
		return stack_has_any(stack, NAMES("remove_vm_area", "free_work",
						  "delayed_vfree_work"));
	/* kfree_rcu() was counted when it was called. */
	return stack_has_any(stack, NAMES("kfree_rcu_work", "kfree_rcu_monitor",
					  "kvfree_rcu_bulk", "kvfree_rcu_list",
					  "kvfree_rcu_cb"));
}

static struct freer *find_freer(struct watch *watch,
				const struct old_freed *freed)
{
	uint32_t pool = watch_pool(watch, freed->allocator, freed->cache);
	uint64_t key = hash_number(HASH_START, pool);

	for (uint32_t i = 0;
	     freed->by && i < MIN(freed->by->depth, FREER_DEPTH); i++)
		key = hash_call(key, freed->by->frames[i]);
	if (map_get(&watch->freer_map, key) == MAP_NONE) {
		map_set(&watch->freer_map, key, watch->freer_count);
		ARRAY_APPEND(watch->freers, watch->freer_count)->pool = pool;
	}
	return &watch->freers[map_get(&watch->freer_map, key)];
}

/* A busy host can put off a reading for many steps, whose frees were not all in the first. */
static void spread_frees(const struct watch *watch, struct freer *freer,
			 uint64_t now_ms)
{
	int64_t before = freer->freed[WATCH_STEPS];

	watch_note(watch, freer->freed, freer->total);
	for (unsigned int i = MAX(watch->first_open, 1);
	     !watch->is.by_runs && i < watch->is.steps; i++) {
		uint64_t end_ms = watch->start_ms + i * watch->is.step_ms;

		if (end_ms > watch->read_ms && end_ms < now_ms)
			freer->freed[i] =
				before +
				(freer->total - before) *
					(int64_t)(end_ms - watch->read_ms) /
					(int64_t)(now_ms - watch->read_ms);
	}
}

static void add_freers(struct watch *watch, const struct profile *profile)
{
	for (size_t i = 0; i < watch->freer_count; i++) {
		watch->freers[i].stack = NULL;
		watch->freers[i].total = 0;
	}
	for (size_t i = 0; i < profile->old_freed_count; i++) {
		const struct old_freed *freed = &profile->old_freed[i];
		uint64_t count = freed->allocator == ALLOCATOR_PAGE ?
					 freed->bytes / profile->page_size :
					 freed->objects;
		struct freer *freer;

		if (is_counted_twice(freed))
			continue;
		freer = find_freer(watch, freed);
		freer->stack = freer->stack ?: freed->by;
		freer->total += (int64_t)count;
	}
	for (size_t i = 0; i < watch->freer_count; i++)
		spread_frees(watch, &watch->freers[i], profile->elapsed_ms);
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
	is->blind_spots = profile->blind_spots.count;
	is->missed_calls = profile_loss(profile, "missed_calls");
	is->lost_events = profile_lost_events(profile) - is->missed_calls;
	is->has_drains = profile->has_old_frees;
	is->has_failed = !!profile->failure;
}

void watch_add(struct watch *watch, const struct profile *profile)
{
	struct circumstances *is = &watch->is;

	if (!watch->has_begun)
		watch->start_ms = profile->elapsed_ms;
	else if (watch->has_stopped)
		watch->first_open = MEMALLOC_COHORTS;
	else
		watch->first_open = is->by_runs ? ++is->steps : is->steps;
	watch->has_begun = true;
	is->waited_ms =
		MAX(profile->elapsed_ms, watch->start_ms) - watch->start_ms;
	if (!watch->has_stopped)
		is->duration_ms = is->waited_ms;
	if (is->by_runs)
		is->waited_ms -= is->duration_ms;
	else
		count_steps(is);
	is->read_steps |= 1ULL << is->steps;
	add_circumstances(is, profile);
	add_series(watch, profile);
	add_freers(watch, profile);
	watch->read_ms = profile->elapsed_ms;
}
