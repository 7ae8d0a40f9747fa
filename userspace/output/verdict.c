// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says what was found, what could not have been found, and what to run next.
 */
#include "output/verdict.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/trend.h"
#include "output/progress.h"
#include "output/text.h"

/* Smaller amounts are not worth a line of the report. */
#define WORTH_A_LINE_BYTES MIB
#define GAINS_SHOWN 5

/* If a scan found lost objects, give the rate of those alone; 0 unless the stack keeps growing. */
static double rate_of(const struct row *row)
{
	const struct trend *trend = &row->stack->trend;
	double lost =
		(double)(row->counts.lost_bytes + row->counts.probable_bytes);
	double rate = (double)MAX(trend_rate(trend), 0);

	if (!lost || !rate)
		return rate;
	return trend->events < JUDGEMENT_EVENTS_MIN ?
		       0 :
		       rate * MIN(lost / (double)trend->growth_bytes, 1);
}

static void print_culprit(FILE *out, const struct leaks_report *report)
{
	const struct row *first = report->ranking->rows;
	const struct trend *trend = &first->stack->trend;
	char *name = names_frame(stack_culprit(first->stack), true);
	uint64_t left = 0;
	double rate = 0;

	for (size_t i = 0; i < report->ranking->row_count; i++) {
		const struct counts *counts = &first[i].counts;

		if (first[i].stack->trend.finding != trend->finding)
			continue;
		rate += rate_of(&first[i]);
		left += counts->lost_bytes + counts->probable_bytes ?:
				counts->bytes;
	}
	text_line(out, "%s: %s %s, from %s%s.",
		  report->status == STATUS_LEAK	       ? "Leak" :
		  trend->confidence == CONFIDENCE_HIGH ? "Likely leak" :
							 "Inconclusive",
		  units_size(rate ? (uint64_t)rate : left).text,
		  !rate			     ? "in this run" :
		  trend->objects_per_run > 0 ? "a run" :
					       "a minute",
		  name,
		  report->status != STATUS_LEAK &&
				  trend->confidence == CONFIDENCE_LOW ?
			  ", may be a leak" :
			  "");
	free(name);
}

static void print_findings(FILE *out, const struct ranking *ranking)
{
	size_t proved = 0, sure[CONFIDENCE_HIGH + 1] = {};

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];

		*(row->counts.lost_objects ?
			  &proved :
			  &sure[row->stack->trend.confidence]) +=
			row->stack->trend.leads;
	}
	if (proved + sure[CONFIDENCE_HIGH] + sure[CONFIDENCE_LOW] > 1)
		text_line(
			out,
			"That is finding 1 of %zu: %zu proved, %zu of high confidence and %zu of low.",
			proved + sure[CONFIDENCE_HIGH] + sure[CONFIDENCE_LOW],
			proved, sure[CONFIDENCE_HIGH], sure[CONFIDENCE_LOW]);
}

/* What to do about objects that have a known holder, or NULL. The caller frees it. */
static char *advise_on_holder(const struct ranking *ranking)
{
	const struct stack *stack = ranking->rows->stack;
	const char *name = profile_main_holder(ranking->profile, stack);
	const char *path = stack->trend.held_by;

	/* The line begins with the name, unless it lists several holders. */
	if (stack->trend.holder &&
	    (!name || strncmp(stack->trend.holder, name, strlen(name)) != 0))
		return alloc_string(
			"see each holder's share, with --by holder");
	if (name && !strncmp(name, "shared by ", strlen("shared by ")))
		return alloc_printf("find why they are kept; they are %s",
				    name);
	if (name && strstr(name, " (pid "))
		return alloc_printf(
			"find why %s keeps them; they would be freed if it exited",
			name);
	if (path && strcmp(path, "nothing") != 0 &&
	    strncmp(path, "unknown", strlen("unknown")) != 0)
		return alloc_printf("find why its objects stay in %s", path);
	return name ? alloc_printf("find why %s keeps them", name) : NULL;
}

