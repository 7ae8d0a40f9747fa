// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says what is lost, and what probably is, from the fates of each stack's objects.
 */
#include <sys/param.h>

#include "base/alloc.h"
#include "inspect/strays.h"

/* Of the stacks that read the same. */
struct stack_sum {
	uint64_t judged, lost, suspect;
	/* Neither pass found a pointer that can be trusted. */
	uint64_t unreached;
	/* The first pass found none, but they proved to be in use. */
	uint64_t missed;
	bool has_freed;
};

struct conclusion {
	struct strays *strays;
	/* For each site: its stack's sum, and what only dangling pointers lead to. */
	struct stack_sum **sums;
	struct amount *suspects;
};

static struct stack_sum *sum_of(const struct conclusion *conclusion, size_t i)
{
	return conclusion->sums[strays_site(conclusion->strays, i)->index];
}

/* A sampled site's counts are estimates, and a busy one's are older than its records. */
static uint64_t uncounted(const struct counts *counts)
{
	return counts->objects - counts->lost_objects -
	       counts->doubtful_objects;
}

/*
 * A pointer that moves as memory is read can escape a pass, and now and then both.
 * So it takes more unreached objects than those that are known to have escaped one.
 */
static void doubt_the_unsure(struct conclusion *conclusion,
			     unsigned int missed_frees)
{
	struct strays *strays = conclusion->strays;
	size_t count = strays->scan.targets.count;

	for (size_t i = 0; i < count; i++) {
		enum fate fate = strays->items[i].fate;

		sum_of(conclusion, i)->unreached += fate == FATE_OPEN;
		sum_of(conclusion, i)->missed += fate == FATE_HELD ||
						 fate == FATE_GONE;
	}
	for (size_t i = 0; i < count; i++) {
		const struct stack_sum *sum = sum_of(conclusion, i);

		if (strays->items[i].fate)
			continue;
		if (missed_frees & 1U << strays->items[i].allocator)
			strays_doubt(strays, i,
				     "it may have been freed unseen");
		else if (sum->missed >= sum->unreached)
			strays_doubt(
				strays, i,
				"the pointers to others of its stack move too fast to be sure");
	}
}

static void count_unreached(struct conclusion *conclusion)
{
	struct strays *strays = conclusion->strays;
	size_t count = strays->scan.targets.count;

	for (size_t i = 0; i < count; i++) {
		if (strays->items[i].has_dangling_pointer)
			strays_decide(strays, i, FATE_SUSPECT);
	}
	for (size_t i = 0; i < count; i++) {
		struct site *site = strays_site(strays, i);
		struct amount *suspects = &conclusion->suspects[site->index];

		if (strays->items[i].fate == FATE_SUSPECT) {
			sum_of(conclusion, i)->suspect++;
			suspects->objects++;
			suspects->bytes += strays_bytes(strays, i);
		} else if (!strays->items[i].fate && uncounted(&site->counts)) {
			sum_of(conclusion, i)->lost++;
			site->counts.lost_objects++;
			site->counts.lost_bytes += strays_bytes(strays, i);
		}
	}
}

/*
 * Where most of a stack's objects are lost, stale words explain the rest better than
 * an owner does. A dangling pointer alone is weaker evidence: code that frees an
 * object often gets the same address next time, and stores it in the same place.
 */
static void count_probable(const struct conclusion *conclusion,
			   struct site *site)
{
	const struct amount *judged = &conclusion->strays->judged[site->index];
	const struct stack_sum *sum = conclusion->sums[site->index];
	bool is_most = 2 * (sum->lost + sum->suspect) > sum->judged;
	struct amount probable = conclusion->suspects[site->index];
	struct counts *counts = &site->counts;

	if (!sum->lost && (!is_most || sum->has_freed))
		return;
	if (sum->lost && is_most) {
		counts->doubtful_objects = 0;
		probable =
			(struct amount){ judged->objects - counts->lost_objects,
					 judged->bytes - counts->lost_bytes };
	}
	counts->probable_objects = MIN(probable.objects, uncounted(counts));
	counts->probable_bytes =
		MIN(probable.bytes,
		    counts->bytes - MIN(counts->bytes, counts->lost_bytes));
}

void strays_conclude(struct strays *strays, unsigned int missed_frees)
{
	const struct profile *profile = strays->profile;
	size_t count = profile->site_count;
	struct stack_sum *sums = alloc_zeroed(count, sizeof(*sums));
	struct conclusion conclusion = {
		strays, alloc_zeroed(count, sizeof(struct stack_sum *)),
		alloc_zeroed(count, sizeof(struct amount))
	};
	struct map places = {};

	for (size_t i = 0; i < count; i++) {
		const struct site *site = profile->sites[i];

		if (map_get(&places, site->stack->identity) == MAP_NONE)
			map_set(&places, site->stack->identity, i);
		conclusion.sums[i] =
			&sums[map_get(&places, site->stack->identity)];
		conclusion.sums[i]->judged += strays->judged[i].objects;
		conclusion.sums[i]->has_freed |= site->counts.allocs >
						 site->counts.objects;
	}
	doubt_the_unsure(&conclusion, missed_frees);
	count_unreached(&conclusion);
	for (size_t i = 0; i < count; i++)
		count_probable(&conclusion, profile->sites[i]);
	map_clear(&places);
	free(conclusion.sums);
	free(conclusion.suspects);
	free(sums);
}
