// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says what a watch found, what it could not have found, and what to run next.
 */
#include "output/text_leaks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "base/units.h"
#include "model/trend.h"
#include "output/text.h"

/* Less than this was hardly what the user came for. */
#define WORTH_A_LINE_BYTES MIB

static int64_t change_of(const int64_t *series)
{
	return series[WATCH_STEPS] - series[0];
}

/* The stacks can gain more than /proc shows, as older memory is freed too. */
static char *share_of(const struct balance *balance, const char *what)
{
	int64_t used = change_of(balance->used);
	int64_t tracked = MAX(MIN(change_of(balance->tracked), used), 0);

	if (!balance->is_measured || used <= 0)
		return NULL;
	return alloc_printf("%d%% of the %s in %s",
			    (int)(100 * (double)tracked / (double)used),
			    units_change(used).text, what);
}

char *text_leaks_balance(const struct watch *watch, pid_t pid)
{
	const struct balance *whole = &watch->balances[BALANCE_KERNEL];
	char what[64] = "kernel memory (/proc/meminfo)", *all, *slab, *text;

	if (!whole->is_measured) {
		whole = &watch->balances[BALANCE_PROCESS];
		snprintf(what, sizeof(what),
			 "anonymous memory (/proc/%d/status)", pid);
	}
	if (!whole->is_measured ||
	    watch->is.duration_ms < JUDGEMENT_SHORTEST_MS)
		return alloc_string(
			"The watch ended before /proc could show any growth.");
	all = share_of(whole, what);
	slab = share_of(&watch->balances[BALANCE_SLAB],
			"slab objects (/proc/slabinfo)");
	if (all)
		text = alloc_printf("The stacks explain %s%s%s.", all,
				    slab ? ", and " : "", slab ?: "");
	else
		text = alloc_printf(
			"There was no growth in %s: it changed by %s.%s%s%s",
			what, units_change(change_of(whole->used)).text,
			slab ? " The stacks explain " : "", slab ?: "",
			slab ? "." : "");
	free(all);
	free(slab);
	return text;
}

static void print_verdicts(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	size_t verdicts[VERDICT_COUNT] = {};

	for (size_t i = 0; i < report->ranking->row_count; i++)
		verdicts[report->ranking->rows[i].stack->trend.verdict]++;
	fprintf(out, "Watched %s for %s", report->subject,
		units_time(judgement->watch->is.duration_ms).text);
	for (int i = VERDICT_GROWING; i > VERDICT_NONE; i--)
		fprintf(out, "%s %zu %s", i == VERDICT_GROWING ? ":" : ",",
			verdicts[i], verdict_name(i));
	fputs(judgement->is_too_short ?
		      ". That is too short to show a trend.\n" :
		      ".\n",
	      out);
}

static void print_leak(FILE *out, const struct leaks_report *report)
{
	size_t leaks = report->judgement->leaks;
	double rate = 0;

	for (size_t i = 0; i < report->ranking->row_count; i++) {
		const struct trend *trend =
			&report->ranking->rows[i].stack->trend;

		if (trend->confidence == CONFIDENCE_HIGH)
			rate += MAX(trend->bytes_per_second, 0);
	}
	fprintf(out, "%s: %zu %s, of %s a minute.\n",
		report->judgement->status == STATUS_LEAK ? "Leak" :
							   "Likely leak",
		leaks, leaks == 1 ? "finding" : "findings",
		units_size((uint64_t)(60 * rate)).text);
}

/* As --duration takes it. */
static struct unit_text duration_option(uint64_t ms)
{
	uint64_t seconds = MAX(howmany(ms, MS_PER_SECOND), 10);
	struct unit_text option;

	if (seconds > 90)
		snprintf(option.text, sizeof(option.text), "%" PRIu64 "m",
			 howmany(seconds, 60));
	else
		snprintf(option.text, sizeof(option.text), "%" PRIu64, seconds);
	return option;
}

