// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Collects the changes of every stack, and thins them to fit.
 */
#include "model/history.h"

#include "base/alloc.h"
#include "model/ranking.h"

struct total {
	uint64_t bytes, objects;
};

static uint64_t owner_key(enum grouping grouping, const char *owner)
{
	return hash_text(hash_number(HASH_START, grouping), owner);
}

static void keep_first_owners(struct history *history,
			      const struct profile *profile)
{
	map_clear(&history->owner_map);
	history->owner_count = 0;
	for (enum grouping by = BY_MODULE; by <= BY_COMMAND; by++) {
		struct ranking ranking;

		ranking_build(&ranking, profile, by);
		for (size_t i = 0; i < ranking.live_count; i++) {
			map_set(&history->owner_map,
				owner_key(by, ranking.rows[i].name),
				history->owner_count);
			*ARRAY_APPEND(history->first_owner_bytes,
				      history->owner_count) =
				ranking.rows[i].counts.bytes;
		}
		ranking_free(&ranking);
	}
}

uint64_t history_first_bytes(const struct history *history,
			     enum grouping grouping, const char *owner)
{
	uint32_t i = map_get(&history->owner_map, owner_key(grouping, owner));

	return i == MAP_NONE ? 0 : history->first_owner_bytes[i];
}

static const struct frame *copy_frame(struct history *history,
				      const struct frame *frame)
{
	struct frame copy = *frame;

	while (history->frame_count <= frame->index)
		ARRAY_APPEND(history->frames, history->frame_count);
	copy.address = 0;
	if (!history->frames[frame->index])
		history->frames[frame->index] =
			profile_add_frame(history->names, &copy);
	return history->frames[frame->index];
}

static const struct stack *copy_stack(struct history *history, uint32_t id,
				      const struct stack *stack)
{
	struct stack copy = *stack;

	copy.id = id;
	copy.frames = alloc_zeroed(stack->depth, sizeof(struct frame *));
	for (uint32_t i = 0; i < stack->depth; i++)
		copy.frames[i] = copy_frame(history, stack->frames[i]);
	return profile_adopt_stack(history->names, &copy);
}

static uint32_t find_series(struct history *history, const struct site *site)
{
	uint64_t key = site_series_key(site);
	uint32_t i = map_get(&history->series_map, key);
	struct series *series;

	if (site->class == CLASS_BACKING)
		return MAP_NONE;
	if (i != MAP_NONE)
		return i;
	i = history->series_count;
	map_set(&history->series_map, key, i);
	series = ARRAY_APPEND(history->series, history->series_count);
	series->allocator = site->allocator;
	series->class = site->class;
	series->stack = copy_stack(history, i, site->stack);
	return i;
}

/* A site gets its series once it has counted something. */
static void assign_series(struct history *history,
			  const struct profile *profile)
{
	if (history->epoch != profile->epoch) {
		history->site_count = 0;
		history->frame_count = 0;
	}
	history->epoch = profile->epoch;
	while (history->site_count < profile->site_count)
		*ARRAY_APPEND(history->site_series, history->site_count) =
			MAP_NONE;
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		if (history->site_series[i] == MAP_NONE &&
		    (site->counts.bytes || site->counts.objects ||
		     site->counts.allocs))
			history->site_series[i] = find_series(history, site);
	}
}

uint32_t history_series_of(const struct history *history,
			   const struct site *site)
{
	return history->site_series[site->index];
}

static void add_changes(struct history *history, struct point *point,
			const struct total *now)
{
	for (size_t i = 0; i < history->series_count; i++) {
		struct series *series = &history->series[i];
		struct change *change;

		if (now[i].bytes == series->bytes &&
		    now[i].objects == series->objects)
			continue;
		change = ARRAY_APPEND(history->changes, history->change_count);
		change->series = i;
		change->bytes = (int64_t)(now[i].bytes - series->bytes);
		change->objects = (int64_t)(now[i].objects - series->objects);
		series->bytes = now[i].bytes;
		series->objects = now[i].objects;
		point->change_count++;
	}
}

static void add_point(struct history *history, const struct profile *profile)
{
	struct point *point =
		ARRAY_APPEND(history->points, history->point_count);
	struct total *now = alloc_zeroed(history->series_count, sizeof(*now));
	struct counts total = {};

	point->time_ms = history->clock.now_ms;
	point->elapsed_ms = profile->elapsed_ms;
	point->is_restart = history->has_restarted;
	history->has_restarted = false;
	point->lost_events = profile_lost_events(profile);
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct counts *counts = &profile->sites[i]->counts;
		uint32_t series = history->site_series[i];

		if (series == MAP_NONE) {
			point->backing_bytes += counts->bytes;
			continue;
		}
		now[series].bytes += counts->bytes;
		now[series].objects += counts->objects;
		total.variance += counts->variance;
	}
	point->error_bytes = counts_error_bytes(&total);
	add_changes(history, point, now);
	free(now);
}

/*
 * Move a run of changes down to @to, summing those of one series. @places has a
 * zero for each series, before and after. Returns how many are left.
 */
