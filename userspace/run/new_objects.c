// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tracks for a while, and picks some of the objects that are left.
 */
#include "run/new_objects.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/limits.h"
#include "host/settle.h"
#include "kernel/addresses.h"
#include "kernel/source.h"
#include "output/progress.h"

#define RECORDS_MAX (1 << 20)
#define PER_STACK 16
#define NEW_OBJECTS_MAX 4000

static int show_progress(void *context)
{
	progress_show("Tracking new allocations. Ctrl+C ends early.");
	return 0;
}

static const struct stack *stack_of(const struct profile *profile,
				    const struct memalloc_live_record *record)
{
	const struct site *site = profile_find_site(profile, record->site);

	return site && site->counts.objects && site->class != CLASS_BACKING ?
		       site->stack :
		       NULL;
}

static void pick(struct new_objects *new_objects, const struct profile *profile,
		 const struct memalloc_live_record *records, size_t count)
{
	struct draw *draws = alloc_zeroed(profile->stack_count, sizeof(*draws));

	for (size_t i = 0; i < count; i++) {
		const struct stack *stack = stack_of(profile, &records[i]);

		if (stack)
			draws[stack->index].population++;
	}
	for (size_t i = 0; i < profile->stack_count; i++)
		draw_start(&draws[i], draws[i].population, PER_STACK);
	for (size_t i = 0; i < count && new_objects->count < NEW_OBJECTS_MAX;
	     i++) {
		const struct stack *stack = stack_of(profile, &records[i]);
		struct draw *draw = stack ? &draws[stack->index] : NULL;

		if (draw && draw_pass(draw, 1))
			*ARRAY_APPEND(new_objects->items,
				      new_objects->count) = (struct sample){
				{ .start = records[i].address },
				stack,
				(double)draw->population / (double)draw->parts
			};
	}
	free(draws);
}

int new_objects_gather(struct new_objects *new_objects, struct run *run)
{
	struct memalloc_live_record *records;
	size_t room, count;

	run->source = kernel_source_open(&run->options.tracking);
	if (!run->source ||
	    run_loop(run, run_deadline(run), MS_PER_SECOND, show_progress,
		     NULL) ||
	    run->source->ops->stop(run->source))
		return -1;
	settle_rcu();
	room = limits_update() / sizeof(*records);
	records = addresses_read_records(MIN(room, RECORDS_MAX), &count);
	if (!records ||
	    run->source->ops->read(run->source, run->profile, false)) {
		free(records);
		return -1;
	}
	pick(new_objects, run->profile, records, count);
	free(records);
	run_end(run);
	return 0;
}

void new_objects_join(struct new_objects *new_objects,
		      struct sampling *sampling, struct address_map *map)
{
	for (size_t i = 0; i < new_objects->count; i++) {
		struct sample sample = new_objects->items[i];

		sample.loc = address_map_locate(map, sample.loc.start);
		if (sampling->count &&
		    sample.loc.kind == sampling->items->loc.kind)
			*ARRAY_APPEND(sampling->items, sampling->count) =
				sample;
	}
	free(new_objects->items);
	*new_objects = (struct new_objects){};
}