/* What the user can do to confirm or clear the first finding. The caller frees it. */
static char *advise_on_doubt(const struct judgement *judgement)
{
	const struct stack_verdict *first = judgement->verdicts;
	uint64_t seconds =
		MAX(howmany(judgement_needed_ms(judgement), MS_PER_SECOND), 10);

	if (first->needs_reclaim)
		return alloc_string(
			judgement->watch->is.by_runs ?
				"have the command write 3 to /proc/sys/vm/drop_caches" :
				"add --reclaim, which drops the kernel's caches to see");
	if (judgement->watch->is.by_runs && first->needs_ms)
		return alloc_printf("wait for longer, with --settle %" PRIu64,
				    seconds);
	if (judgement->watch->is.by_runs)
		return alloc_string("try a larger --repeat or --warm-up");
	return alloc_printf("watch for longer, with -d %" PRIu64 "%s",
			    seconds > 90 ? howmany(seconds, 60) : seconds,
			    seconds > 90 ? "m" : "");
}

/* The trend in the first finding that --refs has filled; or NULL. */
static const struct trend *find_references(const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct trend *trend = &ranking->rows[i].stack->trend;

		if (trend->finding == 1 && trend->refs)
			return trend;
	}
	return NULL;
}

static void print_references(FILE *out, const struct leaks_report *report)
{
	const struct trend *trend = find_references(report->ranking);

	if (trend && trend->taken_by)
		text_line(out,
			  "References: %s; taken by %s, with %s confidence.",
			  trend->refs, trend->taken_by,
			  trend->taken_confidence);
	else if (trend)
		text_line(out, "References: %s.", trend->refs);
}

static void print_next(FILE *out, const struct leaks_report *report)
{
	const struct trend *put = find_references(report->ranking);
	char *remedy = advise_on_doubt(report->judgement);
	const struct row *first = report->ranking->rows;
	const char *cure = profile_cure_for_losses(report->ranking->profile);
	bool is_lost = first->counts.lost_objects;
	bool is_doubt = !is_lost &&
			first->stack->trend.confidence == CONFIDENCE_LOW;
	char *advice = is_lost || first->counts.probable_objects ?
			       NULL :
			       advise_on_holder(report->ranking);

	if (put && put->missing_put)
		text_line(out,
			  "Next: find the path that leaves out the put in %s.",
			  put->missing_put);
	else if (put && put->taken_by)
		text_line(out,
			  "Next: find where that reference should be put.");
	else if (is_doubt && advice)
		text_line(out, "Next: %s. To be sure, %s.", advice, remedy);
	else if (is_doubt)
		text_line(
			out, "Next: %s%s.", remedy,
			report->could_scan ?
				"; or leave out --no-scan, as a scan may decide it at once" :
				"");
	else if (report->status != STATUS_LEAK && cure)
		text_line(out, "Next: try %s.", cure);
	else if (advice)
		text_line(out, "Next: %s.", advice);
	else if (report->could_scan)
		text_line(
			out,
			"Next: leave out --no-scan, to prove that its objects are lost or to name their holder.");
	else
		text_line(
			out,
			"Next: find the path on which that allocation is not freed. Its stack_id is %u.",
			first->stack->id);
	free(advice);
	free(remedy);
}

static void print_growth(FILE *out, const struct judgement *judgement,
			 const struct trend *trend)
{
	const char *confidence = confidence_names[trend->confidence];
	const struct circumstances *is = &judgement->watch->is;

	if (trend->confidence == CONFIDENCE_LOW && trend->reason)
		text_line(out, "Confidence: low; %s.", trend->reason);
	else if (is->by_runs)
		text_line(out,
			  "Confidence: %s; %u of %" PRIu64
			  " %s left memory there.",
			  confidence, trend->events, is->steps,
			  is->steps == is->runs ? "runs" : "batches of runs");
	else
		text_line(
			out,
			"Confidence: %s; it kept memory at %u separate times, and %u are enough to call it a leak.",
			confidence, trend->events, judgement->events_for_leak);
}

static void print_first_finding(FILE *out, const struct leaks_report *report)
{
	const struct row *first = report->ranking->rows;
	const struct trend *trend = &first->stack->trend;
	uint64_t probable = first->counts.probable_objects;
	uint64_t lost = first->counts.lost_objects;

	print_culprit(out, report);
	if (trend->holder)
		text_line(out, "Holder: %s%s.", trend->holder,
			  lost ? ", of those that are not lost" : "");
	if (lost)
		text_line(out,
			  "Confidence: proved; nothing points to %" PRIu64
			  " of its objects, of %s.",
			  lost, units_size(first->counts.lost_bytes).text);
	else if (probable)
		text_line(
			out,
			"Confidence: %s; the only pointers to %" PRIu64
			" of its objects are older than the objects, so they are probably stale.",
			confidence_names[trend->confidence], probable);
	else
		print_growth(out, report->judgement, trend);
	print_references(out, report);
	print_next(out, report);
	if (report->suggests_references)
		text_line(
			out,
			"Its objects seem to have a reference count above zero. If a put is missing, --refs names it.");
	print_findings(out, report->ranking);
}

