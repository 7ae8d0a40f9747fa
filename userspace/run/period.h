/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A measurement that lasts for a time, for a command, or until Ctrl+C.
 */
#ifndef RUN_PERIOD_H
#define RUN_PERIOD_H

#include "run/waiter.h"
#include "run/workload.h"

struct period {
	struct waiter waiter;
	struct workload workload;
	uint64_t start_ms;
	uint64_t end_ms;
};

/*
 * Get ready, before the module is loaded. The period will also end with the
 * command, if it is not empty, or else with the process, if it is not 0.
 */
int period_open(struct period *period, char *const *command, pid_t pid);

/* Start the clock and the command. A duration of 0 is no limit. */
int period_start(struct period *period, uint64_t duration_ms);

/* Sleep for at most step_ms. Returns 1 if the period goes on, 0, or -1. */
int period_wait(struct period *period, uint64_t step_ms);

/* End the command if it still runs. */
void period_close(struct period *period);

#endif /* RUN_PERIOD_H */
