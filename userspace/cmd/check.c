// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc check: repeats a command, and reports the kernel memory that every
 * run leaves behind.
 *
 * It notes when each batch of runs ended, settles once after the last, and
 * then asks the module how much of what is left was allocated before each of
 * those times. Frees that are merely late thus never count.
 */
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/check_caches.h"
#include "cmd/check_heap.h"
#include "cmd/commands.h"
#include "host/memcg.h"
#include "host/settle.h"
#include "kernel/source.h"
#include "model/excuses.h"
#include "model/survivors.h"
#include "model/trend.h"
#include "output/progress.h"
#include "output/text.h"
#include "output/verdict.h"
#include "run/proof.h"
#include "run/stacks.h"

#define FIELD(name) offsetof(struct check, name)
#define DEFAULT_REPEAT 10
/* Fewer runs show no growth. */
#define REPEAT_FOR_GROWTH 3
#define DEFAULT_WARM_UP 2
/* Lazy RCU callbacks may wait for ten seconds. */
#define DEFAULT_SETTLE_MS (12 * MS_PER_SECOND)
/* Keeps a batch's end clear of its runs, whatever the clock's resolution. */
#define BATCH_GAP_MS 25
#define SETTLE_STEP_MS 500

struct check {
	struct run run;
	uint64_t repeat;
	uint64_t warm_up;
	uint64_t settle_ms;
	bool keep_caches;
	bool heap;
	const char *suppressions;
	char **command;
	uint64_t runs_done;
	/* By the module's clock. Batch 0 is the warm-up. */
	uint64_t batch_end_ms[SURVIVORS_BATCHES_MAX + 1];
	struct survivors survivors;
	struct proof proof;
	/* The command's; or why it has none. */
	struct memcg memcg;
	const char *no_memcg;
	bool has_reclaimed;
	/* Of the latest reading: the leaks and doubts come first. */
	struct ranking ranking;
	size_t leaks, doubts;
	/* Would be leaks, if all their frees could be seen. */
	size_t unproven;
};

static const char usage[] =
	"Usage: memalloc check [OPTION...] [--] COMMAND...\n"
	"Repeat a command, and show the kernel memory that grows with each run.\n"
	"With --heap, run it once, and show the blocks that it never freed.\n"
	"Exit status: 0 clean, 1 leak, 2 error, 3 inconclusive.\n";

static const struct option_spec check_specs[] = {
	{ 'n', "repeat", "N", "runs to measure (10)", option_number,
	  FIELD(repeat), 1, 1000000 },
	{ 0, "warm-up", "N", "runs before those (2)", option_number,
	  FIELD(warm_up), 0, 1000000 },
	{ 0, "settle", "SEC", "the longest wait for late frees (12)",
	  option_seconds, FIELD(settle_ms) },
	{ 0, "keep-caches", NULL, "never reclaim the command's caches",
	  option_flag, FIELD(keep_caches) },
	{ 0, "heap", NULL, "check the command's heap, not the kernel",
	  option_flag, FIELD(heap) },
	{ 0, "suppressions", "FILE",
	  "heap: leave out what its leak: lines match", option_text,
	  FIELD(suppressions) },
	{},
};

static int wait_until(struct check *check, uint64_t deadline_ms)
{
	enum wake wake = run_wait(&check->run, deadline_ms);

	if (wake == WAKE_SIGNAL)
		return log_error("interrupted; there is no verdict");
	return wake == WAKE_ERROR ? -1 : 0;
}

static int pause_for(struct check *check, uint64_t ms)
{
	return wait_until(check, units_monotonic_ms() + ms);
}

