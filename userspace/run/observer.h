/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds a run's readings and the sizes in /proc to a watch, and keeps its verdicts.
 */
#ifndef RUN_OBSERVER_H
#define RUN_OBSERVER_H

#include "host/gauges.h"
#include "model/judgement.h"
#include "run/run.h"

struct observer {
	struct watch watch;
	struct gauges gauges;
	/* The verdicts on the latest reading. observer_judge() sets them. */
	struct judgement judgement;
	struct ranking ranking;
	/* Private. */
	uint64_t read_ms, read_elapsed_ms;
	char comm[16];
};

/* As watch_init(). */
void observer_init(struct observer *observer, uint64_t duration_ms,
		   uint64_t step_ms);
void observer_free(struct observer *observer);

/*
 * Call it before each reading. It tells the source which age groups (cohorts) the watch
 * needs.
 */
void observer_prepare(struct observer *observer, struct source *source);

/* Add that reading. With @with_gauges, add what /proc says too. */
int observer_add(struct observer *observer, const struct run *run,
		 bool with_gauges);

void observer_judge(struct observer *observer, const struct profile *profile);

/* Store the watch's evidence in the run's package, if there is one. */
void observer_attach_evidence(const struct observer *observer, struct run *run);

/* When the present step ends, by units_monotonic_ms(). */
uint64_t observer_step_end_ms(const struct observer *observer);

#endif /* RUN_OBSERVER_H */
