// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc check --heap. The reader keeps the counts, so they survive even a command
 * that crashes.
 */
#include "cmd/check_heap.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/status.h"
#include "base/units.h"
#include "output/text.h"
#include "output/verdict.h"
#include "run/stacks.h"

static int read_at_end(void *context)
{
	struct run *run = context;

	if (!run->has_ended)
		return log_error("interrupted; there is no verdict");
	run->profile->has_exited = true;
	return run_read(run, false);
}

static const char *blocks(const struct counts *counts)
{
	return counts->objects == 1 ? "block" : "blocks";
}

/* A block that was never freed is a leak, unless its free may have been missed. */
static int print_verdict(const struct run *run, const struct ranking *ranking)
{
	const struct profile *profile = run->profile;
	const struct counts *total = &ranking->total;
	bool is_sure = !(run->source->missed_frees & 1U << ALLOCATOR_HEAP) &&
		       !run->descendants.note &&
		       !profile_loss(profile, "missed_calls") &&
		       !profile_loss(profile, "stacks");
	FILE *out = run->sink.out;

	if (total->objects) {
		char *name =
			names_frame(stack_culprit(ranking->rows->stack), true);

		text_line(out, "%s: %s a run, from %s.",
			  is_sure ? "Leak" : "Inconclusive",
			  units_size(ranking->rows->counts.bytes).text, name);
		text_line(out,
			  "Confidence: %s; %" PRIu64
			  " %s never freed, of %s, from %zu %s%s.",
			  is_sure ? "high" : "low", total->objects,
			  blocks(total), units_size(total->bytes).text,
			  ranking->live_count,
			  ranking->live_count == 1 ? "stack" : "stacks",
			  is_sure ? "" : ", but not all was seen");
		text_line(
			out,
			is_sure ?
				"Next: free them, or list the intended ones for --suppressions." :
				"Next: see the blind spots and warnings below.");
		free(name);
		return is_sure ? STATUS_LEAK : STATUS_INCONCLUSIVE;
	}
	if (profile->failure || profile_lost_events(profile) ||
	    profile->blind_spots.count) {
		verdict_obstacles(out, profile, 0);
		return STATUS_INCONCLUSIVE;
	}
	text_line(out, "Clean: every block that counts was freed.");
	return STATUS_OK;
}

static int report(struct run *run, struct suppressions *suppressions)
{
	FILE *out = run->sink.out;
	struct ranking ranking;
	int status;

	suppressions_apply(suppressions, run->profile);
	ranking_build(&ranking, run->profile, BY_IDENTITY);
	status = print_verdict(run, &ranking);
	fputc('\n', out);
	sink_keep_verdict(&run->sink);
	text_stacks(out, run->profile, &ranking,
		    MIN(ranking.live_count, run->options.top), run_lines(run));
	ranking_free(&ranking);
	verdict_suppressed(out, suppressions, "block");
	text_closing(out, run->profile);
	return run_publish_verdict(run, "check", status);
}

int check_heap(struct run *run, char **command,
	       struct suppressions *suppressions, const char *path)
{
	run->options.tracking.no_user_pages = false;
	run->options.reports_workload_status = true;
	/* Wait for the children too: a block is not leaked while its process runs. */
	run->options.tracking.children = true;
	if (run_track(run, "check", command) ||
	    (path && outfile_protect(&run->sink.file, path)) ||
	    run_loop(run, WAIT_FOREVER, 0, read_at_end, run))
		return STATUS_ERROR;
	return report(run, suppressions);
}
