// SPDX-License-Identifier: GPL-2.0
/* What every report must state: the events lost, and the blind spots. */
#include <memalloc/abi.h>

#include "base/budget.h"
#include "base/tagged.h"
#include "base/text.h"
#include "reports/gaps.h"

/* A shortage of memory is a blind spot only if something was lost. */
static void note_shortage(struct memalloc_status *status)
{
	struct memalloc_coverage *coverage = &status->coverage;
	const u64 *lost = status->losses.lost_count;

	if (READ_ONCE(memalloc_budget.was_short) &&
	    (lost[MEMALLOC_LOST_OBJECTS] || lost[MEMALLOC_LOST_STACKS] ||
	     lost[MEMALLOC_LOST_OWNERS]) &&
	    coverage->blind_count < MEMALLOC_BLIND_SPOTS_MAX)
		coverage->blind
			[coverage->blind_count++] = (struct memalloc_blind_spot){
			MEMALLOC_LOW_MEMORY,
			"the host could not spare enough memory",
			"records were left out or evicted, whatever the cap allows"
		};
}

/**
 * memalloc_gaps_take() - sum the losses of the tables and of the probes
 * @status: has a ledger
 *
 * Call it after reading the figures, so that no loss in them is left out.
 *
 * Context: Process.
 */
void memalloc_gaps_take(struct memalloc_status *status)
{
	u64 *lost = status->losses.lost_count;

	memalloc_losses_sum(status->ledger->losses, &status->losses);
	lost[MEMALLOC_LOST_MISSED_CALLS] += status->coverage.missed_calls;
	lost[MEMALLOC_LOST_MISSED_FREES] += status->coverage.missed_frees;
	note_shortage(status);
}

/* Context: Any. Returns the events lost, of every kind. */
u64 memalloc_gaps_lost(const struct memalloc_status *status)
{
	enum memalloc_loss loss;
	u64 sum = 0;

	for (loss = 0; loss < MEMALLOC_LOSSES; loss++)
		sum += status->losses.lost_count[loss];
	return sum;
}

/* Context: Process. */
void memalloc_gaps_show_text(struct seq_file *out,
			     const struct memalloc_status *status)
{
	static const char *const meanings[MEMALLOC_LOSSES] = {
		[MEMALLOC_LOST_OBJECTS] =
			"allocations did not fit and are not counted; raise max_memory_mb or set sample_bytes",
		[MEMALLOC_LOST_STACKS] =
			"allocations went to the unknown stack; raise max_stacks or max_memory_mb",
		[MEMALLOC_LOST_OWNERS] =
			"allocations lack their owners; raise max_memory_mb",
		[MEMALLOC_LOST_MISSED_CALLS] =
			"allocating calls were skipped by their probe",
		[MEMALLOC_LOST_MISSED_FREES] =
			"frees were missed, so some memory may look leaked",
	};
	const struct memalloc_blind_spot *blind = status->coverage.blind;
	const struct memalloc_losses *losses = &status->losses;
	unsigned int i;

	for (i = 0; i < MEMALLOC_LOSSES; i++) {
		if (losses->lost_count[i])
			seq_printf(out,
				   "WARNING: dropped %s: %llu (%lluB) %s.\n",
				   memalloc_loss_name(i), losses->lost_count[i],
				   losses->lost_bytes[i], meanings[i]);
	}
	for (i = 0; i < status->coverage.blind_count; i++)
		seq_printf(out, "Blind spot: %s: %s, so %s.\n", blind[i].name,
			   blind[i].cause, blind[i].effect);
}

/* Context: Process. */
void memalloc_gaps_show_tagged(struct seq_file *out,
			       const struct memalloc_status *status)
{
	const struct memalloc_blind_spot *blind = status->coverage.blind;
	const struct memalloc_losses *losses = &status->losses;
	unsigned int i;

	for (i = 0; i < status->coverage.blind_count; i++) {
		seq_printf(out, "blind name=%s", blind[i].name);
		memalloc_tagged_text(out, "reason", blind[i].cause);
		memalloc_text_word(out, ", so ");
		memalloc_text_word(out, blind[i].effect);
		seq_putc(out, '\n');
	}
	for (i = 0; i < MEMALLOC_LOSSES; i++)
		seq_printf(out, "loss name=%s count=%llu bytes=%llu\n",
			   memalloc_loss_name(i), losses->lost_count[i],
			   losses->lost_bytes[i]);
}
