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

uint64_t origin_sample_bytes(const struct profile *profile)
{
	const char *text = notes_find(&profile->settings, "sample_bytes");
	uint64_t bytes;

	return text && units_parse_size(text, &bytes) ? bytes : 0;
}

char *origin_finding(const struct origin *origin)
{
	static const char *const starts[] = { "Leak:", "Likely leak:",
					      "Inconclusive", "Clean:" };

	for (const char *line = origin->verdict; line;
	     line = strchr(line, '\n')) {
		line += *line == '\n';
		for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
			if (!strncmp(line, starts[i], strlen(starts[i])))
				return alloc_check(
					strndup(line, strcspn(line, "\n")));
		}
	}
	return NULL;
}

char *origin_taint(const struct origin *origin)
{
	static const char *const reasons[] = {
#define ROW(reason) reason,
#include "model/taints.def"
	};
	unsigned long bits = strtoul(origin->taint ?: "", NULL, 10);
	const char *before = " (";
	char *text;

	if (!origin->taint)
		return NULL;
	text = alloc_printf("%lu", bits);
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (bits & 1UL << i) {
			alloc_append(&text, "%s%s", before, reasons[i]);
			before = ", ";
		}
	}
	if (*before == ',')
		alloc_append(&text, ")");
	return text;
}

enum order origin_order(const struct origin *origin,
			const struct profile *profile)
{
	bool has_ended = profile->has_exited || origin->ending;

	return profile->heap.count && has_ended &&
			       strcmp(origin->status ?: "", "1") != 0 ?
		       ORDER_PEAK :
		       ORDER_SIZE;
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
