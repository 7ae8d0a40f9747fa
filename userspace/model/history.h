/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each stack's outstanding memory over a whole run, in bounded space: when it
 * grows too long, it drops every other reading.
 */
#ifndef MODEL_HISTORY_H
#define MODEL_HISTORY_H

#include "model/clock.h"
#include "model/profile.h"

#define HISTORY_MAX_POINTS 4096
#define HISTORY_MAX_CHANGES 2000000

/* The sites of one stack identity, allocator and class, of every epoch. */
struct series {
	/* In history->names. */
	const struct stack *stack;
	enum allocator allocator;
	enum memory_class class;
	/* At the last reading: the stack that has freed most of its objects, or NULL. */
	const struct stack *freer;
	uint64_t freed_objects;
	/* At the latest point. */
	uint64_t bytes;
	uint64_t objects;
};

struct change {
	uint32_t series;
	int64_t bytes;
	int64_t objects;
};

/* A reading that was kept. Its changes follow those of the point before. */
struct point {
	uint64_t time_ms;
	/* Since tracking began. If it has begun again since the last point, is_restart is set. */
	uint64_t elapsed_ms;
	bool is_restart;
	size_t change_count;
	uint64_t backing_bytes;
	uint64_t lost_events;
	uint64_t error_bytes;
};

struct gap {
	uint64_t from_ms;
	uint64_t to_ms;
	const char *reason;
};

/* All zeroes is an empty history. */
struct history {
	/* Holds the stacks and strings, which must outlast an epoch. */
	struct profile *names;
	struct series *series;
	size_t series_count;
	struct point *points;
	size_t point_count;
	struct change *changes;
	size_t change_count;
	struct gap *gaps;
	size_t gap_count;
	/* One reading in 2^halvings is kept. */
	unsigned int halvings;
	/* The times of the points and gaps are this one's. */
	struct steady_clock clock;

	/* Private. */
	uint64_t readings;
	uint64_t elapsed_ms;
	bool has_restarted;
	uint64_t offered_epoch;
	uint64_t epoch;
	struct map series_map;
	uint32_t *site_series;
	size_t site_count;
	/* By the index of the profile's frame: its copy, or NULL. */
	const struct frame **frames;
	size_t frame_count;
	struct map owner_map;
	uint64_t *first_owner_bytes;
	size_t owner_count;
};

/*
 * Offer the profile's next reading. @gap is NULL, or why nothing was tracked
 * before it. The first and the last reading are always kept.
 */
void history_add(struct history *history, const struct profile *profile,
		 const char *gap, bool last);
void history_free(struct history *history);

/* For a site of the last reading. MAP_NONE if it is backing or unused. */
uint32_t history_series_of(const struct history *history,
			   const struct site *site);

/* Each series' bytes at even steps, from the last gap to the last point. */
struct samples {
	/* A row of @count for each series. The caller frees it. */
	uint64_t *bytes;
	size_t count;
};

struct samples history_sample(const struct history *history, size_t max_count);

/* What a module, cache, cgroup or command held at the first reading since the last restart. */
uint64_t history_first_bytes(const struct history *history,
			     enum grouping grouping, const char *owner);

#endif /* MODEL_HISTORY_H */
