// SPDX-License-Identifier: GPL-2.0
/* Starts and ends tracking, and hands the hooks their settings and tables. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "base/budget.h"
#include "control/lifecycle.h"
#include "control/pressure.h"
#include "sources/sources.h"
#include "tracker/tracker.h"

static void set_gate(const struct memalloc_lifecycle *lifecycle)
{
	const struct memalloc_settings *settings = lifecycle->settings;
	const struct memalloc_filter *filter = &settings->filter;
	/*
	 * With a cache filter, sample only after filtering. Other caches then use
	 * up no random numbers, and a seed gives repeatable samples.
	 */
	u32 sample_bytes = filter->caches[0] ? 0 : filter->sample_bytes;
	bool plain = !filter->per_event && !filter->statistics;
	unsigned int gate = 0;

	if (lifecycle->state == MEMALLOC_TRACKING)
		gate = settings->allocators &
		       memalloc_sources_coverage()->working;
	if (!memalloc_filter_by_task(filter))
		gate |= MEMALLOC_GATE_OPEN(gate) |
			(plain ? MEMALLOC_GATE_ALL(gate) : 0);
	if (sample_bytes)
		gate |= MEMALLOC_GATE_SAMPLED;
	/*
	 * An allocation that sampling or a task filter skips has no record either,
	 * so its free would be mistaken for that of an old object.
	 */
	if (gate && filter->old_frees && !filter->sample_bytes &&
	    !memalloc_filter_by_task(filter))
		gate |= MEMALLOC_GATE_OLD_FREES;
	if (plain)
		gate |= MEMALLOC_GATE_PLAIN;
	WRITE_ONCE(memalloc_tracker.sample_bytes, sample_bytes);
	WRITE_ONCE(memalloc_tracker.gate, gate);
}

static void tune_ledger(const struct memalloc_lifecycle *lifecycle)
{
	const struct memalloc_settings *settings = lifecycle->settings;
	struct memalloc_ledger *ledger = lifecycle->ledger;

	WRITE_ONCE(ledger->stacks.limit, settings->max_stacks);
	WRITE_ONCE(ledger->classify_pages, !settings->filter.user_pages);
	memalloc_unwind_set_mode(&ledger->unwinder, settings->unwinder);
	/* The reserves depend on the cap. */
	memalloc_growth_request(&ledger->growth);
}

/* Fails with a message that names the limit that was hit: the host's, or the cap. */
static int refuse_tables(const char *what,
			 const struct memalloc_settings *settings,
			 struct memalloc_error *error)
{
	if (READ_ONCE(memalloc_budget.was_short))
		return memalloc_fail(
			error, -ENOMEM,
			"no memory for %s: the host has only %ld KiB available",
			what, si_mem_available() << (PAGE_SHIFT - 10));
	return memalloc_fail(error, -ENOMEM,
			     "no memory for %s, within max_memory_mb=%u", what,
			     settings->max_memory_mb);
}

static int attach(u32 allocators, struct memalloc_error *error)
{
	int err = memalloc_sources_attach(allocators);

	if (err)
		return memalloc_fail(error, err, "no memory for the hooks");
	return 0;
}

static int prepare_kmem(struct memalloc_ledger *ledger,
			const struct memalloc_settings *settings,
			struct memalloc_error *error)
{
	if (memalloc_kmem_prepare(&ledger->kmem, settings->filter.statistics,
				  &ledger->growth))
		return refuse_tables("statistics", settings, error);
	return 0;
}

static int check_running(const struct memalloc_lifecycle *lifecycle,
			 const struct memalloc_settings *settings,
			 struct memalloc_error *error)
{
	size_t used_mb =
		DIV_ROUND_UP(memalloc_budget_used(&memalloc_budget), SZ_1M);

	if (settings->depth != lifecycle->settings->depth)
		return memalloc_fail(
			error, -EBUSY,
			"depth is fixed while tracking: stop and reset first");
	if (settings->max_memory_mb < lifecycle->settings->max_memory_mb &&
	    settings->max_memory_mb < used_mb)
		return memalloc_fail(
			error, -EBUSY,
			"%zu MB are in use already: stop and reset first",
			used_mb);
	return prepare_kmem(lifecycle->ledger, settings, error) ?:
		       attach(settings->allocators, error);
}

/**
 * memalloc_lifecycle_apply() - put settings into effect, all or none
 * @lifecycle: the lifecycle
 * @settings: sealed; the lifecycle takes a reference of its own
 * @error: set on failure
 *
 * Context: Process. Sleeps.
 * Return: 0, or a negative errno; while idle, always 0.
 */
