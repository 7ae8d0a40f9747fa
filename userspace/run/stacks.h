/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A run that tracks stacks, of the kernel or of a heap, into run->profile.
 */
#ifndef RUN_STACKS_H
#define RUN_STACKS_H

#include "options/options.h"
#include "run/run.h"

#define RUN_DEFAULT_TOP 5

/* Each table is parsed into a struct run_options. */
extern const struct option_spec run_output_options[];
extern const struct option_spec run_format_options[];
extern const struct option_spec run_subject_options[];
extern const struct option_spec run_frees_options[];
extern const struct option_spec run_grouping_options[];
extern const struct option_spec run_heap_options[];
extern const struct option_spec run_order_options[];

/* For a report that can have no holders: refuse --by holder. */
int run_refuse_holders(enum grouping grouping);

/* Refuse a --sort that does not go with --by or with sampling. */
int run_check_order(const struct run_options *options, bool is_sampled);

/* As run_open(), but check the options first, and start tracking. */
int run_track(struct run *run, const char *command, char **workload);

/* Bring run->profile up to date. */
int run_read(struct run *run, bool ages);

/* Before a verdict: refuse a --module that no reading has seen. */
int run_require_module(const struct run *run);

/* With --package, record the profile as it stands. */
int run_record(struct run *run);

/* Flush the report that was written, and record its profile. */
int run_publish(struct run *run);

/*
 * The same for a report with a verdict. With --format json, it prints JSON instead.
 * Returns the exit status.
 */
int run_publish_verdict(struct run *run, const char *command, int status);

/* The resolver of source lines; NULL if memory is short. */
struct lines *run_lines(struct run *run);

/* Record who frees for the first of these stacks, if the tracking allows. */
int run_follow_frees(struct run *run, struct stack *const *stacks,
		     size_t count);

#endif /* RUN_STACKS_H */
