// SPDX-License-Identifier: GPL-2.0
/* Does to the tables what tracker/upkeep.c and tracker/sweep.c do, without rest. */
#include <assert.h>
#include <sched.h>
#include <unistd.h>

#include "tables/compaction.h"
#include "tables/growth.h"
#include "world.h"

#define ROUNDS 1
#define EVENTS_PER_PHASE 50000
#define EVENTS_PER_TURN 64

struct world world;
bool memalloc_guard_busy[nr_cpu_ids];

/* Keeps reports apart from compaction and sweeps, as walk_lock and views do. */
static pthread_mutex_t report_lock = PTHREAD_MUTEX_INITIALIZER;
static void (*run_event)(u64 random);
static void (*run_report)(void);
static bool is_over;

struct task {
	pthread_t thread;
	int cpu;
	void (*turn)(void);
};

void world_create(size_t cap_bytes)
{
	world = (struct world){
		.pages = { .objects = &world.objects,
			   .counters = &world.counters },
	};
	memalloc_budget.cap_bytes = SIZE_MAX;
	world.losses = memalloc_budget_alloc_percpu(&memalloc_budget, 0);
	world.pages.losses = world.losses;
	assert(!memalloc_objects_init(&world.objects, 4 * SZ_1M, NULL));
	assert(!memalloc_pages_init(&world.pages, NULL));
	assert(!memalloc_stacks_init(&world.stacks, 2, NULL));
	assert(!memalloc_labels_init(&world.labels, NULL));
	assert(!memalloc_sites_init(&world.sites, NULL));
	assert(!memalloc_counters_init(&world.counters, &world.sites));
	assert(!memalloc_tallies_init(&world.tallies, SZ_4K, NULL));
	memalloc_budget.cap_bytes =
		memalloc_budget_used(&memalloc_budget) + cap_bytes;
}

void world_destroy(void)
{
	memalloc_tallies_destroy(&world.tallies);
	memalloc_counters_destroy(&world.counters);
	memalloc_sites_destroy(&world.sites);
	memalloc_labels_destroy(&world.labels);
	memalloc_stacks_destroy(&world.stacks);
	memalloc_objects_destroy(&world.pages.map);
	memalloc_objects_destroy(&world.objects);
	memalloc_budget_free_percpu(&memalloc_budget, world.losses, 0);
}

static void hook(void)
{
	static __thread u64 state;
	unsigned long flags;

	state = state ?: this_cpu + 1;
	for (int i = 0; i < EVENTS_PER_TURN; i++) {
		state = state * 6364136223846793005ULL + 1;
		assert(memalloc_guard_try(&flags));
		run_event(state >> 24);
		memalloc_guard_drop(flags);
	}
	atomic_long_add(EVENTS_PER_TURN, &world.events);
}

static void refill(void)
{
	memalloc_sites_refill(&world.sites);
	memalloc_arena_refill(&world.stacks.arena);
	memalloc_arena_refill(&world.labels.arena);
	memalloc_pool_refill(&world.pages.map.pool);
	memalloc_pool_refill(&world.objects.pool);
	memalloc_tallies_refill(&world.tallies);
}

static void rehash(void)
{
	unsigned int shift = world.objects.hash.buckets->shift;

	memalloc_objects_rehash(&world.objects);
	world.widenings += world.objects.hash.buckets->shift < shift;
	world.narrowings += world.objects.hash.buckets->shift > shift;
	memalloc_objects_rehash(&world.pages.map);
	memalloc_hash_fit(&world.sites.hash,
			  2 * memalloc_sites_count(&world.sites));
	memalloc_hash_fit(&world.stacks.hash, READ_ONCE(world.stacks.count));
	memalloc_hash_fit(&world.labels.hash, atomic_read(&world.labels.count));
	memalloc_tallies_rehash(&world.tallies);
}

static void compact(struct memalloc_objects *objects)
{
	size_t capacity = memalloc_pool_capacity(&objects->pool);

	if (!memalloc_compaction_is_due(objects))
		return;
	memalloc_compact(objects);
	world.compactions += memalloc_pool_capacity(&objects->pool) < capacity;
}

static void reap(struct memalloc_site *site)
{
	if (site->state == MEMALLOC_SITE_UNHASHED) {
		if (memalloc_counters_is_idle(site)) {
			memalloc_sites_free(&world.sites, site);
			world.swept++;
			return;
		}
		site->state = MEMALLOC_SITE_HASHED;
		memalloc_hash_restore(&world.sites.hash, &site->node);
	}
	memalloc_labels_mark(site->facts.cache);
}

static void sweep(void)
{
	struct memalloc_site *site;
	u32 slot;

	memalloc_counters_flush(&world.counters);
	memalloc_for_each_site(site, &world.sites, slot, MEMALLOC_NO_SITE) {
		if (memalloc_counters_is_idle(site)) {
			memalloc_hash_remove(&world.sites.hash, &site->node);
			site->state = MEMALLOC_SITE_UNHASHED;
		} else {
			memalloc_labels_mark(site->facts.cache);
		}
	}
	memalloc_labels_unhash(&world.labels);
	memalloc_sites_wait_for_unhashed(&world.sites);
	memalloc_counters_flush(&world.counters);
	memalloc_for_each_site(site, &world.sites, slot, MEMALLOC_NO_SITE)
		reap(site);
	memalloc_labels_reap(&world.labels);
	memalloc_sites_trim(&world.sites);
}

void world_tidy(void)
{
	rehash();
	pthread_mutex_lock(&report_lock);
	compact(&world.objects);
	compact(&world.pages.map);
	sweep();
	pthread_mutex_unlock(&report_lock);
	atomic_inc(&world.tidyings);
}

static void report(void)
{
	pthread_mutex_lock(&report_lock);
	run_report();
	pthread_mutex_unlock(&report_lock);
	atomic_inc(&world.reports);
}

static void *run_task(void *data)
{
	const struct task *task = data;

	this_cpu = task->cpu;
	while (!READ_ONCE(is_over)) {
		task->turn();
		/* Mutexes are not fair, so let the others have theirs. */
		usleep(task->turn == hook || task->turn == refill ? 50 : 5000);
	}
	return NULL;
}

static void wait_for(const atomic_long_t *count, long more)
{
	long goal = atomic_long_read(count) + more;

	while (atomic_long_read(count) < goal)
		usleep(1000);
}

void world_run(void (*event)(u64 random), void (*reporter)(void))
{
	struct task tasks[nr_cpu_ids + 3] = { { .cpu = 0, .turn = refill },
					      { .cpu = 1, .turn = world_tidy },
					      { .cpu = 2, .turn = report } };
	int cpu;

	run_event = event;
	run_report = reporter;
	is_over = false;
	for_each_possible_cpu(cpu)
		tasks[3 + cpu] = (struct task){ .cpu = cpu, .turn = hook };
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++)
		assert(!pthread_create(&tasks[i].thread, NULL, run_task,
				       &tasks[i]));
	/* It ends full. Each phase lasts until every task has had whole turns in it. */
	for (int phase = 0; phase <= 2 * ROUNDS; phase++) {
		WRITE_ONCE(world.is_filling, phase % 2 == 0);
		wait_for(&world.events, EVENTS_PER_PHASE);
		wait_for(&world.tidyings, 4);
		wait_for(&world.reports, 2);
	}
	WRITE_ONCE(is_over, true);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++)
		pthread_join(tasks[i].thread, NULL);
	memalloc_counters_flush(&world.counters);
}
