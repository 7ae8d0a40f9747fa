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
#include "output/export.h"
#include "output/text.h"
#include "output/text_origin.h"
#include "run/destination.h"
#include "run/run.h"
#include "store/recording.h"

#define TOP_UNSET UINT64_MAX
#define PROMETHEUS_TOP 20
/* How long to track when nobody else does, and the user did not say. */
#define DEFAULT_SECONDS 5

#define FIELD(name) offsetof(struct request, name)

struct format {
	const char *name;
	const char *suffix;
	/* NULL for text. */
	int (*write)(FILE *out, const struct report *report);
	enum audience audience;
};

struct request {
	const struct format *format;
	const char *output;
	struct moment moment;
	uint64_t top;
	uint64_t seconds;
	struct run_options run;
	/* NULL for a live report. */
	const char *package;
};

static const struct format formats[] = {
	{ "text", ".txt" },
	{ "json", ".json", json_export },
	{ "folded", ".folded", folded_export, AUDIENCE_ALL },
	{ "pprof", ".pb.gz", pprof_export, AUDIENCE_ALL },
	{ "prometheus", ".prom", prometheus_export, AUDIENCE_ALL },
	{ "html", ".html", html_export },
};

static int option_format(const struct option_spec *spec, const char *text,
			 void *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(text, formats[i].name)) {
			*(const struct format **)field = &formats[i];
			return 0;
		}
	}
	return log_error(
		"--format takes text, json, folded, pprof, prometheus or html, not '%s'",
		text);
}

static const struct option_spec specs[] = {
	{ 0, "format", "FORMAT",
	  "text, json, folded, pprof, prometheus or html", option_format,
	  FIELD(format) },
	{ 'o', "output", "FILE", "write here; its suffix can name the format",
	  option_text, FIELD(output) },
	{ 0, "at", "TIME", "the interval nearest 90s, 2h, '2026-01-31 15:40'",
	  option_moment, FIELD(moment) },
	{ 't', "top", "N", "rows of text (5), labels for Prometheus (20)",
	  option_number, FIELD(top), 0, UINT32_MAX },
	{ 0, "by", "OWNER",
	  "text by module, cache, cgroup, command or allocator",
	  option_grouping, FIELD(run.grouping) },
	{ 'd', "duration", "SEC", "live: track for this long first",
	  option_seconds, FIELD(seconds), 1 },
	{ 0, "kernel", NULL, "with --pid: the kernel memory that it causes",
	  option_flag, FIELD(run.kernel) },
	{},
};

static const char usage[] =
	"Usage: memalloc report [OPTION...] [PACKAGE]\n"
	"Write the outstanding memory of a recording or, without one, of the\n"
	"tracking under way. Of the filters, only --module applies to a recording.\n";

static const struct format *format_for(const char *output)
{
	size_t length = output ? strlen(output) : 0;

	for (size_t i = 0; output && i < ARRAY_SIZE(formats); i++) {
		size_t suffix_length = strlen(formats[i].suffix);

		if (length > suffix_length &&
		    !strcmp(output + length - suffix_length, formats[i].suffix))
			return &formats[i];
	}
	return &formats[0];
}

static bool needs_tracking(const struct request *request)
{
	for (const struct setting *s = settings; s->key; s++) {
		if (tracking_has(&request->run.tracking, s) &&
		    strcmp(s->key, "module") != 0)
			return true;
	}
	return request->seconds || request->run.kernel;
}