static size_t merge_changes(struct change *to, const struct change *from,
			    size_t count, uint32_t *places)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct change change = from[i], *sum;

		if (!places[change.series]) {
			to[kept++] = change;
			places[change.series] = kept;
			continue;
		}
		sum = &to[places[change.series] - 1];
		sum->bytes = (int64_t)((uint64_t)sum->bytes + change.bytes);
		sum->objects =
			(int64_t)((uint64_t)sum->objects + change.objects);
	}
	for (size_t i = 0; i < kept; i++)
		places[to[i].series] = 0;
	return kept;
}

/* Fold each odd point into the next, unless it is the last. */
static void halve(struct history *history)
{
	uint32_t *places = alloc_zeroed(history->series_count, sizeof(*places));
	const struct change *from = history->changes;
	size_t count = history->point_count, run = 0;

	history->point_count = 0;
	history->change_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct point point = history->points[i];

		run += point.change_count;
		if (i % 2 && i + 1 < count) {
			history->points[i + 1].is_restart |= point.is_restart;
			continue;
		}
		point.change_count =
			merge_changes(history->changes + history->change_count,
				      from, run, places);
		history->change_count += point.change_count;
		history->points[history->point_count++] = point;
		from += run;
		run = 0;
	}
	history->halvings++;
	free(places);
}

static bool is_too_long(const struct history *history)
{
	/* Halve only an odd number of points, so that the last one stays evenly spaced. */
	return history->point_count > 2 && history->point_count % 2 &&
	       (history->point_count > HISTORY_MAX_POINTS ||
		history->change_count > HISTORY_MAX_CHANGES);
}

/* Names may have changed since a stack was first seen, as by an unload. */
static void update_stack_names(struct history *history,
			       const struct profile *profile)
{
	for (size_t i = 0; i < profile->site_count; i++) {
		if (history->site_series[i] != MAP_NONE)
			copy_stack(history, history->site_series[i],
				   profile->sites[i]->stack);
	}
}

/*
 * Copy the stack that frees most of each series. These get ids from the top down, to
 * avoid the series' own.
 */
static void copy_freers(struct history *history, const struct profile *profile)
{
	struct freers freers;

	freers_build(&freers, profile);
	for (size_t i = 0; i < history->series_count; i++) {
		struct series *series = &history->series[i];
		const struct freed *most;

		if (!freers_of(&freers, series->stack, &most))
			continue;
		series->freer =
			copy_stack(history, UINT32_MAX - 1 - i, most->by);
		series->freed_objects = most->objects;
	}
	freers_free(&freers);
}

void history_add(struct history *history, const struct profile *profile,
		 const char *gap, bool last)
{
	uint64_t before_ms = history->clock.now_ms;
	uint64_t reading = history->readings++;
	bool is_restart = reading &&
			  (gap || profile->elapsed_ms < history->elapsed_ms);

	if (!reading)
		history->names = profile_new();
	if (!reading || is_restart)
		keep_first_owners(history, profile);
	history->has_restarted |= is_restart;
	history->elapsed_ms = profile->elapsed_ms;
	steady_clock_advance(&history->clock, profile->time_ms,
			     profile->elapsed_ms,
			     !gap && history->offered_epoch == profile->epoch);
	history->offered_epoch = profile->epoch;
	if (gap)
		*ARRAY_APPEND(history->gaps, history->gap_count) = (struct gap){
			.from_ms = before_ms,
			.to_ms = history->clock.now_ms,
			.reason = profile_intern(history->names, gap),
		};
	if (!last && reading % (1ULL << history->halvings))
		return;

	assign_series(history, profile);
	add_point(history, profile);
	if (is_too_long(history))
		halve(history);
	if (last && reading)
		update_stack_names(history, profile);
	if (last)
		copy_freers(history, profile);
}

static size_t first_point_after_gaps(const struct history *history)
{
	size_t first = history->point_count - 1;

	while (first && !history->points[first].is_restart)
		first--;
	return first;
}

struct samples history_sample(const struct history *history, size_t max_count)
{
	size_t first = first_point_after_gaps(history), taken = 0, next = 0;
	size_t last = history->point_count - 1;
	uint64_t *now = alloc_zeroed(history->series_count, sizeof(*now));
	struct samples samples = {
		.count = last - first < max_count ? last - first + 1 :
						    max_count,
	};
	size_t steps = samples.count > 1 ? samples.count - 1 : 1;

	samples.bytes = alloc_zeroed(history->series_count,
				     samples.count * sizeof(uint64_t));
	for (size_t i = 0; i <= last; i++) {
		for (size_t n = history->points[i].change_count; n--; next++)
			now[history->changes[next].series] +=
				history->changes[next].bytes;
		if (i != first + taken * (last - first) / steps)
			continue;
		for (size_t j = 0; j < history->series_count; j++)
			samples.bytes[j * samples.count + taken] = now[j];
		taken++;
	}
	free(now);
	return samples;
}

void history_free(struct history *history)
{
	profile_free(history->names);
	free(history->series);
	free(history->points);
	free(history->changes);
	free(history->gaps);
	free(history->site_series);
	free(history->frames);
	free(history->first_owner_bytes);
	map_clear(&history->series_map);
	map_clear(&history->owner_map);
	*history = (struct history){};
}
