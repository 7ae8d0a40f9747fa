// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums a profile's sites by stack or by owner, and sorts them.
 */
#include "model/ranking.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

static const char no_owner[] = "(none)";
static const char unknown_holder[] = "(unknown)";
static const char untraced_holder[] = "(not traced)";

/* Why a site has no cgroup or command. A heap's has no "owners" setting. */
static const char *why_no_task(const struct profile *profile,
			       const struct site *site, enum grouping grouping)
{
	const char *kept = notes_find(&profile->settings, "owners");

	if (site->stack->interrupt)
		return MEMALLOC_OWNER_INTERRUPT;
	if (!kept)
		return no_owner;
	return strstr(kept, grouping_name(grouping)) ? MEMALLOC_OWNER_NO_ROOM :
						       MEMALLOC_OWNER_NOT_KEPT;
}

/* Every report names owners here, in the words of the module's own files. */
static const char *owner_name(const struct profile *profile,
			      const struct site *site, enum grouping grouping)
{
	switch (grouping) {
	case BY_MODULE:
		return *site->stack->module ? site->stack->module : no_owner;
	case BY_CACHE:
		if (site->cache)
			return site->cache;
		return site->allocator == ALLOCATOR_SLAB ?
			       MEMALLOC_OWNER_NO_ROOM :
			       no_owner;
	case BY_CGROUP:
		return site->cgroup ?: why_no_task(profile, site, grouping);
	case BY_COMMAND:
		return site->comm ?: why_no_task(profile, site, grouping);
	case BY_ALLOCATOR:
		return allocator_names[site->allocator];
	case BY_HOLDER:
		return site->stack->trend.held_by || site->stack->trend.holder ?
			       unknown_holder :
			       untraced_holder;
	default:
		return NULL;
	}
}

/* Names are interned, so the address of one stands for it. */
static uint64_t row_key(const struct site *site, enum grouping grouping,
			const char *name)
{
	if (grouping == BY_STACK)
		return site->stack->index;
	if (grouping == BY_IDENTITY)
		return site->stack->identity;
	if (grouping == BY_NAMES)
		return site->stack->name_identity;
	return grouping == BY_SERIES ? site_series_key(site) : (uintptr_t)name;
}

/*
 * A growing stack's verdict does not apply to an owner that has only young objects of
 * it.
 */
static enum verdict verdict_of(const struct site *site)
{
	const struct trend *trend = &site->stack->trend;

	if (site->counts.lost_objects)
		return VERDICT_LOST;
	if (!site->counts.bytes || (trend->verdict == VERDICT_GROWING &&
				    site->counts.oldest_ms < trend->overdue_ms))
		return VERDICT_CHURN;
	return trend->verdict;
}

/*
 * An owner gets the worst verdict of its sites. But between "reclaimable" and "levelled
 * off", the one with more bytes wins, so that a few lasting objects do not hide a cache.
 */
static void add_verdict(struct row *row, const struct site *site)
{
	enum verdict verdict = verdict_of(site);

	if (verdict == VERDICT_RECLAIMABLE)
		row->reclaimable_lead += (double)site->counts.bytes;
	else if (verdict == VERDICT_LEVELLED_OFF)
		row->reclaimable_lead -= (double)site->counts.bytes;
	row->verdict = MAX(row->verdict, verdict);
	if (row->verdict == VERDICT_RECLAIMABLE ||
	    row->verdict == VERDICT_LEVELLED_OFF)
		row->verdict = row->reclaimable_lead > 0 ? VERDICT_RECLAIMABLE :
							   VERDICT_LEVELLED_OFF;
}

static void add_site(struct ranking *ranking, struct map *row_map,
		     const struct site *site, const char *name)
{
	uint64_t key = row_key(site, ranking->grouping, name);
	uint32_t i = map_get(row_map, key);
	struct row *row;

	if (i == MAP_NONE) {
		map_set(row_map, key, ranking->row_count);
		row = ARRAY_APPEND(ranking->rows, ranking->row_count);
		row->name = name;
		row->first_site = MAP_NONE;
	} else {
		row = &ranking->rows[i];
	}
	if (!row->name &&
	    (!row->stack || row->stack->index < site->stack->index))
		row->stack = site->stack;
	row->allocators |= 1U << site->allocator;
	row->classes |= 1U << site->class;
	counts_add(&row->counts, &site->counts);
	counts_add(&ranking->total, &site->counts);
	if (name && site_is_reclaimable(site))
		row->reclaimable_bytes += site->counts.bytes;
	row->growth_bytes = (int64_t)((uint64_t)row->growth_bytes +
				      site->counts.bytes - site->first_bytes);
	add_verdict(row, site);
	if (ranking->grouping == BY_HOLDER)
		return;
	ranking->next_site[site->index] = row->first_site;
	row->first_site = site->index;
}

