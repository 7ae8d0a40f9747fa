// SPDX-License-Identifier: GPL-2.0
/* The state, totals, losses and blind spots, as "key: value" lines. */
#include <linux/math64.h>
#include <memalloc/abi.h>

#include "base/text.h"
#include "reports/ranking.h"
#include "reports/reports.h"

static void show_state(struct seq_file *out,
		       const struct memalloc_snapshot *snapshot)
{
	const struct memalloc_holder *holder = &snapshot->status.holder;

	seq_printf(out, "state: %s\nversion: %s\nabi: %d.%d\nholder: %s",
		   memalloc_snapshot_state(snapshot), MEMALLOC_VERSION,
		   MEMALLOC_ABI_MAJOR, MEMALLOC_ABI_MINOR, holder->kind);
	if (holder->pid) {
		seq_printf(out, ", pid %d, ", holder->pid);
		memalloc_text_name(out, holder->comm);
	}
	seq_printf(out, "\nelapsed_ms: %llu\n", snapshot->elapsed_ms);
}

static void show_totals(struct seq_file *out,
			const struct memalloc_ranking *ranking)
{
	const struct memalloc_snapshot *snapshot = ranking->snapshot;
	enum memalloc_allocator which;
	const char *name;

	seq_printf(out, "outstanding_bytes: %llu\noutstanding_count: %llu\n",
		   snapshot->outstanding.bytes, snapshot->outstanding.objects);
	seq_printf(out, "outstanding_stacks: %u\nbacking_bytes: %llu\n",
		   ranking->count, snapshot->backing.bytes);
	seq_printf(out, "estimate: %s\nsampling_error_bytes: %llu\n",
		   snapshot->sampled ? "yes" : "no",
		   memalloc_amount_error(&snapshot->outstanding));
	for (which = 0; which < MEMALLOC_ALLOCATORS; which++) {
		name = memalloc_allocator_name(which);
		seq_printf(out, "%s: %s\n%s_bytes: %llu\n%s_failures: %llu\n",
			   name,
			   memalloc_snapshot_allocator_state(snapshot, which),
			   name, snapshot->allocators[which].bytes, name,
			   snapshot->status.losses.failures[which]);
	}
	seq_printf(out, "untracked_page_free_bytes: %llu\n",
		   snapshot->status.losses.untracked_page_free_bytes);
}

static void show_gaps(struct seq_file *out,
		      const struct memalloc_snapshot *snapshot)
{
	const struct memalloc_coverage *coverage = &snapshot->status.coverage;
	const char *name;
	unsigned int i;

	seq_printf(out, "lost: %llu\n", memalloc_gaps_lost(&snapshot->status));
	for (i = 0; i < MEMALLOC_LOSSES; i++) {
		name = memalloc_loss_name(i);
		seq_printf(out, "lost_%s: %llu\nlost_%s_bytes: %llu\n", name,
			   snapshot->status.losses.lost_count[i], name,
			   snapshot->status.losses.lost_bytes[i]);
	}
	seq_printf(out, "blind_spots: %u\n", coverage->blind_count);
	for (i = 0; i < coverage->blind_count; i++)
		seq_printf(out, "blind_spot: %s: %s, so %s\n",
			   coverage->blind[i].name, coverage->blind[i].cause,
			   coverage->blind[i].effect);
}

static void show_internals(struct seq_file *out,
			   const struct memalloc_snapshot *snapshot)
{
	const struct memalloc_ledger *ledger = snapshot->status.ledger;
	const struct memalloc_losses *losses = &snapshot->status.losses;
	u64 unwinds = losses->unwind_hits + losses->unwind_misses;
	u64 rate = mul_u64_u64_div_u64(losses->unwind_hits, 1000, unwinds ?: 1);

	seq_printf(out,
		   "memory_bytes: %zu\nknown_stacks: %u\nknown_sites: %u\n",
		   snapshot->memory_bytes,
		   ledger ? READ_ONCE(ledger->stacks.count) : 0,
		   snapshot->count);
	seq_printf(out, "unwind_hits: %llu\nunwind_misses: %llu\n",
		   losses->unwind_hits, losses->unwind_misses);
	seq_printf(out, "unwind_hit_rate: %llu.%llu%%\n", rate / 10, rate % 10);
	seq_printf(out, "unwind_compared: %llu\nunwind_disagreements: %llu\n",
		   losses->unwind_compared, losses->unwind_disagreements);
}

static void show_text(struct seq_file *out, const char *key, const char *text)
{
	seq_printf(out, "%s:%s", key, *text ? " " : "");
	memalloc_text_name(out, text);
	seq_putc(out, '\n');
}

static void show_status(struct seq_file *out, loff_t step)
{
	const struct memalloc_ranking *ranking = out->private;
	const struct memalloc_status *status = &ranking->snapshot->status;
	const struct memalloc_setting *setting;
	char text[MEMALLOC_VALUE_MAX];

	show_state(out, ranking->snapshot);
	show_totals(out, ranking);
	show_gaps(out, ranking->snapshot);
	show_internals(out, ranking->snapshot);
	memalloc_for_each_setting(setting) {
		setting->format(setting, status->settings, text);
		show_text(out, setting->name, text);
	}
	show_text(out, "last_error", status->last_error.text);
}

static int open_status(const struct memalloc_file *entry, void *state)
{
	return memalloc_ranking_take(state);
}

const struct memalloc_file memalloc_status_file = {
	.name = "status",
	.state_bytes = sizeof(struct memalloc_ranking),
	.open = open_status,
	.show = show_status,
	.release = memalloc_ranking_free,
};
