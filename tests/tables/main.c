// SPDX-License-Identifier: GPL-2.0
/* Holds the tables against plain arrays, while every kind of user is at work. */
#include <stdio.h>
#include <unistd.h>

#include "base/budget.h"
#include "world.h"

#define AMPLE_BYTES (64 * SZ_1M)
#define SLOTS 24000
/* The first few are never freed, so each walk must see them all. */
#define PINNED 500
#define STACKS 3000
#define BUSY U64_MAX

/* A block is allocated whole, and freed in quarters. It straddles a group's edge. */
#define BLOCKS 4096
#define QUARTER 12UL
#define ALL_QUARTERS 0xf
#define BLOCK_PFN(block) (128 * (block) + 40)
#define TALLIES 5000

static const char *test;
static bool has_failed;
/* What the threads have seen go wrong, and what the tables have refused. */
static atomic_long_t mistakes, refusals;

static void check(const char *name, long want, long got)
{
	printf("%s - %s: %s\n", want == got ? "ok" : "not ok", test, name);
	if (want != got)
		printf("# want %ld, got %ld\n", want, got);
	has_failed |= want != got;
}

static void expect(bool is_right)
{
	if (!is_right)
		atomic_inc(&mistakes);
}

static void begin(const char *name, size_t cap_bytes)
{
	test = name;
	mistakes = 0;
	refusals = 0;
	world_create(cap_bytes);
}

static void end(void)
{
	check("each answer on the way was right", 0, mistakes);
	world_destroy();
	check("all memory is given back", 0, memalloc_budget.used_bytes);
}

/* Under the guard. Returns NULL if there is no room. */
static struct memalloc_site *site_for(unsigned long number, size_t size)
{
	const unsigned long frames[] = { 1, number };
	const struct memalloc_trace trace = { frames, ARRAY_SIZE(frames) };
	struct memalloc_site_key key = { .size_class = ilog2(size) };
	char name[] = { 'a' + number % 26, 'a' + number / 26 % 26, '\0' };
	struct memalloc_site_facts facts = {};
	struct memalloc_site *site;

	key.stack = memalloc_stacks_intern(&world.stacks, &trace);
	facts.cache = memalloc_labels_intern(&world.labels, name);
	if (!key.stack || !facts.cache)
		return NULL;
	site = memalloc_sites_lookup(&world.sites, &key) ?:
		       memalloc_sites_intern(&world.sites, &key, &facts);
	expect(!site || (site->key.stack->frames[1] == number &&
			 !strcmp(site->facts.cache, name)));
	return site;
}

static struct memalloc_totals sum_sites(long *bytes_by_stack)
{
	struct memalloc_totals sum = {}, part;
	struct memalloc_site *site;
	u32 slot;

	memalloc_for_each_site(site, &world.sites, slot, MEMALLOC_NO_SITE) {
		part = memalloc_counters_read(site);
		sum.bytes += part.bytes;
		sum.objects += part.objects;
		if (bytes_by_stack)
			bytes_by_stack[site->key.stack->frames[1]] +=
				part.bytes;
	}
	return sum;
}

/* The record that each address must have, or zero; or BUSY while a CPU has it. */
static u64 slots[SLOTS];

#define KEY(slot) (8 * ((slot) + 1))

static u64 allocate(unsigned long slot, size_t size, u64 replaced)
{
	struct memalloc_site *site = site_for(slot * STACKS / SLOTS, size);
	struct memalloc_record record = { .when = slot }, stale = {};

	if (site)
		record.what = memalloc_record_what(size, site->slot);
	if (!site || !memalloc_objects_add(&world.objects, KEY(slot), record,
					   &stale.what)) {
		atomic_inc(&refusals);
		return replaced;
	}
	expect(stale.what == replaced);
	if (stale.what)
		memalloc_counters_release(&world.counters, stale);
	memalloc_counters_allocate(&world.counters, site->slot, size);
	return record.what;
}

static u64 release(unsigned long slot, u64 what)
{
	struct memalloc_record record = {};

	if (memalloc_objects_may_hold(&world.objects, KEY(slot)))
		record = memalloc_objects_take(&world.objects, KEY(slot), 0);
	expect(record.what == what && (!what || record.when == slot));
	if (record.what)
		memalloc_counters_release(&world.counters, record);
	return 0;
}

static void object_event(u64 random)
{
	unsigned long slot = PINNED + random % (SLOTS - PINNED);
	u64 what = xchg_acquire(&slots[slot], BUSY);
	bool is_mostly = (random >> 20) % 16;

	if (what == BUSY)
		return;
	if (READ_ONCE(world.is_filling) == is_mostly)
		what = allocate(slot, 64 + (random >> 24) % 64, what);
	else
		what = release(slot, what);
	/* As an allocator does, this orders the users of one address. */
	smp_store_release(&slots[slot], what);
}

struct walk {
	long pinned, objects, bytes;
};

