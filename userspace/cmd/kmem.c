// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "memalloc kmem": statistics of the slab and page allocators, live or recorded.
 */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "kernel/kmem.h"
#include "kernel/source.h"
#include "output/kmem.h"
#include "run/destination.h"
#include "run/format.h"
#include "run/period.h"
#include "run/recorder.h"
#include "store/recording.h"

#define SAVE_STEP_MS 1000
/* With --alloc a save can be long. The pause after it is this much longer. */
#define SAVE_PAUSE_FACTOR 20

#define FIELD(name) offsetof(struct kmem_run, name)

struct kmem_run {
	struct kmem_view view;
	struct kmem_order order;
	struct tracking tracking;
	uint64_t duration_s;
	const char *input;
	const char *output;
	bool package;
	bool json;

	struct outfile file;
	struct recorder *recorder;
	bool recording_failed;
	struct kmem kmem;
};

static int option_order(const struct option_spec *spec, const char *text,
			void *field)
{
	return kmem_order_parse(text, field);
}

static const struct option_spec kmem_options[] = {
	{ 0, "slab", NULL, "the slab allocator; with neither, both",
	  option_flag, FIELD(view.slab) },
	{ 0, "page", NULL, "the page allocator", option_flag,
	  FIELD(view.pages) },
	{ 0, "caller", NULL, "a row for each caller", option_flag,
	  FIELD(view.callers) },
	{ 0, "alloc", NULL, "a row for each address or page frame", option_flag,
	  FIELD(view.addresses) },
	{ 0, "live", NULL, "only the pages that are still held", option_flag,
	  FIELD(view.live) },
	{ 's', "sort", "KEYS", "order the rows by these keys", option_order,
	  FIELD(order) },
	{ 'l', "line", "N", "at most this many rows in each table",
	  option_number, FIELD(view.lines), 1 },
	{ 0, "raw-ip", NULL, "show callers as addresses", option_flag,
	  FIELD(view.raw_ip) },
	{ 'd', "duration", "SEC", "stop after this long", option_seconds,
	  FIELD(duration_s), 1 },
	{ 'p', "pid", "PID", "only this process's allocations", option_pid,
	  FIELD(tracking.pid) },
	{ 0, "max-memory", "SIZE", "cap memalloc's own memory (5% of RAM)",
	  option_size, FIELD(tracking.max_memory_bytes), MIB },
	{ 'i', "input", "PACKAGE", "print a recording, and track nothing",
	  option_text, FIELD(input) },
	{ 0, "package", NULL, "also keep the statistics in a package",
	  option_flag, FIELD(package) },
	{ 'o', "output", "FILE", "also write the report, or the package, here",
	  option_text, FIELD(output) },
	{ 0, "format", "FORMAT", "text or json", option_text_or_json,
	  FIELD(json) },
	{},
};

static const char usage[] =
	"memalloc kmem [OPTION...] [--] [COMMAND...]\n\n"
	"Count the kernel's slab and page allocations for a time, while a command\n"
	"runs, or until Ctrl+C. The sort keys are callsite, bytes and hit; for slab\n"
	"ptr, pingpong and frag; for pages page, order, migtype and gfp.";

static int check_options(const struct kmem_run *run, char *const *command)
{
	if (run->input && (*command || run->duration_s || run->package ||
			   run->tracking.pid || run->tracking.max_memory_bytes))
		return log_error(
			"--input tracks nothing, so it takes no command, -d, -p, --max-memory or --package");
	if (run->view.live && run->view.slab && !run->view.pages)
		return log_error("--live is about pages; add --page");
	return 0;
}

/* With neither --slab nor --page, show whichever there is. */
static int choose_allocators(struct kmem_run *run, bool slab, bool pages)
{
	struct kmem_view *view = &run->view;

	if (!view->slab && !view->pages) {
		view->slab = slab;
		view->pages = pages || view->live;
	}
	return kmem_order_check(&run->order, view->slab, view->pages);
}

static int refuse_untracked(const struct kmem_run *run, const char *what,
			    const char *option)
{
	if (!run->input)
		return log_error("the tracking was changed, and has no %s",
				 what);
	return log_error("%s holds no %s; record again with %s", run->input,
			 what, option);
}

static bool has_ips(const struct kmem *kmem)
{
	for (size_t i = 0; i < kmem->site_count; i++) {
		if (kmem->sites[i].ip)
			return true;
	}
	return !kmem->site_count;
}

static int check_tracked(const struct kmem_run *run)
{
	const struct kmem_view *view = &run->view;
	const struct kmem *kmem = &run->kmem;

	if (view->slab && !kmem->slab.tracked)
		return refuse_untracked(run, "slab statistics", "--slab");
	if (view->pages && !kmem->pages.tracked)
		return refuse_untracked(run, "page statistics", "--page");
	if (view->addresses && !kmem->has_addresses)
		return refuse_untracked(run, "rows by address", "--alloc");
	if (has_ips(kmem))
		return 0;
	if (run->input && view->raw_ip)
		return refuse_untracked(run, "callers' addresses", "--raw-ip");
	if (!run->input && (view->raw_ip || view->addresses))
		log_warning(
			"kernel.kptr_restrict hides addresses: they read 0");
	return 0;
}