static int check_request(const struct request *request)
{
	const struct format *format = request->format;

	if (request->package && needs_tracking(request))
		return log_error(
			"a recording cannot be tracked anew; of the tracking options, it takes only --module");
	if (!request->package && request->moment.kind != MOMENT_LAST)
		return log_error("--at needs a recording");
	if (format->write && request->run.grouping != BY_STACK)
		return log_error(
			"--by is for --format text; json has every owner");
	if (format->write == pprof_export && !request->output &&
	    isatty(STDOUT_FILENO))
		return log_error(
			"pprof's format is binary; name a file with -o");
	return format->write == html_export ? html_check() : 0;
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

static int write_report(const struct request *request, FILE *out,
			struct report *report)
{
	const struct format *format = request->format;
	bool unset = request->top == TOP_UNSET;

	if (format->write == folded_export || format->write == pprof_export)
		warn_of_losses(report->profile);
	if (format->write) {
		report->top = unset ? PROMETHEUS_TOP : request->top ?: SIZE_MAX;
		return format->write(out, report);
	}
	text_origin(out, request->package ? "Recording" : "Live",
		    report->profile, report->origin);
	text_heading(out, report->profile, report->origin->interval);
	text_report(out, report->profile, request->run.grouping,
		    unset ? RUN_DEFAULT_TOP : request->top);
	return 0;
}

static int report_recording(const struct request *request, FILE *out)
{
	bool wants_history = request->format->write == html_export;
	struct profile *profile = profile_new();
	struct history history = {};
	struct origin origin;
	struct report report = { profile, &origin, &history };
	struct selection selection = { request->moment,
				       request->run.tracking.module };
	int err = recording_load(request->package, selection, profile, &origin,
				 wants_history ? &history : NULL);

	if (!err)
		err = write_report(request, out, &report);
	history_free(&history);
	profile_free(profile);
	return err;
}

/* Tracking that began before this command has something to show at once. */
static int choose_seconds(struct run *run, uint64_t opened_ms,
			  uint64_t *seconds)
{
	if (run_read(run, false))
		return -1;
	if (run->profile->elapsed_ms > units_monotonic_ms() - opened_ms)
		return 0;
	*seconds = DEFAULT_SECONDS;
	log_warning(
		"nothing was being tracked, so tracking for %d s; -d sets the time",
		DEFAULT_SECONDS);
	return 0;
}

/* Only a history needs the readings on the way. */
static int watch(struct run *run, uint64_t seconds, struct history *history)
{
	uint64_t next_ms = units_monotonic_ms();
	uint64_t end_ms = next_ms + seconds * MS_PER_SECOND;
	bool last;

	do {
		enum wake wake;

		next_ms = history && seconds ? next_ms + MS_PER_SECOND : end_ms;
		wake = run_wait(run, next_ms);
		if (wake == WAKE_ERROR || run_read(run, false))
			return -1;
		last = wake != WAKE_DEADLINE || units_monotonic_ms() >= end_ms;
		if (history)
			history_add(history, run->profile, NULL, last);
	} while (!last);
	return 0;
}

static int report_live(const struct request *request, FILE *out)
{
	bool wants_history = request->format->write == html_export;
	struct origin origin = {
		.command = "report",
		.version = MEMALLOC_VERSION,
		.start_ms = units_wall_clock_ms(),
		.interval = 1,
		.complete = true,
	};
	uint64_t seconds = request->seconds, opened_ms = units_monotonic_ms();
	struct history history = {};
	struct run run;
	int err = run_open(&run, "report", &request->run, NULL);
	struct report report = { run.profile, &origin, &history };

	if (!err && !seconds)
		err = choose_seconds(&run, opened_ms, &seconds);
	if (!err)
		err = watch(&run, seconds, wants_history ? &history : NULL);
	if (!err)
		err = write_report(request, out, &report);
	history_free(&history);
	return run_close(&run, err ? STATUS_ERROR : STATUS_OK) ? -1 : 0;
}

int cmd_report(int argc, char **argv)
{
	struct request request = { .top = TOP_UNSET };
	const struct option_group groups[] = {
		{ specs, &request },
		{ pid_options, &request.run.tracking },
		{ tracking_options(), &request.run.tracking },
		{},
	};
	const struct command_line line = { "report", usage, groups, true };
	char **operands = options_parse(&line, argc, argv);
	struct destination destination;
	int err;

	if (!operands)
		return STATUS_ERROR;
	if (operands[0] && operands[1]) {
		log_error(
			"report takes one recording; memalloc diff takes two");
		return STATUS_ERROR;
	}
	request.package = operands[0];
	request.format = request.format ?: format_for(request.output);
	if (check_request(&request) ||
	    destination_open(&destination, request.output,
			     request.format->suffix, request.format->audience,
			     operands))
		return STATUS_ERROR;
	if (request.package)
		err = report_recording(&request, destination.stream);
	else
		err = report_live(&request, destination.stream);
	return destination_close(&destination, err);
}
