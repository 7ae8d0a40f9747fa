// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Starts the tracking of stacks for a run, and reads it.
 */
#include "run/stacks.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/status.h"
#include "heap/source.h"
#include "host/limits.h"
#include "kernel/source.h"
#include "symbols/lines.h"

#define FIELD(name) offsetof(struct run_options, name)
/* Source lines can take this much memory. With less to spare, only --source loads them. */
#define LINES_BYTES (256 * MIB)

const struct option_spec run_output_options[] = {
	{ 't', "top", "N", "rows to show, 1 to 1000 (5)", option_number,
	  FIELD(top), 1, 1000 },
	{ 'o', "output", "FILE",
	  "also write the report here; or name the package", option_text,
	  FIELD(sink.output) },
	{ 0, "package", NULL, "record every stack into NAME.tar.gz",
	  option_flag, FIELD(sink.package) },
	{ 0, "addresses", NULL, "keep frames' addresses in the package",
	  option_flag, FIELD(sink.addresses) },
	{ 0, "source", NULL, "always show source lines, or say why not",
	  option_flag, FIELD(source_lines) },
	{},
};

const struct option_spec run_format_options[] = {
	{ 0, "format", "FORMAT", "text or json", option_format,
	  FIELD(sink.format), 0, FORMAT_JSON },
	{},
};

const struct option_spec run_subject_options[] = {
	{ 0, "kernel", NULL, "track a process's kernel memory, not its heap",
	  option_flag, FIELD(kernel) },
	{ 0, "children", NULL, "with --pid: its descendants too", option_flag,
	  FIELD(tracking.children) },
	{},
};

const struct option_spec run_frees_options[] = {
	{ 0, "frees-of", "NAME", "show who frees what this function allocates",
	  option_text, FIELD(frees_of) },
	{},
};

const struct option_spec run_grouping_options[] = {
	{ 0, "by", "OWNER",
	  "sum by module, cache, cgroup, command, allocator or holder",
	  option_grouping, FIELD(grouping) },
	{},
};

const struct option_spec run_heap_options[] = {
	{ 0, "wrappers", "NAMES", "heap: blame the callers of these functions",
	  option_text, FIELD(tracking.wrappers) },
	{ 0, "uprobes", NULL, "heap: use uprobes, and preload no library",
	  option_flag, FIELD(tracking.uprobes) },
	{},
};

const struct option_spec run_order_options[] = {
	{ 0, "sort", "KEY", "heap: rank by size, peak, calls or temporaries",
	  option_heap_order, FIELD(order) },
	{},
};

static int resolve_options(struct run_options *options, char **workload)
{
	struct tracking *tracking = &options->tracking;

	if (tracking->pid && workload)
		return log_error("give --pid or a workload, not both");
	if (tracking->children && !tracking->pid && !workload)
		return log_error("--children needs --pid");
	if (options->sink.addresses && !options->sink.package)
		return log_error("--addresses needs --package");
	if (!options->top)
		options->top = RUN_DEFAULT_TOP;
	if (options->grouping == BY_CGROUP || options->grouping == BY_COMMAND)
		tracking->owners = "cgroup,command";
	if (options->frees_of && !strcmp(options->frees_of, "all")) {
		tracking->frees_of = options->frees_of;
		options->frees_of = NULL;
	}
	return tracking_options_check(tracking);
}

static int refuse_for_heap(const char *option, const char *value)
{
	return log_error("--%s%s is for kernel memory; add --kernel", option,
			 value);
}

static int check_heap_options(const struct run_options *options)
{
	for (const struct setting *s = settings; s->key; s++) {
		if (s->option.name && !(s->flags & SETTING_HEAP) &&
		    tracking_has(&options->tracking, s))
			return refuse_for_heap(s->option.name, "");
	}
	if (options->tracking.sample_bytes > UINT32_MAX)
		return log_error("for a heap, --sample-bytes must be below 4G");
	if (options->tracking.frees_of || options->frees_of)
		return refuse_for_heap("frees-of", "");
	if (options->grouping >= BY_CACHE && options->grouping != BY_ALLOCATOR)
		return refuse_for_heap("by ", grouping_name(options->grouping));
	return 0;
}

