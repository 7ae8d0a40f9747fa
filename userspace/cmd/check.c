// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc check: repeats a command, and reports the kernel memory that every run leaves
 * behind.
 *
 * It notes when each batch of runs ended, and after the last it waits for late frees.
 * Then it asks the module how much of the remaining memory was allocated before each of
 * those times. So an object that is freed late never counts as a leak.
 */
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/check_heap.h"
#include "cmd/commands.h"
#include "host/memcg.h"
#include "host/preallocation.h"
#include "host/settle.h"
#include "kernel/source.h"
#include "model/explanations.h"
#include "model/trend.h"
#include "output/progress.h"
#include "output/text.h"
#include "output/verdict.h"
#include "run/references.h"
#include "run/stacks.h"

#define FIELD(name) offsetof(struct check, name)
#define NOT_GIVEN UINT64_MAX
#define DEFAULT_REPEAT 10
#define DEFAULT_WARM_UP 2
/* Lazy RCU callbacks may wait for ten seconds. */
#define DEFAULT_SETTLE_MS (12 * MS_PER_SECOND)
/* A pause on both sides of a batch's end, since the module's clock is coarse. */
#define BATCH_GAP_MS 25

struct check {
	struct run run;
	uint64_t repeat;
	uint64_t warm_up;
	uint64_t settle_ms;
	bool keep_caches;
	bool heap;
	const char *suppressions_path;
	struct suppressions suppressions;
	char **command;
	/* --repeat was not given, so more runs may be added. */
	bool is_open_ended;
	uint64_t runs_done;
	/* The exit status of a run that failed, after which there are no more; or 0. */
	int failure;
	/* When each batch ended, by the module's clock. Batch 0 is the warm-up. */
	uint64_t batch_end_ms[MEMALLOC_COHORTS];
	struct preallocation preallocation;
	struct observer observer;
	struct scanner scanner;
	struct references references;
	/* The command's own cgroup; or the reason why it has none. */
	struct memcg memcg;
	const char *no_memcg;
};

static const char usage[] =
	"Usage: memalloc check [OPTION...] [--] COMMAND...\n"
	"Repeat a command, and show the kernel memory that grows with each run.\n"
	"With --scan and no command, look for lost objects among those already tracked.\n"
	"With --heap, run it once, and show the blocks that it never freed.\n"
	"Exit status: 0 clean, 1 leak, 2 error, 3 inconclusive.\n";

static const struct option_spec check_specs[] = {
	{ 'n', "repeat", "N", "runs to measure (10; up to 32 while undecided)",
	  option_number, FIELD(repeat), 1, 1000000 },
	{ 0, "warm-up", "N", "runs before the measured ones (2)", option_number,
	  FIELD(warm_up), 0, 1000000 },
	{ 0, "settle", "SEC", "the longest wait for late frees (12 or more)",
	  option_seconds, FIELD(settle_ms) },
	{ 0, "keep-caches", NULL, "never reclaim the command's caches",
	  option_flag, FIELD(keep_caches) },
	{ 0, "heap", NULL, "check the command's heap, not the kernel",
	  option_flag, FIELD(heap) },
	{ 0, "suppressions", "FILE",
	  "ignore the stacks that match its leak: lines", option_text,
	  FIELD(suppressions_path) },
	{},
};

static int wait_until(struct check *check, uint64_t deadline_ms)
{
	enum wake wake =
		references_wait(&check->references, &check->run, deadline_ms);

	if (wake == WAKE_SIGNAL)
		return check->references.run ?
			       -1 :
			       log_error("interrupted; there is no verdict");
	return wake == WAKE_ERROR ? -1 : 0;
}

static int pause_for(struct check *check, uint64_t ms)
{
	return wait_until(check, units_monotonic_ms() + ms);
}

static int run_command(struct check *check)
{
	struct run *run = &check->run;

	preallocation_extend(&check->preallocation);
	if (workload_fork(&run->workload, check->command,
			  sink_needs_stdout(&run->sink)) ||
	    memcg_add(&check->memcg, run->workload.pid) ||
	    waiter_watch(&run->waiter, run->workload.pid) ||
	    workload_release(&run->workload, NULL) ||
	    wait_until(check, WAIT_FOREVER) || waiter_watch(&run->waiter, 0))
		return -1;
	check->runs_done++;
	check->failure = workload_wait(&run->workload);
	if (check->failure)
		log_error("%s ended with status %d in run %" PRIu64
			  "; it must succeed every time",
			  check->command[0], check->failure, check->runs_done);
	return 0;
}

