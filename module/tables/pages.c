// SPDX-License-Identifier: GPL-2.0
/*
 * Adds, cuts and moves runs of pages.
 *
 * Whoever allocates or frees a whole run owns all of its pages, so needs no
 * lock. Parts of one run can be freed on several CPUs at once: cutting takes the
 * region's lock, and settles a piece's bytes in the map before it publishes the
 * piece's record, since from then on the piece's owner may free it whole.
 */
#include <linux/string.h>

#include "tables/growth.h"
#include "tables/pages.h"

enum page_state {
	UNTRACKED,
	RUN_START,
	RUN_REST
};

/* In place of a page frame to move to. */
#define NOWHERE ULONG_MAX

static unsigned long run_length(struct memalloc_record record)
{
	return memalloc_record_size(record) >> PAGE_SHIFT;
}

static __always_inline void set_states(u8 *state, enum page_state value,
				       unsigned long count)
{
	if (count == 1)
		WRITE_ONCE(*state, value);
	else if (count)
		memset(state, value, count);
}

static __always_inline bool any_tracked(const u8 *state, unsigned long count)
{
	return READ_ONCE(*state) ||
	       (count > 1 && memchr_inv(state, UNTRACKED, count));
}

/* Publishes a run whose bytes after the first already say RUN_REST. */
static __always_inline bool publish_run(struct memalloc_pages *pages,
					unsigned long pfn, u8 *state,
					struct memalloc_record record)
{
	struct memalloc_record stale = {};

	WRITE_ONCE(*state, RUN_START);
	if (unlikely(!memalloc_objects_add(pages->objects,
					   MEMALLOC_KEY_PAGE(pfn), record,
					   &stale.what))) {
		set_states(state, UNTRACKED, run_length(record));
		return false;
	}
	if (unlikely(stale.what))
		memalloc_counters_release(pages->counters, stale);
	return true;
}

static u8 *state_for_new_run(struct memalloc_pages *pages, unsigned long pfn)
{
	u8 *state = memalloc_pages_state(pages, pfn);

	if (unlikely(!state)) {
		WRITE_ONCE(pages->map_is_short, true);
		memalloc_growth_request(pages->growth);
	}
	return state;
}

/* Keeps @count pages of a released run, which now lie at @pfn. */
static void keep_part(struct memalloc_pages *pages, unsigned long pfn,
		      unsigned long count, struct memalloc_record whole)
{
	u8 *state = state_for_new_run(pages, pfn);
	struct memalloc_record part;

	part = memalloc_counters_hold_part(pages->counters, whole,
					   count << PAGE_SHIFT);
	if (state) {
		if (READ_ONCE(*state) == UNTRACKED)
			set_states(state + 1, RUN_REST, count - 1);
		if (publish_run(pages, pfn, state, part))
			return;
	}
	memalloc_counters_release(pages->counters, part);
	memalloc_lose(pages->losses, MEMALLOC_LOST_OBJECTS,
		      count << PAGE_SHIFT);
}

/*
 * Cuts up to @count pages, from the tracked page @pfn on, out of their run.
 * Returns a record for the pages that were cut, which lie at @to if anywhere.
 */
static struct memalloc_record cut_run(struct memalloc_pages *pages,
				      unsigned long pfn, u8 *state,
				      unsigned long count, unsigned long to)
{
	unsigned long before = 0, rest;
	struct memalloc_record run;

	while (READ_ONCE(*(state - before)) == RUN_REST &&
	       before < pfn % MAX_ORDER_NR_PAGES)
		before++;
	run = memalloc_objects_take(pages->objects,
				    MEMALLOC_KEY_PAGE(pfn - before), 0);
	if (run.what)
		memalloc_counters_release(pages->counters, run);
	/* Only a double free gets here. It must not take us out of bounds. */
	if (run_length(run) <= before) {
		WRITE_ONCE(*state, UNTRACKED);
		return (struct memalloc_record){};
	}

	rest = run_length(run) - before;
	count = min(count, rest);
	set_states(state, UNTRACKED, count);
	if (before)
		keep_part(pages, pfn - before, before, run);
	if (rest > count)
		keep_part(pages, pfn + count, rest - count, run);
	if (to != NOWHERE)
		keep_part(pages, to, count, run);
	run.what = memalloc_record_what(count << PAGE_SHIFT,
					memalloc_record_site(run));
	return run;
}