void verdict_obstacles(FILE *out, const struct profile *profile,
		       size_t unproven)
{
	char *spots = names_of_notes(&profile->blind_spots);

	if (profile->failure)
		text_line(
			out,
			"Inconclusive: %s, so it may not have reached the code that leaks.",
			profile->failure);
	if (profile_cure_for_losses(profile))
		text_line(out,
			  "Inconclusive: %" PRIu64
			  " events were dropped. Next: try %s.",
			  profile_lost_events(profile),
			  profile_cure_for_losses(profile));
	if (spots)
		text_line(
			out,
			"Inconclusive: a leak could hide in a blind spot (%s). Next: see the reasons below, and memalloc doctor.",
			spots);
	if (notes_find(&profile->scan, "unread") ||
	    notes_find(&profile->scan, "interrupted"))
		text_line(
			out,
			"Inconclusive: the scan did not cover all of the kernel's memory.");
	if (unproven)
		text_line(
			out,
			"Inconclusive: there is no verdict on %zu %s, whose memory may have been freed unseen.",
			unproven, unproven == 1 ? "stack" : "stacks");
	free(spots);
}

static int64_t change_of(const int64_t *series)
{
	return series[WATCH_STEPS] - series[0];
}

char *verdict_balance(const struct watch *watch, pid_t pid)
{
	const struct balance *whole = &watch->balances[BALANCE_KERNEL];
	const struct balance *slab = &watch->balances[BALANCE_SLAB];
	char what[80] = "all kernel memory (/proc/meminfo)", *text;

	if (!whole->is_measured) {
		whole = &watch->balances[BALANCE_PROCESS];
		snprintf(what, sizeof(what),
			 "its anonymous memory (/proc/%d/status)", pid);
	}
	if (!whole->is_measured ||
	    watch->is.duration_ms < JUDGEMENT_SHORTEST_MS)
		return alloc_string(
			"The watch ended before /proc could show any growth.");
	text = alloc_printf(
		"The tracked stacks changed by %s, while %s changed by %s",
		units_change(change_of(whole->tracked)).text, what,
		units_change(change_of(whole->used)).text);
	if (slab->is_measured)
		alloc_append(
			&text,
			". Of slab objects alone, that is %s and %s (/proc/slabinfo)",
			units_change(change_of(slab->tracked)).text,
			units_change(change_of(slab->used)).text);
	alloc_append(&text, ".");
	return text;
}

static void print_clean(FILE *out, const struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;
	uint64_t runs = is->runs /
			MAX(judgement->events_for_doubt, JUDGEMENT_EVENTS_MIN);

	if (judgement->is_too_short)
		text_line(
			out,
			"Clean: no object is lost. To also find memory that grows while it is still referenced, use --repeat %d.",
			JUDGEMENT_EVENTS_MIN);
	else if (is->by_runs)
		fprintf(out,
			"Clean: no kernel memory grows with each of %" PRIu64
			" runs.\n"
			"The rarest leak that this could have found is one allocation in %" PRIu64
			" %s.\n",
			is->runs, runs, runs == 1 ? "run" : "runs");
	else
		text_line(
			out,
			"Clean: nothing grows. The slowest leak that this watch could have found is %s in %s.",
			is->sample_bytes ?
				units_size(JUDGEMENT_SAMPLES_FOR_EVENT *
					   is->sample_bytes)
					.text :
				"one allocation",
			units_time(is->duration_ms / JUDGEMENT_SURE_EVENTS)
				.text);
	if (judgement->opaque)
		text_line(
			out,
			"That leaves out %zu %s whose objects live long, replace older ones or can be reclaimed.",
			judgement->opaque,
			judgement->opaque == 1 ? "stack" : "stacks");
}

