// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The main command: a report of the largest stacks at every interval.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "output/text.h"
#include "run/run.h"

#define FIELD(name) offsetof(struct top_options, name)

struct top_options {
	struct run_options run;
	uint64_t duration_s;
	uint64_t interval_s;
};

static int print_version(const struct option_spec *spec, const char *text,
			 void *field)
{
	puts(MEMALLOC_NAME " " MEMALLOC_VERSION);
	exit(STATUS_OK);
}

static const struct option_spec time_options[] = {
	{ 'd', "duration", "SEC",
	  "stop after this long (until the end or Ctrl+C)", option_seconds,
	  FIELD(duration_s), 1 },
	{ 'i', "interval", "SEC", "time between reports, 1 to 60 (1)",
	  option_seconds, FIELD(interval_s), 1, 60 },
	{},
};

static const struct option_spec last_options[] = {
	{ 0, "no-user-pages", NULL, "leave out page cache and anonymous pages",
	  option_flag, FIELD(run.tracking.no_user_pages) },
	{ 'V', "version", NULL, "show the version", print_version },
	{},
};

static int report(struct run *run, unsigned int number)
{
	const struct run_options *options = &run->options;
	struct ranking ranking;

	if (run_read(run, false))
		return -1;
	if (options->source_lines) {
		ranking_build(&ranking, run->profile, BY_STACK);
		run_add_lines(run, &ranking, options->top);
		ranking_free(&ranking);
	}
	if (number > 1)
		fputc('\n', run->text);
	text_heading(run->text, run->profile, number);
	text_report(run->text, run->profile, options->grouping, options->top);
	return run_print(run) ?: run_record(run);
}

static int report_until_the_end(struct run *run,
				const struct top_options *options)
{
	uint64_t interval_ms = options->interval_s * MS_PER_SECOND;
	uint64_t next_ms = units_monotonic_ms(), end_ms = WAIT_FOREVER;

	if (options->duration_s)
		end_ms = next_ms + options->duration_s * MS_PER_SECOND;

	for (unsigned int number = 1;; number++) {
		enum wake wake;

		/* Skip the times that a slow reader made us miss. */
		do
			next_ms += interval_ms;
		while (next_ms <= units_monotonic_ms());

		wake = run_wait(run, next_ms < end_ms ? next_ms : end_ms);
		if (wake == WAKE_ERROR || report(run, number))
			return -1;
		if (wake != WAKE_DEADLINE || next_ms >= end_ms ||
		    run->pipe_closed)
			return 0;
	}
}

static int track(struct run *run, const struct top_options *options)
{
	fprintf(run->text, "Attaching to %s, Ctrl+C to quit.\n",
		run->source->subject);
	if (run_print(run) || run_release(run) ||
	    report_until_the_end(run, options))
		return -1;
	if (workload_poll(&run->workload) && workload_wait(&run->workload))
		log_warning("%s ended with status %d", run->workload.argv[0],
			    workload_wait(&run->workload));
	return 0;
}

int cmd_top(int argc, char **argv, const char *usage)
{
	struct top_options options = { .interval_s = 1 };
	const struct option_group groups[] = {
		{ time_options, &options },
		{ run_output_options, &options.run },
		{ pid_options, &options.run.tracking },
		{ run_subject_options, &options.run },
		{ tracking_options(), &options.run.tracking },
		{ last_options, &options },
		{},
	};
	const struct command_line line = { .usage = usage, .groups = groups };
	char **workload = options_parse(&line, argc, argv);
	struct run run;

	if (!workload)
		return STATUS_ERROR;
	if (options.duration_s && options.interval_s > options.duration_s) {
		log_error("--interval (%" PRIu64
			  " s) must not be above --duration (%" PRIu64 " s)",
			  options.interval_s, options.duration_s);
		return STATUS_ERROR;
	}
	options.run.has_duration = options.duration_s;
	if (run_open(&run, "top", &options.run, workload) ||
	    track(&run, &options))
		return run_close(&run, STATUS_ERROR);
	return run_close(&run, STATUS_OK);
}
