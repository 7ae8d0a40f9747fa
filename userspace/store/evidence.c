// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the measurements of a watch as tagged text. docs/recordings.md has the grammar.
 */
#include "store/evidence.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "kernel/tagged.h"

#define FIELD(name) COLUMN(circumstances, name)

const struct column evidence_fields[] = {
	FIELD(steps),	      FIELD(step_ms),
	FIELD(duration_ms),   FIELD(waited_ms),
	FIELD(runs),	      FIELD(sample_bytes),
	FIELD(error_bytes),   FIELD(page_size),
	FIELD(lost_events),   FIELD(missed_calls),
	FIELD(blind_spots),   FIELD(missed_frees),
	FIELD(dying_cgroups), FIELD(cached_cgroups),
	FIELD(by_runs),	      FIELD(read_steps),
	FIELD(has_ages),      FIELD(has_drains),
	FIELD(has_ended),     FIELD(has_failed),
	FIELD(reclaimed),     {},
};

/* Differences are mostly 0, and those are left out. */
static void write_series(FILE *out, const char *key, const int64_t *series)
{
	fprintf(out, " %s=", key);
	for (unsigned int i = 0; i < MEMALLOC_COHORTS; i++) {
		int64_t change = series[i] - (i ? series[i - 1] : 0);

		if (change)
			fprintf(out, "%u:%" PRId64 ",", i, change);
	}
}

static void write_counts(FILE *out, const char *key, const uint32_t *counts)
{
	fprintf(out, " %s=", key);
	for (unsigned int i = 0; i < MEMALLOC_COHORTS; i++) {
		if (counts[i])
			fprintf(out, "%u:%u,", i, counts[i]);
	}
}

static void write_new_frames(FILE *out, struct map *known,
			     const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		if (map_get(known, frame->index) != MAP_NONE)
			continue;
		map_set(known, frame->index, known->count);
		fputs("frame", out);
		tagged_write_field(out, "symbol", frame->symbol);
		tagged_write_field(out, "module", frame->module);
		fprintf(out, " offset=%" PRIu64 "\n", frame->offset);
	}
}

static void write_stack(FILE *out, const struct map *known,
			const struct stack *stack)
{
	tagged_write_field(out, "module", stack->module);
	fprintf(out, " owner=%u frames=", stack->owner);
	for (uint32_t i = 0; i < stack->depth; i++)
		fprintf(out, "%u,", map_get(known, stack->frames[i]->index));
}

static void write_scan(FILE *out, const struct stack_series *series)
{
	const struct scanned *scan = &series->scan;

	if (scan->lost_objects || scan->probable_objects)
		fprintf(out,
			" lost=%" PRIu64 " lost_bytes=%" PRIu64
			" probable=%" PRIu64 " lost_root=%" PRIu64,
			scan->lost_objects, scan->lost_bytes,
			scan->probable_objects, scan->lost_root);
	if (scan->root_kind || scan->distance || scan->holder ||
	    scan->is_shared)
		fprintf(out,
			" root_kind=%d distance=%u holder=%" PRIu64
			" shared=%d",
			scan->root_kind, scan->distance, scan->holder,
			scan->is_shared);
}

static void write_freer(FILE *out, struct map *known, const struct freer *freer)
{
	if (freer->stack)
		write_new_frames(out, known, freer->stack);
	fprintf(out, "freer pool=%u", freer->pool);
	write_series(out, "freed", freer->freed);
	if (freer->stack)
		write_stack(out, known, freer->stack);
	fputc('\n', out);
}

static void write_stack_series(FILE *out, struct map *known,
			       const struct stack_series *series)
{
	const struct counts *counts = &series->counts;
	const struct stack *stack =
		counts->objects || series->scan.lost_objects ? series->stack :
							       NULL;

	if (stack)
		write_new_frames(out, known, stack);
	fprintf(out, "life kind=%" PRIu64 " pool=%u allocs=%" PRIu64,
		series->kind, series->pool, counts->allocs);
	write_counts(out, "died", series->died);
	if (stack) {
		fprintf(out,
			" class=%s checked=%d bytes=%" PRIu64
			" objects=%" PRIu64,
			class_names[series->class], series->checked,
			counts->bytes, counts->objects);
		fprintf(out, " command=%" PRIu64 " cgroup=%" PRIu64,
			series->command, series->cgroup);
		write_counts(out, "alive", series->alive);
		write_series(out, "held", series->bytes);
		write_scan(out, series);
		write_stack(out, known, stack);
	}
	fputc('\n', out);
}

static void write_gauges(FILE *out, const struct watch *watch)
{
	for (int i = 0; i < BALANCE_COUNT; i++) {
		const struct balance *balance = &watch->balances[i];

		if (!balance->is_measured)
			continue;
		fprintf(out, "balance id=%d whole=%d", i, balance->is_whole);
		write_series(out, "used", balance->used);
		write_series(out, "tracked", balance->tracked);
		fputc('\n', out);
	}
	for (size_t i = 0; i < watch->pool_count; i++) {
		const struct pool *pool = &watch->pools[i];

		fprintf(out, "pool allocator=%s",
			allocator_names[pool->allocator]);
		if (pool->cache)
			tagged_write_field(out, "cache", pool->cache);
		write_series(out, "size", pool->size);
		fputc('\n', out);
	}
}

char *evidence_text(const struct watch *watch)
{
	struct map known = {};
	size_t length;
	char *text;
	FILE *out = alloc_check(open_memstream(&text, &length));

	fprintf(out, "watch abi=%d.%d", MEMALLOC_ABI_MAJOR, MEMALLOC_ABI_MINOR);
	for (const struct column *field = evidence_fields; field->name; field++)
		fprintf(out, " %s=%" PRIu64, field->name,
			column_number(field, &watch->is));
	fputc('\n', out);
	write_gauges(out, watch);
	for (size_t i = 0; i < watch->series_count; i++)
		write_stack_series(out, &known, &watch->series[i]);
	for (size_t i = 0; i < watch->freer_count; i++)
		write_freer(out, &known, &watch->freers[i]);
	map_clear(&known);
	fclose(out);
	return alloc_check(text);
}