void verdict_show_progress(const struct judgement *judgement, uint64_t bytes)
{
	const struct stack_verdict *awaited = judgement->awaited;
	char *name = awaited ?
			     names_frame(stack_culprit(awaited->series->stack),
					 false) :
			     NULL;

	if (awaited)
		progress_show("%s: %zu growing; waiting for %s, as %s.",
			      units_time(judgement->watch->is.waited_ms).text,
			      judgement->leaks, name,
			      awaited->reason ?:
						"it has grown only a few times");
	else
		progress_show(
			"%s: %zu growing, of %s outstanding. Ctrl+C ends early.",
			units_time(judgement->watch->is.waited_ms).text,
			judgement->leaks, units_size(bytes).text);
	free(name);
}

static void print_suppressed(FILE *out, const struct counts *counts,
			     const char *unit, const char *reason,
			     const char *pattern)
{
	if (counts->objects)
		text_line(out, "Not counted: %" PRIu64 " %s%s, of %s, %s%s",
			  counts->objects, unit,
			  counts->objects == 1 ? "" : "s",
			  units_size(counts->bytes).text, reason, pattern);
}

void verdict_suppressed(FILE *out, const struct suppressions *suppressions,
			const char *unit)
{
	print_suppressed(out, &suppressions->of_runtime, unit,
			 "that the runtime keeps.", "");
	for (size_t i = 0; i < suppressions->count; i++)
		print_suppressed(out, &suppressions->items[i].counts, unit,
				 "by leak:", suppressions->items[i].text);
}

static void print_unexplained_growth(FILE *out,
				     const struct leaks_report *report,
				     enum balance_id id)
{
	const struct balance *balance = &report->judgement->watch->balances[id];
	pid_t pid = report->gauges->pid;

	fprintf(out, "Inconclusive: no growing stack explains %s in ",
		units_change(change_of(balance->used) -
			     change_of(balance->tracked))
			.text);
	if (id == BALANCE_FILES)
		text_line(
			out,
			"the files that pid %d keeps in memory; the largest is %s. Next: memalloc leaks --kernel, while the process runs.",
			pid, report->gauges->files.largest);
	else if (id == BALANCE_PROCESS)
		text_line(
			out,
			"pid %d. It may be filling memory that it has already, or allocating with raw system calls. Next: memalloc leaks --kernel --user-pages.",
			pid);
	else if (id == BALANCE_SHMEM)
		text_line(
			out,
			"tmpfs, memfds and shared memory. Next: memalloc leaks --user-pages.");
	else
		text_line(out, "kernel memory. Next: memalloc census.");
}

static void print_gain(FILE *out, const struct gains *gains,
		       const struct holding_entry *entry)
{
	char *holder = holder_describe(gains->last, entry->holder);
	char *held = holding_describe(gains->last, entry), *gain = NULL;

	if (entry->growth_count > 0)
		alloc_append(&gain, "%" PRId64 " more", entry->growth_count);
	if (entry->growth_bytes > 0)
		alloc_append(&gain, "%s%s", gain ? ", " : "",
			     units_change(entry->growth_bytes).text);
	text_line(out, "Holder: %s: %s; %s in %s.", holder, held,
		  gain ?: "growing", units_time(gains->span_ms).text);
	free(gain);
	free(held);
	free(holder);
}

static void print_gains(FILE *out, const struct leaks_report *report)
{
	const struct gains *gains = report->gains;
	char *holder;

	if (!gains || !gains->count)
		return;
	holder = holder_describe(gains->last, gains->entries->holder);
	text_line(out,
		  "%s: %s keeps gaining kernel memory, which may be a leak.",
		  report->status == STATUS_LEAK ? "Also" : "Inconclusive",
		  holder);
	for (size_t i = 0; i < MIN(gains->count, GAINS_SHOWN); i++)
		print_gain(out, gains, &gains->entries[i]);
	text_line(
		out,
		"Next: find why it keeps them; they would be freed if it exited. For their stacks, run memalloc leaks --by holder while it runs.");
	free(holder);
}

