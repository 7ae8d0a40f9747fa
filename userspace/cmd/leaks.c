// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc leaks: watches until its time is up or every stack is decided, scans if
 * that would tell more, and ranks the stacks by growth, with a verdict on each.
 */
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "host/inventory.h"
#include "host/settle.h"
#include "kernel/source.h"
#include "model/explanations.h"
#include "output/progress.h"
#include "output/text.h"
#include "output/verdict.h"
#include "run/observer.h"
#include "run/references.h"
#include "run/stacks.h"

#define FIELD(name) offsetof(struct leaks, name)
#define SHORTEST_OPEN_MS (30 * MS_PER_SECOND)
/* kfree_rcu() may hold a batch for five seconds. */
#define DEFAULT_SETTLE_MS (6 * MS_PER_SECOND)
/* A watch's steps keep doubling. This limit keeps the progress line and a recording fresh. */
#define READING_GAP_MAX_MS (10 * MS_PER_SECOND)
/* A reading visits every record, so pause this many times as long as it took. */
#define REST_PER_READING 2

struct leaks {
	struct run run;
	uint64_t settle_ms;
	bool reclaim;
	struct observer observer;
	struct scanner scanner;
	struct gains gains;
	/* A copy of source->subject, since the source may be closed before the report. */
	const char *subject;
	/*
	 * @is_open_ended: no duration was given. @is_waiting: the shortest duration has
	 * passed too, so the run ends as soon as every stack is decided.
	 */
	bool is_open_ended, is_waiting;
};

static const char usage[] =
	"Usage: memalloc leaks [OPTION...] [-p PID | [--] WORKLOAD...]\n"
	"Rank stacks by growth: lost, growing, levelled off, churn or reclaimable.\n"
	"Exit status: 0 nothing grows, 1 something does, 2 error, 3 inconclusive.\n";

static const struct option_spec leaks_specs[] = {
	{ 'd', "duration", "SEC",
	  "how long to watch (until decided: 30 s to 5 min)", option_seconds,
	  FIELD(run.options.duration_ms), 1 },
	{ 0, "settle", "SEC", "the longest wait for late frees (6)",
	  option_seconds, FIELD(settle_ms) },
	{ 0, "reclaim", NULL, "at the end, drop caches to see what they free",
	  option_flag, FIELD(reclaim) },
	{ 0, "user-pages", NULL, "count page cache and anonymous pages too",
	  option_flag, FIELD(run.options.tracking.needs_user_pages) },
	{ 0, "no-user-pages", NULL,
	  "track no anonymous pages, not even pinned ones", option_flag,
	  FIELD(run.options.tracking.no_user_pages) },
	{},
};

static int take_reading(struct leaks *leaks)
{
	struct watch *watch = &leaks->observer.watch;
	struct run *run = &leaks->run;
	struct profile *profile = run->profile;

	observer_prepare(&leaks->observer, run->source);
	if (run_read(run,
		     watch->has_stopped || run->is_last || leaks->is_waiting))
		return -1;
	if (run->source->was_reset)
		return log_error(
			"someone else has reset the tracking; run memalloc leaks again");
	for (size_t i = 0; !watch->has_begun && i < profile->site_count; i++)
		profile->sites[i]->first_bytes =
			(int64_t)profile->sites[i]->counts.bytes;
	watch->is.has_ended = run->has_ended;
	profile->has_exited = run->is_heap && run->has_ended;
	if (observer_add(&leaks->observer, run, !watch->has_stopped))
		return -1;
	/*
	 * Hide our own allocations, such as a package on tmpfs. They had to be counted
	 * first, since /proc counts them too.
	 */
	for (size_t i = 0; i < profile->site_count; i++) {
		if (watch_is_own(watch, profile->sites[i]))
			site_hide(profile->sites[i]);
	}
	observer_judge(&leaks->observer, profile);
	return 0;
}

/*
 * Record who frees the other objects of each growing stack. That code may be where the
 * free is missing.
 */
static int follow_growing_stacks(struct leaks *leaks)
{
	const struct run_options *options = &leaks->run.options;
	struct stack *stacks[RUN_FOLLOWED_MAX];
	size_t count = 0;

	if (leaks->run.is_heap || options->frees_of ||
	    options->tracking.frees_of)
		return 0;
	for (size_t i = 0; i < leaks->observer.ranking.row_count; i++) {
		struct stack *stack = leaks->observer.ranking.rows[i].stack;

		if (count < RUN_FOLLOWED_MAX && stack->trend.confidence &&
		    stack->trend.share_freed > 0)
			stacks[count++] = stack;
	}
	return run_follow_frees(&leaks->run, stacks, count);
}

static void take_inventory(struct leaks *leaks)
{
	uint64_t time_ms = leaks->observer.watch.is.duration_ms;
	const struct run *run = &leaks->run;
	struct inventory inventory = {};

	if (!run->is_heap || run->has_ended ||
	    !gains_is_due(&leaks->gains, time_ms))
		return;
	if (inventory_read_process(&inventory, run->descendants.awaited,
				   run->options.tracking.children))
		gains_add(&leaks->gains, &inventory, time_ms);
	else
		inventory_free(&inventory);
}

