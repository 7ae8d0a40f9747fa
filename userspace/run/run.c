// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The one loop of the commands that measure.
 */
#include "run/run.h"

#include "base/alloc.h"
#include "base/status.h"
#include "base/units.h"
#include "host/limits.h"
#include "output/progress.h"
#include "symbols/lines.h"

/*
 * Whether to go on after standard output has closed. A workload must not be ended by
 * that. A file or package is finished too, unless the run would then never end.
 */
static bool must_ignore_closed_stdout(const struct run *run)
{
	const struct run_options *options = &run->options;

	return run->workload.pid ||
	       ((options->sink.package || options->sink.output) &&
		(options->duration_ms || options->tracking.pid > 0));
}

int run_open(struct run *run, const char *command, char *const *workload)
{
	struct run_options *options = &run->options;

	run->due_ms = WAIT_FOREVER;
	run->shortage.operands = workload;
	shortage_open(&run->shortage);
	if (waiter_open(&run->waiter) ||
	    sink_open(&run->sink, &options->sink, command, NULL) ||
	    outfile_protect_program(&run->sink.file, workload) ||
	    (workload && *workload &&
	     workload_fork(&run->workload, workload,
			   sink_needs_stdout(&run->sink))))
		return -1;
	options->ignores_closed_stdout |= must_ignore_closed_stdout(run);
	run->waiter.watch_stdout = !options->ignores_closed_stdout;
	return waiter_watch(&run->waiter,
			    run->workload.pid ?: options->tracking.pid);
}

uint64_t run_deadline(const struct run *run)
{
	if (!run->options.duration_ms)
		return WAIT_FOREVER;
	return units_monotonic_ms() + run->options.duration_ms;
}

enum wake run_wait(struct run *run, uint64_t deadline_ms)
{
	struct source *source = run->source;
	bool serves = source && source->ops->service;

	for (;;) {
		enum wake wake = waiter_wait(&run->waiter, deadline_ms,
					     serves ? source->fd : -1);

		if (wake == WAKE_PIPE_CLOSED) {
			run->sink.pipe_closed = true;
			run->waiter.watch_stdout = false;
		}
		if (wake == WAKE_EXIT && source &&
		    descendants_await_next(&run->descendants, source,
					   &run->waiter))
			continue;
		run->has_ended |= wake == WAKE_EXIT;
		if (wake != WAKE_READABLE || !serves)
			return wake;
		if (source->ops->service(source))
			return WAKE_ERROR;
	}
}

static void warn_of_failure(struct workload *workload)
{
	if (workload->exec_error || !workload_poll(workload) ||
	    !workload_wait(workload))
		return;
	progress_clear();
	log_warning("%s ended with status %d", workload->argv[0],
		    workload_wait(workload));
}

int run_loop(struct run *run, uint64_t end_ms, uint64_t interval_ms,
	     run_step *step, void *context)
{
	if (run->workload.held &&
	    workload_release(&run->workload,
			     run->source ? run->source->variables : NULL))
		return -1;
	if (interval_ms)
		run->due_ms = units_monotonic_ms();
	do {
		/* Skip the times that a slow step made us miss. */
		while (interval_ms && run->due_ms <= units_monotonic_ms())
			run->due_ms += interval_ms;
		run->wake = run_wait(run, run->due_ms < end_ms ? run->due_ms :
								 end_ms);
		run->is_last = run->wake != WAKE_DEADLINE ||
			       units_monotonic_ms() >= end_ms;
		limits_update();
		if (run->wake == WAKE_ERROR || step(context))
			return -1;
	} while (!run->is_last);

	if (!run->options.reports_workload_status)
		warn_of_failure(&run->workload);
	/* Warn only once, though a command may run several loops. */
	run->options.reports_workload_status |= run->workload.ended;
	return 0;
}

void run_end_tracking(struct run *run)
{
	if (run->source)
		run->source->ops->close(run->source);
	run->source = NULL;
}

void run_end(struct run *run)
{
	workload_end(&run->workload);
	run_end_tracking(run);
}

static void record_ending(struct run *run, int status)
{
	struct workload *workload = &run->workload;
	char *text = alloc_printf("%d", status);

	recorder_attach(run->sink.recorder, ORIGIN_STATUS, text);
	free(text);
	if (run->sink.pipe_closed && !run->options.ignores_closed_stdout)
		text = alloc_string(
			"none; the run was cut short when its standard output closed");
	else if (!workload->pid)
		return;
	else if (!workload->was_stopped)
		text = workload_describe_end(workload->argv[0],
					     workload->wait_status);
	else
		text = alloc_printf("%s still ran, and memalloc stopped it",
				    workload->argv[0]);
	recorder_attach(run->sink.recorder, ORIGIN_ENDING, text);
	free(text);
}

int run_close(struct run *run, int status)
{
	bool has_no_result = status == STATUS_ERROR && !run->has_verdict;

	if (run->options.frees_of && !*run->followed && status != STATUS_ERROR)
		log_warning("no stack has a function named %s",
			    run->options.frees_of);
	if (shortage_close(&run->shortage) && status == STATUS_OK &&
	    !run->options.ignores_shortage)
		status = STATUS_INCONCLUSIVE;
	run_end(run);
	if (run->sink.recorder && !has_no_result)
		record_ending(run, status);
	if (sink_close(&run->sink, has_no_result))
		status = STATUS_ERROR;
	descendants_close(&run->descendants);
	free(run->foreign_filters);
	lines_close(run->lines);
	profile_free(run->profile);
	waiter_close(&run->waiter);
	return status;
}
