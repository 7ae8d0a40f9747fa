// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The sums in the report for people: the table by owner, and the closing lines.
 */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "base/units.h"
#include "model/heap_facts.h"
#include "output/text.h"

void text_cache(FILE *out, const struct profile *profile, const char *cache)
{
	const char *aliases = notes_find(&profile->cache_aliases, cache);

	escape_print(out, cache);
	if (aliases) {
		fputs(" (merged with ", out);
		escape_print(out, aliases);
		fputc(')', out);
	}
}

static uint64_t reclaimable_bytes(const struct ranking *ranking,
				  const struct row *row)
{
	const struct site *site = ranking_first_site(ranking, row);
	uint64_t bytes = 0;

	for (; site; site = ranking_next_site(ranking, site)) {
		if (site->class == CLASS_RECLAIMABLE ||
		    site->class == CLASS_PAGE_CACHE)
			bytes += site->counts.bytes;
	}
	return bytes;
}

void text_owners(FILE *out, const struct ranking *ranking, size_t top)
{
	const struct profile *profile = ranking->profile;

	fprintf(out, "%14s %12s %14s", "alloc_size", "alloc_count",
		"reclaimable");
	if (profile->sampled)
		fprintf(out, " %14s", "sampling_error");
	if (profile->scan.count)
		fprintf(out, " %14s %12s", "lost_size", "lost_count");
	fprintf(out, "  %s\n", grouping_name(ranking->grouping));

	for (size_t i = 0; i < top && i < ranking->live_count; i++) {
		const struct row *row = &ranking->rows[i];

		fprintf(out, "%13" PRIu64 "B %12" PRIu64 " %13" PRIu64 "B",
			row->counts.bytes, row->counts.objects,
			reclaimable_bytes(ranking, row));
		if (profile->sampled)
			fprintf(out, " %13" PRIu64 "B",
				counts_error_bytes(&row->counts));
		if (profile->scan.count)
			fprintf(out, " %13" PRIu64 "B %12" PRIu64,
				row->counts.lost_bytes,
				row->counts.lost_objects);
		fputs("  ", out);
		if (ranking->grouping == BY_CACHE)
			text_cache(out, profile, row->name);
		else
			escape_print(out, row->name);
		fputc('\n', out);
	}
	/* Scripts take the rest of a row for the name, so these stand apart. */
	for (size_t i = 0; i < top && i < ranking->live_count; i++) {
		if (ranking->grouping != BY_CGROUP ||
		    !notes_find(&profile->removed_cgroups,
				ranking->rows[i].name))
			continue;
		escape_print(out, ranking->rows[i].name);
		fputs(" (removed)\n", out);
	}
	fputc('\n', out);
}

void text_blind_spots(FILE *out, const struct profile *profile)
{
	const struct notes *blind_spots = &profile->blind_spots;

	for (size_t i = 0; i < blind_spots->count; i++) {
		fputs("Blind spot: ", out);
		escape_print(out, blind_spots->items[i].name);
		fputs(": ", out);
		escape_print(out, blind_spots->items[i].text);
		fputc('\n', out);
	}
}

const char *text_cure_for_losses(const struct profile *profile)
{
	if (notes_find(&profile->blind_spots, MEMALLOC_LOW_MEMORY))
		return "a filter, or the command under the blind spot " MEMALLOC_LOW_MEMORY;
	return "a larger --max-memory, a filter, or --sample-bytes";
}

static void print_losses(FILE *out, const struct profile *profile)
{
	for (size_t i = 0; i < profile->loss_count; i++) {
		const struct loss *loss = &profile->losses[i];

		if (!loss->count)
			continue;
		fprintf(out, "WARNING: %" PRIu64 " events were lost (",
			loss->count);
		escape_print(out, loss->name);
		fputc(')', out);
		if (loss->bytes)
			fprintf(out, ", of %" PRIu64 " bytes", loss->bytes);
		fputs(".\n", out);
	}
	if (profile_lost_events(profile))
		fprintf(out, "WARNING: This report is incomplete. Try %s.\n",
			text_cure_for_losses(profile));
}

void text_closing(FILE *out, const struct profile *profile)
{
	char *facts = heap_facts_describe(profile);
	struct ranking ranking;

	fputs(facts ?: "", out);
	free(facts);
	ranking_build(&ranking, profile, BY_IDENTITY);
	if (ranking.backing.bytes)
		fprintf(out,
			"Backing: %s of pages under other objects, not counted again.\n",
			units_size(ranking.backing.bytes).text);
	if (profile->sampled)
		fprintf(out,
			"Sampled: these are estimates. The total's standard deviation is %s.\n",
			units_size(counts_error_bytes(&ranking.total)).text);
	if (profile->failure) {
		fputs("Ended: ", out);
		escape_print(out, profile->failure);
		fputs(".\n", out);
	}
	for (size_t i = 0; i < profile->scan.count; i++) {
		escape_print(out, profile->scan.items[i].text);
		fputc('\n', out);
	}
	text_blind_spots(out, profile);
	print_losses(out, profile);
	fprintf(out,
		"Outstanding: %s%s in %" PRIu64
		" allocations from %zu stacks. Lost events: %" PRIu64 ".\n",
		profile_is_lower_bound(profile) ? "at least " : "",
		units_size(ranking.total.bytes).text, ranking.total.objects,
		ranking.live_count, profile_lost_events(profile));
	ranking_free(&ranking);
}

void text_failure(FILE *out, const struct profile *profile)
{
	if (!profile->failure)
		return;
	fputs("Inconclusive: ", out);
	escape_print(out, profile->failure);
	fputs(", so it may not have got as far as its leak.\n", out);
}

void text_blindness(FILE *out, const struct profile *profile)
{
	const struct notes *spots = &profile->blind_spots;

	if (!spots->count)
		return;
	fputs("Inconclusive: a leak could hide in a blind spot (", out);
	for (size_t i = 0; i < spots->count; i++) {
		fputs(i ? ", " : "", out);
		escape_print(out, spots->items[i].name);
	}
	fputs("). Next: see the reasons below, and memalloc doctor.\n", out);
}

void text_unproven(FILE *out, size_t count)
{
	if (count)
		fprintf(out,
			"No verdict on %zu %s: the memory may have been freed unseen. The blind spots say why.\n\n",
			count, count == 1 ? "stack" : "stacks");
}

void text_proof(FILE *out, const struct ranking *ranking, bool is_incomplete)
{
	const struct counts *total = &ranking->total;

	if (total->lost_objects)
		fprintf(out, "Leak: nothing points to %" PRIu64 " %s, of %s.\n",
			total->lost_objects,
			total->lost_objects == 1 ? "object" : "objects",
			units_size(total->lost_bytes).text);
	else if (is_incomplete)
		fputs("Inconclusive: the scan did not cover all of the kernel's memory.\n",
		      out);
}
