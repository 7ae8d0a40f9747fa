// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The main command: a report of the largest stacks at every interval.
 */
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "output/text.h"
#include "run/stacks.h"

#define FIELD(name) offsetof(struct top, name)

struct top {
	struct run run;
	uint64_t interval_ms;
	unsigned int reports;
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
	  FIELD(run.options.duration_ms), 1 },
	{ 'i', "interval", "SEC", "time between reports, 1 to 60 (1)",
	  option_seconds, FIELD(interval_ms), 1, 60 },
	{},
};

static const struct option_spec last_options[] = {
	{ 0, "no-user-pages", NULL, "leave out page cache and anonymous pages",
	  option_flag, FIELD(run.options.tracking.no_user_pages) },
	{ 'V', "version", NULL, "show the version", print_version },
	{},
};

static int report(void *context)
{
	struct top *top = context;
	struct run *run = &top->run;
	const struct run_options *options = &run->options;
	FILE *out = run->sink.out;

	if (run_read(run, false))
		return -1;
	if (top->reports++)
		fputc('\n', out);
	text_heading(out, run->profile, top->reports);
	/*
	 * Look for debug files only for the last report. The search allocates kernel
	 * memory, which later reports would show.
	 */
	text_report(out, run->profile,
		    (struct text_view){ options->grouping, options->order,
					options->top,
					run->is_last || options->source_lines ?
						run_lines(run) :
						NULL });
	if (run_publish(run))
		return -1;
	run->is_last |= run->sink.pipe_closed &&
			!options->ignores_closed_stdout;
	return 0;
}

static int track(struct top *top, char **workload)
{
	uint64_t duration_ms = top->run.options.duration_ms;
	struct run *run = &top->run;

	if (duration_ms && top->interval_ms > duration_ms)
		return log_error(
			"--interval (%g s) must not be above --duration (%g s)",
			(double)top->interval_ms / MS_PER_SECOND,
			(double)duration_ms / MS_PER_SECOND);
	if (run_refuse_holders(run->options.grouping) ||
	    run_track(run, "top", workload))
		return -1;
	fprintf(run->sink.out, "Attaching to %s, Ctrl+C to quit.\n",
		run->source->subject);
	/* Do not replace an existing output file until there is a report for it. */
	if (sink_flush(&run->sink, false))
		return -1;
	return run_loop(run, run_deadline(run), top->interval_ms, report, top);
}

int cmd_top(int argc, char **argv, const char *usage)
{
	struct top top = { .run.options.sink.echoes = true,
			   .run.shortage.can_sample = true,
			   .interval_ms = MS_PER_SECOND };
	struct run_options *options = &top.run.options;
	const struct option_group groups[] = {
		{ time_options, &top },
		{ run_output_options, options },
		{ pid_options, &options->tracking },
		{ run_subject_options, options },
		{ run_frees_options, options },
		{ run_grouping_options, options },
		{ run_heap_options, options },
		{ run_order_options, options },
		{ tracking_options(), &options->tracking },
		{ last_options, &top },
		{},
	};
	const struct command_line line = { .usage = usage, .groups = groups };
	char **workload = options_parse(&line, argc, argv);
	bool failed = !workload || track(&top, workload);

	return run_close(&top.run, failed ? STATUS_ERROR : STATUS_OK);
}
