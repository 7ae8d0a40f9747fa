// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stale word can lead to a lost object, so a stack that has many of those is given
 * no holder.
 */
#include "run/blame.h"

#include "kernel/addresses.h"
#include "model/trend.h"

/* Without a scan, a stack has no holder if nothing leads to this share of it. */
#define LOST_SHARE_MAX 0.1
#define SHOWN_MAX 64
/* A sum by holder leaves out the smallest stacks, up to one byte in so many. */
#define UNTRACED_ONE_IN 200

static void choose(struct keepers *keepers, const struct row *row)
{
	for (size_t i = 0; i < keepers->count; i++) {
		if (keepers->stacks[i].identity == row->stack->identity)
			return;
	}
	if (row->counts.objects && keepers->count < KEEPERS_STACKS_MAX)
		keepers->stacks[keepers->count++].identity =
			row->stack->identity;
}

void blame_choose(struct keepers *keepers, const struct run *run,
		  const struct ranking *ranking, size_t traced)
{
	struct ranking by_size;
	uint64_t left;

	for (size_t i = 0; i < ranking->row_count && keepers->count < SHOWN_MAX;
	     i++) {
		if (i < traced || ranking->rows[i].stack->trend.confidence)
			choose(keepers, &ranking->rows[i]);
	}
	if (run->options.grouping != BY_HOLDER)
		return;
	ranking_build(&by_size, run->profile, BY_IDENTITY);
	left = by_size.total.bytes;
	for (size_t i = 0; i < by_size.row_count &&
			   left > by_size.total.bytes / UNTRACED_ONE_IN;
	     i++) {
		choose(keepers, &by_size.rows[i]);
		left -= by_size.rows[i].counts.bytes;
	}
	ranking_free(&by_size);
}

static const struct group *group_of(const struct keepers *keepers,
				    const struct row *row)
{
	for (size_t i = 0; i < keepers->count; i++) {
		if (keepers->stacks[i].identity == row->stack->identity)
			return &keepers->groups[i];
	}
	return NULL;
}

/* A scan has found something that leads to each sample, though the search has not. */
static const char *way_of(const struct group *group)
{
	for (size_t i = 0; i < group->way_count; i++) {
		if (!way_begins(group->ways[i].way, HELD_BY_NOTHING))
			return group->ways[i].way;
	}
	return group->way_count ? HELD_BY_UNKNOWN : NULL;
}

static void assign(const struct group *group, const struct row *row,
		   struct profile *profile, struct trend *trend)
{
	uint64_t lost = row->counts.lost_objects + row->counts.probable_objects;
	/* The samples are of the objects that are not lost. */
	double held = 1 - (double)lost / (double)row->counts.objects;

	trend->held_by = lost ? HELD_BY_NOTHING : NULL;
	if (!group || !group->way_count || held <= 0.5 ||
	    (!profile->scan.count && group->lost_share >= LOST_SHARE_MAX))
		return;
	trend->held_by = way_of(group);
	trend->holder = group->summary;
	for (size_t i = 0; i < group->holder_count; i++)
		*ARRAY_APPEND(profile->held, profile->held_count) =
			(struct held_share){ row->stack, group->holders[i].way,
					     held * group->holders[i].share };
}

void blame_assign(const struct keepers *keepers, const struct ranking *ranking,
		  struct profile *profile)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		struct trend trend = row->stack->trend;

		if (!row->counts.objects)
			continue;
		assign(group_of(keepers, row), row, profile, &trend);
		trend_assign(ranking, row, &trend);
	}
}

int blame_trace(struct keepers *keepers, struct machine *machine,
		const struct ranking *ranking, struct profile *profile)
{
	struct memory *memory = &machine->memory;
	struct memalloc_live_record *records;
	struct atlas atlas = {};
	uint64_t needed, spare;
	struct index index;
	size_t count;
	int err;

	if (addresses_count_records(&count) || addresses_read_layout(memory))
		return -1;
	if (!machine_make_room(machine, 2 * count * sizeof(*records), &needed,
			       &spare))
		return 0;
	records = addresses_read_records(ADDRESSES_RECORDS_MAX, &count);
	if (!records)
		return -1;
	keepers_draw(keepers, profile, memory, records, count);
	free(records);
	machine_find_names(machine);
	index_open(&index, memory->index_bytes);
	err = machine_survey(machine, &atlas, profile);
	if (!err)
		keepers_trace(keepers, &atlas, &index, &(struct dangling){},
			      &(struct targets){});
	if (!err && !memory->was_interrupted)
		blame_assign(keepers, ranking, profile);
	index_close(&index);
	machine_end_survey(machine, &atlas);
	return err;
}
