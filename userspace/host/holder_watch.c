// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Surveys the host at each reading, and keeps the holdings that are largest or have
 * grown most. What reclaim can free is left out, since nobody is killed for that.
 */
#include "host/holder_watch.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "base/units.h"
#include "host/available.h"
#include "host/ram.h"

/* This many holdings are kept for their size, and as many for their growth. */
#define ROWS_KEPT 20
#define LEAST_BYTES ((int64_t)MIB)
/* Growth is measured from the low point of this period and the one before. */
#define PERIOD_MS (3600 * MS_PER_SECOND)
/*
 * Visit all processes once memory without a known holder has grown by this much, plus a
 * share of RAM.
 */
#define UNEXPLAINED_BYTES (32 * MIB)
#define UNEXPLAINED_SHARE 200
/* The CPU time that surveys may take: a hundredth of the default interval. */
#define CPU_MS_PER_READING 600

struct low_point {
	int64_t bytes;
	/* The last time that the holding was about as small. */
	uint64_t time_ms;
};

struct baseline {
	struct low_point previous, present;
};

struct candidate {
	struct holding_entry entry;
	uint64_t growth_ms;
	bool is_kept;
};

static void free_rows(struct host_memory *host)
{
	for (size_t i = 0; i < host->holder_count; i++) {
		free((char *)host->holders[i].holder);
		free((char *)host->holders[i].cgroup);
		free((char *)host->holders[i].what);
	}
	host->holder_count = 0;
}

