// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits for whatever ends a measurement.
 */
#include "base/log.h"
#include "base/units.h"
#include "run/period.h"

int period_open(struct period *period, char *const *command, pid_t pid)
{
	*period = (struct period){};
	if (waiter_open(&period->waiter))
		return -1;
	period->waiter.watch_stdout = true;
	if ((*command && workload_fork(&period->workload, command)) ||
	    waiter_watch(&period->waiter, period->workload.pid ?: pid)) {
		period_close(period);
		return -1;
	}
	return 0;
}

int period_start(struct period *period, uint64_t duration_ms)
{
	period->start_ms = units_monotonic_ms();
	period->end_ms = duration_ms ? period->start_ms + duration_ms :
				       WAIT_FOREVER;
	return period->workload.pid ? workload_release(&period->workload) : 0;
}

static void warn_of_failure(struct workload *workload)
{
	int status = workload_wait(workload);

	if (status)
		log_warning("%s ended with status %d", workload->argv[0],
			    status);
}

int period_wait(struct period *period, uint64_t step_ms)
{
	uint64_t now_ms = units_monotonic_ms();
	bool is_last = now_ms >= period->end_ms ||
		       period->end_ms - now_ms <= step_ms;
	enum wake wake;

	wake = waiter_wait(&period->waiter,
			   is_last ? period->end_ms : now_ms + step_ms, -1);
	if (wake == WAKE_ERROR)
		return -1;
	if (wake == WAKE_EXIT && period->workload.pid)
		warn_of_failure(&period->workload);
	return wake == WAKE_DEADLINE && !is_last;
}

void period_close(struct period *period)
{
	workload_end(&period->workload);
	waiter_close(&period->waiter);
}