static int filter_reading(struct check *check)
{
	struct profile *profile = check->run.profile;

	if (check->run.source->was_reset)
		return log_error(
			"someone else has reset the tracking; run memalloc check again");
	suppressions_apply(&check->suppressions, profile);
	for (size_t i = 0; i < profile->site_count; i++) {
		if (watch_is_own(&check->observer.watch, profile->sites[i]))
			site_hide(profile->sites[i]);
	}
	return 0;
}

static int run_batch(struct check *check, uint64_t last_run)
{
	struct watch *watch = &check->observer.watch;
	struct run *run = &check->run;

	while (check->runs_done < last_run && !check->failure) {
		if (run_command(check))
			return -1;
	}
	watch->has_stopped = false;
	if (pause_for(check, BATCH_GAP_MS) || run_read(run, false) ||
	    filter_reading(check) ||
	    observer_add(&check->observer, run, false) || run_record(run))
		return -1;
	watch->has_stopped = true;
	watch->is.runs = MAX(check->runs_done, check->warm_up) - check->warm_up;
	check->batch_end_ms[watch->is.steps] = run->profile->elapsed_ms;
	return pause_for(check, BATCH_GAP_MS);
}

static int run_batches(struct check *check)
{
	unsigned int count = MIN(check->repeat, WATCH_STEPS);
	struct source *source = check->run.source;

	if (!*check->command && kernel_source_role(source) != KERNEL_ROLE_GUEST)
		return log_error(
			"no tracking is under way, so there is nothing to scan; start it with modprobe memalloc, or give a command");
	if (kernel_source_gather_evidence(source, true))
		return -1;
	/*
	 * Batches are separated by their times, and need no cohorts. Ask for one anyway,
	 * since the module reports pinned memory only with cohorts.
	 */
	source->cohort_start_ms = UINT64_MAX;
	source->cohort_ms = 1;
	for (unsigned int batch = 0; batch <= count && !check->failure;
	     batch++) {
		if (run_batch(check, check->warm_up + check->repeat * batch /
							      MAX(count, 1)))
			return -1;
	}
	return 0;
}

static int read_batch(struct check *check, unsigned int batch)
{
	struct run *run = &check->run;

	if (kernel_source_read_before(run->source, run->profile,
				      check->batch_end_ms[batch], true))
		return -1;
	return filter_reading(check);
}

static int judge(struct check *check)
{
	struct observer *observer = &check->observer;
	unsigned int last = observer->watch.is.steps;

	for (unsigned int batch = last + 1; batch--;) {
		if (read_batch(check, batch))
			return -1;
		watch_add_survivors(&observer->watch, check->run.profile,
				    batch);
	}
	if (read_batch(check, last) ||
	    observer_add(observer, &check->run, false))
		return -1;
	observer_judge(observer, check->run.profile);
	return 0;
}

/*
 * Whether late frees could still clear a suspect. Do not wait for an undecided one if
 * more runs will follow.
 */
static bool should_wait(const struct check *check)
{
	const struct judgement *judgement = &check->observer.judgement;
	uint64_t most_ms = check->settle_ms;

	if (most_ms == NOT_GIVEN)
		most_ms = MAX(MIN(judgement->timer_ms, JUDGEMENT_PATIENCE_MS),
			      DEFAULT_SETTLE_MS);
	return judgement->watch->is.waited_ms < most_ms &&
	       (judgement->leaks || judgement->timer_ms ||
		(judgement->awaited && !check->is_open_ended));
}

/*
 * Wait for late frees and reclaim the command's caches, but only while there is a
 * suspect. A clean command ends at once.
 */
static int settle(struct check *check)
{
	const struct judgement *judgement = &check->observer.judgement;

	for (int round = 0;; round++) {
		bool is_early = round < SETTLE_CACHE_DROPS;

		settle_rcu();
		if (judge(check))
			return -1;
		if (is_early ? !judgement->leaks && !judgement->doubts :
			       !should_wait(check))
			return 0;
		verdict_show_progress(judgement,
				      check->observer.ranking.total.bytes);
		if (is_early && check->memcg.folder) {
			/* Dirty pages cannot be reclaimed until they are written. */
			sync();
			memcg_reclaim(&check->memcg);
		}
		if (pause_for(check, is_early ? BATCH_GAP_MS : SETTLE_STEP_MS))
			return -1;
	}
}