static void visit(void *data, unsigned long key, struct memalloc_record record)
{
	struct walk *walk = data;

	walk->pinned += key - KEY(0) < KEY(PINNED) - KEY(0);
	walk->objects++;
	walk->bytes += memalloc_record_size(record);
}

static void report_objects(void)
{
	struct memalloc_site *site;
	struct walk walk = {};
	u32 slot;

	memalloc_pool_walk(&world.objects.pool, visit, &walk);
	expect(walk.pinned == PINNED);
	memalloc_counters_flush(&world.counters);
	memalloc_for_each_site(site, &world.sites, slot, MEMALLOC_NO_SITE) {
		u64 bytes = memalloc_counters_peek(&world.counters, site);

		/* The first stack has eight objects, which are all pinned. */
		expect(site->key.stack->frames[1] || bytes == 8 * 64);
	}
}

static void check_objects(void)
{
	long objects = 0, bytes = 0, wrong_stacks = 0, by_stack[STACKS] = {};
	struct memalloc_totals sum = sum_sites(by_stack);
	struct walk walk = {};

	for (unsigned long slot = 0; slot < SLOTS; slot++) {
		objects += !!slots[slot];
		bytes += slots[slot] >> MEMALLOC_SITE_BITS;
		by_stack[slot * STACKS / SLOTS] -= slots[slot] >>
						   MEMALLOC_SITE_BITS;
	}
	for (int i = 0; i < STACKS; i++)
		wrong_stacks += !!by_stack[i];
	memalloc_pool_walk(&world.objects.pool, visit, &walk);
	check("a walk finds each object", objects, walk.objects);
	check("with its size", bytes, walk.bytes);
	check("the counters have each object", objects, sum.objects);
	check("and each stack's bytes", 0, wrong_stacks);
}

static void check_emptied(void)
{
	const struct memalloc_pool *pool = &world.objects.pool;
	size_t in_magazines = 0;
	int cpu;

	/* A site goes at the second sweep after its last use. */
	world_tidy();
	world_tidy();
	for_each_possible_cpu(cpu) {
		const struct memalloc_pool_magazine *local =
			per_cpu_ptr(pool->cpus, cpu);

		in_magazines +=
			local->count + !!local->full * MEMALLOC_POOL_BATCH;
	}
	check("emptied, every record is in stock", in_magazines,
	      memalloc_pool_used(pool));
	check("no site is left", 0, memalloc_sites_count(&world.sites));
	check("and no label", 0, world.labels.count);
}

static void run_objects(void)
{
	unsigned long flags = memalloc_guard_take(), slot;

	for (slot = 0; slot < SLOTS; slot++)
		slots[slot] = slot < PINNED ? allocate(slot, 64, 0) : 0;
	memalloc_guard_drop(flags);
	world_run(object_event, report_objects);
	check_objects();
	flags = memalloc_guard_take();
	for (slot = 0; slot < SLOTS; slot++)
		release(slot, slots[slot]);
	memalloc_guard_drop(flags);
}

static void test_objects(void)
{
	begin("objects", AMPLE_BYTES);
	run_objects();
	check("each stack is stored once", STACKS, world.stacks.count);
	check("the hash has widened and narrowed", true,
	      world.widenings && world.narrowings);
	check("compaction and sweeps have given memory back", true,
	      world.compactions && world.swept);
	check_emptied();
	end();
}

static void test_objects_at_the_cap(void)
{
	begin("objects at the cap", SZ_256K);
	run_objects();
	check("some were refused", true, refusals > 0);
	check_emptied();
	end();
}

/* The quarters that no CPU has begun to free, and those that one is not done with. */
static struct {
	int held, taken;
} blocks[BLOCKS];
static atomic_long_t page_bytes;

static void allocate_block(unsigned long block)
{
	const size_t size = 4 * QUARTER << PAGE_SHIFT;
	struct memalloc_site *site = site_for(block % 100, size);
	struct memalloc_record record = {};

	if (site)
		record.what = memalloc_record_what(size, site->slot);
	if (site &&
	    memalloc_pages_add(&world.pages, BLOCK_PFN(block), record)) {
		memalloc_counters_allocate(&world.counters, site->slot, size);
		atomic_long_add(size, &page_bytes);
	}
	/* Pairs with the acquire in free_quarter(). */
	smp_store_release(&blocks[block].held, ALL_QUARTERS);
}

static void free_quarter(unsigned long block, int quarter, bool migrates)
{
	unsigned long pfn = BLOCK_PFN(block) + quarter * QUARTER;
	unsigned long away = pfn + BLOCK_PFN(BLOCKS) - BLOCK_PFN(0);
	size_t size;

	if (!(__atomic_fetch_and(&blocks[block].held, ~BIT(quarter),
				 __ATOMIC_ACQUIRE) &
	      BIT(quarter)))
		return;
	if (migrates)
		memalloc_pages_move(&world.pages, pfn, away, QUARTER);
	size = memalloc_record_size(memalloc_pages_remove(
		&world.pages, migrates ? away : pfn, QUARTER));
	expect(!size || size == QUARTER << PAGE_SHIFT);
	atomic_long_add(-size, &page_bytes);
	__atomic_fetch_and(&blocks[block].taken, ~BIT(quarter),
			   __ATOMIC_RELEASE);
}

