// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums a profile's sites by stack or by owner, and sorts them.
 */
#include "model/ranking.h"

#include <string.h>

#include "base/alloc.h"

static const char no_owner[] = "(none)";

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

static void add_site(struct ranking *ranking, struct map *row_map,
		     const struct site *site)
{
	const char *name =
		owner_name(ranking->profile, site, ranking->grouping);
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
	ranking->next_site[site->index] = row->first_site;
	row->first_site = site->index;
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

static bool is_live(const struct counts *counts)
{
	return counts->bytes || counts->objects;
}

void ranking_build(struct ranking *ranking, const struct profile *profile,
		   enum grouping grouping)
{
	struct map row_map = {};

	*ranking = (struct ranking){
		.profile = profile,
		.grouping = grouping,
		.next_site =
			alloc_zeroed(profile->site_count, sizeof(uint32_t)),
	};
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		if (site->class == CLASS_BACKING)
			counts_add(&ranking->backing, &site->counts);
		else if (is_live(&site->counts) || site->counts.allocs)
			add_site(ranking, &row_map, site);
	}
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

static const char *holder_of(const struct site *site, enum grouping grouping)
{
	return grouping == BY_COMMAND ? site->comm : site->cgroup;
}

/* Boyer and Moore's vote finds the only one that can have a majority. */
const char *ranking_main_holder(const struct ranking *ranking,
				const struct row *row, enum grouping grouping)
{
	const struct site *first = ranking_first_site(ranking, row), *site;
	const char *holder = NULL;
	uint64_t lead = 0, held = 0;

	for (site = first; site; site = ranking_next_site(ranking, site)) {
		uint64_t bytes = site->counts.bytes;

		if (holder_of(site, grouping) == holder) {
			lead += bytes;
		} else if (bytes <= lead) {
			lead -= bytes;
		} else {
			holder = holder_of(site, grouping);
			lead = bytes - lead;
		}
	}
	for (site = first; site; site = ranking_next_site(ranking, site))
		held += holder_of(site, grouping) == holder ?
				site->counts.bytes :
				0;
	return held > row->counts.bytes / 2 ? holder : NULL;
}

void ranking_sizes(const struct ranking *ranking, const struct row *row,
		   uint64_t objects[MEMALLOC_SIZE_CLASSES])
{
	const struct site *site = ranking_first_site(ranking, row);

	memset(objects, 0, MEMALLOC_SIZE_CLASSES * sizeof(*objects));
	for (; site; site = ranking_next_site(ranking, site))
		objects[site->size_class] += site->counts.objects;
}
