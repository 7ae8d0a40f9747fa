// SPDX-License-Identifier: GPL-2.0
/* Starts and ends tracking, and hands the hooks their settings and tables. */
#include <linux/sizes.h>

#include "base/budget.h"
#include "control/lifecycle.h"
#include "control/oom.h"
#include "sources/sources.h"
#include "tracker/tracker.h"

static void set_gate(const struct memalloc_engine *engine)
{
	const struct memalloc_settings *settings = engine->settings;
	const struct memalloc_filter *filter = &settings->filter;
	/* With a cache filter, draw after it, so that a seed fixes the draws. */
	u32 sample_bytes = filter->caches[0] ? 0 : filter->sample_bytes;
	unsigned int gate = 0;

	if (engine->state == MEMALLOC_TRACKING)
		gate = settings->allocators &
		       memalloc_sources_coverage()->working;
	if (!memalloc_filter_by_task(filter))
		gate |= MEMALLOC_GATE_OPEN(gate);
	if (sample_bytes)
		gate |= MEMALLOC_GATE_SAMPLED;
	WRITE_ONCE(memalloc_tracker.sample_bytes, sample_bytes);
	WRITE_ONCE(memalloc_tracker.gate, gate);
}

static void tune_ledger(const struct memalloc_engine *engine)
{
	const struct memalloc_settings *settings = engine->settings;
	struct memalloc_ledger *ledger = engine->ledger;

	WRITE_ONCE(ledger->stacks.limit, settings->max_stacks);
	WRITE_ONCE(ledger->class_pages, !settings->filter.user_pages);
	memalloc_unwind_set_mode(&ledger->unwinder, settings->unwinder);
	/* The reserves depend on the cap. */
	memalloc_growth_request(&ledger->growth);
}

static int attach(u32 allocators, struct memalloc_error *error)
{
	int err = memalloc_sources_attach(allocators);

	if (err)
		return memalloc_fail(error, err, "no memory for the hooks");
	return 0;
}

static int prepare_statistics(struct memalloc_ledger *ledger,
			      const struct memalloc_settings *settings,
			      struct memalloc_error *error)
{
	if (memalloc_statistics_prepare(&ledger->statistics,
					settings->filter.statistics,
					&ledger->growth))
		return memalloc_fail(
			error, -ENOMEM,
			"no memory for statistics, within max_memory_mb=%u",
			settings->max_memory_mb);
	return 0;
}

static int check_running(const struct memalloc_engine *engine,
			 const struct memalloc_settings *settings,
			 struct memalloc_error *error)
{
	size_t used_mb = DIV_ROUND_UP(memalloc_memory_used(), SZ_1M);

	if (settings->depth != engine->settings->depth)
		return memalloc_fail(
			error, -EBUSY,
			"depth is fixed while tracking: stop and reset first");
	if (settings->max_memory_mb < engine->settings->max_memory_mb &&
	    settings->max_memory_mb < used_mb)
		return memalloc_fail(
			error, -EBUSY,
			"%zu MB are in use already: stop and reset first",
			used_mb);
	return prepare_statistics(engine->ledger, settings, error) ?:
		       attach(settings->allocators, error);
}

/**
 * memalloc_engine_apply() - put settings into effect, all or none
 * @engine: the engine
 * @settings: sealed; the engine takes a reference of its own
 * @error: set on failure
 *
 * Context: Process. Sleeps.
 * Return: 0, or a negative errno; while idle, always 0.
 */
int memalloc_engine_apply(struct memalloc_engine *engine,
			  struct memalloc_settings *settings,
			  struct memalloc_error *error)
{
	struct memalloc_settings *old = engine->settings;
	int err = engine->ledger ? check_running(engine, settings, error) : 0;

	if (err)
		return err;
	engine->settings = memalloc_settings_get(settings);
	memalloc_memory_set_cap((size_t)settings->max_memory_mb * SZ_1M);
	rcu_assign_pointer(memalloc_tracker.filter, &settings->filter);
	set_gate(engine);
	if (engine->ledger) {
		tune_ledger(engine);
		synchronize_rcu();
	}
	memalloc_settings_put(old);
	return 0;
}

static int open_ledger(struct memalloc_engine *engine,
		       struct memalloc_error *error)
{
	const struct memalloc_settings *settings = engine->settings;

	engine->ledger = memalloc_ledger_create(settings->depth);
	if (!engine->ledger)
		return memalloc_fail(
			error, -ENOMEM,
			"no memory for the tables, within max_memory_mb=%u",
			settings->max_memory_mb);
	if (prepare_statistics(engine->ledger, settings, error))
		return -ENOMEM;
	tune_ledger(engine);
	memalloc_ledger_follow_modules(engine->ledger);
	memalloc_filter_seed(settings->sample_seed);
	memalloc_sources_forget_misses();
	memalloc_oom_watch(engine->ledger);
	rcu_assign_pointer(memalloc_tracker.ledger, engine->ledger);
	return 0;
}

static void close_ledger(struct memalloc_engine *engine)
{
	if (!engine->ledger)
		return;
	RCU_INIT_POINTER(memalloc_tracker.ledger, NULL);
	memalloc_oom_unwatch();
	synchronize_rcu();
	memalloc_ledger_retire(engine->ledger);
	engine->ledger = NULL;
}

/**
 * memalloc_engine_end() - detach, and forget everything
 * @engine: in any state
 *
 * Context: Process. Sleeps.
 */
void memalloc_engine_end(struct memalloc_engine *engine)
{
	bool attached = engine->ledger || engine->state != MEMALLOC_IDLE;

	engine->state = MEMALLOC_IDLE;
	set_gate(engine);
	if (attached)
		memalloc_sources_detach();
	close_ledger(engine);
}

/**
 * memalloc_engine_start() - start tracking, or go on after a stop
 * @engine: in any state
 * @error: set on failure, which leaves it idle
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_engine_start(struct memalloc_engine *engine,
			  struct memalloc_error *error)
{
	int err = 0;

	/* The gate opens last, so no allocation is seen before its free can be. */
	if (engine->state == MEMALLOC_IDLE)
		err = open_ledger(engine, error) ?:
			      attach(engine->settings->allocators, error);
	if (err) {
		memalloc_engine_end(engine);
		return err;
	}
	engine->state = MEMALLOC_TRACKING;
	set_gate(engine);
	return 0;
}

/**
 * memalloc_engine_stop() - record nothing new, but go on seeing frees
 * @engine: in any state
 *
 * Context: Process. Sleeps.
 */
void memalloc_engine_stop(struct memalloc_engine *engine)
{
	if (engine->state != MEMALLOC_TRACKING)
		return;
	engine->state = MEMALLOC_STOPPED;
	set_gate(engine);
}

/**
 * memalloc_engine_reset() - forget everything; unless tracking, also detach
 * @engine: in any state
 * @error: set on failure, which leaves it idle
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_engine_reset(struct memalloc_engine *engine,
			  struct memalloc_error *error)
{
	int err = 0;

	if (engine->state == MEMALLOC_TRACKING) {
		/* One after the other: the cap may not have room for both. */
		close_ledger(engine);
		err = open_ledger(engine, error);
		if (!err)
			return 0;
	}
	memalloc_engine_end(engine);
	return err;
}