static int watch_once(void *context)
{
	uint64_t begun_ms = units_monotonic_ms(), now_ms, due_ms;
	struct leaks *leaks = context;

	if (take_reading(leaks))
		return -1;
	take_inventory(leaks);
	verdict_show_progress(&leaks->observer.judgement,
			      leaks->observer.ranking.total.bytes);
	leaks->run.is_last |= leaks->is_waiting &&
			      !leaks->observer.judgement.awaited;

	now_ms = units_monotonic_ms();
	due_ms = MIN(observer_step_end_ms(&leaks->observer),
		     now_ms + READING_GAP_MAX_MS);
	leaks->run.due_ms =
		MAX(due_ms, now_ms + REST_PER_READING * (now_ms - begun_ms));
	if (leaks->run.is_last)
		return 0;
	return follow_growing_stacks(leaks) ?: run_record(&leaks->run);
}

static int watch(struct leaks *leaks)
{
	struct run *run = &leaks->run;
	uint64_t end_ms;

	if (!run->is_heap &&
	    kernel_source_gather_evidence(run->source,
					  run->options.judges_user_pages))
		return -1;
	observer_init(&leaks->observer, run->options.duration_ms,
		      WATCH_STEP_MIN_MS);
	end_ms = run_deadline(run);
	return watch_once(leaks) ?: run_loop(run, end_ms, 0, watch_once, leaks);
}

static void flush_deferred_frees(struct run *run)
{
	progress_show("Waiting for late frees. Ctrl+C ends early.");
	if (!run->is_heap)
		settle_rcu();
	run->due_ms = units_monotonic_ms() + SETTLE_STEP_MS;
}

static int drop_caches(struct leaks *leaks)
{
	progress_show("Dropping the kernel's caches.");
	for (int i = 0; i < SETTLE_CACHE_DROPS; i++) {
		if (settle_caches())
			return log_error(
				"cannot drop the kernel's caches: %m; leave out --reclaim");
		settle_rcu();
	}
	leaks->observer.watch.is.reclaimed = true;
	return 0;
}

/* Take a reading while waiting for late frees. Stop once no suspect is left. */
static int settle_once(void *context)
{
	struct leaks *leaks = context;

	if (take_reading(leaks))
		return -1;
	leaks->run.is_last |= !leaks->observer.judgement.leaks &&
			      !leaks->observer.judgement.doubts;
	leaks->run.is_last |= leaks->run.profile->has_exited;
	if (!leaks->run.is_last)
		flush_deferred_frees(&leaks->run);
	return 0;
}

static bool has_growing_buffer(const struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->count; i++) {
		if (judgement->verdicts[i].confidence &&
		    judgement->verdicts[i].is_resized)
			return true;
	}
	return false;
}

static int settle(struct leaks *leaks)
{
	struct run *run = &leaks->run;

	/*
	 * Keep tracking if a buffer grows by being replaced. Otherwise its next
	 * replacement would look like a free.
	 */
	if (!run->has_ended && has_growing_buffer(&leaks->observer.judgement)) {
		if (leaks->reclaim &&
		    (drop_caches(leaks) || take_reading(leaks)))
			return -1;
		return run_record(run);
	}
	leaks->observer.watch.has_stopped = true;
	if (run->source->ops->stop(run->source) ||
	    waiter_watch(&run->waiter, 0) || run_record(run) ||
	    (leaks->reclaim && drop_caches(leaks)))
		return -1;
	flush_deferred_frees(run);
	return run_loop(run, units_monotonic_ms() + leaks->settle_ms, 0,
			settle_once, leaks);
}

static int scan(struct leaks *leaks)
{
	return scanner_run(&leaks->scanner, &leaks->run, &leaks->observer,
			   leaks->run.options.top);
}

/*
 * Without a fixed duration, alternate between watching and scanning until every stack is
 * decided. A scan is expensive, so wait for any known timer to expire first.
 */
static int decide(struct leaks *leaks)
{
	const struct judgement *judgement = &leaks->observer.judgement;
	struct run *run = &leaks->run;
	uint64_t last_ms =
		units_monotonic_ms() + JUDGEMENT_PATIENCE_MS - SHORTEST_OPEN_MS;

	/* A stack that has grown twice may leak slowly. Watch as long again to see. */
	if (leaks->is_open_ended && run->wake == WAKE_DEADLINE &&
	    judgement->is_faint &&
	    run_loop(run, run_deadline(run), 0, watch_once, leaks))
		return -1;
	while (leaks->is_open_ended && run->wake == WAKE_DEADLINE) {
		uint64_t now_ms = units_monotonic_ms(), end_ms = last_ms;
		pid_t pid = run->descendants.awaited;

		if (judgement->timer_ms && now_ms < last_ms) {
			end_ms = MIN(last_ms,
				     now_ms + judgement->timer_ms -
					     judgement->watch->is.waited_ms);
		} else if (scan(leaks)) {
			return -1;
		} else if (!judgement->awaited || run->waiter.signal ||
			   now_ms >= last_ms) {
			if (!leaks->reclaim)
				return 0;
			break;
		}
		leaks->is_waiting = true;
		/* The scan has stopped watching the process, which may have ended meanwhile. */
		if (pid && run->waiter.process.fd < 0 &&
		    !waiter_try_watch(&run->waiter, pid))
			break;
		if (run_loop(run, end_ms, 0, watch_once, leaks))
			return -1;
	}
	return settle(leaks) ?: scan(leaks);
}

