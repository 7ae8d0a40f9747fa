// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out a row's fields, and which of them it has.
 */
#include "model/fields.h"

#include "model/heap_facts.h"
#include "model/trend.h"

/* clang-format off */
#define KEY(name) .key = (name),
#define TREND_KEY(name) .key = (name), .is_in_trend = true,
#define TEXT(name, condition) .label = (name), .shown = IF_##condition,
#define PAGE(heading)
#define TABLE(key)

#define NAMES_OF(unit)							\
	((unit) == UNIT_VERDICT ? verdict_names :			\
	 (unit) == UNIT_CONFIDENCE ? confidence_names : NULL)
#define DERIVED(member, type, column, merge, unit, condition, meaning, ...) \
	{ COLUMN(figures, member, NAMES_OF(UNIT_##unit)), UNIT_##unit,	\
	  IF_##condition, __VA_ARGS__ },
#define COUNT(member, ...) DERIVED(counts.member, __VA_ARGS__)
#define TREND(member, ...) DERIVED(trend.member, __VA_ARGS__)
/* clang-format on */

const struct report_field report_fields[] = {
#include "model/fields.def"
	{},
};

struct figures figures_of(const struct profile *profile, const struct row *row)
{
	struct figures figures = { .counts = row->counts };
	struct trend *trend = &figures.trend;
	bool *holds = figures.holds;

	if (row->stack) {
		*trend = row->stack->trend;
		holds[IF_MEASURED] = trend->verdict != VERDICT_NONE;
		trend->verdict = trend_verdict(row);
	}
	/*
	 * A scan has proved the leak, so the confidence and the reason from its growth
	 * no longer apply.
	 */
	if (trend->verdict == VERDICT_LOST) {
		trend->confidence = CONFIDENCE_NONE;
		trend->reason = NULL;
	}
	figures.error_bytes = counts_error_bytes(&row->counts);
	figures.rate = trend_rate(trend);

	holds[IF_ALWAYS] = true;
	holds[IF_SAMPLED] = profile->sampled;
	holds[IF_AGED] = profile->has_ages && row->counts.objects;
	holds[IF_HEAP] = profile->heap.count;
	holds[IF_UNFILTERED_HEAP] = heap_facts_has_temporaries(profile);
	holds[IF_BLOCKS] = row->allocators & 1U << ALLOCATOR_HEAP;
	holds[IF_SCANNED] = profile->scan.count;
	holds[IF_PROBABLE] = row->counts.probable_objects;
	holds[IF_DOUBTFUL] = row->counts.doubtful_objects;
	holds[IF_JUDGED] = trend->verdict != VERDICT_NONE;
	holds[IF_BY_RUNS] = trend->objects_per_run > 0;
	holds[IF_BY_TIME] = !holds[IF_BY_RUNS];
	holds[IF_SUSPECT] = trend->confidence;
	holds[IF_FINDING] = trend->finding;
	return figures;
}