static uint64_t cpu_ms_of(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * MS_PER_SECOND +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

static uint64_t cpu_ms(void)
{
	return cpu_ms_of(RUSAGE_SELF) + cpu_ms_of(RUSAGE_CHILDREN);
}

static int64_t unexplained_bytes(const struct inventory *inventory)
{
	return inventory_sum(inventory, HOLDING_HIDDEN_SHMEM) +
	       inventory_sum(inventory, HOLDING_UNMAPPED) +
	       inventory_sum(inventory, HOLDING_OTHER_KERNEL);
}

/* Returns how many readings to skip to make up for the CPU time that it took; or -1. */
static int64_t survey(struct holder_watch *watch, struct inventory *inventory,
		      bool visits_all)
{
	uint64_t began_ms = cpu_ms();

	inventory_free(inventory);
	if (inventory_survey(inventory, &watch->survey, visits_all))
		return -1;
	if (visits_all ||
	    unexplained_bytes(inventory) < watch->unexplained_bytes)
		watch->unexplained_bytes = unexplained_bytes(inventory);
	return (int64_t)((cpu_ms() - began_ms) / CPU_MS_PER_READING);
}

static bool needs_to_visit_all(const struct holder_watch *watch,
			       const struct inventory *inventory)
{
	return inventory->unvisited && watch->full_survey_wait <= 0 &&
	       unexplained_bytes(inventory) >=
		       watch->unexplained_bytes +
			       (int64_t)(UNEXPLAINED_BYTES +
					 ram_bytes() / UNEXPLAINED_SHARE);
}

static int take_survey(struct holder_watch *watch, struct inventory *inventory)
{
	if (watch->read_ms) {
		watch->survey_wait = survey(watch, inventory, false);
		if (watch->survey_wait < 0)
			return -1;
		if (!needs_to_visit_all(watch, inventory))
			return 0;
	}
	watch->full_survey_wait = survey(watch, inventory, true);
	return watch->full_survey_wait < 0 ? -1 : 0;
}

/* A holding that the last reading did not have has grown from nothing since then. */
static struct baseline follow(const struct holder_watch *watch, uint64_t key,
			      int64_t bytes, uint64_t now_ms)
{
	uint32_t at = map_get(&watch->baseline_map, key);
	struct low_point now = { bytes, now_ms };
	struct low_point first =
		watch->read_ms ? (struct low_point){ 0, watch->read_ms } : now;
	struct baseline baseline = at == MAP_NONE ?
					   (struct baseline){ first, first } :
					   watch->baselines[at];

	if (now_ms >= watch->period_end_ms)
		baseline = (struct baseline){ baseline.present, now };
	baseline.present.bytes = MIN(baseline.present.bytes, bytes);
	if (bytes < baseline.present.bytes + LEAST_BYTES)
		baseline.present.time_ms = now_ms;
	return baseline;
}

static struct candidate measure(struct holding_entry entry,
				const struct baseline *baseline,
				uint64_t now_ms)
{
	struct low_point low = baseline->present;

	if (baseline->previous.bytes + LEAST_BYTES <= low.bytes)
		low = baseline->previous;
	if (low.time_ms < now_ms)
		entry.growth_bytes = holding_of(&entry)->bytes - low.bytes;
	return (struct candidate){ entry, now_ms - low.time_ms };
}

/* Returns how many there are. The baselines of all other holdings are dropped. */
static size_t list_candidates(struct holder_watch *watch,
			      const struct inventory *inventory,
			      struct candidate **candidates)
{
	uint64_t now_ms = units_monotonic_ms();
	struct baseline *baselines = NULL;
	size_t count = 0, followed = 0;
	struct map places = {};

	for (size_t i = 0; i < inventory->count * HOLDING_KINDS; i++) {
		const struct holder *holder =
			&inventory->holders[i / HOLDING_KINDS];
		struct holding_entry entry = { holder, i % HOLDING_KINDS };
		int64_t bytes = holding_of(&entry)->bytes;
		struct baseline baseline;
		uint64_t key;

		if (bytes < LEAST_BYTES ||
		    holding_freed_by(&entry) == FREED_BY_RECLAIM)
			continue;
		key = hash_number(hash_number(HASH_START, holder->pid),
				  entry.kind);
		key = hash_text(key, holder->name);
		baseline = follow(watch, key, bytes, now_ms);
		map_set(&places, key, followed);
		*ARRAY_APPEND(baselines, followed) = baseline;
		*ARRAY_APPEND(*candidates, count) =
			measure(entry, &baseline, now_ms);
	}
	free(watch->baselines);
	map_clear(&watch->baseline_map);
	watch->baselines = baselines;
	watch->baseline_map = places;
	watch->read_ms = now_ms;
	if (now_ms >= watch->period_end_ms)
		watch->period_end_ms = now_ms + PERIOD_MS;
	return count;
}

static int compare_growth(const void *left, const void *right)
{
	const struct holding_entry *a = left, *b = right;

	return COMPARE(b->growth_bytes, a->growth_bytes);
}

static int compare_sizes(const void *left, const void *right)
{
	int64_t a = holding_of(left)->bytes, b = holding_of(right)->bytes;

	return COMPARE(b, a);
}

static void add_row(struct host_memory *host, const struct inventory *inventory,
		    const struct candidate *candidate)
{
	const struct holding_entry *entry = &candidate->entry;
	const struct holder *holder = entry->holder;
	const struct holder *cgroup = holder;

	while (cgroup != inventory->holders &&
	       (cgroup->pid || *cgroup->name != '/'))
		cgroup = &inventory->holders[cgroup->parent];
	*ARRAY_APPEND(host->holders, host->holder_count) = (struct holder_row){
		.holder = holder_describe(inventory, holder),
		.cgroup = cgroup == inventory->holders ?
				  NULL :
				  alloc_string(cgroup->name),
		.kind = holding_types[entry->kind].key,
		.what = holding_describe(inventory, entry),
		.bytes = holding_of(entry)->bytes,
		.growth_bytes = entry->growth_bytes,
		.growth_ms = candidate->growth_ms,
	};
}

static void keep_rows(struct holder_watch *watch,
		      const struct inventory *inventory)
{
	struct candidate *candidates = NULL;
	size_t count = list_candidates(watch, inventory, &candidates);

	free_rows(&watch->host);
	if (!count)
		return;
	qsort(candidates, count, sizeof(*candidates), compare_growth);
	for (size_t i = 0; i < MIN(count, ROWS_KEPT); i++)
		candidates[i].is_kept = candidates[i].entry.growth_bytes;
	qsort(candidates, count, sizeof(*candidates), compare_sizes);
	for (size_t i = 0; i < count; i++) {
		if (i < ROWS_KEPT || candidates[i].is_kept)
			add_row(&watch->host, inventory, &candidates[i]);
	}
	free(candidates);
}

int holder_watch_read(struct holder_watch *watch, bool is_urgent)
{
	struct inventory inventory = {};
	int err;

	watch->full_survey_wait--;
	if (watch->survey_wait-- > 0 && !is_urgent)
		return 0;
	err = take_survey(watch, &inventory);
	if (!err) {
		keep_rows(watch, &inventory);
		watch->host.time_ms = units_wall_clock_ms();
		watch->host.total_bytes = ram_bytes();
		watch->host.available_bytes = available_on_host();
	}
	inventory_free(&inventory);
	return err;
}

void holder_watch_free(struct holder_watch *watch)
{
	free_rows(&watch->host);
	free(watch->host.holders);
	free(watch->baselines);
	map_clear(&watch->baseline_map);
	map_clear(&watch->survey.holders);
	map_clear(&watch->survey.socket_holders);
	*watch = (struct holder_watch){};
}