/* Unlike every other user, this one does not own the pages. */
static void evict_run(unsigned long block, int quarter)
{
	struct memalloc_record run = memalloc_pages_evict(
		&world.pages, BLOCK_PFN(block) + quarter * QUARTER);

	if (!run.what)
		return;
	memalloc_counters_release(&world.counters, run);
	memalloc_lose(world.losses, MEMALLOC_LOST_OBJECTS,
		      memalloc_record_size(run));
}

static void page_event(u64 random)
{
	/* Half of the events meet in a few blocks. */
	unsigned long block = (random >> 1) % (random % 2 ? BLOCKS : 4);
	int none = 0;

	if ((READ_ONCE(world.is_filling) || block < 4) &&
	    atomic_long_try_cmpxchg_acquire(&blocks[block].taken, &none,
					    ALL_QUARTERS))
		allocate_block(block);
	else if (!((random >> 28) % 8))
		evict_run(block, (random >> 20) % 4);
	else
		free_quarter(block, (random >> 20) % 4, !((random >> 24) % 4));
}

static void report_pages(void)
{
	struct memalloc_losses losses;

	memalloc_counters_flush(&world.counters);
	sum_sites(NULL);
	memalloc_losses_sum(world.losses, &losses);
	expect(!losses.lost_count[MEMALLOC_LOST_MISSED_FREES]);
}

static void test_pages(void)
{
	struct memalloc_losses losses;
	struct walk map = {};
	unsigned long flags;
	long lost;

	begin("pages", AMPLE_BYTES);
	world_run(page_event, report_pages);
	/* Evicted runs count as lost, as do parts for which a refill came too late. */
	memalloc_losses_sum(world.losses, &losses);
	lost = losses.lost_bytes[MEMALLOC_LOST_OBJECTS];
	check("the counters have each byte", page_bytes - lost,
	      sum_sites(NULL).bytes);

	flags = memalloc_guard_take();
	for (unsigned long i = 0; i < 4 * BLOCKS; i++)
		free_quarter(i / 4, i % 4, false);
	memalloc_guard_drop(flags);
	memalloc_losses_sum(world.losses, &losses);
	check("each byte is freed, or counted as lost", page_bytes,
	      losses.lost_bytes[MEMALLOC_LOST_OBJECTS]);
	memalloc_pool_walk(&world.pages.map.pool, visit, &map);
	check("the map is empty", 0, map.objects);
	check_emptied();
	end();
}

static void tally_event(u64 random)
{
	const struct memalloc_tally change = {
		.node.key = random % TALLIES,
		.sums = { .hits = 1, .bytes = random % TALLIES },
	};

	memalloc_tallies_add(&world.tallies, &change, true);
}

static long sum_hits(void)
{
	struct memalloc_tally_cursor cursor = {};
	bool is_seen[TALLIES] = {};
	long hits = 0;

	while (memalloc_tallies_next(&world.tallies, &cursor)) {
		unsigned long key = cursor.tally->node.key;
		struct memalloc_tally copy =
			memalloc_tallies_find(&world.tallies, key);

		expect(!is_seen[key] &&
		       copy.sums.bytes == key * copy.sums.hits);
		is_seen[key] = true;
		hits += READ_ONCE(cursor.tally->sums.hits);
	}
	return hits + memalloc_tallies_dropped(&world.tallies);
}

static void report_tallies(void)
{
	sum_hits();
}

static void test_tallies(void)
{
	begin("tallies", AMPLE_BYTES);
	world_run(tally_event, report_tallies);
	check("each event is counted, or is counted as dropped", world.events,
	      sum_hits());
	end();
}

static void *widen(void *hash)
{
	this_cpu = 1;
	memalloc_hash_fit(hash, SZ_64K);
	return NULL;
}

/* If it spins without cpu_relax(), this never ends. */
static void test_waiting_resize(void)
{
	struct memalloc_hash *hash = &world.objects.hash;
	struct memalloc_chain chain;
	unsigned long flags;
	pthread_t thread;

	begin("a resize", AMPLE_BYTES);
	relaxations = 0;
	flags = memalloc_guard_take();
	chain = memalloc_hash_lock(hash, 1);
	pthread_create(&thread, NULL, widen, hash);
	while (!atomic_long_read(&relaxations))
		usleep(1000);
	memalloc_hash_unlock(&chain);
	memalloc_guard_drop(flags);
	pthread_join(thread, NULL);
	check("waits for a locked bucket, and says that it spins", 16,
	      BITS_PER_LONG - hash->buckets->shift);
	end();
}

int main(void)
{
	setlinebuf(stdout);
	test_waiting_resize();
	test_objects();
	test_objects_at_the_cap();
	test_pages();
	test_tallies();
	return has_failed;
}