static int run_command(struct check *check)
{
	struct run *run = &check->run;
	int status;

	if (workload_fork(&run->workload, check->command, NULL,
			  sink_needs_stdout(&run->sink)) ||
	    memcg_add(&check->memcg, run->workload.pid) ||
	    waiter_watch(&run->waiter, run->workload.pid) ||
	    workload_release(&run->workload) ||
	    wait_until(check, WAIT_FOREVER) || waiter_watch(&run->waiter, 0))
		return -1;
	check->runs_done++;
	status = workload_wait(&run->workload);
	if (status)
		return log_error("%s ended with status %d in run %" PRIu64
				 "; it must succeed every time",
				 check->command[0], status, check->runs_done);
	return 0;
}

static int run_batches(struct check *check)
{
	unsigned int count = check->survivors.batch_count;
	struct run *run = &check->run;

	for (unsigned int batch = 0; batch <= count; batch++) {
		uint64_t last_run =
			check->warm_up + check->repeat * batch / count;

		while (check->runs_done < last_run) {
			if (run_command(check))
				return -1;
		}
		if (pause_for(check, BATCH_GAP_MS) || run_read(run, false) ||
		    run_record(run) || pause_for(check, BATCH_GAP_MS))
			return -1;
		check->batch_end_ms[batch] = run->profile->elapsed_ms;
	}
	return run->source->ops->stop(run->source);
}

static int read_batch(struct check *check, unsigned int batch, bool ages)
{
	struct run *run = &check->run;

	ranking_free(&check->ranking);
	if (kernel_source_read_before(run->source, run->profile,
				      check->batch_end_ms[batch], ages))
		return -1;
	if (run->source->was_reset)
		return log_error(
			"the tracking was reset by its holder; run memalloc check again");
	ranking_build(&check->ranking, run->profile, BY_IDENTITY);
	return 0;
}

static struct survival judge_row(const struct check *check,
				 const struct row *row, const char **excuse)
{
	struct survival survival = survivors_judge(&check->survivors, row);
	enum cache_state cache;

	*excuse = NULL;
	if (check->repeat < REPEAT_FOR_GROWTH || row->counts.lost_objects)
		return (struct survival){ .finding = FINDING_CLEAN };
	if (survival.finding != FINDING_CLEAN)
		*excuse = excuses_find(row->stack, &row->counts,
				       check->run.profile->cpus);
	if (survival.finding == FINDING_CLEAN || *excuse)
		return (struct survival){ .finding = FINDING_CLEAN };
	/* Growth proves nothing where the frees are not all seen. */
	if (!(row->allocators & ~check->run.source->missed_frees))
		return (struct survival){ .finding = FINDING_UNPROVEN };
	cache = check_cache_state(&check->ranking, row,
				  check->has_reclaimed ? check->memcg.name :
							 NULL,
				  check->survivors.batch_count);
	if (cache == CACHE_FOREIGN) {
		*excuse = "caches that other processes hold";
		return (struct survival){ .finding = FINDING_CLEAN };
	}
	if (cache == CACHE_UNTESTED) {
		survival.finding = FINDING_DOUBT;
		survival.trend.verdict = VERDICT_RECLAIMABLE;
		survival.trend.confidence = CONFIDENCE_LOW;
	}
	return survival;
}

static int judge(struct check *check)
{
	unsigned int last = check->survivors.batch_count;
	struct ranking *ranking = &check->ranking;

	/* Latest first: a free in between then adds doubt, and hides nothing. */
	survivors_clear(&check->survivors);
	for (unsigned int batch = last + 1; batch--;) {
		if (read_batch(check, batch, false))
			return -1;
		survivors_note(&check->survivors, batch, ranking);
	}
	if (read_batch(check, last, true))
		return -1;

	check->leaks = 0;
	check->doubts = 0;
	check->unproven = 0;
	for (size_t i = 0; i < ranking->row_count; i++) {
		const char *excuse;
		struct survival survival =
			judge_row(check, &ranking->rows[i], &excuse);

		check->leaks += survival.finding == FINDING_LEAK;
		check->doubts += survival.finding == FINDING_DOUBT;
		check->unproven += survival.finding == FINDING_UNPROVEN;
		trend_assign(ranking, &ranking->rows[i], &survival.trend);
	}
	trend_sort(ranking);
	return 0;
}