/* Add runs while the verdict is open. A leak that only some runs have needs more runs. */
static int run_more(struct check *check)
{
	const struct judgement *judgement = &check->observer.judgement;
	const struct circumstances *is = &check->observer.watch.is;

	if (!check->is_open_ended || check->failure || judgement->leaks ||
	    !(judgement->is_faint ||
	      (judgement->awaited && !judgement->awaited->needs_ms)))
		return 0;
	check->is_open_ended = false;
	while (is->steps < WATCH_STEPS && !check->failure &&
	       is->duration_ms < JUDGEMENT_PATIENCE_MS) {
		progress_show(
			"Undecided, so the command runs again: run %" PRIu64
			" of %d.",
			is->runs + 1, WATCH_STEPS);
		if (run_batch(check, check->runs_done + 1))
			return -1;
	}
	return settle(check);
}

static int scan(struct check *check)
{
	struct judgement *judgement = &check->observer.judgement;
	struct source *source = check->run.source;

	judgement->needs_scan |= check->failure || judgement->is_faint;
	return source->ops->stop(source) ?:
		       scanner_run(&check->scanner, &check->run,
				   &check->observer, 0);
}

/* For --refs, run the command again. A failure now does not change the verdict. */
static void follow_references(struct check *check)
{
	const struct circumstances *is = &check->observer.watch.is;
	struct references *references = &check->references;
	int failure = check->failure;

	references_begin(references, &check->scanner, &check->observer.ranking,
			 is->duration_ms / MAX(is->runs, 1));
	while (references->is_watching && !check->failure &&
	       !(*check->command && run_command(check)) &&
	       !pause_for(check, BATCH_GAP_MS))
		;
	references_end(references);
	check->failure = failure;
}

static void print_owners(const struct run *run, FILE *out)
{
	struct ranking owners;

	ranking_build(&owners, run->profile, run->options.grouping);
	text_owners(out, &owners, MIN(run->options.top, owners.live_count));
	ranking_free(&owners);
}

static int report(struct check *check)
{
	const struct observer *observer = &check->observer;
	const struct ranking *ranking = &observer->ranking;
	struct run *run = &check->run;
	FILE *out = run->sink.out;
	size_t shown = trend_count_suspects(ranking, run->options.top);
	int status;

	shortage_note(&run->shortage, run->profile);
	status = scanner_status(&check->scanner, run->profile,
				observer->judgement.status);
	if (check->failure && !shown)
		return STATUS_ERROR;
	observer_attach_evidence(observer, run);
	if (shown)
		lines_add_rows(run_lines(run), run->profile, ranking, 1);
	verdict_status(
		out, &(struct leaks_report){
			     &observer->judgement, .ranking = ranking,
			     .could_scan = check->scanner.is_forbidden,
			     .status = status,
			     .suggests_references = scanner_suggests_references(
				     &check->scanner, ranking) });
	if (observer->judgement.doubts && check->no_memcg)
		text_line(
			out,
			"Nothing was reclaimed, as the command could have no cgroup of its own: %s.",
			check->no_memcg);
	if (check->failure)
		text_line(out,
			  "The result covers the runs up to run %" PRIu64
			  ", which ended with status %d.",
			  check->runs_done, check->failure);
	fputc('\n', out);
	sink_keep_verdict(&run->sink);
	if (run->options.grouping)
		print_owners(run, out);
	text_stacks(out, run->profile, ranking, shown, run->lines);
	verdict_suppressed(out, &check->suppressions, "allocation");
	text_closing(out, run->profile);
	return run_publish_verdict(run, "check",
				   check->failure ? STATUS_ERROR : status);
}

