// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The options that say what to track.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/source.h"
#include "options/options.h"

#define FIELD(name) offsetof(struct tracking, name)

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

const struct option_spec tracking_options[] = {
	{ 'z', "min-size", "BYTES", "only allocations of at least this size",
	  option_size, FIELD(min_size), 1 },
	{ 'Z', "max-size", "BYTES", "only allocations of at most this size",
	  option_size, FIELD(max_size), 2 },
	{ 0, "min-age", "MS", "only allocations at least this old",
	  option_milliseconds, FIELD(min_age_ms) },
	{ 0, "allocators", "LIST", "only these of slab,page,vmalloc,percpu",
	  option_allocators, FIELD(allocators) },
	{ 0, "module", "NAME", "only memory that this module holds",
	  option_text, FIELD(module) },
	{ 0, "cache", "NAME", "only this slab cache", option_text,
	  FIELD(cache) },
	{ 0, "cgroup", "PATH", "only tasks in or below this cgroup",
	  option_text, FIELD(cgroup) },
	{ 0, "comm", "NAME", "only tasks of this name", option_text,
	  FIELD(comm) },
	{ 0, "sample-bytes", "N", "sample once in N bytes, on average",
	  option_size, FIELD(sample_bytes) },
	{ 0, "max-memory", "SIZE", "cap memalloc's own memory (5% of RAM)",
	  option_size, FIELD(max_memory_bytes), MIB },
	{ 0, "depth", "N", "kernel frames to keep (32)", option_number,
	  FIELD(depth), 1, MEMALLOC_DEPTH_MAX },
	{},
};

const struct option_spec pid_options[] = {
	{ 'p', "pid", "PID", "this process; -1 is the whole kernel", option_pid,
	  FIELD(pid) },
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