int memalloc_lifecycle_apply(struct memalloc_lifecycle *lifecycle,
			     struct memalloc_settings *settings,
			     struct memalloc_error *error)
{
	struct memalloc_settings *old = lifecycle->settings;
	int err = lifecycle->ledger ?
			  check_running(lifecycle, settings, error) :
			  0;

	if (err)
		return err;
	lifecycle->settings = memalloc_settings_get(settings);
	memalloc_budget_set_cap(&memalloc_budget,
				(size_t)settings->max_memory_mb * SZ_1M);
	rcu_assign_pointer(memalloc_tracker.filter, &settings->filter);
	set_gate(lifecycle);
	if (lifecycle->ledger) {
		tune_ledger(lifecycle);
		synchronize_rcu();
	}
	memalloc_settings_put(old);
	return 0;
}

static int open_ledger(struct memalloc_lifecycle *lifecycle,
		       struct memalloc_error *error)
{
	const struct memalloc_settings *settings = lifecycle->settings;

	WRITE_ONCE(memalloc_budget.was_short, false);
	memalloc_budget_follow_host(&memalloc_budget);
	lifecycle->ledger = memalloc_ledger_create(settings->depth);
	if (!lifecycle->ledger || memalloc_pressure_watch(lifecycle->ledger))
		return refuse_tables("the tables", settings, error);
	if (prepare_kmem(lifecycle->ledger, settings, error))
		return -ENOMEM;
	tune_ledger(lifecycle);
	memalloc_ledger_go_live(lifecycle->ledger);
	memalloc_filter_seed(settings->sample_seed);
	memalloc_sources_forget_misses();
	rcu_assign_pointer(memalloc_tracker.ledger, lifecycle->ledger);
	return 0;
}

static void close_ledger(struct memalloc_lifecycle *lifecycle)
{
	if (!lifecycle->ledger)
		return;
	RCU_INIT_POINTER(memalloc_tracker.ledger, NULL);
	synchronize_rcu();
	memalloc_pressure_unwatch();
	memalloc_ledger_retire(lifecycle->ledger);
	lifecycle->ledger = NULL;
}

/**
 * memalloc_lifecycle_end() - detach, and forget everything
 * @lifecycle: in any state
 *
 * Context: Process. Sleeps.
 */
void memalloc_lifecycle_end(struct memalloc_lifecycle *lifecycle)
{
	bool attached = lifecycle->ledger || lifecycle->state != MEMALLOC_IDLE;

	lifecycle->state = MEMALLOC_IDLE;
	set_gate(lifecycle);
	if (attached)
		memalloc_sources_detach();
	close_ledger(lifecycle);
}

/**
 * memalloc_lifecycle_start() - start tracking, or go on after a stop
 * @lifecycle: in any state
 * @error: set on failure, which leaves it idle
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_lifecycle_start(struct memalloc_lifecycle *lifecycle,
			     struct memalloc_error *error)
{
	int err = 0;

	/* Start recording only once every hook is attached, so that no free is missed. */
	if (lifecycle->state == MEMALLOC_IDLE)
		err = open_ledger(lifecycle, error) ?:
			      attach(lifecycle->settings->allocators, error);
	if (err) {
		memalloc_lifecycle_end(lifecycle);
		return err;
	}
	lifecycle->state = MEMALLOC_TRACKING;
	set_gate(lifecycle);
	return 0;
}

/**
 * memalloc_lifecycle_stop() - record nothing new, but go on seeing frees
 * @lifecycle: in any state
 *
 * Context: Process. Sleeps.
 */
void memalloc_lifecycle_stop(struct memalloc_lifecycle *lifecycle)
{
	if (lifecycle->state != MEMALLOC_TRACKING)
		return;
	lifecycle->state = MEMALLOC_STOPPED;
	set_gate(lifecycle);
}

/**
 * memalloc_lifecycle_reset() - forget everything; unless tracking, also detach
 * @lifecycle: in any state
 * @error: set on failure, which leaves it idle
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_lifecycle_reset(struct memalloc_lifecycle *lifecycle,
			     struct memalloc_error *error)
{
	int err = 0;

	if (lifecycle->state == MEMALLOC_TRACKING) {
		/* Free the old tables first: the cap may not have room for both sets. */
		close_ledger(lifecycle);
		err = open_ledger(lifecycle, error);
		if (!err)
			return 0;
	}
	memalloc_lifecycle_end(lifecycle);
	return err;
}
