// SPDX-License-Identifier: GPL-2.0
/*
 * Times what an allocation and its free do to the tables, with the cache misses and
 * the contention that a count of instructions hides.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/budget.h"
#include "world.h"

#define THREADS_MAX 2
#define STACKS 256
#define OBJECT_BYTES 64
/* A CPU's slab hands these few addresses out again and again. */
#define YOUNG 64
#define PAIRS 50000
/* The best round counts, since the host has other work too. */
#define ROUNDS 60

#define KEY(object) (0xffff888000000000UL + OBJECT_BYTES * (object))

static struct memalloc_stack *stacks[STACKS];
static unsigned long live;
static bool frees_old;
static int threads;
static atomic_t arrivals, finished;
static double best_ns;

/* All threads share the stacks, and each has a name of its own. */
static __always_inline void allocate(unsigned long object, u64 random)
{
	struct memalloc_site_key key = { .stack = stacks[random % STACKS],
					 .comm_words = { 'a' + this_cpu } };
	struct memalloc_record record = { .when = memalloc_record_now(0) };
	struct memalloc_site *site = memalloc_sites_lookup(&world.sites, &key);
	u64 stale;

	if (unlikely(!site)) {
		const struct memalloc_site_key copy = key;

		site = memalloc_sites_intern(&world.sites, &copy,
					     &(struct memalloc_site_facts){});
	}
	record.what = memalloc_record_what(OBJECT_BYTES, site->slot);
	assert(memalloc_objects_add(&world.objects, KEY(object), record,
				    &stale) &&
	       !stale);
	memalloc_counters_allocate(&world.counters, site->slot, OBJECT_BYTES);
}

static __always_inline void release(unsigned long object)
{
	struct memalloc_record record =
		memalloc_objects_take(&world.objects, KEY(object), 0);

	assert(record.what);
	memalloc_counters_release(&world.counters, record);
}

static void run_pair(u64 random)
{
	unsigned long object;

	if (frees_old) {
		object = (u32)random * (live / THREADS_MAX) >> 32;
		object = object * THREADS_MAX + this_cpu;
		release(object);
		allocate(object, random);
	} else {
		object = live + this_cpu * YOUNG + (random >> 8) % YOUNG;
		allocate(object, random);
		release(object);
	}
}

/* Returns the time at which every thread has made as many calls as this one. */
static double meet(int *calls)
{
	struct timespec now;

	*calls += threads;
	atomic_inc(&arrivals);
	while (atomic_read(&arrivals) < *calls)
		cpu_relax();
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void *run_thread(void *cpu)
{
	u64 state = (unsigned long)cpu;
	double start, spent;
	int calls = 0;

	this_cpu = (unsigned long)cpu;
	for (int round = 0; round < ROUNDS; round++) {
		start = meet(&calls);
		for (int i = 0; i < PAIRS; i++) {
			state = state * 6364136223846793005ULL + 1;
			run_pair(state >> 32);
		}
		spent = (meet(&calls) - start) / PAIRS;
		if (!this_cpu && (!round || spent < best_ns))
			best_ns = spent;
	}
	atomic_inc(&finished);
	return NULL;
}

static double measure(bool old, int count)
{
	pthread_t ids[THREADS_MAX];

	frees_old = old;
	threads = count;
	arrivals = 0;
	finished = 0;
	for (long cpu = 0; cpu < count; cpu++)
		assert(!pthread_create(&ids[cpu], NULL, run_thread,
				       (void *)cpu));
	while (atomic_read(&finished) < count) {
		usleep(1000000 / HZ);
		atomic_inc(&ticks);
	}
	while (count--)
		pthread_join(ids[count], NULL);
	return best_ns;
}

static void fill(unsigned long objects)
{
	for (; live < objects; live++) {
		if (!(live % YOUNG)) {
			assert(memalloc_sites_refill(&world.sites));
			assert(memalloc_pool_refill(&world.objects.pool));
			memalloc_objects_rehash(&world.objects);
		}
		allocate(live, live);
	}
}

int main(void)
{
	static const unsigned long sizes[] = { 1000, 10000000 };

	world_create(1024 * SZ_1M);
	for (unsigned long i = 0; i < STACKS; i++)
		stacks[i] = memalloc_stacks_intern(
			&world.stacks, &(struct memalloc_trace){ &i, 1 });
	puts("Nanoseconds a pair in each thread, with one thread and with two.");
	printf("%12s %15s %15s\n", "live objects", "young objects",
	       "old objects");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		fill(sizes[i]);
		printf("%12lu", live);
		for (int run = 0; run < 2 * THREADS_MAX; run++)
			printf(" %7.1f", measure(run / THREADS_MAX,
						 run % THREADS_MAX + 1));
		putchar('\n');
	}
	return 0;
}