/* A clean command is cleared at once; only a suspect costs time and caches. */
static int settle(struct check *check)
{
	uint64_t end_ms = units_monotonic_ms() + check->settle_ms;

	for (int round = 0;; round++) {
		bool is_last = round >= SETTLE_CACHE_DROPS &&
			       units_monotonic_ms() >= end_ms;

		settle_rcu();
		if (judge(check))
			return -1;
		if (is_last || !(check->leaks + check->doubts))
			return 0;
		progress_show("Waiting for late frees: %zu stacks still grow.",
			      check->leaks + check->doubts);
		if (round < SETTLE_CACHE_DROPS && check->memcg.folder) {
			/* What is dirty cannot be reclaimed. */
			sync();
			check->has_reclaimed = !memcg_reclaim(&check->memcg);
		}
		if (pause_for(check, round < SETTLE_CACHE_DROPS ?
					     BATCH_GAP_MS :
					     SETTLE_STEP_MS))
			return -1;
	}
}

static int status_of(const struct check *check)
{
	int status = check->leaks ? STATUS_LEAK : STATUS_OK;

	if (profile_lost_events(check->run.profile) ||
	    (!check->leaks && (check->doubts || check->unproven)))
		status = STATUS_INCONCLUSIVE;
	return proof_status(&check->proof, &check->ranking, status);
}

static void print_lead(const struct check *check, FILE *out, int status)
{
	const struct trend *trend = &check->ranking.rows->stack->trend;
	unsigned int batches = check->survivors.batch_count;
	char *basis = alloc_printf(
		"%u of %u %s left memory there%s", trend->events, batches,
		batches == check->repeat ? "runs" : "batches of runs",
		trend->verdict == VERDICT_RECLAIMABLE ?
			", but it may be reclaimable" :
			"");

	verdict_lead(out, &(struct verdict_lead){
				  &check->ranking, status, basis,
				  "try a larger --repeat or --warm-up",
				  !check->proof.is_wanted });
	if (check->doubts && check->no_memcg)
		text_line(
			out,
			"Nothing was reclaimed, as the command could have no cgroup of its own: %s.",
			check->no_memcg);
	free(basis);
}

static void print_clean(const struct check *check, FILE *out)
{
	uint64_t runs = check->repeat;

	if (runs < REPEAT_FOR_GROWTH)
		fprintf(out,
			"Clean: no object is lost. To see what piles up and is still held, it takes --repeat %d.\n",
			REPEAT_FOR_GROWTH);
	else
		fprintf(out,
			"Clean: no kernel memory grows with each of %" PRIu64
			" runs.\n"
			"The rarest leak that this could have found is one allocation in %" PRIu64
			" runs.\n",
			runs, 2 * runs / check->survivors.batch_count);
}

static void print_excuses(const struct check *check, FILE *out)
{
	struct loss *sums = NULL;
	size_t count = 0;

	for (size_t i = 0; i < check->ranking.row_count; i++) {
		const struct row *row = &check->ranking.rows[i];
		const char *excuse;
		size_t at = 0;

		judge_row(check, row, &excuse);
		if (!excuse)
			continue;
		while (at < count && sums[at].name != excuse)
			at++;
		if (at == count)
			ARRAY_APPEND(sums, count)->name = excuse;
		sums[at].bytes += row->counts.bytes;
	}
	for (size_t i = 0; i < count; i++)
		fprintf(out, "Not counted: %s of %s.\n",
			units_size(sums[i].bytes).text, sums[i].name);
	free(sums);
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
	struct ranking *ranking = &check->ranking;
	struct run *run = &check->run;
	FILE *out = run->sink.out;
	size_t shown = 0;
	int status;

	shortage_note(&run->shortage, run->profile);
	status = status_of(check);
	trend_number_findings(ranking);
	while (shown < MIN(run->options.top, ranking->row_count) &&
	       ranking->rows[shown].stack->trend.finding)
		shown++;
	if (shown) {
		lines_add_rows(run_lines(run), run->profile, ranking, 1);
		print_lead(check, out, status);
	}
	if (status == STATUS_OK)
		print_clean(check, out);
	else if (status == STATUS_INCONCLUSIVE)
		verdict_obstacles(out, run->profile, check->unproven);
	fputc('\n', out);
	sink_keep_verdict(&run->sink);
	if (run->options.grouping)
		print_owners(run, out);
	text_stacks(out, run->profile, ranking, shown, run->lines);
	print_excuses(check, out);
	text_closing(out, run->profile);
	return run_publish_verdict(run, "check", status);
}

