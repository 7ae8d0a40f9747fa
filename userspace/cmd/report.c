// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc report: one moment of a recording, or of live tracking, in a format.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "options/moment.h"
#include "output/json.h"
#include "output/text.h"
#include "run/stacks.h"
#include "store/folder.h"
#include "store/recording.h"
#include "store/schema.h"

#define TOP_UNSET UINT64_MAX
#define FORMAT_UNSET FORMAT_COUNT
#define PROMETHEUS_TOP 20
/* A stored report is already escaped, so its backslashes and newlines must stay. */
#define STORED_KEEPS "\\\n"
/* How long to track when nobody else does, and the user did not say. */
#define DEFAULT_SECONDS 5

#define FIELD(name) offsetof(struct request, name)

struct request {
	struct run run;
	struct moment moment;
	uint64_t top;
	/* NULL for a live report. */
	const char *package;
	/* All zeroes unless the operand is the service's folder. */
	struct folder folder;
	struct origin origin;
	/* It is filled only for HTML, the one format that shows a history. */
	struct history history;
	/* What the recorded command printed, if it printed once; and a census's JSON. */
	char *printed, *census_json;
	struct selection selection;
};

static const struct option_spec specs[] = {
	{ 0, "format", "FORMAT",
	  "text, json, folded, pprof, prometheus, html or paste", option_format,
	  FIELD(run.options.sink.format) },
	{ 'o', "output", "FILE", "write here; its suffix can name the format",
	  option_text, FIELD(run.options.sink.output) },
	{ 0, "at", "TIME", "the interval nearest 90s, 2h, '2026-01-31 15:40'",
	  option_moment, FIELD(moment) },
	{ 't', "top", "N", "rows of text (5), labels for Prometheus (20)",
	  option_number, FIELD(top), 0, UINT32_MAX },
	{ 0, "source", NULL, "files and lines in any format; say what lacks",
	  option_flag, FIELD(run.options.source_lines) },
	{ 'd', "duration", "SEC", "live: track for this long first",
	  option_seconds, FIELD(run.options.duration_ms), 1 },
	{ 0, "kernel", NULL, "with --pid: the kernel memory that it causes",
	  option_flag, FIELD(run.options.kernel) },
	{},
};

static const char usage[] =
	"Usage: memalloc report [OPTION...] [PACKAGE | FOLDER]\n"
	"Write the outstanding memory of a recording or, without one, of the\n"
	"tracking under way. Of the filters, only --module and --cgroup apply to a\n"
	"recording. Given the service's folder, it says what happened, and what had\n"
	"been growing before the latest OOM kill or crash.\n";

static bool needs_tracking(const struct run_options *options)
{
	for (const struct setting *s = settings; s->key; s++) {
		if (tracking_has(&options->tracking, s) &&
		    strcmp(s->key, "module") != 0 &&
		    strcmp(s->key, "cgroup") != 0)
			return true;
	}
	return options->duration_ms || options->kernel;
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
			"a recording cannot be tracked anew; of the tracking options, it takes only --module and --cgroup");
	if (!request->package && request->moment.kind != MOMENT_LAST)
		return log_error("--at needs a recording");
	if (!request->package && run_refuse_holders(options->grouping))
		return -1;
	if (format != FORMAT_TEXT && format != FORMAT_JSON &&
	    options->grouping != BY_STACK)
		return log_error(
			"--by is for --format text; json has every owner");
	if (format != FORMAT_TEXT && options->order)
		return log_error(
			"--sort is for --format text; json has every figure");
	if (format == FORMAT_PPROF && !options->sink.output &&
	    isatty(STDOUT_FILENO))
		return log_error(
			"pprof's format is binary; name a file with -o");
	return format == FORMAT_HTML ? html_check() : 0;
}

/* Folded stacks and pprof cannot show losses, so report them on standard error. */
static void warn_of_losses(const struct profile *profile)
{
	if (profile_lost_events(profile))
		log_warning("%" PRIu64 " events were dropped%s",
			    profile_lost_events(profile),
			    profile_is_lower_bound(profile) ?
				    ", so the figures are lower bounds" :
				    "");
	if (profile->blind_spots.count)
		log_warning("blind spots: %zu; the text report names them",
			    profile->blind_spots.count);
}

static size_t rows_wanted(const struct request *request)
{
	enum format_id format = request->run.options.sink.format;

	if (request->top != TOP_UNSET)
		return format == FORMAT_TEXT ? request->top :
		       request->top	     ?:
					       SIZE_MAX;
	if (format == FORMAT_TEXT)
		return RUN_DEFAULT_TOP;
	return format == FORMAT_PASTE ? 1 : PROMETHEUS_TOP;
}

static bool asks_for_what_was_printed(const struct request *request)
{
	const struct run_options *options = &request->run.options;

	return request->printed && request->top == TOP_UNSET &&
	       selection_is_whole(request->selection) &&
	       options->grouping == BY_STACK && !options->order &&
	       !options->source_lines;
}

static void write_folder(FILE *out, const struct folder *folder)
{
	if (!folder->searched)
		return;
	if (folder->incident_ms)
		text_line(out, "This is the reading nearest to %s, from %s.",
			  origin_date(folder->incident_ms).text, folder->path);
	else
		text_line(
			out,
			"No OOM kill or crash was recorded since %s. This is the latest reading, from %s.",
			origin_date(folder->since_ms).text, folder->path);
}

/* The service's holders are those of the whole host, and not of the stacks. */
static bool shows_host(const struct request *request)
{
	enum grouping grouping = request->run.options.grouping;

	return request->run.profile->host.time_ms &&
	       (grouping == BY_HOLDER ||
		(grouping == BY_STACK && !request->selection.module &&
		 !request->selection.cgroup));
}