static bool is_live(const struct counts *counts)
{
	return counts->bytes || counts->objects;
}

static uint64_t take(uint64_t *from, double share)
{
	uint64_t part = *from;

	if (share < 1)
		part = MIN(part, (uint64_t)((double)part * share + 0.5));
	*from -= part;
	return part;
}

/* Move a share of a site's counts into a new site. Lost objects have no holder, and stay. */
static struct site split_site(struct site *site, double share)
{
	struct counts *left = &site->counts;
	uint64_t first_bytes = site->first_bytes;
	struct site part = *site;

	part.counts = (struct counts){
		.bytes = take(&left->bytes, share),
		.objects = take(&left->objects, share),
		.allocs = take(&left->allocs, share),
		.alloc_bytes = take(&left->alloc_bytes, share),
		.variance = left->variance * share,
		.oldest_ms = left->oldest_ms,
		.newest_ms = left->newest_ms,
	};
	left->variance -= part.counts.variance;
	part.first_bytes = (int64_t)take(&first_bytes, share);
	site->first_bytes = (int64_t)first_bytes;
	return part;
}

/* Add a part of @site to the row of each holder from held[@first] on. @site keeps the rest. */
static void add_shares(struct ranking *ranking, struct map *row_map,
		       struct site *site, size_t first)
{
	const struct profile *profile = ranking->profile;
	double left = 1;

	for (size_t i = first; i < profile->held_count && left > 0; i++) {
		const struct held_share *held = &profile->held[i];
		struct site part;

		if (held->stack->identity != site->stack->identity)
			break;
		part = split_site(site, MIN(held->share / left, 1));
		left -= held->share;
		add_site(ranking, row_map, &part, held->holder);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->counts.lost_bytes != b->counts.lost_bytes)
		return a->counts.lost_bytes < b->counts.lost_bytes ? 1 : -1;
	if (a->counts.bytes != b->counts.bytes)
		return a->counts.bytes < b->counts.bytes ? 1 : -1;
	if (a->counts.objects != b->counts.objects)
		return a->counts.objects < b->counts.objects ? 1 : -1;
	if (a->name)
		return strcmp(a->name, b->name);
	return (a->stack->id > b->stack->id) - (a->stack->id < b->stack->id);
}

void ranking_build(struct ranking *ranking, const struct profile *profile,
		   enum grouping grouping)
{
	struct map row_map = {}, shares = {};

	*ranking = (struct ranking){
		.profile = profile,
		.grouping = grouping,
		.next_site =
			alloc_zeroed(profile->site_count, sizeof(uint32_t)),
	};
	for (size_t i = profile->held_count; grouping == BY_HOLDER && i--;)
		map_set(&shares, profile->held[i].stack->identity, i);
	for (size_t i = 0; i < profile->site_count; i++) {
		struct site site = *profile->sites[i];

		if (site.class == CLASS_BACKING) {
			counts_add(&ranking->backing, &site.counts);
			continue;
		}
		add_shares(ranking, &row_map, &site,
			   map_get(&shares, site.stack->identity));
		if (is_live(&site.counts) || site.counts.allocs ||
		    site.counts.lost_objects)
			add_site(ranking, &row_map, &site,
				 owner_name(profile, &site, grouping));
	}
	map_clear(&shares);
	map_clear(&row_map);

	if (ranking->row_count)
		qsort(ranking->rows, ranking->row_count, sizeof(struct row),
		      compare_rows);
	while (ranking->live_count < ranking->row_count &&
	       is_live(&ranking->rows[ranking->live_count].counts))
		ranking->live_count++;
}

