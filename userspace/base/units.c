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

#define FRACTION_SCALE_MAX 1000000000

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

static const struct {
	const char *name;
	uint64_t ms;
} time_units[] = {
	{ "d", MS_PER_SECOND * 86400 }, { "h", MS_PER_SECOND * 3600 },
	{ "min", MS_PER_SECOND * 60 },	{ "m", MS_PER_SECOND * 60 },
	{ "s", MS_PER_SECOND },		{ "ms", 1 },
};

/* Adds one number and its unit to *@ms. Returns what follows, or NULL. */
static const char *parse_time_part(const char *text, uint64_t *unit_ms,
				   uint64_t *ms)
{
	uint64_t whole, fraction = 0, scale = 1, part;
	size_t length;

	text = parse_digits(text, &whole);
	if (text && *text == '.' && isdigit((unsigned char)text[1])) {
		for (text++; isdigit((unsigned char)*text) &&
			     scale < FRACTION_SCALE_MAX;
		     scale *= 10)
			fraction = 10 * fraction + (*text++ - '0');
	}
	if (!text)
		return NULL;
	text += strspn(text, " ");
	length = strspn(text, "dhimns");
	if (length || *text)
		*unit_ms = 0;
	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++) {
		if (strlen(time_units[i].name) == length &&
		    !strncmp(text, time_units[i].name, length))
			*unit_ms = time_units[i].ms;
	}
	if (!*unit_ms || __builtin_mul_overflow(whole, *unit_ms, &part) ||
	    __builtin_add_overflow(*ms, part, ms) ||
	    __builtin_add_overflow(
		    *ms, (fraction * *unit_ms + scale / 2) / scale, ms))
		return NULL;
	return text + length + strspn(text + length, " ");
}

/* In a time such as 1h30m, each part needs a unit, and the units must get smaller. */
bool units_parse_time(const char *text, uint64_t bare_unit_ms, uint64_t *ms)
{
	uint64_t unit_ms = bare_unit_ms;

	*ms = 0;
	text = parse_time_part(text, &unit_ms, ms);
	while (text && *text) {
		uint64_t before_ms = unit_ms;

		unit_ms = 0;
		text = parse_time_part(text, &unit_ms, ms);
		if (unit_ms >= before_ms)
			return false;
	}
	return text;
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
	return now.tv_sec * MS_PER_SECOND + now.tv_nsec / NS_PER_MS;
}

char *units_put_number(char *to, uint64_t number)
{
	if (number >= 10)
		to = units_put_number(to, number / 10);
	*to = (char)('0' + number % 10);
	return to + 1;
}

uint64_t units_monotonic_ms(void)
{
	return read_clock_ms(CLOCK_MONOTONIC);
}

uint64_t units_wall_clock_ms(void)
{
	return read_clock_ms(CLOCK_REALTIME);
}
