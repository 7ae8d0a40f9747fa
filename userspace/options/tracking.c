// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the options that say what to track from the table of settings.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/tracking.h"
#include "options/options.h"

static int option_allocators(const struct option_spec *spec, const char *text,
			     void *field)
{
	char *copy = alloc_string(text), *rest = copy, *name;
	int err = 0;

	while (!err && (name = strsep(&rest, ","))) {
		if (allocator_from_name(name) > ALLOCATOR_PERCPU)
			err = log_error(
				"--%s takes a comma list of slab, page, vmalloc and percpu, not '%s'",
				spec->name, text);
	}
	free(copy);
	return err ?: option_text(spec, text, field);
}

static option_parser *const parsers[] = {
	[SETTING_TEXT] = option_text,
	[SETTING_ALLOCATORS] = option_allocators,
	[SETTING_NUMBER] = option_number,
	[SETTING_MS] = option_milliseconds,
	[SETTING_BYTES] = option_size,
	[SETTING_MIB] = option_size,
	[SETTING_PID] = option_pid,
	[SETTING_ON] = option_flag,
	[SETTING_OFF] = option_flag,
};

const struct option_spec *tracking_options(void)
{
	static struct option_spec specs[OPTIONS_MAX];
	struct option_spec *spec = specs;

	for (const struct setting *s = settings; s->key; s++) {
		if (s->option.name)
			*spec++ = (struct option_spec){
				s->option.letter, s->option.name,
				s->option.value,  s->option.help,
				parsers[s->type], s->offset,
				s->option.min,	  s->option.max,
			};
	}
	return specs;
}

const struct option_spec pid_options[] = {
	{ 'p', "pid", "PID", "this process; -1 is the whole kernel", option_pid,
	  offsetof(struct tracking, pid) },
	{},
};

int tracking_options_check(const struct tracking *tracking)
{
	if (tracking->max_size && tracking->min_size > tracking->max_size)
		return log_error("--min-size (%" PRIu64
				 ") must not be above --max-size (%" PRIu64 ")",
				 tracking->min_size, tracking->max_size);
	if (tracking->cache && tracking->allocators &&
	    !strstr(tracking->allocators, "slab"))
		return log_error("--cache needs slab among the --allocators");
	return 0;
}
