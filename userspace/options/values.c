// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kinds of value that an option can take.
 */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/types.h>

#include "base/log.h"
#include "base/units.h"
#include "model/kinds.h"
#include "options/options.h"
#include "output/export.h"

/* Ten years. Any time below it can be added to a clock without overflow. */
#define TIME_MAX_MS (3650ULL * 86400 * MS_PER_SECOND)

static int refuse(const struct option_spec *spec, const char *text,
		  const char *wanted)
{
	return log_error("--%s takes %s, not '%s'", spec->name, wanted, text);
}

static int store_in_range(const struct option_spec *spec, const char *text,
			  uint64_t value, const char *unit, void *field)
{
	if (value >= spec->min && (!spec->max || value <= spec->max)) {
		*(uint64_t *)field = value;
		return 0;
	}
	if (!spec->max)
		return log_error("--%s must be at least %" PRIu64 "%s, not %s",
				 spec->name, spec->min, unit, text);
	return log_error("--%s must be from %" PRIu64 " to %" PRIu64
			 "%s, not %s",
			 spec->name, spec->min, spec->max, unit, text);
}

int option_flag(const struct option_spec *spec, const char *text, void *field)
{
	*(bool *)field = true;
	return 0;
}

int option_text(const struct option_spec *spec, const char *text, void *field)
{
	if (!*text)
		return log_error("--%s needs a value: %s", spec->name,
				 spec->value);
	*(const char **)field = text;
	return 0;
}

int option_number(const struct option_spec *spec, const char *text, void *field)
{
	uint64_t value;

	if (!units_parse_number(text, &value))
		return refuse(spec, text, "a whole number");
	return store_in_range(spec, text, value, "", field);
}

int option_size(const struct option_spec *spec, const char *text, void *field)
{
	uint64_t bytes;

	if (!units_parse_size(text, &bytes))
		return refuse(spec, text, "a size such as 4096, 4K or 2MiB");
	return store_in_range(spec, text, bytes, " B", field);
}

int option_seconds(const struct option_spec *spec, const char *text,
		   void *field)
{
	uint64_t ms;

	if (!units_parse_time(text, MS_PER_SECOND, &ms) || ms > TIME_MAX_MS)
		return refuse(spec, text,
			      "a time such as 30, 1.5s, 5m or 1h30m");
	/* The limits are in whole seconds, so check the value rounded both down and up. */
	if (store_in_range(spec, text, ms / MS_PER_SECOND, " s", field) ||
	    store_in_range(spec, text, howmany(ms, MS_PER_SECOND), " s", field))
		return -1;
	*(uint64_t *)field = ms;
	return 0;
}

int option_milliseconds(const struct option_spec *spec, const char *text,
			void *field)
{
	uint64_t ms;

	if (!units_parse_time(text, 1, &ms) || ms > TIME_MAX_MS)
		return refuse(spec, text, "a time such as 500ms, 30s or 5m");
	return store_in_range(spec, text, ms, " ms", field);
}

int option_pid(const struct option_spec *spec, const char *text, void *field)
{
	uint64_t pid = 0;

	if (strcmp(text, "-1") != 0 &&
	    (!units_parse_number(text, &pid) || !pid || pid > INT_MAX))
		return refuse(spec, text,
			      "a process id, or -1 for the whole kernel");
	*(pid_t *)field = (pid_t)pid;
	return 0;
}

int option_grouping(const struct option_spec *spec, const char *text,
		    void *field)
{
	int grouping =
		grouping_from_name(strcmp(text, "comm") ? text : "command");

	if (grouping < 0)
		return refuse(
			spec, text,
			"stack, module, cache, cgroup, command, allocator or holder");
	*(enum grouping *)field = grouping;
	return 0;
}

int option_heap_order(const struct option_spec *spec, const char *text,
		      void *field)
{
	int order = order_from_name(text);

	if (order < 0)
		return refuse(spec, text, "size, peak, calls or temporaries");
	*(enum order *)field = order;
	return 0;
}

int option_format(const struct option_spec *spec, const char *text, void *field)
{
	for (uint64_t i = 0; i <= (spec->max ?: FORMAT_COUNT - 1); i++) {
		if (!strcmp(text, formats[i].name)) {
			*(enum format_id *)field = i;
			return 0;
		}
	}
	return refuse(spec, text, spec->max ? "text or json" : spec->help);
}