static int follow_references(struct leaks *leaks)
{
	struct references references = {};
	enum wake wake;

	leaks->subject =
		profile_intern(leaks->run.profile, leaks->run.source->subject);
	references_begin(&references, &leaks->scanner, &leaks->observer.ranking,
			 0);
	wake = references.is_watching ?
		       references_wait(&references, &leaks->run, WAIT_FOREVER) :
		       WAKE_DEADLINE;
	references_end(&references);
	return wake == WAKE_ERROR ? -1 : 0;
}

static int report(struct leaks *leaks)
{
	const struct observer *observer = &leaks->observer;
	char *balance = verdict_balance(&observer->watch, observer->gauges.pid);
	struct run *run = &leaks->run;
	struct text_view view = { run->options.grouping,
				  .top = run->options.top, run_lines(run) };
	FILE *out = run->sink.out;
	int status;

	/* The OOM killer may have struck since the last reading, during a scan. */
	shortage_note(&run->shortage, run->profile);
	status = scanner_status(&leaks->scanner, run->profile,
				observer->judgement.status);
	gains_find(&leaks->gains);
	if (leaks->gains.count && status == STATUS_OK)
		status = STATUS_INCONCLUSIVE;
	recorder_attach(run->sink.recorder, ORIGIN_SUMMARY, balance);
	free(balance);
	observer_attach_evidence(observer, run);
	lines_add_rows(view.lines, run->profile, &observer->ranking, 1);
	verdict_of_leaks(
		out, &(struct leaks_report){
			     &observer->judgement, &observer->gauges,
			     &observer->ranking, leaks->subject,
			     !run->is_heap && leaks->scanner.is_forbidden,
			     status, &leaks->gains,
			     scanner_suggests_references(&leaks->scanner,
							 &observer->ranking) });
	fputc('\n', out);
	sink_keep_verdict(&run->sink);
	if (view.grouping)
		verdict_owners(out, run->profile, view.grouping, view.top);
	text_report(out, run->profile, view);
	return run_publish_verdict(run, "leaks", status);
}

static int check_arguments(const struct leaks *leaks, char **workload)
{
	const struct run_options *options = &leaks->run.options;
	const char *option = leaks->reclaim ? "reclaim" :
					      scanner_needed_by(&leaks->scanner,
								&leaks->run);

	if (option && !options->kernel && (options->tracking.pid || *workload))
		return log_error("--%s is for kernel memory; add --kernel",
				 option);
	return 0;
}

int cmd_leaks(int argc, char **argv)
{
	struct leaks leaks = {
		.run.options = { .sink.echoes = true,
				 .tracking.must_record = true,
				 .tracking.needs_freed_stacks = true,
				 .tracking.drops_brief = true },
		.run.shortage.can_sample = true,
		.settle_ms = DEFAULT_SETTLE_MS,
	};
	struct run_options *options = &leaks.run.options;
	const struct option_group groups[] = {
		{ leaks_specs, &leaks },
		{ scanner_options, &leaks.scanner },
		{ machine_options, &leaks.scanner.threads },
		{ run_output_options, options },
		{ run_format_options, options },
		{ pid_options, &options->tracking },
		{ run_subject_options, options },
		{ run_frees_options, options },
		{ run_grouping_options, options },
		{ run_heap_options, options },
		{ tracking_options(), &options->tracking },
		{},
	};
	const struct command_line line = { "leaks", usage, groups };
	char **workload = options_parse(&line, argc, argv);
	int status = STATUS_ERROR;

	if (!workload || check_arguments(&leaks, workload) ||
	    explanations_load())
		return STATUS_ERROR;
	leaks.is_open_ended = !options->duration_ms && !*workload;
	if (leaks.is_open_ended)
		options->duration_ms = SHORTEST_OPEN_MS;
	options->judges_user_pages = !options->tracking.no_user_pages;
	/* A question about a cgroup is about all of its memory, with user pages. */
	if (options->tracking.cgroup || options->grouping == BY_CGROUP)
		options->tracking.needs_user_pages |=
			!options->tracking.no_user_pages;
	options->tracking.no_user_pages = !options->tracking.needs_user_pages;
	if (!scanner_open(&leaks.scanner, &leaks.run) &&
	    !run_track(&leaks.run, "leaks", workload) && !watch(&leaks) &&
	    !decide(&leaks) && !run_require_module(&leaks.run) &&
	    !follow_references(&leaks)) {
		progress_clear();
		status = report(&leaks);
	}
	gains_free(&leaks.gains);
	observer_free(&leaks.observer);
	scanner_close(&leaks.scanner);
	return run_close(&leaks.run, status);
}
