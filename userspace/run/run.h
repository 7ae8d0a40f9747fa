/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the main command, leaks and check share: a source, perhaps a workload,
 * and the places where reports go.
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "base/outfile.h"
#include "model/ranking.h"
#include "model/source.h"
#include "options/options.h"
#include "run/descendants.h"
#include "run/waiter.h"
#include "run/workload.h"

#define RUN_DEFAULT_TOP 5
/* The module records who frees for this many stacks. */
#define RUN_FOLLOWED_MAX 16

struct run_options {
	struct tracking tracking;
	uint64_t top;
	const char *output;
	/* The run has a limit in time, so waiting for descendants is safe. */
	bool has_duration;
	bool package;
	bool addresses;
	bool source_lines;
	/* With a process: the kernel memory that it causes, not its heap. */
	bool kernel;
	enum grouping grouping;
	/* A function's name, or "all". */
	const char *frees_of;
};

/* The target of both is a struct run_options. */
extern const struct option_spec run_output_options[];
extern const struct option_spec run_subject_options[];

struct run {
	struct run_options options;
	struct waiter waiter;
	struct workload workload;
	struct descendants descendants;
	struct source *source;
	bool is_heap;
	struct profile *profile;
	struct outfile file;
	struct recorder *recorder;
	struct kernel_lines *lines;
	/* The present value of the setting frees_of. */
	char followed[RUN_FOLLOWED_MAX * 11];
	/* A report is written here, and run_print() passes it on whole. */
	FILE *text;
	char *text_buffer;
	size_t text_length;
	bool pipe_closed;
};

/*
 * Check the options, open the outputs and start tracking. A workload, if the
 * list is not empty, is then held. Call run_close() after a failure too.
 */
int run_open(struct run *run, const char *command,
	     const struct run_options *options, char **workload);

/* Let the workload run, if there is one. */
int run_release(struct run *run);

/* As waiter_wait(), serving the source meanwhile. */
enum wake run_wait(struct run *run, uint64_t deadline_ms);

/* Bring run->profile up to date. */
int run_read(struct run *run, bool ages);

/* With --package, record the profile as it stands. */
int run_record(struct run *run);

/* With --source, give the first rows' stacks their files and lines. */
void run_add_lines(struct run *run, const struct ranking *ranking, size_t rows);

/* Record who frees for the first of these stacks, if the tracking allows. */
int run_follow_frees(struct run *run, struct stack *const *stacks,
		     size_t count);

/* Send what was written to run->text to every output. */
int run_print(struct run *run);

/* End everything. Returns the status, or STATUS_ERROR if an output failed. */
int run_close(struct run *run, int status);

#endif /* RUN_RUN_H */