/* Returns the first run met, with the size of all that was cut. */
static noinline struct memalloc_record cut_range(struct memalloc_pages *pages,
						 unsigned long pfn, u8 *state,
						 unsigned long count,
						 unsigned long to)
{
	unsigned long region = pfn / MAX_ORDER_NR_PAGES, done = 0;
	raw_spinlock_t *lock =
		&pages->regions[region % MEMALLOC_REGION_LOCKS].lock;
	struct memalloc_record all = {}, cut;

	raw_spin_lock(lock);
	while (done < count) {
		cut.what = 0;
		if (READ_ONCE(state[done]))
			cut = cut_run(pages, pfn + done, state + done,
				      count - done,
				      to == NOWHERE ? to : to + done);
		if (all.what)
			all.what += memalloc_record_what(
				memalloc_record_size(cut), 0);
		else if (cut.what)
			all = cut;
		done += run_length(cut) ?: 1;
	}
	raw_spin_unlock(lock);
	return all;
}

/**
 * memalloc_pages_add() - start a run; the caller counts it
 * @pages: the table
 * @pfn: its first page
 * @record: its record; the pages lie within one region
 *
 * Context: Any, under the guard.
 * Return: false if there is no room for it.
 */
bool memalloc_pages_add(struct memalloc_pages *pages, unsigned long pfn,
			struct memalloc_record record)
{
	unsigned long count = run_length(record);
	u8 *state = state_for_new_run(pages, pfn);
	struct memalloc_record stale;

	if (unlikely(!state))
		return false;
	if (unlikely(any_tracked(state, count))) {
		stale = cut_range(pages, pfn, state, count, NOWHERE);
		memalloc_lose(pages->losses, MEMALLOC_LOST_MISSED_FREES,
			      memalloc_record_size(stale));
	}
	set_states(state + 1, RUN_REST, count - 1);
	return publish_run(pages, pfn, state, record);
}

/**
 * memalloc_pages_remove() - take a range out of the runs and their counters
 * @pages: the table
 * @pfn: the first page
 * @count: how many; they lie within one region
 *
 * Context: Any, under the guard.
 * Return: The first run met, sized as all that was tracked; zero if nothing was.
 */
struct memalloc_record memalloc_pages_remove(struct memalloc_pages *pages,
					     unsigned long pfn,
					     unsigned long count)
{
	u8 *state = memalloc_pages_state(pages, pfn);
	struct memalloc_record run = {};

	if (!state || !any_tracked(state, count))
		return run;
	if (likely(READ_ONCE(*state) == RUN_START))
		run = memalloc_objects_take(pages->objects,
					    MEMALLOC_KEY_PAGE(pfn),
					    count << PAGE_SHIFT);
	if (unlikely(!run.what))
		return cut_range(pages, pfn, state, count, NOWHERE);
	set_states(state, UNTRACKED, count);
	memalloc_counters_release(pages->counters, run);
	return run;
}

/**
 * memalloc_pages_move() - follow pages that migrate
 * @pages: the table
 * @from: the first old page
 * @to: the first new page, which stops being charged to whoever got it
 * @count: how many; each range lies within one region
 *
 * Context: Any, under the guard.
 */
void memalloc_pages_move(struct memalloc_pages *pages, unsigned long from,
			 unsigned long to, unsigned long count)
{
	u8 *state = memalloc_pages_state(pages, from);

	memalloc_pages_remove(pages, to, count);
	if (state && any_tracked(state, count))
		cut_range(pages, from, state, count, to);
}
