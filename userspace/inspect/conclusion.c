// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides what is lost and what is probably lost, from the status of each stack's
 * objects.
 */
#include <sys/param.h>

#include "base/alloc.h"
#include "inspect/unreferenced.h"

/* The sums of all sites whose stacks have the same identity. */
struct stack_sum {
	uint64_t judged, lost, dangling;
	/* Neither pass found a pointer that can be trusted. */
	uint64_t unreached;
	/* The first pass found none, but they proved to be in use. */
	uint64_t missed;
	bool has_freed;
};

struct conclusion {
	struct unreferenced *set;
	/*
	 * For each site: its stack's sums, and the objects that only dangling pointers
	 * lead to.
	 */
	struct stack_sum **sums;
	struct amount *dangling;
};

static struct stack_sum *sum_of(const struct conclusion *conclusion, size_t i)
{
	return conclusion->sums[unreferenced_site(conclusion->set, i)->index];
}

/*
 * How many more of a site's objects may be called lost. Its count can be below the
 * number of its records, since it is an estimate when sampling, and is read earlier.
 */
static uint64_t uncounted(const struct counts *counts)
{
	return counts->objects - counts->lost_objects -
	       counts->doubtful_objects;
}

/*
 * A pointer that moves while memory is read can escape one pass, and now and then both.
 * So a stack's objects are lost only if more of them escaped both passes than just the
 * first.
 */
static void mark_doubtful(struct conclusion *conclusion,
			  unsigned int missed_frees)
{
	struct unreferenced *set = conclusion->set;
	size_t count = set->scan.targets.count;

	for (size_t i = 0; i < count; i++) {
		enum candidate_status status = set->items[i].status;

		sum_of(conclusion, i)->unreached += status ==
						    CANDIDATE_UNREACHED;
		sum_of(conclusion, i)->missed += status == CANDIDATE_HELD ||
						 status == CANDIDATE_FREED;
	}
	for (size_t i = 0; i < count; i++) {
		const struct stack_sum *sum = sum_of(conclusion, i);

		if (set->items[i].status)
			continue;
		if (missed_frees & 1U << set->items[i].allocator)
			unreferenced_doubt(set, i,
					   "it may have been freed unseen");
		else if (sum->missed >= sum->unreached)
			unreferenced_doubt(
				set, i,
				"the first pass also missed objects of this stack that were in use");
	}
}

static void count_unreached(struct conclusion *conclusion)
{
	struct unreferenced *set = conclusion->set;
	size_t count = set->scan.targets.count;

	for (size_t i = 0; i < count; i++) {
		if (set->items[i].has_dangling_pointer)
			unreferenced_decide(set, i, CANDIDATE_DANGLING);
	}
	for (size_t i = 0; i < count; i++) {
		struct site *site = unreferenced_site(set, i);
		struct amount *dangling = &conclusion->dangling[site->index];

		if (set->items[i].status == CANDIDATE_DANGLING) {
			sum_of(conclusion, i)->dangling++;
			dangling->objects++;
			dangling->bytes += unreferenced_bytes(set, i);
		} else if (!set->items[i].status && uncounted(&site->counts)) {
			sum_of(conclusion, i)->lost++;
			site->counts.lost_objects++;
			site->counts.lost_bytes += unreferenced_bytes(set, i);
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
	const struct amount *judged = &conclusion->set->judged[site->index];
	const struct stack_sum *sum = conclusion->sums[site->index];
	bool is_most = 2 * (sum->lost + sum->dangling) > sum->judged;
	struct amount probable = conclusion->dangling[site->index];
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

void unreferenced_conclude(struct unreferenced *set, unsigned int missed_frees)
{
	const struct profile *profile = set->profile;
	size_t count = profile->site_count;
	struct stack_sum *sums = alloc_zeroed(count, sizeof(*sums));
	struct conclusion conclusion = {
		set, alloc_zeroed(count, sizeof(struct stack_sum *)),
		alloc_zeroed(count, sizeof(struct amount))
	};
	struct map places = {};

	for (size_t i = 0; i < count; i++) {
		const struct site *site = profile->sites[i];

		if (map_get(&places, site->stack->identity) == MAP_NONE)
			map_set(&places, site->stack->identity, i);
		conclusion.sums[i] =
			&sums[map_get(&places, site->stack->identity)];
		conclusion.sums[i]->judged += set->judged[i].objects;
		conclusion.sums[i]->has_freed |= site->counts.allocs >
						 site->counts.objects;
	}
	mark_doubtful(&conclusion, missed_frees);
	count_unreached(&conclusion);
	for (size_t i = 0; i < count; i++)
		count_probable(&conclusion, profile->sites[i]);
	map_clear(&places);
	free(conclusion.sums);
	free(conclusion.dangling);
	free(sums);
}
