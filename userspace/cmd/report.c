// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc report: one moment of a recording, or of live tracking, in a format.
 */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "options/moment.h"
#include "output/text.h"
#include "output/text_origin.h"
#include "run/stacks.h"
#include "store/recording.h"

#define TOP_UNSET UINT64_MAX
#define FORMAT_UNSET FORMAT_COUNT
#define PROMETHEUS_TOP 20
/* How long to track when nobody else does, and the user did not say. */
#define DEFAULT_SECONDS 5

#define FIELD(name) offsetof(struct request, name)

struct request {
	struct run run;
	struct moment moment;
	uint64_t top;
	/* NULL for a live report. */
	const char *package;
	struct origin origin;
	/* Only the page shows one. */
	struct history history;
};

static const struct option_spec specs[] = {
	{ 0, "format", "FORMAT",
	  "text, json, folded, pprof, prometheus or html", option_format,
	  FIELD(run.options.sink.format) },
	{ 'o', "output", "FILE", "write here; its suffix can name the format",
	  option_text, FIELD(run.options.sink.output) },
	{ 0, "at", "TIME", "the interval nearest 90s, 2h, '2026-01-31 15:40'",
	  option_moment, FIELD(moment) },
	{ 't', "top", "N", "rows of text (5), labels for Prometheus (20)",
	  option_number, FIELD(top), 0, UINT32_MAX },
	{ 0, "by", "OWNER",
	  "text by module, cache, cgroup, command or allocator",
	  option_grouping, FIELD(run.options.grouping) },
	{ 'd', "duration", "SEC", "live: track for this long first",
	  option_seconds, FIELD(run.options.duration_s), 1 },
	{ 0, "kernel", NULL, "with --pid: the kernel memory that it causes",
	  option_flag, FIELD(run.options.kernel) },
	{},
};

static const char usage[] =
	"Usage: memalloc report [OPTION...] [PACKAGE]\n"
	"Write the outstanding memory of a recording or, without one, of the\n"
	"tracking under way. Of the filters, only --module applies to a recording.\n";

static bool needs_tracking(const struct run_options *options)
{
	for (const struct setting *s = settings; s->key; s++) {
		if (tracking_has(&options->tracking, s) &&
		    strcmp(s->key, "module") != 0)
			return true;
	}
	return options->duration_s || options->kernel;
}

static int check_request(const struct request *request, char **operands)
{
	const struct run_options *options = &request->run.options;
	enum format_id format = options->sink.format;

	if (operands[0] && operands[1])
		return log_error(
			"report takes one recording; memalloc diff takes two");
	if (request->package && needs_tracking(options))
		return log_error(
			"a recording cannot be tracked anew; of the tracking options, it takes only --module");
	if (!request->package && request->moment.kind != MOMENT_LAST)
		return log_error("--at needs a recording");
	if (format != FORMAT_TEXT && options->grouping != BY_STACK)
		return log_error(
			"--by is for --format text; json has every owner");
	if (format == FORMAT_PPROF && !options->sink.output &&
	    isatty(STDOUT_FILENO))
		return log_error(
			"pprof's format is binary; name a file with -o");
	return format == FORMAT_HTML ? html_check() : 0;
}

/* These formats have no place where a person would see it. */
static void warn_of_losses(const struct profile *profile)
{
	if (profile_lost_events(profile))
		log_warning("%" PRIu64 " events were lost%s",
			    profile_lost_events(profile),
			    profile_is_lower_bound(profile) ?
				    ", so the figures are lower bounds" :
				    "");
	if (profile->blind_spots.count)
		log_warning("blind spots: %zu; the text report names them",
			    profile->blind_spots.count);
}

static int write_report(const struct request *request)
{
	const struct run *run = &request->run;
	struct report report = { run->profile, &request->origin,
				 &request->history };
	enum format_id format = run->options.sink.format;
	bool unset = request->top == TOP_UNSET;
	FILE *out = run->sink.out;

	if (format == FORMAT_FOLDED || format == FORMAT_PPROF)
		warn_of_losses(run->profile);
	if (format != FORMAT_TEXT) {
		report.top = unset ? PROMETHEUS_TOP : request->top ?: SIZE_MAX;
		return formats[format].write(out, &report);
	}
	text_origin(out, request->package ? "Recording" : "Live", run->profile,
		    &request->origin);
	text_heading(out, run->profile, request->origin.interval);
	text_report(out, run->profile, run->options.grouping,
		    unset ? RUN_DEFAULT_TOP : request->top);
	return 0;
}

static struct history *wanted_history(struct request *request)
{
	return request->run.options.sink.format == FORMAT_HTML ?
		       &request->history :
		       NULL;
}

static int load(struct request *request, char **operands)
{
	struct run *run = &request->run;
	struct selection selection = { request->moment,
				       run->options.tracking.module };

	run->profile = profile_new();
	if (sink_open(&run->sink, &run->options.sink, "report", operands))
		return -1;
	return recording_load(request->package, selection, run->profile,
			      &request->origin, wanted_history(request));
}

/* Tracking that began before this command has something to show at once. */
static int choose_duration(struct run *run, uint64_t opened_ms)
{
	if (run_read(run, false))
		return -1;
	if (run->profile->elapsed_ms > units_monotonic_ms() - opened_ms)
		return 0;
	run->options.duration_s = DEFAULT_SECONDS;
	log_warning(
		"nothing was being tracked, so tracking for %d s; -d sets the time",
		DEFAULT_SECONDS);
	return 0;
}

static int take_reading(void *context)
{
	struct request *request = context;
	struct run *run = &request->run;

	if (run_read(run, false))
		return -1;
	if (wanted_history(request))
		history_add(&request->history, run->profile, NULL,
			    run->is_last);
	return 0;
}

static int watch(struct request *request)
{
	uint64_t opened_ms = units_monotonic_ms();
	struct run *run = &request->run;

	request->origin = (struct origin){
		.command = "report",
		.version = MEMALLOC_VERSION,
		.start_ms = units_wall_clock_ms(),
		.interval = 1,
		.complete = true,
	};
	if (run_track(run, "report", NULL) ||
	    (!run->options.duration_s && choose_duration(run, opened_ms)))
		return -1;
	/* Only a history needs the readings on the way. */
	return run_loop(run, run->options.duration_s ? run_deadline(run) : 0,
			wanted_history(request) ? MS_PER_SECOND : 0,
			take_reading, request);
}

int cmd_report(int argc, char **argv)
{
	struct request request = { .top = TOP_UNSET };
	struct run_options *options = &request.run.options;
	const struct option_group groups[] = {
		{ specs, &request },
		{ pid_options, &options->tracking },
		{ tracking_options(), &options->tracking },
		{},
	};
	const struct command_line line = { "report", usage, groups, true };
	char **operands;
	bool failed;

	options->sink.format = FORMAT_UNSET;
	operands = options_parse(&line, argc, argv);
	if (!operands)
		return STATUS_ERROR;
	request.package = operands[0];
	if (options->sink.format == FORMAT_UNSET)
		options->sink.format = format_of_file(options->sink.output);
	failed = check_request(&request, operands) ||
		 (request.package ? load(&request, operands) :
				    watch(&request)) ||
		 write_report(&request);
	history_free(&request.history);
	return run_close(&request.run, failed ? STATUS_ERROR : STATUS_OK);
}
