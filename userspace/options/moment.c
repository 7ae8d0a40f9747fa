// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses a time since a recording's start, or a date and time.
 */
#include "options/moment.h"

#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "model/origin.h"

/* Longer than any recording, but far too small to overflow. */
#define MAX_OFFSET_MS (1ULL << 48)

/* @zone is what follows the time: perhaps a fraction, and then Z, +01:00 or nothing. */
static bool to_seconds(struct tm *date, const char *zone, time_t *seconds)
{
	struct tm offset = {};

	if (*zone == '.')
		zone += 1 + strspn(zone + 1, "0123456789");
	zone += strspn(zone, " ");
	if (!*zone) {
		*seconds = mktime(date);
		return true;
	}
	zone = strcmp(zone, "UTC") ? strptime(zone, "%z", &offset) : "";
	*seconds = timegm(date) - offset.tm_gmtoff;
	return zone && !*zone;
}

static bool parse_date(const char *text, uint64_t *ms)
{
	/* The third is how reports print it. */
	static const char *const forms[] = {
		"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S",
		"%Y-%m-%d %H:%M",    "%Y-%m-%dT%H:%M",	  "%Y/%m/%d %H:%M",
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct tm date = { .tm_isdst = -1 };
		const char *rest = strptime(text, forms[i], &date);
		time_t seconds;

		if (!rest || !to_seconds(&date, rest, &seconds))
			continue;
		/* Reports show whole seconds, so take the middle of the second. */
		*ms = seconds * MS_PER_SECOND + MS_PER_SECOND / 2;
		return seconds >= 0;
	}
	return false;
}

int option_moment(const struct option_spec *spec, const char *text, void *field)
{
	struct moment *moment = field;

	if (units_parse_time(text, MS_PER_SECOND, &moment->ms) &&
	    moment->ms < MAX_OFFSET_MS)
		moment->kind = MOMENT_SINCE_START;
	else if (parse_date(text, &moment->ms))
		moment->kind = MOMENT_SINCE_1970;
	else
		return log_error(
			"--%s takes a time since the start, such as 90s or 2h, or a date, such as '2026-01-31 15:40:43', not '%s'",
			spec->name, text);
	return 0;
}