static int check_kernel_options(const struct run_options *options)
{
	if (options->tracking.wrappers || options->tracking.uprobes ||
	    options->order)
		return log_error(
			"--wrappers, --uprobes and --sort are for a process's heap, not for kernel memory");
	return 0;
}

int run_refuse_holders(enum grouping grouping)
{
	if (grouping == BY_HOLDER)
		return log_error(
			"holders are traced only at the end of leaks and check, for kernel memory; run memalloc leaks --by holder, and add --package to keep them for memalloc report");
	return 0;
}

int run_check_order(const struct run_options *options, bool is_sampled)
{
	if (options->order && options->grouping != BY_STACK)
		return log_error("--sort ranks stacks; leave out --by");
	if (options->order == ORDER_TEMPORARIES && is_sampled)
		return log_error(
			"samples cannot show which blocks are temporary; track without --sample-bytes");
	return 0;
}

int run_track(struct run *run, const char *command, char **workload)
{
	struct run_options *options = &run->options;
	struct tracking *tracking = &options->tracking;
	bool await_all = tracking->children || options->duration_ms;

	if (workload && !*workload)
		workload = NULL;
	run->profile = profile_new();
	run->is_heap = (tracking->pid || workload) && !options->kernel;
	tracking->needs_freed_stacks |= options->sink.package ||
					options->order ||
					options->sink.format == FORMAT_JSON;
	if (resolve_options(options, workload) ||
	    run_check_order(options, tracking->sample_bytes) ||
	    (run->is_heap ? check_heap_options(options) :
			    check_kernel_options(options)) ||
	    run_open(run, command, workload) ||
	    (run->prepare && run->prepare(run->prepare_context)))
		return -1;
	if (workload) {
		tracking->pid = run->workload.pid;
		tracking->children = true;
		tracking->workload = workload;
	}
	descendants_open(&run->descendants, tracking, await_all);
	run->source = run->is_heap ? heap_source_open(tracking) :
				     kernel_source_open(tracking);
	return run->source ? 0 : -1;
}

int run_follow_frees(struct run *run, struct stack *const *stacks, size_t count)
{
	char ids[sizeof(run->followed)] = "";
	size_t length = 0;
	int err;

	for (size_t i = 0; i < count && i < RUN_FOLLOWED_MAX; i++)
		length += snprintf(ids + length, sizeof(ids) - length, "%s%u",
				   i ? "," : "", stacks[i]->id);
	if (!count || !strcmp(ids, run->followed))
		return 0;
	memcpy(run->followed, ids, sizeof(ids));
	err = kernel_source_set(run->source, "frees_of", ids);
	if (err > 0 && run->options.frees_of)
		return log_error(
			"--frees-of cannot change tracking that someone else holds; write %s to %s",
			ids, MEMALLOC_PROC_DIR "/frees_of");
	return err < 0 ? -1 : 0;
}

static int follow_function(struct run *run, const char *function)
{
	struct stack *stacks[RUN_FOLLOWED_MAX];
	struct ranking ranking;
	size_t count = 0;

	ranking_build(&ranking, run->profile, BY_STACK);
	for (size_t i = 0; i < ranking.row_count; i++) {
		if (count < RUN_FOLLOWED_MAX &&
		    stack_has_function(ranking.rows[i].stack, function))
			stacks[count++] = ranking.rows[i].stack;
	}
	ranking_free(&ranking);
	return run_follow_frees(run, stacks, count);
}

/* Describe how the run's process failed; NULL if it did not. The caller frees the text. */
static char *describe_failure(struct run *run)
{
	struct workload *workload = &run->workload;
	int status = run->source->wait_status;
	pid_t pid = run->descendants.awaited;
	char name[32];

	if (workload_poll(workload) && workload->wait_status)
		return workload_describe_end(workload->argv[0],
					     workload->wait_status);
	/*
	 * The end of a process that is not our child matters only to a verdict, which is
	 * what asks for cohorts.
	 */
	if (!run->has_ended || !run->source->cohort_ms || pid == workload->pid)
		return NULL;
	snprintf(name, sizeof(name), "pid %d", pid);
	if (status < 0)
		return alloc_printf("%s ended, and its exit status is unknown",
				    name);
	return status ? workload_describe_end(name, status) : NULL;
}

