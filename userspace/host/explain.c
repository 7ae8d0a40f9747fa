// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds what the stacks gained against what /proc says was gained.
 */
#include "host/explain.h"

#include "base/alloc.h"
#include "base/units.h"

static void sum_stacks(struct balance *balance, const struct profile *profile)
{
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		if (site->class != CLASS_OTHER &&
		    site->class != CLASS_RECLAIMABLE)
			continue;
		balance->tracked += (int64_t)site->counts.bytes;
		if (site->cache)
			balance->tracked_slab += (int64_t)site->counts.bytes;
	}
}

int explain_measure(struct balance *balance, const struct profile *profile,
		    pid_t pid)
{
	const struct gauge *used, *slab;
	struct usage usage = {};

	*balance = (struct balance){};
	sum_stacks(balance, profile);
	if (pid)
		usage_read_process(&usage, "", pid);
	else if (usage_read_kernel(&usage, ""))
		return -1;

	used = pid ? usage.gauges :
		     usage_find(&usage, GAUGE_DERIVED, USAGE_KERNEL);
	slab = usage_find(&usage, GAUGE_DERIVED, USAGE_SLAB_OBJECTS);
	balance->has_used = used;
	balance->has_slab = slab;
	/* memalloc's own tables grow too, and are nobody's leak. */
	if (used)
		balance->used = used->value -
				(pid ? 0 : (int64_t)profile->memory_bytes);
	if (slab)
		balance->used_slab = slab->value;
	usage_free(&usage);
	return 0;
}

/* The stacks can gain more than /proc shows, as older memory is freed too. */
static void compare(char **sentence, int64_t tracked, int64_t used,
		    const char *what)
{
	if (used <= 0)
		alloc_append(sentence,
			     "no growth (%s) in %s, though they gained %s",
			     units_change(used).text, what,
			     units_change(tracked).text);
	else if (tracked >= used)
		alloc_append(sentence, "100%% of the %s in %s",
			     units_change(used).text, what);
	else
		alloc_append(sentence, "%d%% of the %s in %s",
			     tracked > 0 ? (int)(100 * (double)tracked /
						 (double)used) :
					   0,
			     units_change(used).text, what);
}

char *explain_change(const struct balance *before, const struct balance *after,
		     pid_t pid)
{
	int64_t tracked = after->tracked - before->tracked;
	char *sentence, what[64] = "kernel memory (/proc/meminfo)";

	if (!before->has_used || !after->has_used)
		return alloc_printf(
			"The stacks changed by %s; the process ended before /proc could confirm it.",
			units_change(tracked).text);
	if (pid)
		snprintf(what, sizeof(what),
			 "anonymous memory (/proc/%d/status)", pid);

	sentence = alloc_string("The stacks explain ");
	compare(&sentence, tracked, after->used - before->used, what);
	if (before->has_slab && after->has_slab) {
		alloc_append(&sentence, ", and ");
		compare(&sentence, after->tracked_slab - before->tracked_slab,
			after->used_slab - before->used_slab,
			"slab objects (/proc/slabinfo)");
	}
	alloc_append(&sentence, ".");
	return sentence;
}