void verdict_status(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct circumstances *is = &judgement->watch->is;
	const struct ranking *ranking = report->ranking;
	bool is_in_doubt = report->status == STATUS_INCONCLUSIVE;

	if (ranking->row_count && ranking->rows->stack->trend.finding &&
	    (!judgement->is_too_short || is->by_runs ||
	     report->status == STATUS_LEAK))
		print_first_finding(out, report);
	if (report->status == STATUS_OK)
		print_clean(out, judgement);
	/* What was found goes before what might have been missed. */
	if (is_in_doubt && judgement->unexplained & 1U << BALANCE_FILES)
		print_unexplained_growth(out, report, BALANCE_FILES);
	print_gains(out, report);
	if (!is_in_doubt)
		return;
	verdict_obstacles(out, ranking->profile, judgement->unproven);
	if (judgement->is_too_short && !is->by_runs)
		text_line(
			out,
			"Inconclusive: the watch lasted under a second, which is too short to show growth. Next: give the workload more to do.");
	for (int i = 0; i < BALANCE_COUNT; i++) {
		if (i != BALANCE_FILES && judgement->unexplained & 1U << i)
			print_unexplained_growth(out, report, i);
	}
}

static void print_caches(FILE *out, const struct leaks_report *report)
{
	const struct profile *profile = report->ranking->profile;
	const char *cache = notes_find(&profile->settings, "cache");
	uint64_t cached = 0, dirty = 0;

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct cohorts *cohorts = profile->sites[i]->cohorts;

		cached += cohorts ? cohorts->cached_bytes : 0;
		dirty += cohorts ? cohorts->dirty_bytes : 0;
	}
	if (cached >= WORTH_A_LINE_BYTES)
		text_line(
			out,
			"Reclaimable: %s of page cache and dentries that nothing pins; %s of it must first be written.",
			units_size(cached).text, units_size(dirty).text);
	if (report->gauges->older_bytes >= (int64_t)WORTH_A_LINE_BYTES)
		text_line(
			out,
			"Before the watch: %s were already in %s, and memalloc sees only what is newer. To see what they are, run: memalloc census --cache %s",
			units_size(report->gauges->older_bytes).text, cache,
			cache);
}

void verdict_of_leaks(FILE *out, const struct leaks_report *report)
{
	const struct watch *watch = report->judgement->watch;
	char *balance = verdict_balance(watch, report->gauges->pid);
	const struct ranking *ranking = report->ranking;
	int worst = ranking->profile->scan.count ? VERDICT_LOST :
						   VERDICT_GROWING;
	size_t verdicts[VERDICT_COUNT] = {};

	verdict_status(out, report);
	for (size_t i = 0; i < ranking->row_count; i++)
		verdicts[trend_verdict(&ranking->rows[i])]++;
	fprintf(out, "\nWatched %s for %s. Stacks", report->subject,
		units_time(watch->is.duration_ms).text);
	for (int i = worst; i > VERDICT_NONE; i--)
		fprintf(out, "%s %zu %s", i == worst ? ":" : ",", verdicts[i],
			verdict_names[i]);
	fprintf(out, ".\n%s\n", balance);
	if (ranking->profile->has_exited)
		text_line(out,
			  "Never freed: %" PRIu64 " of %" PRIu64
			  " blocks, of %s.",
			  ranking->total.objects, ranking->total.allocs,
			  units_size(ranking->total.bytes).text);
	print_caches(out, report);
	free(balance);
}

static int compare_owners(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int by_verdict = (int)MAX(b->verdict, VERDICT_LEVELLED_OFF) -
			 (int)MAX(a->verdict, VERDICT_LEVELLED_OFF);

	if (by_verdict)
		return by_verdict;
	return (a->growth_bytes < b->growth_bytes) -
	       (a->growth_bytes > b->growth_bytes);
}

void verdict_owners(FILE *out, const struct profile *profile,
		    enum grouping grouping, size_t top)
{
	const char *name = grouping_name(grouping);
	struct ranking ranking;

	ranking_build(&ranking, profile, grouping);
	if (ranking.row_count)
		qsort(ranking.rows, ranking.row_count, sizeof(struct row),
		      compare_owners);

	fprintf(out, "Top %zu %ss by growth:\n\n%-12s %14s  %s\n", top, name,
		"verdict", "growth", name);
	for (size_t i = 0; i < top && i < ranking.row_count; i++)
		text_line(out, "%-12s %13" PRId64 "B  %s",
			  verdict_names[ranking.rows[i].verdict],
			  ranking.rows[i].growth_bytes, ranking.rows[i].name);
	fputc('\n', out);
	ranking_free(&ranking);
}
