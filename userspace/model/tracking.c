// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table of settings. The options, their help, what is sent to the module
 * and what a report or recording lists all follow from it.
 */
#include "model/tracking.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

#define FIELD(name) offsetof(struct tracking, name)
#define MODULE_FILTER (SETTING_FILTER | SETTING_STRICT)

/* clang-format off */
const struct setting settings[] = {
	{ "yield", FIELD(yield), SETTING_ON },
	{ "pid", FIELD(pid), SETTING_PID, "-1", MODULE_FILTER | SETTING_HEAP },
	{ "children", FIELD(children), SETTING_ON, "0", SETTING_FILTER },
	{ "min_size", FIELD(min_size), SETTING_BYTES, "0",
	  MODULE_FILTER | SETTING_HEAP,
	  { 'z', "min-size", "BYTES", "only allocations of at least this size",
	    1 } },
	{ "max_size", FIELD(max_size), SETTING_BYTES, "0",
	  MODULE_FILTER | SETTING_HEAP,
	  { 'Z', "max-size", "BYTES", "only allocations of at most this size",
	    2 } },
	{ "min_age_ms", FIELD(min_age_ms), SETTING_MS, "0",
	  SETTING_FILTER | SETTING_LOCAL | SETTING_HEAP,
	  { 0, "min-age", "MS", "only allocations at least this old" } },
	{ "allocators", FIELD(allocators), SETTING_ALLOCATORS,
	  "slab,page,vmalloc,percpu", MODULE_FILTER,
	  { 0, "allocators", "LIST",
	    "only these of slab,page,vmalloc,percpu" } },
	{ "module", FIELD(module), SETTING_TEXT, "",
	  SETTING_FILTER | SETTING_LOCAL,
	  { 0, "module", "NAME", "only memory that this module holds" } },
	{ "cache", FIELD(cache), SETTING_TEXT, "", MODULE_FILTER,
	  { 0, "cache", "NAME", "only this slab cache" } },
	{ "cgroup", FIELD(cgroup), SETTING_TEXT, "", MODULE_FILTER,
	  { 0, "cgroup", "PATH", "only tasks in or below this cgroup" } },
	{ "comm", FIELD(comm), SETTING_TEXT, "", MODULE_FILTER,
	  { 0, "comm", "NAME", "only tasks of this name" } },
	{ "user_pages", FIELD(no_user_pages), SETTING_OFF, "1",
	  SETTING_FILTER },
	{ "user_pages", FIELD(needs_user_pages), SETTING_ON },
	{ "sample_bytes", FIELD(sample_bytes), SETTING_BYTES, "0",
	  SETTING_STRICT | SETTING_HEAP,
	  { 0, "sample-bytes", "N", "sample once in N bytes, on average" } },
	{ "max_memory_mb", FIELD(max_memory_bytes), SETTING_MIB, NULL,
	  SETTING_HEAP,
	  { 0, "max-memory", "SIZE", "cap memalloc's own memory (5% of RAM)",
	    MIB } },
	{ "depth", FIELD(depth), SETTING_NUMBER, NULL, 0,
	  { 0, "depth", "N", "kernel frames to keep (32)", 1,
	    MEMALLOC_DEPTH_MAX } },
	{ "owners", FIELD(owners), SETTING_TEXT },
	{ "frees_of", FIELD(frees_of), SETTING_TEXT },
	{ "statistics", FIELD(statistics), SETTING_TEXT },
	{},
};

/* clang-format on */

static char *number_text(uint64_t number)
{
	return number ? alloc_printf("%" PRIu64, number) : NULL;
}

char *tracking_value(const struct tracking *tracking,
		     const struct setting *setting)
{
	const void *field = (const char *)tracking + setting->offset;
	const char *const *text = field;

	switch (setting->type) {
	case SETTING_TEXT:
	case SETTING_ALLOCATORS:
		return *text ? alloc_string(*text) : NULL;
	case SETTING_MIB:
		return number_text(*(const uint64_t *)field / MIB);
	case SETTING_PID:
		return number_text(*(const pid_t *)field);
	case SETTING_ON:
		return number_text(*(const bool *)field);
	case SETTING_OFF:
		return *(const bool *)field ? alloc_string("0") : NULL;
	default:
		return number_text(*(const uint64_t *)field);
	}
}

bool tracking_has(const struct tracking *tracking,
		  const struct setting *setting)
{
	char *value = tracking_value(tracking, setting);
	bool given = value;

	free(value);
	return given;
}

void tracking_note(const struct tracking *tracking, unsigned int flags,
		   struct profile *profile)
{
	for (const struct setting *s = settings; s->key; s++) {
		char *value = tracking_value(tracking, s);

		if (value && (s->flags & flags) == flags)
			profile_add_note(profile, &profile->settings, s->key,
					 value);
		free(value);
	}
}

bool tracking_is_filter(const struct note *note)
{
	for (const struct setting *s = settings; s->key; s++) {
		if (s->flags & SETTING_FILTER && !strcmp(note->name, s->key))
			return strcmp(note->text, s->neutral) != 0;
	}
	return false;
}

bool tracking_filters_by(const struct profile *profile, const char *key)
{
	struct note note = { key, notes_find(&profile->settings, key) };

	return note.text && tracking_is_filter(&note);
}