static void print_doubts(FILE *out, const struct judgement *judgement)
{
	const struct opinion *first = &judgement->opinions[judgement->leaks];
	size_t doubts = judgement->doubts;

	fprintf(out, "Inconclusive: %zu %s may be growing", doubts,
		doubts == 1 ? "finding" : "findings");
	if (first->needs_reclaim) {
		fputs(", or may be a cache. ", out);
		fputs("Next: add --reclaim, which drops the kernel's caches to see.\n",
		      out);
		return;
	}
	if (first->is_held)
		fputs(", as a running program gathers files, tasks or mappings",
		      out);
	else if (first->is_queue)
		fputs(", or may be a backlog", out);
	else if (first->signs.events < judgement->events_for_leak)
		fprintf(out,
			"; %u separate events were seen, and a leak takes %u",
			first->signs.events, judgement->events_for_leak);
	fprintf(out, ". Next: watch for longer, with -d %s.\n",
		duration_option(judgement_needed_ms(judgement)).text);
}

static void print_unexplained(FILE *out, const struct leaks_report *report,
			      enum balance_id id)
{
	const struct balance *balance = &report->judgement->watch->balances[id];
	struct unit_text rest = units_change(change_of(balance->used) -
					     change_of(balance->tracked));
	pid_t pid = report->gauges->pid;

	fprintf(out, "Inconclusive: no growing stack explains %s in ",
		rest.text);
	if (id == BALANCE_FILES) {
		fprintf(out,
			"the files that pid %d keeps in memory; the largest is ",
			pid);
		escape_print(out, report->gauges->files.largest);
		fputs(". Next: memalloc leaks --kernel, while the process runs.\n",
		      out);
	} else if (id == BALANCE_PROCESS) {
		fprintf(out,
			"pid %d. It may be filling memory that it has already, or getting it by raw system calls. Next: memalloc leaks --kernel --user-pages.\n",
			pid);
	} else if (id == BALANCE_SHMEM) {
		fputs("tmpfs, memfds and shared memory. Next: memalloc leaks --user-pages.\n",
		      out);
	} else {
		fputs("kernel memory. Next: memalloc census.\n", out);
	}
}

static void print_obstacles(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct circumstances *is = &judgement->watch->is;
	const struct profile *profile = report->ranking->profile;

	text_failure(out, profile);
	if (is->lost_events + is->missed_calls)
		fprintf(out,
			"Inconclusive: %" PRIu64
			" events were lost. Next: %s.\n",
			is->lost_events + is->missed_calls,
			is->lost_events ? text_cure_for_losses(profile) :
					  "run it again");
	text_blindness(out, profile);
	if (judgement->is_too_short)
		fputs("Inconclusive: a trend takes a second or more. Next: give it more work.\n",
		      out);
	else if (judgement->doubts && !judgement->leaks)
		print_doubts(out, judgement);
	for (int i = 0; i < BALANCE_COUNT; i++) {
		if (judgement->unexplained & 1U << i)
			print_unexplained(out, report, i);
	}
}

static void print_clean(FILE *out, const struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;
	uint64_t period_ms = is->duration_ms / judgement->events_for_doubt;

	fputs("Clean: nothing grows. The slowest leak that this watch could have found is ",
	      out);
	if (is->sample_bytes)
		fprintf(out, "%s in %s.\n", units_size(is->sample_bytes).text,
			units_time(period_ms).text);
	else
		fprintf(out, "one allocation in %s.\n",
			units_time(period_ms).text);
}

