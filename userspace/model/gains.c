// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a process's inventories, and finds the holdings that grow up to the end.
 */
#include "model/gains.h"

#include <sys/param.h>

#include "base/alloc.h"

#define FIRST_GAP_MS 250
/* A program that is watched for less may be doing nothing but starting up. */
#define SHORTEST_MS 2000
/*
 * A busy server's connections rise twice in a row by chance. So growth must show in
 * several windows, each of which is one inventory earlier than the next.
 */
#define WINDOWS_MAX 3
#define SAMPLES_PER_WINDOW 3

bool gains_is_due(const struct gains *gains, uint64_t time_ms)
{
	uint64_t gap_ms = (uint64_t)FIRST_GAP_MS << gains->halvings;
	unsigned int count = gains->sample_count;

	return time_ms / gap_ms >
	       (count ? gains->samples[count - 1].time_ms / gap_ms : 0);
}

void gains_add(struct gains *gains, const struct inventory *inventory,
	       uint64_t time_ms)
{
	struct gains_sample *samples = gains->samples;

	samples[gains->sample_count++] =
		(struct gains_sample){ *inventory, time_ms };
	if (gains->sample_count < GAINS_SAMPLES_MAX)
		return;
	for (unsigned int i = 0; i < GAINS_SAMPLES_MAX; i += 2) {
		inventory_free(&samples[i].inventory);
		samples[i / 2] = samples[i + 1];
	}
	gains->sample_count /= 2;
	gains->halvings++;
}

/* The heap's own stacks account for what a process maps, and for the pages in it. */
static bool is_beyond_heap(const struct holding_entry *entry)
{
	switch (entry->kind) {
	case HOLDING_MAPPINGS:
	case HOLDING_PAGE_TABLES:
	case HOLDING_SHARED_MAPPINGS:
	case HOLDING_SYSV:
		return false;
	default:
		return holding_types[entry->kind].area == MEMORY_KERNEL ||
		       entry->growth_count > 0;
	}
}

/* The last window ends at @end, and has @half samples in each half. */
static bool grew(const struct gains_sample *end, unsigned int windows,
		 unsigned int half, struct holding_entry *entry)
{
	const struct holder *holder = entry->holder;

	for (unsigned int i = windows; i--;) {
		const struct gains_sample *last = end - i,
					  *middle = last - half;

		entry->holder = inventory_match(&last->inventory, holder);
		if (!entry->holder ||
		    !inventory_grew(&(middle - half)->inventory,
				    &middle->inventory, entry))
			return false;
	}
	return is_beyond_heap(entry);
}

static int compare_gains(const void *left, const void *right)
{
	const struct holding_entry *a = left, *b = right;

	return (a->growth_bytes < b->growth_bytes) - (a->growth_bytes > b->growth_bytes) ?:
		       (int)a->kind - (int)b->kind;
}

void gains_find(struct gains *gains)
{
	unsigned int count = gains->sample_count;
	unsigned int windows = MIN(count / SAMPLES_PER_WINDOW, WINDOWS_MAX);
	unsigned int half = (count - windows) / 2;
	const struct gains_sample *end = &gains->samples[MAX(count, 1) - 1];

	if (!windows || end->time_ms < SHORTEST_MS)
		return;
	gains->last = &end->inventory;
	gains->span_ms = end->time_ms - (end - half - half)->time_ms;
	for (size_t i = 0; i < gains->last->count; i++) {
		for (int kind = 0; kind < HOLDING_KINDS; kind++) {
			struct holding_entry entry = { &gains->last->holders[i],
						       kind };

			if (grew(end, windows, half, &entry))
				*ARRAY_APPEND(gains->entries, gains->count) =
					entry;
		}
	}
	if (gains->count)
		qsort(gains->entries, gains->count, sizeof(*gains->entries),
		      compare_gains);
}

void gains_free(struct gains *gains)
{
	while (gains->sample_count)
		inventory_free(
			&gains->samples[--gains->sample_count].inventory);
	free(gains->entries);
	*gains = (struct gains){};
}
