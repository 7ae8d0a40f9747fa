// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Numbers, sizes and times, to and from text, and the clock.
 */
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"

/* Returns what follows the digits, or NULL. */
static const char *parse_digits(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

bool units_parse_number(const char *text, uint64_t *number)
{
	const char *rest = parse_digits(text, number);

	return rest && !*rest;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "KMGT";
	const char *rest = parse_digits(text, bytes);
	const char *prefix;
	uint64_t unit;

	if (!rest)
		return false;
	if (!*rest || !strcasecmp(rest, "B"))
		return true;
	prefix = strchr(prefixes, toupper((unsigned char)*rest++));
	if (!prefix || (*rest && strcasecmp(rest, "B") != 0 &&
			strcasecmp(rest, "iB") != 0))
		return false;
	unit = KIB << (10 * (prefix - prefixes));
	return !__builtin_mul_overflow(*bytes, unit, bytes);
}

bool units_parse_time(const char *text, uint64_t bare_unit_ms, uint64_t *ms)
{
	const struct {
		const char *name;
		uint64_t ms;
	} units[] = {
		{ "", bare_unit_ms },	       { "ms", 1 },
		{ "s", MS_PER_SECOND },	       { "m", MS_PER_SECOND * 60 },
		{ "h", MS_PER_SECOND * 3600 }, { "d", MS_PER_SECOND * 86400 },
	};
	const char *rest = parse_digits(text, ms);

	for (size_t i = 0; rest && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(rest, units[i].name))
			return !__builtin_mul_overflow(*ms, units[i].ms, ms);
	}
	return false;
}

static struct unit_text format_size(const char *sign, uint64_t bytes)
{
	const char *prefix = "KMGTPE";
	double value = (double)bytes / KIB;
	struct unit_text out;

	if (bytes < KIB) {
		snprintf(out.text, sizeof(out.text), "%s%" PRIu64 " B", sign,
			 bytes);
		return out;
	}
	/* What would be rounded to 1024.0 is 1.0 of the next unit. */
	while (value >= 1023.95) {
		value /= KIB;
		prefix++;
	}
	snprintf(out.text, sizeof(out.text), "%s%.1f %ciB", sign, value,
		 *prefix);
	return out;
}

struct unit_text units_size(uint64_t bytes)
{
	return format_size("", bytes);
}

struct unit_text units_change(int64_t bytes)
{
	return bytes < 0 ? format_size("-", -(uint64_t)bytes) :
			   format_size("+", bytes);
}

struct unit_text units_time(uint64_t ms)
{
	double seconds = (double)ms / MS_PER_SECOND;
	struct unit_text out;

	if (ms < MS_PER_SECOND)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " ms", ms);
	else if (seconds < 120)
		snprintf(out.text, sizeof(out.text), "%.1f s", seconds);
	else if (seconds < 7200)
		snprintf(out.text, sizeof(out.text), "%.1f min", seconds / 60);
	else
		snprintf(out.text, sizeof(out.text), "%.1f h", seconds / 3600);
	return out;
}

struct unit_text units_size_class(unsigned int size_class)
{
	static const char *const units[] = { "B",  "KB", "MB", "GB",
					     "TB", "PB", "EB" };
	unsigned int low = size_class % 64, high = low + 1;
	struct unit_text out;

	snprintf(out.text, sizeof(out.text), "%u%s-%u%s", 1U << low % 10,
		 units[low / 10], 1U << high % 10, units[high / 10]);
	return out;
}

static uint64_t read_clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * MS_PER_SECOND + now.tv_nsec / 1000000;
}

uint64_t units_monotonic_ms(void)
{
	return read_clock_ms(CLOCK_MONOTONIC);
}

uint64_t units_wall_clock_ms(void)
{
	return read_clock_ms(CLOCK_REALTIME);
}