static void print_caches(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct profile *profile = report->ranking->profile;
	uint64_t untested = 0, cached = 0, dirty = 0;

	for (size_t i = 0; i < judgement->count; i++) {
		const struct opinion *opinion = &judgement->opinions[i];

		if (opinion->is_cache &&
		    opinion->life->class == CLASS_RECLAIMABLE)
			untested += opinion->life->counts.bytes;
	}
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct cohorts *cohorts = profile->sites[i]->cohorts;

		cached += cohorts ? cohorts->cached_bytes : 0;
		dirty += cohorts ? cohorts->dirty_bytes : 0;
	}
	if (cached >= WORTH_A_LINE_BYTES)
		fprintf(out,
			"Reclaimable: %s of page cache and dentries that nothing pins; %s of it must first be written.\n",
			units_size(cached).text, units_size(dirty).text);
	if (untested >= WORTH_A_LINE_BYTES)
		fprintf(out,
			"Not tested: %s of slab is reclaimable by its flag alone. --reclaim drops the kernel's caches to see.\n",
			units_size(untested).text);
}

static void print_older(FILE *out, const struct leaks_report *report)
{
	const char *cache =
		notes_find(&report->ranking->profile->settings, "cache");

	if (report->gauges->older_bytes < (int64_t)WORTH_A_LINE_BYTES)
		return;
	fprintf(out, "Before the watch: %s were already in ",
		units_size(report->gauges->older_bytes).text);
	escape_print(out, cache);
	fputs(", and memalloc sees only what is newer. ", out);
	fputs("To see what they are, run: memalloc census --cache ", out);
	escape_print(out, cache);
	fputc('\n', out);
}

void text_leaks_summary(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct ranking *ranking = report->ranking;

	print_verdicts(out, report);
	text_proof(out, ranking, report->is_scan_incomplete);
	if (judgement->leaks)
		print_leak(out, report);
	if (judgement->status == STATUS_INCONCLUSIVE &&
	    !ranking->total.lost_objects)
		print_obstacles(out, report);
	if (judgement->status == STATUS_OK && !ranking->total.lost_objects &&
	    !report->is_scan_incomplete)
		print_clean(out, judgement);
	if (judgement->leaks + judgement->doubts && report->could_scan)
		fputs("Add --scan to prove that they are lost, or to name their holder.\n",
		      out);
	if (ranking->profile->has_exited)
		fprintf(out,
			"Never freed: %" PRIu64 " of %" PRIu64
			" blocks, of %s.\n",
			ranking->total.objects, ranking->total.allocs,
			units_size(ranking->total.bytes).text);
	print_caches(out, report);
	print_older(out, report);
	fputc('\n', out);
	text_unproven(out, judgement->unproven);
}

struct owner {
	const char *name;
	struct trend trend;
};

static int compare_owners(const void *left, const void *right)
{
	const struct trend *a = &((const struct owner *)left)->trend;
	const struct trend *b = &((const struct owner *)right)->trend;

	return (b->verdict == VERDICT_GROWING) - (a->verdict == VERDICT_GROWING) ?:
		       (a->growth_bytes < b->growth_bytes) -
			       (a->growth_bytes > b->growth_bytes);
}

void text_leaks_owners(FILE *out, const struct profile *profile,
		       enum grouping grouping, size_t top)
{
	const char *name = grouping_name(grouping);
	struct ranking ranking;
	struct owner *owners;

	ranking_build(&ranking, profile, grouping);
	owners = alloc_zeroed(ranking.row_count, sizeof(*owners));
	for (size_t i = 0; i < ranking.row_count; i++)
		owners[i] = (struct owner){ ranking.rows[i].name,
					    trend_of_owner(&ranking,
							   &ranking.rows[i]) };
	qsort(owners, ranking.row_count, sizeof(*owners), compare_owners);

	fprintf(out, "Top %zu %ss by growth:\n\n%-12s %14s  %s\n", top, name,
		"verdict", "growth", name);
	for (size_t i = 0; i < top && i < ranking.row_count; i++) {
		fprintf(out, "%-12s %13" PRId64 "B  ",
			verdict_name(owners[i].trend.verdict),
			owners[i].trend.growth_bytes);
		escape_print(out, owners[i].name);
		fputc('\n', out);
	}
	fputc('\n', out);
	free(owners);
	ranking_free(&ranking);
}
