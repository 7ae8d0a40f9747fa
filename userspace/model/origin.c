// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells when and how a profile was taken.
 */
#include "model/origin.h"

#include <string.h>
#include <time.h>

#include "base/alloc.h"

struct unit_text origin_date(uint64_t time_ms)
{
	time_t seconds = (time_t)(time_ms / MS_PER_SECOND);
	struct unit_text date = {};
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(date.text, sizeof(date.text), "%F %T", &local);
	return date;
}

bool origin_is_filter(const struct note *setting)
{
	/* Each filter, and the value that lets everything through. */
	static const struct note filters[] = {
		{ "pid", "-1" },
		{ "children", "0" },
		{ "min_size", "0" },
		{ "max_size", "0" },
		{ "min_age_ms", "0" },
		{ "allocators", "slab,page,vmalloc,percpu" },
		{ "user_pages", "1" },
		{ "cgroup", "" },
		{ "comm", "" },
		{ "cache", "" },
		{ "module", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (!strcmp(setting->name, filters[i].name))
			return strcmp(setting->text, filters[i].text) != 0;
	}
	return false;
}

uint64_t origin_sample_bytes(const struct profile *profile)
{
	const char *text = notes_find(&profile->settings, "sample_bytes");
	uint64_t bytes;

	return text && units_parse_size(text, &bytes) ? bytes : 0;
}

const char *origin_scope(const struct profile *profile)
{
	for (size_t i = 0; i < profile->site_count; i++) {
		enum allocator allocator = profile->sites[i]->allocator;

		if (allocator == ALLOCATOR_HEAP || allocator == ALLOCATOR_MMAP)
			return "heap";
	}
	return "kernel";
}
