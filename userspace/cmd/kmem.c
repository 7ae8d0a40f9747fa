// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "memalloc kmem": statistics of the slab and page allocators, live or recorded.
 */
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "kernel/kmem.h"
#include "kernel/source.h"
#include "options/options.h"
#include "output/kmem.h"
#include "run/stacks.h"
#include "store/recording.h"

#define SAVE_STEP_MS 1000
/* With --alloc a save can be slow, so pause this many times as long as it took. */
#define SAVE_PAUSE_FACTOR 20

#define FIELD(name) offsetof(struct kmem_run, name)

struct kmem_run {
	struct run run;
	struct kmem_view view;
	struct kmem_order order;
	const char *input;
	/* The value for the module's setting "statistics". */
	char statistics[32];
	/* The statistics, as the module or the recording last gave them. */
	char *text;
	bool recording_failed;
	struct kmem kmem;
};

static int option_order(const struct option_spec *spec, const char *text,
			void *field)
{
	return kmem_order_parse(text, field);
}

static const struct option_spec kmem_options[] = {
	{ 0, "slab", NULL, "the slab allocator (default: slab and page)",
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
	  FIELD(run.options.duration_ms), 1 },
	{ 'p', "pid", "PID", "only this process's allocations", option_pid,
	  FIELD(run.options.tracking.pid) },
	{ 0, "max-memory", "SIZE", "cap memalloc's own memory (5% of RAM)",
	  option_size, FIELD(run.options.tracking.max_memory_bytes), MIB },
	{ 'i', "input", "PACKAGE", "print a recording, and track nothing",
	  option_text, FIELD(input) },
	{ 0, "package", NULL, "also keep the statistics in a package",
	  option_flag, FIELD(run.options.sink.package) },
	{ 'o', "output", "FILE", "also write the report, or the package, here",
	  option_text, FIELD(run.options.sink.output) },
	{},
};

static const char usage[] =
	"memalloc kmem [OPTION...] [--] [COMMAND...]\n\n"
	"Count the kernel's slab and page allocations for a time, while a command\n"
	"runs, or until Ctrl+C. The sort keys are callsite, bytes and hit; for slab\n"
	"ptr, pingpong and frag; for pages page, order, migtype and gfp.";

static int check_options(const struct kmem_run *count, char *const *command)
{
	const struct run_options *options = &count->run.options;

	if (count->input &&
	    (*command || options->duration_ms || options->sink.package ||
	     options->tracking.pid || options->tracking.max_memory_bytes))
		return log_error(
			"--input tracks nothing, so it takes no command, -d, -p, --max-memory or --package");
	if (count->view.live && count->view.slab && !count->view.pages)
		return log_error("--live is about pages; add --page");
	return 0;
}

/* With neither --slab nor --page, show whichever there is. */
static int choose_allocators(struct kmem_run *count, bool slab, bool pages)
{
	struct kmem_view *view = &count->view;

	if (!view->slab && !view->pages) {
		view->slab = slab;
		view->pages = pages || view->live;
	}
	return kmem_order_check(&count->order, view->slab, view->pages);
}

