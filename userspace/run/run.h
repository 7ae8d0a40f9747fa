/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The run of any command that measures: it starts, takes a step at intervals,
 * and ends at a time, at a signal or with a process, after one last step.
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "model/ranking.h"
#include "run/descendants.h"
#include "run/shortage.h"
#include "run/sink.h"
#include "run/workload.h"

/* The module records who frees for this many stacks. */
#define RUN_FOLLOWED_MAX 16

struct run_options {
	struct sink_options sink;
	struct tracking tracking;
	/* 0 is no limit. */
	uint64_t duration_ms;
	/* Go on when nobody reads standard output any more. */
	bool ignores_closed_stdout;
	/* The command reports the workload's exit status itself, so the run does not warn. */
	bool reports_workload_status;
	/* A shortage of memory does not turn status 0 into 3, since 0 is no verdict here. */
	bool ignores_shortage;

	/* The verdict covers pinned user pages, though the report hides the others. */
	bool judges_user_pages;

	/* The rest is for run/stacks.h. */
	uint64_t top;
	bool source_lines;
	/* With a process: the kernel memory that it causes, not its heap. */
	bool kernel;
	enum grouping grouping;
	enum order order;
	/* A function's name, or "all". */
	const char *frees_of;
};

/* It may change is_last and due_ms. Returns 0, or -1 to fail the run. */
typedef int run_step(void *context);

/* All zeroes but for the options, until it is opened. */
struct run {
	struct run_options options;
	struct sink sink;
	struct waiter waiter;
	struct workload workload;
	struct descendants descendants;
	struct shortage shortage;
	/* Optional. The run handles its events while it waits, and closes it at the end. */
	struct source *source;

	/* For a step: why it was called, and whether another follows. */
	enum wake wake;
	bool is_last;
	/* The workload or process has ended, and no descendant is awaited. */
	bool has_ended;
	/* When the next step is due, by units_monotonic_ms(). */
	uint64_t due_ms;

	/* The rest is for run/stacks.h. */
	bool is_heap;
	/* Optional: called just before the tracking begins. */
	run_step *prepare;
	void *prepare_context;
	struct profile *profile;
	struct lines *lines;
	bool has_seen_module;
	/* The blind spot of filters that this run did not ask for; or NULL. */
	char *foreign_filters;
	/* A verdict has been written, so the outputs are kept even after an error. */
	bool has_verdict;
	/* The present value of the setting frees_of. */
	char followed[RUN_FOLLOWED_MAX * 11];
};

/*
 * Open the outputs, and fork and hold the @workload, which may be NULL or empty.
 * Call it before the module is loaded, and run_close() after a failure too.
 */
int run_open(struct run *run, const char *command, char *const *workload);

/* When the run's duration would end, if it began now. */
uint64_t run_deadline(const struct run *run);

/*
 * Start the workload if it is held, and call @step every @interval_ms, until @end_ms at
 * the latest. With an interval of 0, the caller and @step set due_ms themselves.
 */
int run_loop(struct run *run, uint64_t end_ms, uint64_t interval_ms,
	     run_step *step, void *context);

/* As waiter_wait(), but it handles the source's events meanwhile. */
enum wake run_wait(struct run *run, uint64_t deadline_ms);

void run_end_tracking(struct run *run);

/* End the workload and the tracking, ahead of a report that may take long. */
void run_end(struct run *run);

/*
 * End everything. Returns the status; but STATUS_ERROR if an output failed, and
 * never STATUS_OK after a shortage of memory.
 */
int run_close(struct run *run, int status);

#endif /* RUN_RUN_H */