static void note_failure(struct run *run)
{
	/* Ctrl+C reaches the workload too, and that is no failure of its own. */
	if (!run->descendants.awaited || run->waiter.signal ||
	    run->profile->failure)
		return;
	run->profile->failure =
		profile_adopt(run->profile, describe_failure(run));
}

/*
 * Note whether the module of --module exists. A workload may load and unload it between
 * two readings, so its frames count too.
 */
static void look_for_module(struct run *run)
{
	const char *name = run->options.tracking.module;
	char *path;

	if (!name || run->has_seen_module)
		return;
	path = alloc_printf("/sys/module/%s/initstate", name);
	for (char *dash; (dash = strchr(path, '-'));)
		*dash = '_';
	run->has_seen_module = !access(path, F_OK) ||
			       profile_has_module(run->profile, name);
	free(path);
}

int run_require_module(const struct run *run)
{
	const char *name = run->options.tracking.module;

	if (name && !run->is_heap && !run->has_seen_module)
		return log_error(
			"no module named %s is loaded or has allocated anything; lsmod lists the names",
			name);
	return 0;
}

/* A verdict says nothing about what someone else's filter keeps out of the tracking. */
static void note_foreign_filters(struct run *run)
{
	struct tracking asked = run->options.tracking;
	struct profile *profile = run->profile;
	char *list = NULL;

	asked.no_user_pages &= !run->options.judges_user_pages;
	for (const struct setting *s = settings; s->key; s++) {
		/* The setting "children" only widens the filter "pid". */
		if (s->flags & SETTING_FILTER && s->type != SETTING_ON &&
		    tracking_filters_by(profile, s->key) &&
		    !tracking_has(&asked, s))
			alloc_append(&list, " %s=%s", s->key,
				     notes_find(&profile->settings, s->key));
	}
	if (list) {
		free(run->foreign_filters);
		run->foreign_filters = alloc_printf(
			"the tracking is shared, and sees only what passes its filters:%s",
			list);
	}
	if (run->foreign_filters)
		profile_add_note(profile, &profile->blind_spots, "filters",
				 run->foreign_filters);
	free(list);
}

int run_read(struct run *run, bool ages)
{
	if (run->source->ops->read(run->source, run->profile, ages))
		return -1;
	note_failure(run);
	look_for_module(run);
	if (run->options.tracking.must_record && !run->is_heap)
		note_foreign_filters(run);
	shortage_note(&run->shortage, run->profile);
	if (run->descendants.note)
		profile_add_note(run->profile, &run->profile->blind_spots,
				 "descendants", run->descendants.note);
	if (run->options.frees_of)
		return follow_function(run, run->options.frees_of);
	return 0;
}

int run_record(struct run *run)
{
	return recorder_add(run->sink.recorder, run->profile);
}

int run_publish(struct run *run)
{
	return sink_flush(&run->sink, true) ?: run_record(run);
}

struct lines *run_lines(struct run *run)
{
	bool asked = run->options.source_lines && !run->is_heap;

	if (!run->lines && (asked || limits_update() >= LINES_BYTES))
		run->lines = lines_open(asked);
	return run->lines;
}

int run_publish_verdict(struct run *run, const char *command, int status)
{
	char number[] = { (char)('0' + status), '\0' };
	struct origin origin = {
		.command = command,
		.version = MEMALLOC_VERSION,
		.verdict = run->sink.verdict,
		.status = number,
		.start_ms = run->profile->time_ms - run->profile->elapsed_ms,
		.interval = 1,
		.complete = true,
	};

	if (run->options.sink.format == FORMAT_JSON) {
		sink_divert_text(&run->sink);
		json_export(run->sink.out,
			    &(struct report){ run->profile, &origin });
	}
	run->has_verdict = !run_publish(run);
	return run->has_verdict ? status : STATUS_ERROR;
}
