// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the main command, leaks and check share: a source, perhaps a workload,
 * and the places where reports go.
 */
#include "run/run.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/status.h"
#include "heap/source.h"
#include "kernel/source.h"
#include "run/recorder.h"
#include "symbols/kernel.h"

#define FIELD(name) offsetof(struct run_options, name)

const struct option_spec run_output_options[] = {
	{ 't', "top", "N", "rows to show, 1 to 1000 (5)", option_number,
	  FIELD(top), 1, 1000 },
	{ 'o', "output", "FILE",
	  "also write the report here; or name the package", option_text,
	  FIELD(output) },
	{ 0, "package", NULL, "record every stack into NAME.tar.gz",
	  option_flag, FIELD(package) },
	{ 0, "addresses", NULL, "keep frames' addresses in the package",
	  option_flag, FIELD(addresses) },
	{ 0, "source", NULL, "give kernel frames their files and lines",
	  option_flag, FIELD(source_lines) },
	{},
};

const struct option_spec run_subject_options[] = {
	{ 0, "kernel", NULL, "with a process: the kernel memory that it causes",
	  option_flag, FIELD(kernel) },
	{ 0, "children", NULL, "with --pid: its descendants too", option_flag,
	  FIELD(tracking.children) },
	{ 0, "by", "OWNER",
	  "sum by module, cache, cgroup, command or allocator", option_grouping,
	  FIELD(grouping) },
	{ 0, "frees-of", "NAME", "show who frees what this function allocates",
	  option_text, FIELD(frees_of) },
	{},
};

static int settle_options(struct run *run, char **workload)
{
	struct run_options *options = &run->options;
	struct tracking *tracking = &options->tracking;

	if (tracking->pid && workload)
		return log_error("give --pid or a workload, not both");
	if (tracking->children && !tracking->pid && !workload)
		return log_error("--children needs --pid");
	if (options->addresses && !options->package)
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

static int open_outputs(struct run *run, const char *command)
{
	char *path;
	int err;

	if (run->options.package) {
		run->recorder = recorder_open(run->options.output, command,
					      run->options.addresses);
		return run->recorder ? 0 : -1;
	}
	if (!run->options.output)
		return 0;
	path = outfile_name(run->options.output, ".txt");
	err = outfile_open(&run->file, path);
	free(path);
	return err;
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
	if (options->tracking.frees_of || options->frees_of)
		return refuse_for_heap("frees-of", "");
	if (options->grouping >= BY_CACHE && options->grouping <= BY_COMMAND)
		return refuse_for_heap("by ", grouping_name(options->grouping));
	return 0;
}

static int open_source(struct run *run, char **workload)
{
	struct tracking *tracking = &run->options.tracking;
	bool await_all = tracking->children || run->options.has_duration;

	run->is_heap = (tracking->pid || workload) && !run->options.kernel;
	if (run->is_heap && check_heap_options(&run->options))
		return -1;
	if (workload) {
		if (workload_fork(&run->workload, workload))
			return -1;
		tracking->pid = run->workload.pid;
		tracking->children = true;
		tracking->workload = workload;
	}
	if (waiter_watch(&run->waiter, tracking->pid))
		return -1;
	descendants_open(&run->descendants, tracking, await_all);
	run->source = run->is_heap ? heap_source_open(tracking) :
				     kernel_source_open(tracking);
	return run->source ? 0 : -1;
}

int run_open(struct run *run, const char *command,
	     const struct run_options *options, char **workload)
{
	*run = (struct run){ .options = *options, .profile = profile_new() };
	run->text = alloc_check(
		open_memstream(&run->text_buffer, &run->text_length));
	if (workload && !*workload)
		workload = NULL;
	if (waiter_open(&run->waiter) || settle_options(run, workload) ||
	    open_outputs(run, command) ||
	    outfile_spare_program(&run->file, workload))
		return -1;
	run->waiter.watch_stdout = true;
	/* check adds lines unasked, so it does not complain of their lack. */
	if (options->source_lines)
		run->lines = kernel_lines_open(strcmp(command, "check") ?
						       LOG_LEVEL_WARNING :
						       LOG_LEVEL_INFO);
	return open_source(run, workload);
}

int run_release(struct run *run)
{
	return run->workload.held ? workload_release(&run->workload) : 0;
}

static void note_pipe_closed(struct run *run)
{
	run->pipe_closed = true;
	run->waiter.watch_stdout = false;
}

enum wake run_wait(struct run *run, uint64_t deadline_ms)
{
	struct source *source = run->source;

	for (;;) {
		enum wake wake =
			waiter_wait(&run->waiter, deadline_ms,
				    source->ops->service ? source->fd : -1);

		if (wake == WAKE_PIPE_CLOSED)
			note_pipe_closed(run);
		if (wake == WAKE_EXIT &&
		    descendants_succeed(&run->descendants, source,
					&run->waiter))
			continue;
		if (wake != WAKE_READABLE || !source->ops->service)
			return wake;
		if (source->ops->service(source))
			return WAKE_ERROR;
	}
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
			"--frees-of cannot change shared tracking; write %s to %s",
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

int run_read(struct run *run, bool ages)
{
	if (run->source->ops->read(run->source, run->profile, ages))
		return -1;
	if (run->descendants.note)
		profile_add_note(run->profile, &run->profile->blind_spots,
				 "descendants", run->descendants.note);
	if (run->options.frees_of)
		return follow_function(run, run->options.frees_of);
	return 0;
}

int run_record(struct run *run)
{
	return recorder_add(run->recorder, run->profile);
}

void run_add_lines(struct run *run, const struct ranking *ranking, size_t rows)
{
	/* A heap's frames always have their lines. */
	if (run->is_heap || !run->lines)
		return;
	for (size_t i = 0; i < rows && i < ranking->row_count; i++)
		if (ranking->rows[i].stack)
			kernel_lines_add(run->lines, run->profile,
					 ranking->rows[i].stack);
}

static int print_to_stdout(struct run *run)
{
	if (run->pipe_closed)
		return 0;
	fwrite(run->text_buffer, 1, run->text_length, stdout);
	if (!fflush(stdout) && !ferror(stdout))
		return 0;
	if (errno != EPIPE)
		return log_error("cannot write to standard output: %m");
	note_pipe_closed(run);
	return 0;
}

int run_print(struct run *run)
{
	int err;

	fflush(run->text);
	alloc_check(ferror(run->text) ? NULL : run->text_buffer);
	err = print_to_stdout(run);
	if (run->recorder)
		fwrite(run->text_buffer, 1, run->text_length,
		       recorder_text(run->recorder));
	if (run->file.stream) {
		fwrite(run->text_buffer, 1, run->text_length, run->file.stream);
		/* The old file is given up only for a report, not a greeting. */
		if (run->profile->time_ms && outfile_checkpoint(&run->file))
			err = -1;
	}
	rewind(run->text);
	return err;
}

int run_close(struct run *run, int status)
{
	if (run->options.frees_of && !*run->followed && status != STATUS_ERROR)
		log_warning("no stack has a function named %s",
			    run->options.frees_of);
	workload_end(&run->workload);
	if (run->source)
		run->source->ops->close(run->source);
	if (status == STATUS_ERROR)
		recorder_discard(run->recorder);
	else if (recorder_finish(run->recorder))
		status = STATUS_ERROR;
	descendants_close(&run->descendants);
	kernel_lines_close(run->lines);
	outfile_discard(&run->file);
	fclose(run->text);
	free(run->text_buffer);
	profile_free(run->profile);
	waiter_close(&run->waiter);
	return status;
}
