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
#include "output/text.h"

/* Less than this was hardly what the user came for. */
#define WORTH_A_LINE_BYTES MIB
#define GAINS_SHOWN 5

static void print_culprit(FILE *out, const struct verdict_lead *lead)
{
	const struct row *first = lead->ranking->rows;
	const struct trend *trend = &first->stack->trend;
	char *name = names_frame(stack_culprit(first->stack), true);
	uint64_t left =
		first->counts.lost_bytes + first->counts.probable_bytes ?:
			first->counts.bytes;
	double rate = 0;

	for (size_t i = 0; i < lead->ranking->row_count; i++) {
		const struct trend *other = &first[i].stack->trend;

		if (other->finding == trend->finding && other->confidence)
			rate += (double)MAX(trend_rate(other), 0);
	}
	text_line(out, "%s: %s %s, from %s%s.",
		  lead->status == STATUS_LEAK	       ? "Leak" :
		  trend->confidence == CONFIDENCE_HIGH ? "Likely leak" :
							 "Inconclusive",
		  units_size(rate ? (uint64_t)rate : left).text,
		  !rate			     ? "in this run" :
		  trend->objects_per_run > 0 ? "a run" :
					       "a minute",
		  name,
		  lead->status != STATUS_LEAK &&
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
	const char *name = profile_sole_holder(ranking->profile, stack);
	const char *way = stack->trend.held_by;

	if (name && strstr(name, " (pid "))
		return alloc_printf(
			"find why %s keeps them; its end would free them",
			name);
	if (stack->trend.holder && !name)
		return alloc_string(
			"see each holder's share, with --by holder");
	if (way && strcmp(way, "nothing") != 0 &&
	    strncmp(way, "unknown", strlen("unknown")) != 0)
		return alloc_printf("find why its objects stay in %s", way);
	return name ? alloc_printf("find why %s keeps them", name) : NULL;
}

static void print_next(FILE *out, const struct verdict_lead *lead)
{
	const struct row *first = lead->ranking->rows;
	const char *cure = profile_cure_for_losses(lead->ranking->profile);
	bool is_lost = first->counts.lost_objects;
	bool is_doubt = !is_lost &&
			first->stack->trend.confidence == CONFIDENCE_LOW;
	char *advice = is_lost || first->counts.probable_objects ?
			       NULL :
			       advise_on_holder(lead->ranking);

	if (is_doubt && advice)
		text_line(out, "Next: %s. To be sure, %s.", advice,
			  lead->remedy);
	else if (is_doubt)
		text_line(
			out, "Next: %s%s.", lead->remedy,
			lead->could_scan ?
				"; or add --scan, which can prove it at once" :
				"");
	else if (lead->status != STATUS_LEAK && cure)
		text_line(out, "Next: try %s.", cure);
	else if (advice)
		text_line(out, "Next: %s.", advice);
	else if (lead->could_scan)
		text_line(
			out,
			"Next: add --scan, to prove that its objects are lost or to name their holder.");
	else
		text_line(
			out,
			"Next: find the path on which that allocation is not freed. Its stack_id is %u.",
			first->stack->id);
	free(advice);
}

void verdict_lead(FILE *out, const struct verdict_lead *lead)
{
	const struct row *first = lead->ranking->rows;
	const struct trend *trend = &first->stack->trend;
	uint64_t probable = first->counts.probable_objects;
	uint64_t lost = first->counts.lost_objects;

	print_culprit(out, lead);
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
			"Confidence: %s; only words that are older than %" PRIu64
			" of its objects point to them.",
			confidence_names[trend->confidence], probable);
	else
		text_line(out, "Confidence: %s; %s.",
			  confidence_names[trend->confidence], lead->basis);
	print_next(out, lead);
	print_findings(out, lead->ranking);
}

void verdict_obstacles(FILE *out, const struct profile *profile,
		       size_t unproven)
{
	char *spots = names_of_notes(&profile->blind_spots);

	if (profile->failure)
		text_line(
			out,
			"Inconclusive: %s, so it may not have got as far as its leak.",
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

static void lead_leaks(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct stack *stack = report->ranking->rows->stack;
	uint64_t seconds =
		MAX(howmany(judgement_needed_ms(judgement), MS_PER_SECOND), 10);
	char *remedy =
		alloc_printf("watch for longer, with -d %" PRIu64 "%s",
			     seconds > 90 ? howmany(seconds, 60) : seconds,
			     seconds > 90 ? "m" : "");
	char *events = alloc_printf(
		"it kept memory at %u separate times, and a leak takes %u",
		stack->trend.events, judgement->events_for_leak);
	bool needs_reclaim = judgement->count &&
			     judgement->opinions->needs_reclaim;

	verdict_lead(
		out,
		&(struct verdict_lead){
			report->ranking, report->status,
			stack->trend.confidence == CONFIDENCE_LOW ?
				stack->trend.reason ?: events :
				events,
			needs_reclaim ?
				"add --reclaim, which drops the kernel's caches to see" :
				remedy,
			report->could_scan });
	free(events);
	free(remedy);
}

static void print_unexplained(FILE *out, const struct leaks_report *report,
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
			"pid %d. It may be filling memory that it has already, or getting it by raw system calls. Next: memalloc leaks --kernel --user-pages.",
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
		"Next: find why it keeps them; its end would free them. For their stacks, run memalloc leaks --by holder while it runs.");
	free(holder);
}

static void print_status(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct circumstances *is = &judgement->watch->is;
	const struct ranking *ranking = report->ranking;
	bool is_in_doubt = report->status == STATUS_INCONCLUSIVE;

	if (ranking->row_count && ranking->rows->stack->trend.finding &&
	    (!judgement->is_too_short || report->status == STATUS_LEAK))
		lead_leaks(out, report);
	if (report->status == STATUS_OK)
		text_line(
			out,
			"Clean: nothing grows. The slowest leak that this watch could have found is %s in %s.",
			is->sample_bytes ? units_size(is->sample_bytes).text :
					   "one allocation",
			units_time(is->duration_ms /
				   judgement->events_for_doubt)
				.text);
	/* What was found goes before what might have been missed. */
	if (is_in_doubt && judgement->unexplained & 1U << BALANCE_FILES)
		print_unexplained(out, report, BALANCE_FILES);
	print_gains(out, report);
	if (!is_in_doubt)
		return;
	verdict_obstacles(out, ranking->profile, judgement->unproven);
	if (judgement->is_too_short)
		text_line(
			out,
			"Inconclusive: a trend takes a second or more. Next: give it more work.");
	for (int i = 0; i < BALANCE_COUNT; i++) {
		if (i != BALANCE_FILES && judgement->unexplained & 1U << i)
			print_unexplained(out, report, i);
	}
}

static void print_caches(FILE *out, const struct leaks_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct profile *profile = report->ranking->profile;
	const char *cache = notes_find(&profile->settings, "cache");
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
		text_line(
			out,
			"Reclaimable: %s of page cache and dentries that nothing pins; %s of it must first be written.",
			units_size(cached).text, units_size(dirty).text);
	if (untested >= WORTH_A_LINE_BYTES)
		text_line(
			out,
			"Not tested: %s of slab is reclaimable by its flag alone. --reclaim drops the kernel's caches to see.",
			units_size(untested).text);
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

	print_status(out, report);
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
	int graver = (int)MAX(b->verdict, VERDICT_LEVELLED_OFF) -
		     (int)MAX(a->verdict, VERDICT_LEVELLED_OFF);

	if (graver)
		return graver;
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
