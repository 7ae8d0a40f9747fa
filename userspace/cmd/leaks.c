// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc leaks: watches, stops recording, lets the frees settle, and ranks
 * the stacks by growth, with a verdict on each.
 */
#include "base/alloc.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "host/explain.h"
#include "host/settle.h"
#include "model/trend.h"
#include "output/progress.h"
#include "output/text.h"
#include "run/stacks.h"

#define FIELD(name) offsetof(struct hunt, name)
#define DEFAULT_DURATION_S 30
/* kfree_rcu() may hold a batch for five seconds. */
#define DEFAULT_SETTLE_S 6
#define FIRST_STEP_MS 250
/* The steps keep doubling, but progress and a recording should not starve. */
#define READING_GAP_MAX_MS (10 * MS_PER_SECOND)
#define SETTLE_STEP_MS 500

struct hunt {
	struct run run;
	uint64_t settle_s;
	bool user_pages;
	struct trend_log log;
	/* Of the latest reading, with its verdicts counted. */
	struct ranking ranking;
	size_t verdicts[VERDICT_COUNT];
	struct balance before, after;
	/* The process that those two were read from. */
	pid_t measured;
	uint64_t start_ms;
	/* 0 until the recording stops. */
	uint64_t stop_ms;
};

static const char usage[] =
	"Usage: memalloc leaks [OPTION...] [-p PID | [--] WORKLOAD...]\n"
	"Rank stacks by growth: growing, levelled off, churn or reclaimable.\n"
	"Exit status: 0 nothing grows, 1 something does, 2 error, 3 inconclusive.\n";

static const struct option_spec leaks_specs[] = {
	{ 'd', "duration", "SEC",
	  "how long to watch (30, or while the workload runs)", option_seconds,
	  FIELD(run.options.duration_s), 1 },
	{ 0, "settle", "SEC", "the longest wait for late frees (6)",
	  option_seconds, FIELD(settle_s) },
	{ 0, "user-pages", NULL, "count page cache and anonymous pages too",
	  option_flag, FIELD(user_pages) },
	{},
};

static pid_t heap_pid(const struct hunt *hunt)
{
	return hunt->run.is_heap ? hunt->run.descendants.awaited : 0;
}

static int take_reading(struct hunt *hunt, bool ages)
{
	ranking_free(&hunt->ranking);
	if (run_read(&hunt->run, ages))
		return -1;
	if (hunt->run.source->was_reset)
		return log_error(
			"the tracking was reset by its holder; run memalloc leaks again");
	ranking_build(&hunt->ranking, hunt->run.profile, BY_IDENTITY);
	return 0;
}

/* What the kernel frees in its own time would pass for a leak. */
static void excuse_late_frees(const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		struct trend trend = row->stack->trend;

		if (trend.verdict != VERDICT_GROWING ||
		    !settle_excuse(row->stack, row->counts.objects))
			continue;
		trend.verdict = VERDICT_CHURN;
		trend_assign(ranking, row, &trend);
	}
}

static void judge(struct hunt *hunt)
{
	uint64_t now_ms = units_monotonic_ms();
	uint64_t stop_ms = hunt->stop_ms ?: now_ms;
	struct ranking *ranking = &hunt->ranking;

	trend_log_judge(&hunt->log, ranking, stop_ms - hunt->start_ms,
			now_ms - stop_ms);
	if (!hunt->run.is_heap)
		excuse_late_frees(ranking);
	trend_sort(ranking);
	for (int i = 0; i < VERDICT_COUNT; i++)
		hunt->verdicts[i] = 0;
	for (size_t i = 0; i < ranking->row_count; i++)
		hunt->verdicts[ranking->rows[i].stack->trend.verdict]++;
}

/* If a growing stack's other objects are freed, the fault may lie there. */
static int follow_growing_stacks(struct hunt *hunt)
{
	const struct run_options *options = &hunt->run.options;
	struct stack *stacks[RUN_FOLLOWED_MAX];
	size_t count = 0;

	if (hunt->run.is_heap || options->frees_of ||
	    options->tracking.frees_of)
		return 0;
	for (size_t i = 0; i < hunt->verdicts[VERDICT_GROWING]; i++) {
		struct stack *stack = hunt->ranking.rows[i].stack;

		if (count < RUN_FOLLOWED_MAX && stack->trend.share_freed > 0)
			stacks[count++] = stack;
	}
	return run_follow_frees(&hunt->run, stacks, count);
}

static int watch_once(void *context)
{
	struct hunt *hunt = context;
	uint64_t elapsed_ms = units_monotonic_ms() - hunt->start_ms;
	uint64_t due_ms, latest_ms;
	struct balance balance;
	bool is_first;

	if (take_reading(hunt, false) ||
	    explain_measure(&balance, hunt->run.profile, heap_pid(hunt)))
		return -1;
	is_first = !hunt->log.point_count || hunt->measured != heap_pid(hunt);
	if (is_first)
		hunt->before = balance;
	if (is_first || balance.has_used)
		hunt->after = balance;
	hunt->measured = heap_pid(hunt);
	if (elapsed_ms >= trend_log_due_ms(&hunt->log))
		trend_log_add(&hunt->log, &hunt->ranking);
	judge(hunt);
	progress_show(
		"Watched for %s: %s outstanding, %zu growing. Ctrl+C ends early.",
		units_time(elapsed_ms).text,
		units_size(hunt->ranking.total.bytes).text,
		hunt->verdicts[VERDICT_GROWING]);

	due_ms = hunt->start_ms + trend_log_due_ms(&hunt->log);
	latest_ms = units_monotonic_ms() + READING_GAP_MAX_MS;
	hunt->run.due_ms = due_ms < latest_ms ? due_ms : latest_ms;
	return follow_growing_stacks(hunt) ?: run_record(&hunt->run);
}