static uint64_t figure_of(const struct row *row, enum order order)
{
	switch (order) {
	case ORDER_PEAK:
		return row->counts.peak_bytes;
	case ORDER_CALLS:
		return row->counts.allocs;
	case ORDER_TEMPORARIES:
		return row->counts.temporaries;
	default:
		return row->counts.bytes;
	}
}

static int compare_figures(const void *left, const void *right, void *order)
{
	uint64_t a = figure_of(left, *(enum order *)order);
	uint64_t b = figure_of(right, *(enum order *)order);

	return (a < b) - (a > b) ?: compare_rows(left, right);
}

void ranking_sort(struct ranking *ranking, enum order order)
{
	if (ranking->row_count)
		qsort_r(ranking->rows, ranking->row_count, sizeof(struct row),
			compare_figures, &order);
	ranking->live_count = 0;
	while (ranking->live_count < ranking->row_count &&
	       figure_of(&ranking->rows[ranking->live_count], order))
		ranking->live_count++;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->rows);
	free(ranking->next_site);
	*ranking = (struct ranking){};
}

static const struct site *site_at(const struct ranking *ranking, uint32_t index)
{
	return index == MAP_NONE ? NULL : ranking->profile->sites[index];
}

const struct site *ranking_first_site(const struct ranking *ranking,
				      const struct row *row)
{
	return site_at(ranking, row->first_site);
}

const struct site *ranking_next_site(const struct ranking *ranking,
				     const struct site *site)
{
	return site_at(ranking, ranking->next_site[site->index]);
}

static const char *task_owner(const struct site *site, enum grouping grouping)
{
	return grouping == BY_COMMAND ? site->comm : site->cgroup;
}

/* Boyer and Moore's vote finds the only one that can have a majority. */
const char *ranking_main_owner(const struct ranking *ranking,
			       const struct row *row, enum grouping grouping)
{
	const struct site *first = ranking_first_site(ranking, row), *site;
	const char *owner = NULL;
	uint64_t lead = 0, held = 0;

	for (site = first; site; site = ranking_next_site(ranking, site)) {
		uint64_t bytes = site->counts.bytes;

		if (task_owner(site, grouping) == owner) {
			lead += bytes;
		} else if (bytes <= lead) {
			lead -= bytes;
		} else {
			owner = task_owner(site, grouping);
			lead = bytes - lead;
		}
	}
	for (site = first; site; site = ranking_next_site(ranking, site))
		held += task_owner(site, grouping) == owner ?
				site->counts.bytes :
				0;
	return held > row->counts.bytes / 2 ? owner : NULL;
}

void ranking_sizes(const struct ranking *ranking, const struct row *row,
		   uint64_t objects[MEMALLOC_SIZE_CLASSES])
{
	const struct site *site = ranking_first_site(ranking, row);

	memset(objects, 0, MEMALLOC_SIZE_CLASSES * sizeof(*objects));
	for (; site; site = ranking_next_site(ranking, site))
		objects[site->size_class] += site->counts.objects;
}

static int compare_freed(const void *left, const void *right)
{
	const struct freed *a = left, *b = right;

	if (a->stack->identity != b->stack->identity)
		return a->stack->identity < b->stack->identity ? -1 : 1;
	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	return (a->by->id > b->by->id) - (a->by->id < b->by->id);
}

void freers_build(struct freers *freers, const struct profile *profile)
{
	size_t count = profile->freed_count;

	*freers = (struct freers){ alloc_zeroed(count, sizeof(struct freed)),
				   count };
	for (size_t i = 0; i < count; i++)
		freers->sorted[i] = profile->freed[i];
	qsort(freers->sorted, count, sizeof(struct freed), compare_freed);
	while (count--)
		map_set(&freers->first, freers->sorted[count].stack->identity,
			count);
}

size_t freers_of(const struct freers *freers, const struct stack *stack,
		 const struct freed **found)
{
	size_t first = map_get(&freers->first, stack->identity), end = first;

	while (end < freers->count &&
	       freers->sorted[end].stack->identity == stack->identity)
		end++;
	*found = end > first ? &freers->sorted[first] : NULL;
	return end - first;
}

void freers_free(struct freers *freers)
{
	free(freers->sorted);
	map_clear(&freers->first);
}