static int save(struct kmem_run *run, char *text)
{
	if (!run->view.raw_ip && !run->view.addresses)
		kmem_hide_ips(text);
	return recorder_attach(run->recorder, RECORDING_KMEM, text);
}

/* The count goes on after a failure, since its report can still be printed. */
static void save_so_far(struct kmem_run *run)
{
	char *text = kmem_fetch();

	if (!text || save(run, text)) {
		recorder_discard(run->recorder);
		run->recorder = NULL;
		run->recording_failed = true;
	}
	free(text);
}

static int wait_saving(struct kmem_run *run, struct period *period)
{
	uint64_t step_ms = SAVE_STEP_MS;

	while (run->recorder) {
		int goes_on = period_wait(period, step_ms);
		uint64_t start_ms = units_monotonic_ms();

		if (goes_on <= 0)
			return goes_on;
		save_so_far(run);
		step_ms = (units_monotonic_ms() - start_ms) * SAVE_PAUSE_FACTOR;
		if (step_ms < SAVE_STEP_MS)
			step_ms = SAVE_STEP_MS;
	}
	return period_wait(period, WAIT_FOREVER);
}

static char *count_during(struct kmem_run *run, struct period *period)
{
	struct source *source = kernel_source_open(&run->tracking);
	char *text = NULL;

	if (!source)
		return NULL;
	if (!period->workload.pid && !run->duration_s)
		fputs("Counting allocations, Ctrl+C to quit.\n", stderr);
	if (!period_start(period, run->duration_s * MS_PER_SECOND) &&
	    !wait_saving(run, period) && !source->ops->stop(source))
		text = kmem_fetch();
	source->ops->close(source);
	return text;
}

static char *count(struct kmem_run *run, char *const *command)
{
	const struct kmem_view *view = &run->view;
	bool both = view->slab && view->pages;
	const char *kinds = both ? "slab,page" : view->slab ? "slab" : "page";
	struct period period;
	char setting[32];
	char *text;

	snprintf(setting, sizeof(setting), "%s%s", kinds,
		 view->addresses ? ",addresses" : "");
	run->tracking.statistics = setting;
	run->tracking.allocators = both ? NULL : kinds;
	if (period_open(&period, command, run->tracking.pid))
		return NULL;
	text = count_during(run, &period);
	period_close(&period);
	run->tracking.statistics = NULL;
	return text;
}

static char *load(struct kmem_run *run)
{
	struct recording *recording = recording_open(run->input);
	bool complete;
	char *text;

	if (!recording)
		return NULL;
	text = recording_statistics(recording, &complete);
	run->view.cut_short = !complete;
	recording_close(recording);
	return text;
}

static int print(const struct kmem_run *run, FILE *out)
{
	if (run->json)
		return kmem_print_json(out, &run->kmem, &run->view);
	kmem_print_text(out, &run->kmem, &run->view);
	return 0;
}

static int record(struct kmem_run *run, char *text)
{
	struct recorder *recorder = run->recorder;

	if (save(run, text))
		return -1;
	kmem_print_text(recorder_text(recorder), &run->kmem, &run->view);
	run->recorder = NULL;
	return recorder_finish(recorder);
}

static int report(struct kmem_run *run, char *text)
{
	struct kmem *kmem = &run->kmem;
	int err = run->recording_failed ? -1 : 0;

	if (kmem_parse(text, run->input ?: "the statistics", kmem) ||
	    choose_allocators(run, kmem->slab.tracked, kmem->pages.tracked) ||
	    check_tracked(run))
		return -1;
	kmem_sort(kmem, &run->order);
	if (run->recorder)
		err = record(run, text);
	else if (run->file.stream)
		err = print(run, run->file.stream) ?:
						     outfile_commit(&run->file);
	return print(run, stdout) ?: format_flush(stdout) ?: err;
}

static int open_outputs(struct kmem_run *run, char *const *command)
{
	if (!run->package) {
		if (format_open_output(&run->file, run->output, run->json,
				       AUDIENCE_OWNER, command))
			return -1;
		return run->input ? destination_spare(&run->file, run->input) :
				    0;
	}
	run->recorder = recorder_open(run->output, RECORDING_KMEM,
				      run->view.raw_ip || run->view.addresses);
	return run->recorder ? 0 : -1;
}

int cmd_kmem(int argc, char **argv)
{
	struct kmem_run run = {};
	const struct option_group groups[] = { { kmem_options, &run }, {} };
	const struct command_line line = { "kmem", usage, groups };
	char **command = options_parse(&line, argc, argv);
	char *text;
	int err;

	if (!command || check_options(&run, command) ||
	    (!run.input && choose_allocators(&run, true, true)) ||
	    open_outputs(&run, command))
		return STATUS_ERROR;

	text = run.input ? load(&run) : count(&run, command);
	err = text ? report(&run, text) : -1;
	free(text);
	recorder_discard(run.recorder);
	outfile_discard(&run.file);
	kmem_clear(&run.kmem);
	return err ? STATUS_ERROR : STATUS_OK;
}