static int watch(struct hunt *hunt)
{
	uint64_t end_ms = run_deadline(&hunt->run);

	hunt->start_ms = units_monotonic_ms();
	return watch_once(hunt) ?:
		       run_loop(&hunt->run, end_ms, 0, watch_once, hunt);
}

static void hasten_frees(struct run *run)
{
	progress_show("Waiting for late frees. Ctrl+C ends early.");
	if (!run->is_heap)
		settle_rcu();
	run->due_ms = units_monotonic_ms() + SETTLE_STEP_MS;
}

/* Waiting can clear a growing stack, or drain the churn that hides one. */
static int settle_once(void *context)
{
	struct hunt *hunt = context;

	if (take_reading(hunt, true))
		return -1;
	judge(hunt);
	hunt->run.is_last |= !hunt->verdicts[VERDICT_GROWING];
	if (!hunt->run.is_last)
		hasten_frees(&hunt->run);
	return 0;
}

static int settle(struct hunt *hunt)
{
	struct run *run = &hunt->run;

	if (run->source->ops->stop(run->source) ||
	    waiter_watch(&run->waiter, 0))
		return -1;
	hunt->stop_ms = units_monotonic_ms();
	hasten_frees(run);
	return run_loop(run, hunt->stop_ms + hunt->settle_s * MS_PER_SECOND, 0,
			settle_once, hunt);
}

static void print_rows(struct hunt *hunt)
{
	struct run *run = &hunt->run;
	size_t top = run->options.top;

	if (run->options.grouping != BY_STACK) {
		text_report(run->sink.out, run->profile, run->options.grouping,
			    top);
		return;
	}
	fprintf(run->sink.out, "Top %zu stacks by growth:\n\n", top);
	run_add_lines(run, &hunt->ranking, top);
	for (size_t i = 0; i < top && i < hunt->ranking.row_count; i++)
		text_stack(run->sink.out, &hunt->ranking,
			   &hunt->ranking.rows[i], i + 1);
	text_closing(run->sink.out, run->profile);
}

/* Growth proves nothing where the frees are not all seen. */
static int status_of_growth(const struct hunt *hunt)
{
	size_t growing = hunt->verdicts[VERDICT_GROWING];

	for (size_t i = 0; i < growing; i++)
		if (hunt->ranking.rows[i].allocators &
		    ~hunt->run.source->missed_frees)
			return STATUS_LEAK;
	return growing ? STATUS_INCONCLUSIVE : STATUS_OK;
}

static int report(struct hunt *hunt)
{
	char *summary =
		explain_change(&hunt->before, &hunt->after, heap_pid(hunt));
	bool too_short = hunt->log.point_count < TREND_POINTS_MIN;
	int status = status_of_growth(hunt);
	struct run *run = &hunt->run;
	size_t unproven = 0;

	if (!run->is_heap)
		unproven = trend_withdraw(&hunt->ranking,
					  run->source->missed_frees);
	hunt->verdicts[VERDICT_GROWING] -= unproven;
	fprintf(run->sink.out, "%s\nWatched %s for %s", summary,
		run->source->subject,
		units_time(hunt->stop_ms - hunt->start_ms).text);
	recorder_attach(run->sink.recorder, ORIGIN_SUMMARY, summary);
	free(summary);
	for (int i = VERDICT_GROWING; i > VERDICT_NONE; i--)
		fprintf(run->sink.out, "%s %zu %s",
			i == VERDICT_GROWING ? ":" : ",", hunt->verdicts[i],
			verdict_name(i));
	fputs(too_short ? ". That is too short to show a trend.\n\n" : ".\n\n",
	      run->sink.out);
	text_unproven(run->sink.out, unproven);
	print_rows(hunt);

	if (run_publish(run))
		return STATUS_ERROR;
	if (too_short || profile_lost_events(run->profile))
		return STATUS_INCONCLUSIVE;
	return status;
}

int cmd_leaks(int argc, char **argv)
{
	struct hunt hunt = {
		.run.options = { .sink.echoes = true,
				 .tracking.must_record = true },
		.settle_s = DEFAULT_SETTLE_S,
		.log.step_ms = FIRST_STEP_MS,
	};
	struct run_options *options = &hunt.run.options;
	const struct option_group groups[] = {
		{ leaks_specs, &hunt },
		{ run_output_options, options },
		{ pid_options, &options->tracking },
		{ run_subject_options, options },
		{ tracking_options(), &options->tracking },
		{},
	};
	const struct command_line line = { "leaks", usage, groups };
	char **workload = options_parse(&line, argc, argv);
	int status = STATUS_ERROR;

	if (!workload)
		return STATUS_ERROR;
	if (!options->duration_s && !*workload)
		options->duration_s = DEFAULT_DURATION_S;
	options->tracking.no_user_pages = !hunt.user_pages;
	if (!run_track(&hunt.run, "leaks", workload) && !watch(&hunt) &&
	    !settle(&hunt)) {
		progress_clear();
		status = report(&hunt);
	}
	ranking_free(&hunt.ranking);
	trend_log_free(&hunt.log);
	return run_close(&hunt.run, status);
}
