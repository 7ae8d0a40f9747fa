// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format paste: the likeliest leak, for a bug report or a mail. It has no address
 * and no host's name. The page's web/src/view/paste.js writes the same text.
 */
#include <inttypes.h>

#include "model/trend.h"
#include "output/export.h"
#include "output/text.h"

static void print_frames(FILE *out, const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		fputs("    ", out);
		text_frame(out, stack->frames[i], stack->frames[i]->symbol);
		fputc('\n', out);
	}
	if (!stack->depth || stack->truncated)
		fputs("    ...\n", out);
}

static void print_verdict(FILE *out, const struct trend *trend)
{
	if (trend->verdict == VERDICT_NONE)
		return;
	fprintf(out, "Verdict: %s", verdict_name(trend->verdict));
	if (trend->confidence)
		fprintf(out, ", with %s confidence",
			confidence_name(trend->confidence));
	fputc('\n', out);
	text_line(out, "Reason: ", trend->reason);
	fprintf(out, "Rate: %lld B a %s\n", trend_rate(trend),
		trend->objects_per_run > 0 ? "run" : "minute");
}

static void print_proof(FILE *out, const struct row *row)
{
	if (row->counts.lost_objects)
		fprintf(out,
			"Proof: nothing points to %" PRIu64
			" of them, of %" PRIu64 " B\n",
			row->counts.lost_objects, row->counts.lost_bytes);
	text_line(out, "Held by: ", row->stack->trend.held_by);
}

static void print_warnings(FILE *out, const struct profile *profile,
			   const struct row *row)
{
	if (profile->sampled)
		fprintf(out,
			"Warning: sampled once in %" PRIu64
			" B, so that is an estimate, give or take %" PRIu64
			" B\n",
			origin_sample_bytes(profile),
			counts_error_bytes(&row->counts));
	if (profile_lost_events(profile))
		fprintf(out, "Warning: %" PRIu64 " events were lost\n",
			profile_lost_events(profile));
	for (size_t i = 0; i < profile->blind_spots.count; i++)
		text_line(out, "Warning: blind spot: ",
			  profile->blind_spots.items[i].name);
}

static void print_row(FILE *out, const struct report *report,
		      const struct row *row)
{
	const struct profile *profile = report->profile;
	const struct freed *freer = profile_main_freer(profile, row->stack);

	text_line(out, "Kernel: ", profile->kernel_release ?: "");
	text_line(out, "Taint: ", report->origin->taint);
	text_line(out, "memalloc: ", report->origin->version);
	print_verdict(out, &row->stack->trend);
	fprintf(out, "Held: %" PRIu64 " B in %" PRIu64 " allocations\n",
		row->counts.bytes, row->counts.objects);
	print_proof(out, row);
	print_warnings(out, profile, row);
	fputs("Allocated by:\n", out);
	print_frames(out, row->stack);
	if (!freer)
		return;
	fprintf(out, "%" PRIu64 " others were freed by:\n", freer->objects);
	print_frames(out, freer->by);
}

int paste_export(FILE *out, const struct report *report)
{
	struct ranking ranking;
	size_t shown = 0;

	ranking_build(&ranking, report->profile, BY_IDENTITY);
	if (trend_is_judged(report->profile))
		trend_sort(&ranking);
	for (size_t i = 0; i < ranking.row_count && shown < report->top; i++) {
		if (!ranking.rows[i].counts.objects)
			continue;
		if (shown++)
			fputc('\n', out);
		print_row(out, report, &ranking.rows[i]);
	}
	ranking_free(&ranking);
	return shown ? 0 :
		       log_error(
			       "no stack holds memory, so there is nothing to paste");
}