static int refuse_untracked(const struct kmem_run *count, const char *what,
			    const char *option)
{
	if (!count->input)
		return log_error(
			"someone else has changed the tracking, which now has no %s",
			what);
	return log_error("%s holds no %s; record again with %s", count->input,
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

static int check_tracked(const struct kmem_run *count)
{
	const struct kmem_view *view = &count->view;
	const struct kmem *kmem = &count->kmem;

	if (view->slab && !kmem->slab.tracked)
		return refuse_untracked(count, "slab statistics", "--slab");
	if (view->pages && !kmem->pages.tracked)
		return refuse_untracked(count, "page statistics", "--page");
	if (view->addresses && !kmem->has_addresses)
		return refuse_untracked(count, "rows by address", "--alloc");
	if (has_ips(kmem))
		return 0;
	if (count->input && view->raw_ip)
		return refuse_untracked(count, "callers' addresses",
					"--raw-ip");
	if (!count->input && (view->raw_ip || view->addresses))
		log_warning(
			"kernel.kptr_restrict hides addresses, so they are shown as 0");
	return 0;
}

/* If saving fails, keep counting: the report can still be printed. */
static void save(struct kmem_run *count, char *text)
{
	struct sink *sink = &count->run.sink;

	if (text && !sink->options.addresses)
		kmem_hide_ips(text);
	if (text && !recorder_attach(sink->recorder, RECORDING_KMEM, text))
		return;
	recorder_discard(sink->recorder);
	sink->recorder = NULL;
	count->recording_failed = true;
}

static int fetch(void *context)
{
	uint64_t start_ms = units_monotonic_ms(), now_ms;
	struct kmem_run *count = context;
	struct run *run = &count->run;

	if (run->is_last && run->source->ops->stop(run->source))
		return -1;
	free(count->text);
	count->text = kmem_fetch();
	if (run->is_last)
		return count->text ? 0 : -1;

	save(count, count->text);
	now_ms = units_monotonic_ms();
	run->due_ms = now_ms + MAX((now_ms - start_ms) * SAVE_PAUSE_FACTOR,
				   SAVE_STEP_MS);
	if (!run->sink.recorder)
		run->due_ms = WAIT_FOREVER;
	return 0;
}

static int track(struct kmem_run *count, char *const *command)
{
	const struct kmem_view *view = &count->view;
	bool both = view->slab && view->pages;
	const char *kinds = both ? "slab,page" : view->slab ? "slab" : "page";
	struct run_options *options = &count->run.options;
	struct run *run = &count->run;

	snprintf(count->statistics, sizeof(count->statistics), "%s%s", kinds,
		 view->addresses ? ",addresses" : "");
	options->tracking.statistics = count->statistics;
	options->tracking.allocators = both ? NULL : kinds;
	options->sink.addresses = view->raw_ip || view->addresses;
	if (run_open(run, RECORDING_KMEM, command))
		return -1;
	run->source = kernel_source_open(&options->tracking);
	if (!run->source)
		return -1;
	if (!*command && !options->duration_ms)
		fputs("Counting allocations, Ctrl+C to quit.\n", stderr);
	if (run->sink.recorder)
		run->due_ms = units_monotonic_ms() + SAVE_STEP_MS;
	return run_loop(run, run_deadline(run), 0, fetch, count);
}

static int load(struct kmem_run *count)
{
	char *const inputs[] = { (char *)count->input, NULL };
	struct recording *recording;
	bool complete;

	if (sink_open(&count->run.sink, &count->run.options.sink,
		      RECORDING_KMEM, inputs))
		return -1;
	recording = recording_open(count->input);
	if (!recording)
		return -1;
	count->text = recording_statistics(recording, &complete);
	count->view.cut_short = !complete;
	recording_close(recording);
	return count->text ? 0 : -1;
}

static int report(struct kmem_run *count)
{
	struct sink *sink = &count->run.sink;
	struct kmem *kmem = &count->kmem;

	run_end(&count->run);
	if (kmem_parse(count->text, count->input ?: "the statistics", kmem) ||
	    choose_allocators(count, kmem->slab.tracked, kmem->pages.tracked) ||
	    check_tracked(count))
		return -1;
	if (!count->input)
		shortage_note(&count->run.shortage, kmem->profile);
	kmem_sort(kmem, &count->order);
	if (sink->recorder)
		save(count, count->text);
	if (sink->options.format == FORMAT_TEXT) {
		kmem_print_text(sink->out, kmem, &count->view);
		return 0;
	}
	if (sink->recorder)
		kmem_print_text(recorder_text(sink->recorder), kmem,
				&count->view);
	return kmem_print_json(sink->out, kmem, &count->view);
}

int cmd_kmem(int argc, char **argv)
{
	struct kmem_run count = { .run.options.sink.echoes = true };
	const struct option_group groups[] = { { kmem_options, &count },
					       { run_format_options,
						 &count.run.options },
					       {} };
	const struct command_line line = { "kmem", usage, groups };
	char **command = options_parse(&line, argc, argv);
	int err, status;

	if (!command || check_options(&count, command))
		return STATUS_ERROR;
	if (count.input)
		err = load(&count);
	else
		err = choose_allocators(&count, true, true) ?:
			      track(&count, command);
	status = run_close(&count.run,
			   err || report(&count) ? STATUS_ERROR : STATUS_OK);
	free(count.text);
	kmem_clear(&count.kmem);
	return count.recording_failed ? STATUS_ERROR : status;
}
