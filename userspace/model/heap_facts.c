// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the facts about a heap, and puts them into words.
 */
#include "model/heap_facts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/tracking.h"

/* A recording may hold any value, and the sum of five facts must not overflow. */
#define FACT_MAX (INT64_MAX / 8)

void heap_facts_set(struct profile *profile, const char *name, int64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRId64, value);
	profile_add_note(profile, &profile->heap, name, text);
}

int64_t heap_facts_get(const struct profile *profile, const char *name)
{
	int64_t value =
		strtoll(notes_find(&profile->heap, name) ?: "", NULL, 10);

	return MAX(MIN(value, FACT_MAX), -FACT_MAX);
}

/* A block is temporary if the very next call frees it, so every call must be recorded. */
bool heap_facts_has_temporaries(const struct profile *profile)
{
	return profile->heap.count && !profile->sampled &&
	       !tracking_filters_by(profile, "min_size") &&
	       !tracking_filters_by(profile, "max_size");
}

static const char *describe_method(const char *method)
{
	if (!strcmp(method, "preload"))
		return "a preloaded library";
	if (!strcmp(method, "both"))
		return "a preloaded library, and by uprobes where that could not serve";
	return "uprobes";
}

static void describe_resident(char **text, const struct profile *profile)
{
	int64_t blocks = heap_facts_get(profile, HEAP_RESIDENT_BLOCKS);
	int64_t slack = heap_facts_get(profile, HEAP_RESIDENT_SLACK);
	int64_t files = heap_facts_get(profile, HEAP_RESIDENT_FILES);
	int64_t shared = heap_facts_get(profile, HEAP_RESIDENT_SHARED);
	int64_t stacks = heap_facts_get(profile, HEAP_RESIDENT_STACKS);
	int64_t growth = blocks + slack + files + shared + stacks;

	if (growth <= 0)
		return;
	alloc_append(
		text,
		"Resident: pid %" PRId64
		" gained up to %s: %s of heap blocks, %s of allocator slack and other anonymous memory, %s of files, %s of shared memory and %s of thread stacks.\n",
		heap_facts_get(profile, HEAP_RESIDENT_PID),
		units_size(growth).text, units_change(blocks).text,
		units_change(slack).text, units_change(files).text,
		units_change(shared).text, units_change(stacks).text);
}

char *heap_facts_describe(const struct profile *profile)
{
	const char *method = notes_find(&profile->heap, HEAP_METHOD);
	struct counts total = {};
	char *text = NULL;

	if (!method)
		return NULL;
	for (size_t i = 0; i < profile->site_count; i++) {
		if (profile->sites[i]->allocator == ALLOCATOR_HEAP)
			counts_add(&total, &profile->sites[i]->counts);
	}
	alloc_append(&text, "Tracked by %s.\n", describe_method(method));
	alloc_append(&text,
		     "Peak: %s of heap blocks, after %s. Calls: %" PRIu64,
		     units_size(total.peak_bytes).text,
		     units_time(heap_facts_get(profile, HEAP_PEAK_MS)).text,
		     total.allocs);
	if (heap_facts_has_temporaries(profile))
		alloc_append(&text, ", of which %" PRIu64 " were temporary",
			     total.temporaries);
	alloc_append(&text, ".\n");
	describe_resident(&text, profile);
	return text;
}