static int check_arguments(const struct check *check)
{
	const struct tracking *tracking = &check->run.options.tracking;
	bool has_counts = check->warm_up != NOT_GIVEN ||
			  (check->repeat != NOT_GIVEN && check->repeat != 1);

	if (check->heap &&
	    (check->scanner.is_wanted || check->scanner.wants_references ||
	     check->keep_caches || check->settle_ms != NOT_GIVEN || has_counts))
		return log_error(
			"--heap runs the command once; leave out --repeat, --warm-up, --settle, --keep-caches, --scan and --refs");
	if (check->heap && check->run.options.grouping)
		return log_error("--by is for kernel memory; leave out --heap");
	if (check->repeat < JUDGEMENT_EVENTS_MIN &&
	    check->scanner.is_forbidden && !check->heap)
		return log_error(
			"--repeat takes %d or more to show growth; fewer runs need a scan, so leave out --no-scan",
			JUDGEMENT_EVENTS_MIN);
	if (!*check->command && (!check->scanner.is_wanted || has_counts))
		return log_error(
			"check needs a command, as in 'memalloc check -- ./test.sh'");
	if (tracking->sample_bytes || tracking->min_age_ms)
		return log_error(
			"check must see every allocation; leave out --sample-bytes and --min-age");
	return 0;
}

static int load_suppressions(struct check *check)
{
	const char *path = check->suppressions_path;
	FILE *file = path ? fopen(path, "re") : NULL;
	int err;

	if (!file)
		return path ? log_error("cannot read %s: %m", path) : 0;
	err = suppressions_read(&check->suppressions, file, path);
	fclose(file);
	return err;
}

static void choose_defaults(struct check *check)
{
	check->is_open_ended = *check->command && check->repeat == NOT_GIVEN;
	if (!*check->command)
		check->repeat = 0;
	else if (check->is_open_ended)
		check->repeat = DEFAULT_REPEAT;
	if (check->warm_up == NOT_GIVEN)
		check->warm_up = *check->command ? DEFAULT_WARM_UP : 0;
	check->scanner.is_wanted |= check->repeat < JUDGEMENT_EVENTS_MIN;
}

static int check_kernel(struct check *check)
{
	const char *path = check->suppressions_path;
	struct run *run = &check->run;
	int status = STATUS_ERROR;

	choose_defaults(check);
	observer_init(&check->observer, 0, WATCH_STEP_MIN_MS);
	check->observer.watch.is.by_runs = true;
	/* With --cgroup, the new cgroup must be below ours, or the filter could exclude it. */
	if (!check->keep_caches && *check->command)
		check->no_memcg = memcg_create(&check->memcg,
					       run->options.tracking.cgroup);
	if (!explanations_load() && !scanner_open(&check->scanner, run) &&
	    !run_track(run, "check", NULL) &&
	    !outfile_protect_program(&run->sink.file, check->command) &&
	    !(path && outfile_protect(&run->sink.file, path)) &&
	    !run_batches(check) &&
	    (check->failure || !run_require_module(run)) && !settle(check) &&
	    !run_more(check) && !scan(check)) {
		follow_references(check);
		progress_clear();
		status = report(check);
	}
	observer_free(&check->observer);
	scanner_close(&check->scanner);
	run_end(run);
	memcg_remove(&check->memcg);
	return status;
}

int cmd_check(int argc, char **argv)
{
	struct check check = {
		.run.options = {
			.sink.echoes = true,
			.tracking = { .strict = true, .no_user_pages = true, .must_record = true },
			/*
			 * The exit status is the verdict, so finish even if standard
			 * output closes.
			 */
			.ignores_closed_stdout = true,
			.judges_user_pages = true,
		},
		.repeat = NOT_GIVEN,
		.warm_up = NOT_GIVEN,
		.settle_ms = NOT_GIVEN,
	};
	struct run *run = &check.run;
	const struct option_group groups[] = {
		{ check_specs, &check },
		{ scanner_options, &check.scanner },
		{ machine_options, &check.scanner.threads },
		{ run_output_options, &run->options },
		{ run_format_options, &run->options },
		{ run_frees_options, &run->options },
		{ run_grouping_options, &run->options },
		{ run_heap_options, &run->options },
		{ tracking_options(), &run->options.tracking },
		{},
	};
	const struct command_line line = { "check", usage, groups };
	int status = STATUS_ERROR;

	check.command = options_parse(&line, argc, argv);
	if (check.command && !check_arguments(&check) &&
	    !load_suppressions(&check))
		status = run_close(
			run, check.heap ? check_heap(run, check.command,
						     &check.suppressions,
						     check.suppressions_path) :
					  check_kernel(&check));
	suppressions_free(&check.suppressions);
	return status;
}
