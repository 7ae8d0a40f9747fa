// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds a run's readings and the sizes in /proc to a watch, and keeps its verdicts.
 */
#include "run/observer.h"

#include <string.h>
#include <sys/prctl.h>

#include "base/alloc.h"
#include "base/units.h"
#include "store/evidence.h"
#include "store/schema.h"

void observer_init(struct observer *observer, uint64_t duration_ms,
		   uint64_t step_ms)
{
	*observer = (struct observer){};
	watch_init(&observer->watch, duration_ms, step_ms);
	if (!prctl(PR_GET_NAME, observer->comm))
		observer->watch.own_comm = observer->comm;
}

void observer_free(struct observer *observer)
{
	ranking_free(&observer->ranking);
	judgement_free(&observer->judgement);
	watch_free(&observer->watch);
}

void observer_prepare(struct observer *observer, struct source *source)
{
	struct watch *watch = &observer->watch;
	uint64_t now_ms = units_monotonic_ms();

	watch_prepare(watch,
		      observer->read_elapsed_ms + now_ms - observer->read_ms);
	observer->read_ms = now_ms;
	/* Everything that the first reading finds belongs to cohort 0. */
	source->cohort_start_ms = watch->has_begun ? watch->start_ms :
						     UINT64_MAX;
	source->cohort_ms = watch->is.step_ms;
}

int observer_add(struct observer *observer, const struct run *run,
		 bool with_gauges)
{
	const struct profile *profile = run->profile;
	struct watch *watch = &observer->watch;

	observer->read_elapsed_ms = profile->elapsed_ms;
	watch->is.missed_frees = run->source->missed_frees;
	watch_add(watch, profile);
	if (!with_gauges)
		return 0;
	if (run->descendants.awaited)
		gauges_read_process(&observer->gauges, watch,
				    run->is_heap ? profile : NULL,
				    run->descendants.awaited);
	return run->is_heap ?
		       0 :
		       gauges_read_kernel(&observer->gauges, watch, profile);
}

void observer_judge(struct observer *observer, const struct profile *profile)
{
	judgement_make(&observer->judgement, &observer->watch, judgement_rules);
	judgement_rank(&observer->judgement, &observer->ranking, profile);
}

void observer_attach_evidence(const struct observer *observer, struct run *run)
{
	char *text = run->sink.recorder ? evidence_text(&observer->watch) :
					  NULL;

	if (text && strlen(text) <= LIMIT_ATTACHMENT_BYTES)
		recorder_attach(run->sink.recorder, EVIDENCE_NAME, text);
	free(text);
}

uint64_t observer_step_end_ms(const struct observer *observer)
{
	const struct watch *watch = &observer->watch;

	return observer->read_ms + watch->is.step_ms -
	       watch->is.duration_ms % watch->is.step_ms;
}