static void write_text(struct request *request)
{
	const struct run_options *options = &request->run.options;
	struct profile *profile = request->run.profile;
	FILE *out = request->run.sink.out;

	text_incidents(out, profile);
	write_folder(out, &request->folder);
	text_origin(out, request->package ? "Recording" : "Live", profile,
		    &request->origin);
	if (shows_host(request))
		text_host(out, profile, rows_wanted(request));
	if (shows_host(request) && options->grouping == BY_HOLDER)
		return;
	text_heading(out, profile, request->origin.interval);
	if (asks_for_what_was_printed(request)) {
		text_stored(out, request->printed, STORED_KEEPS);
		return;
	}
	text_stored(out, request->origin.verdict ?: "", STORED_KEEPS);
	text_report(out, profile,
		    (struct text_view){ options->grouping, options->order,
					rows_wanted(request),
					run_lines(&request->run) });
}

static bool may_have_holders(const struct request *request)
{
	const char *command = request->origin.command ?: "";

	return (!strcmp(command, "leaks") || !strcmp(command, "check")) &&
	       !request->run.profile->heap.count;
}

static int write_report(struct request *request)
{
	const struct run *run = &request->run;
	struct report report = { run->profile, &request->origin,
				 &request->history,
				 .top = rows_wanted(request) };
	enum format_id format = run->options.sink.format;

	if (run_check_order(&run->options, run->profile->sampled))
		return -1;
	if (!may_have_holders(request) && !shows_host(request) &&
	    run_refuse_holders(run->options.grouping))
		return -1;
	if (run->options.order && !run->profile->heap.count)
		return log_error(
			"--sort needs a heap's peak and calls, and this recording has none");
	if (format == FORMAT_FOLDED || format == FORMAT_PPROF)
		warn_of_losses(run->profile);
	if (format != FORMAT_TEXT)
		return formats[format].write(run->sink.out, &report);
	write_text(request);
	return 0;
}

static int write_census(const struct request *request)
{
	enum format_id format = request->run.options.sink.format;
	FILE *out = request->run.sink.out;

	if (format == FORMAT_JSON)
		return json_reprint(out, request->census_json);
	if (format == FORMAT_HTML)
		return html_export(
			out,
			&(struct report){ .census = request->census_json });
	if (format != FORMAT_TEXT)
		return log_error(
			"%s holds a census, which has no stacks; its formats are text, json and html",
			request->package);
	text_stored(out, request->printed ?: "", STORED_KEEPS);
	return 0;
}

static struct history *wanted_history(struct request *request)
{
	return request->run.options.sink.format == FORMAT_HTML ?
		       &request->history :
		       NULL;
}

static int open_folder(struct request *request)
{
	struct stat status;

	if (stat(request->package, &status) || !S_ISDIR(status.st_mode))
		return 0;
	if (folder_open(&request->folder, request->package, request->moment))
		return -1;
	request->package = request->folder.path;
	request->moment = request->folder.moment;
	return 0;
}

/* The other recordings may have had incidents too. */
static void adopt_incidents(struct profile *profile,
			    const struct folder *folder)
{
	if (!folder->searched)
		return;
	profile->incident_count = 0;
	for (size_t i = 0; i < folder->found->incident_count; i++)
		profile_add_incident(profile, &folder->found->incidents[i]);
}

static int load(struct request *request)
{
	struct run *run = &request->run;
	const struct tracking *tracking = &run->options.tracking;
	struct recording *recording;
	int err = 0;

	if (open_folder(request))
		return -1;
	if (run->options.source_lines)
		run_lines(run);
	request->selection = (struct selection){ request->moment,
						 tracking->module,
						 tracking->cgroup, run->lines };
	run->profile = profile_new();
	if (sink_open(&run->sink, &run->options.sink, "report",
		      (char *[]){ (char *)request->package, NULL }))
		return -1;
	recording = recording_open(request->package);
	if (!recording)
		return -1;
	request->census_json = recording_attachment(recording, MEMBER_PAGE);
	request->printed = recording_attachment(recording, MEMBER_TEXT);
	if (!request->census_json)
		err = recording_read(recording, request->selection,
				     run->profile, &request->origin,
				     wanted_history(request));
	recording_close(recording);
	adopt_incidents(run->profile, &request->folder);
	return err;
}

/* Tracking that began before this command has something to show at once. */
static int choose_duration(struct run *run, uint64_t opened_ms)
{
	if (run_read(run, false))
		return -1;
	if (run->profile->elapsed_ms > units_monotonic_ms() - opened_ms)
		return 0;
	run->options.duration_ms = DEFAULT_SECONDS * MS_PER_SECOND;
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
	if (run->is_last && run->options.source_lines)
		lines_add(run_lines(run), run->profile, run->profile->stacks,
			  run->profile->stack_count);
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
	run->shortage.can_sample = true;
	if (run_track(run, "report", NULL) ||
	    (!run->options.duration_ms && choose_duration(run, opened_ms)))
		return -1;
	/* Only a history needs the readings on the way. */
	return run_loop(run, run->options.duration_ms ? run_deadline(run) : 0,
			wanted_history(request) ? MS_PER_SECOND : 0,
			take_reading, request);
}

int cmd_report(int argc, char **argv)
{
	struct request request = { .top = TOP_UNSET };
	struct run_options *options = &request.run.options;
	const struct option_group groups[] = {
		{ specs, &request },
		{ run_grouping_options, options },
		{ run_order_options, options },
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
		 (request.package ? load(&request) : watch(&request)) ||
		 (request.census_json ? write_census(&request) :
					write_report(&request));
	free(request.census_json);
	free(request.printed);
	folder_close(&request.folder);
	history_free(&request.history);
	return run_close(&request.run, failed ? STATUS_ERROR : STATUS_OK);
}
