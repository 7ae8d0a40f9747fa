// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What stands around the stacks: where they came from, their sums by owner, and
 * the closing lines.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/heap_facts.h"
#include "model/tracking.h"
#include "output/text.h"

#define HEADING_WIDTH 80
#define TITLE_WIDTH 56
#define DOUBTS_SHOWN 20

static void print_known(FILE *out, const char *label, const char *text)
{
	if (text)
		text_line(out, "  %s%s", label, text);
}

void text_origin(FILE *out, const char *label, const struct profile *profile,
		 const struct origin *origin)
{
	/* The kernel calls a host without a name "(none)". */
	bool has_name = strcmp(profile->hostname ?: "(none)", "(none)");
	char *filters = NULL, *taint = origin_taint(origin);

	text_line(out, "%s: %s, Linux %s, %s, after %s of tracking", label,
		  has_name ? profile->hostname : "a host without a name",
		  profile->kernel_release ?: "unknown",
		  origin_date(profile->time_ms).text,
		  units_time(profile->elapsed_ms).text);
	for (size_t i = 0; i < profile->settings.count; i++) {
		const struct note *setting = &profile->settings.items[i];

		if (tracking_is_filter(setting))
			alloc_append(&filters, " %s=%s", setting->name,
				     setting->text);
	}
	print_known(out, "Filters:", filters);
	if (profile->sampled)
		text_line(out, "  Sampled once in %s.",
			  units_size(origin_sample_bytes(profile)).text);
	if (origin->gap_count)
		text_line(out,
			  "  Gaps: %" PRIu64
			  ". Counting began again after each.",
			  origin->gap_count);
	if (!origin->complete)
		text_line(
			out,
			"  The recording was cut short, or is still being written.");
	print_known(out, "Command: ", origin->command_line);
	print_known(out, "Workload: ", origin->ending);
	print_known(out, "Exit status: ", origin->status);
	print_known(out, "Taint: ", taint);
	/* The verdict is printed later, and already has the summary in it. */
	print_known(out, "", origin->verdict ? NULL : origin->summary);
	free(filters);
	free(taint);
}

void text_heading(FILE *out, const struct profile *profile, unsigned int number)
{
	struct unit_text stamp = origin_date(profile->time_ms);
	int used = fprintf(out, "Memory Allocate Summary Report-%u", number);

	for (char *dash; (dash = strchr(stamp.text, '-'));)
		*dash = '/';
	fprintf(out, "%*sTime:%s\n", TITLE_WIDTH - used, "", stamp.text);
	text_rule(out, "=", HEADING_WIDTH);
}

static void print_owner(FILE *out, const struct ranking *ranking,
			const struct row *row)
{
	const struct profile *profile = ranking->profile;
	char *cache = ranking->grouping == BY_CACHE ?
			      names_cache(profile, row->name) :
			      NULL;

	fprintf(out, "%13" PRIu64 "B %12" PRIu64 " %13" PRIu64 "B",
		row->counts.bytes, row->counts.objects, row->reclaimable_bytes);
	if (profile->sampled)
		fprintf(out, " %13" PRIu64 "B",
			counts_error_bytes(&row->counts));
	if (profile->scan.count)
		fprintf(out, " %13" PRIu64 "B %12" PRIu64,
			row->counts.lost_bytes, row->counts.lost_objects);
	text_line(out, "  %s", cache ?: row->name);
	free(cache);
}

void text_owners(FILE *out, const struct ranking *ranking, size_t top)
{
	const struct profile *profile = ranking->profile;

	fprintf(out, "%14s %12s %14s%s%s  %s\n", "alloc_size", "alloc_count",
		"reclaimable", profile->sampled ? " sampling_error" : "",
		profile->scan.count ? "      lost_size   lost_count" : "",
		grouping_name(ranking->grouping));
	for (size_t i = 0; i < top; i++)
		print_owner(out, ranking, &ranking->rows[i]);
	/* Scripts take the rest of a row for the name, so these stand apart. */
	for (size_t i = 0; i < top && ranking->grouping == BY_CGROUP; i++) {
		if (notes_find(&profile->removed_cgroups,
			       ranking->rows[i].name))
			text_line(out, "%s (removed)", ranking->rows[i].name);
	}
	fputc('\n', out);
}

void text_blind_spots(FILE *out, const struct profile *profile)
{
	for (size_t i = 0; i < profile->blind_spots.count; i++)
		text_line(out, "Blind spot: %s: %s",
			  profile->blind_spots.items[i].name,
			  profile->blind_spots.items[i].text);
}

static void print_doubts(FILE *out, const struct ranking *ranking)
{
	size_t count = 0;

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		char *name;

		if (!row->counts.doubtful_objects || count++ >= DOUBTS_SHOWN)
			continue;
		name = names_frame(stack_culprit(row->stack), true);
		text_line(out,
			  "Doubtful: %" PRIu64 " of stack_id %u, from %s: %s.",
			  row->counts.doubtful_objects, row->stack->id, name,
			  row->stack->trend.doubt ?: "no reason was recorded");
		free(name);
	}
	if (count > DOUBTS_SHOWN)
		text_line(
			out,
			"Doubtful: those of %zu more stacks, which --format json lists.",
			count - DOUBTS_SHOWN);
}

static void print_losses(FILE *out, const struct profile *profile)
{
	for (size_t i = 0; i < profile->loss_count; i++) {
		const struct loss *loss = &profile->losses[i];
		char bytes[48] = "";

		if (loss->bytes)
			snprintf(bytes, sizeof(bytes), ", of %" PRIu64 " bytes",
				 loss->bytes);
		if (loss->count)
			text_line(out,
				  "WARNING: %" PRIu64
				  " events were dropped (%s)%s: %s.",
				  loss->count, loss->name, bytes,
				  loss_effect(loss));
	}
	if (profile_cure_for_losses(profile))
		text_line(out, "WARNING: This report is incomplete. Try %s.",
			  profile_cure_for_losses(profile));
}

void text_closing(FILE *out, const struct profile *profile)
{
	char *facts = heap_facts_describe(profile);
	struct ranking ranking;

	fputs(facts ?: "", out);
	free(facts);
	ranking_build(&ranking, profile, BY_IDENTITY);
	if (ranking.backing.bytes)
		text_line(
			out,
			"Backing: %s of pages under other objects, not counted again.",
			units_size(ranking.backing.bytes).text);
	if (profile->sampled)
		text_line(
			out,
			"Sampled: these are estimates. The total's standard deviation is %s.",
			units_size(counts_error_bytes(&ranking.total)).text);
	if (profile->failure)
		text_line(out, "Ended: %s.", profile->failure);
	for (size_t i = 0; i < profile->scan.count; i++)
		text_line(out, "%s", profile->scan.items[i].text);
	print_doubts(out, &ranking);
	text_blind_spots(out, profile);
	print_losses(out, profile);
	text_line(out,
		  "Outstanding: %s%s in %" PRIu64
		  " allocations from %zu stacks. Lost events: %" PRIu64 ".",
		  profile_is_lower_bound(profile) ? "at least " : "",
		  units_size(ranking.total.bytes).text, ranking.total.objects,
		  ranking.live_count, profile_lost_events(profile));
	ranking_free(&ranking);
}