static int check_arguments(const struct check *check)
{
	const struct tracking *tracking = &check->run.options.tracking;

	if (check->suppressions && !check->heap)
		return log_error("--suppressions needs --heap");
	if (check->heap &&
	    (check->proof.is_wanted || check->keep_caches ||
	     check->warm_up != DEFAULT_WARM_UP ||
	     check->settle_ms != DEFAULT_SETTLE_MS ||
	     (check->repeat != DEFAULT_REPEAT && check->repeat != 1)))
		return log_error(
			"--heap runs the command once; leave out --repeat, --warm-up, --settle, --keep-caches and --scan");
	if (check->heap && check->run.options.grouping)
		return log_error("--by is for kernel memory; leave out --heap");
	if (check->repeat < REPEAT_FOR_GROWTH && !check->proof.is_wanted &&
	    !check->heap)
		return log_error(
			"--repeat takes %d or more to show growth; with --scan, 1 is enough",
			REPEAT_FOR_GROWTH);
	if (!*check->command)
		return log_error(
			"check needs a command, as in 'memalloc check -- ./test.sh'");
	if (tracking->sample_bytes || tracking->min_age_ms)
		return log_error(
			"check must see every allocation; leave out --sample-bytes and --min-age");
	return 0;
}

int cmd_check(int argc, char **argv)
{
	struct check check = {
		.run.options = {
			.sink.echoes = true,
			.tracking = { .strict = true, .no_user_pages = true, .must_record = true },
			/* The status is the verdict, whoever reads on. */
			.outlasts_pipe = true,
		},
		.repeat = DEFAULT_REPEAT,
		.warm_up = DEFAULT_WARM_UP,
		.settle_ms = DEFAULT_SETTLE_MS,
	};
	struct run *run = &check.run;
	const struct option_group groups[] = {
		{ check_specs, &check },
		{ proof_options, &check.proof },
		{ machine_options, &check.proof.threads },
		{ run_output_options, &run->options },
		{ run_format_options, &run->options },
		{ run_grouping_options, &run->options },
		{ run_heap_options, &run->options },
		{ tracking_options(), &run->options.tracking },
		{},
	};
	const struct command_line line = { "check", usage, groups };
	int status = STATUS_ERROR;

	check.command = options_parse(&line, argc, argv);
	if (!check.command || check_arguments(&check))
		return STATUS_ERROR;
	if (check.heap)
		return run_close(run, check_heap(run, check.command,
						 check.suppressions));
	check.survivors.run_count = check.repeat;
	check.survivors.batch_count = MIN(check.repeat, SURVIVORS_BATCHES_MAX);
	/* Beside our cgroup, the command could be outside that of the filter. */
	if (!check.keep_caches)
		check.no_memcg = memcg_create(&check.memcg,
					      run->options.tracking.cgroup);
	if (!proof_open(&check.proof, run) && !run_track(run, "check", NULL) &&
	    !outfile_spare_program(&run->sink.file, check.command) &&
	    !run_batches(&check) && !settle(&check) &&
	    !proof_make(&check.proof, run, &check.ranking, 0)) {
		progress_clear();
		status = report(&check);
	}
	ranking_free(&check.ranking);
	survivors_clear(&check.survivors);
	proof_close(&check.proof);
	run_end(run);
	memcg_remove(&check.memcg);
	return run_close(run, status);
}
