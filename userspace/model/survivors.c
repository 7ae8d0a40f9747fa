// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorts the memory that outlives a repeated command by the batch of runs that
 * allocated it.
 */
#include "model/survivors.h"

#include "base/alloc.h"

/*
 * From this many batches up, one may be empty: a worker that runs late moves a
 * run's allocation into the next batch.
 */
#define BATCHES_TO_SPARE_ONE 8

struct survivor_counts {
	uint64_t bytes[SURVIVORS_BATCHES_MAX + 1];
	uint64_t objects[SURVIVORS_BATCHES_MAX + 1];
};

void survivors_note(struct survivors *survivors, unsigned int batch,
		    const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->live_count; i++) {
		const struct row *row = &ranking->rows[i];
		uint64_t identity = row->stack->identity;
		uint32_t at = map_get(&survivors->by_identity, identity);

		if (at == MAP_NONE) {
			at = survivors->stack_count;
			map_set(&survivors->by_identity, identity, at);
			ARRAY_APPEND(survivors->stacks, survivors->stack_count);
		}
		survivors->stacks[at].bytes[batch] = row->counts.bytes;
		survivors->stacks[at].objects[batch] = row->counts.objects;
	}
}

static enum finding find(unsigned int batches, unsigned int batch_count)
{
	unsigned int spared = batch_count >= BATCHES_TO_SPARE_ONE;

	if (batches + spared >= batch_count)
		return FINDING_LEAK;
	return 2 * batches >= batch_count ? FINDING_DOUBT : FINDING_CLEAN;
}

struct survival survivors_judge(const struct survivors *survivors,
				const struct row *row)
{
	uint32_t at = map_get(&survivors->by_identity, row->stack->identity);
	double runs = (double)survivors->run_count;
	const struct survivor_counts *left;
	struct survival survival = {};
	uint64_t bytes = 0;

	/* An object counted for an earlier batch may have been freed since. */
	if (at == MAP_NONE || !row->counts.objects)
		return survival;
	left = &survivors->stacks[at];
	for (unsigned int i = 1; i <= survivors->batch_count; i++) {
		if (left->bytes[i] <= left->bytes[i - 1] ||
		    left->objects[i] < left->objects[i - 1])
			continue;
		survival.batches++;
		survival.objects += left->objects[i] - left->objects[i - 1];
		bytes += left->bytes[i] - left->bytes[i - 1];
	}
	survival.finding = find(survival.batches, survivors->batch_count);
	survival.trend = (struct trend){
		.verdict = VERDICT_GROWING,
		.confidence = survival.finding == FINDING_LEAK ?
				      CONFIDENCE_HIGH :
				      CONFIDENCE_LOW,
		.events = survival.batches,
		.growth_bytes = (int64_t)bytes,
		.bytes_per_run = (double)bytes / runs,
		.objects_per_run = (double)survival.objects / runs,
		.share_freed = counts_share_freed(&row->counts),
		.oldest_ms = row->counts.oldest_ms,
	};
	return survival;
}

void survivors_clear(struct survivors *survivors)
{
	map_clear(&survivors->by_identity);
	free(survivors->stacks);
	survivors->stacks = NULL;
	survivors->stack_count = 0;
}
