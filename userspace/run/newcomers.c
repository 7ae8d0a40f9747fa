// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tracks for a while, and picks some of the objects that are left.
 */
#include "run/newcomers.h"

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
#define NEWCOMERS_MAX 4000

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

static void pick(struct newcomers *newcomers, const struct profile *profile,
		 const struct memalloc_live_record *records, size_t count)
{
	struct {
		uint64_t all, seen;
	} *tallies = alloc_zeroed(profile->stack_count, sizeof(*tallies));

	for (size_t i = 0; i < count; i++) {
		const struct stack *stack = stack_of(profile, &records[i]);

		if (stack)
			tallies[stack->index].all++;
	}
	for (size_t i = 0; i < count && newcomers->count < NEWCOMERS_MAX; i++) {
		const struct stack *stack = stack_of(profile, &records[i]);
		uint64_t one_in =
			stack ? tallies[stack->index].all / PER_STACK + 1 : 0;

		if (stack && !(tallies[stack->index].seen++ % one_in))
			*ARRAY_APPEND(newcomers->items, newcomers->count) =
				(struct sample){ { .start =
							   records[i].address },
						 stack,
						 (double)one_in };
	}
	free(tallies);
}

int newcomers_gather(struct newcomers *newcomers, struct run *run)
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
	pick(newcomers, run->profile, records, count);
	free(records);
	run_end(run);
	return 0;
}

void newcomers_join(struct newcomers *newcomers, struct sampling *sampling,
		    struct atlas *atlas)
{
	for (size_t i = 0; i < newcomers->count; i++) {
		struct sample sample = newcomers->items[i];

		sample.spot = atlas_locate(atlas, sample.spot.start);
		if (sampling->count &&
		    sample.spot.kind == sampling->items->spot.kind)
			*ARRAY_APPEND(sampling->items, sampling->count) =
				sample;
	}
	free(newcomers->items);
	*newcomers = (struct newcomers){};
}
