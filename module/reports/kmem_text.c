// SPDX-License-Identifier: GPL-2.0
/* The "slab" and "pages" files: the summaries, for people. */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <memalloc/abi.h>

#include "reports/kmem_summary.h"
#include "reports/reports.h"

struct reading {
	u32 kind;
	struct memalloc_summary summary;
};

static void show_slab(struct seq_file *out, const struct memalloc_sums *slab)
{
	u64 wasted = slab->bytes - slab->asked_bytes;
	u64 thousandths = mul_u64_u64_div_u64(wasted, 100000, slab->bytes ?: 1);

	seq_printf(out, "Total bytes requested: %llu\n", slab->asked_bytes);
	seq_printf(out, "Total bytes allocated: %llu\n", slab->bytes);
	seq_printf(out, "Total bytes freed:     %llu\n", slab->freed_bytes);
	seq_printf(out, "Net total bytes allocated: %llu\n",
		   slab->bytes - slab->freed_bytes);
	seq_printf(out, "Total bytes wasted on internal fragmentation: %llu\n",
		   wasted);
	seq_printf(out, "Internal fragmentation: %llu.%03llu%%\n",
		   thousandths / 1000, thousandths % 1000);
	seq_printf(out, "Cross CPU frees: %llu/%llu\n", slab->cross_cpu_frees,
		   slab->hits);
	seq_printf(out, "Cross node allocations: %llu/%llu\n",
		   slab->cross_node_hits, slab->hits);
}

static void show_orders(struct seq_file *out,
			const struct memalloc_summary *summary)
{
	unsigned int order, type;

	seq_puts(out, "\nOrder");
	for (type = 0; type < MIGRATE_TYPES; type++)
		seq_printf(out, " %13s", memalloc_summary_migrate_name(type));
	for (order = 0; order < MEMALLOC_ORDERS; order++) {
		seq_printf(out, "\n%5u", order);
		for (type = 0; type < MIGRATE_TYPES; type++) {
			if (summary->orders[order][type])
				seq_printf(out, " %13llu",
					   summary->orders[order][type]);
			else
				seq_printf(out, " %13s", ".");
		}
	}
	seq_putc(out, '\n');
}

static void show_pages(struct seq_file *out,
		       const struct memalloc_summary *summary)
{
	static const char *const labels[MEMALLOC_PAGE_TOTALS] = {
		[MEMALLOC_PAGE_REQUESTS] = "allocation requests",
		[MEMALLOC_PAGE_FREES] = "free requests",
		[MEMALLOC_PAGE_ALLOCATED_AND_FREED] = "alloc+freed requests",
		[MEMALLOC_PAGE_ALLOCATED_ONLY] = "alloc-only requests",
		[MEMALLOC_PAGE_FREED_ONLY] = "free-only requests",
		[MEMALLOC_PAGE_FAILURES] = "allocation failures",
	};
	unsigned int i;

	for (i = 0; i < MEMALLOC_PAGE_TOTALS; i++)
		seq_printf(out, "Total %-24s: %16llu   [ %16llu KB ]\n",
			   labels[i], summary->pages[i].count,
			   summary->pages[i].bytes / SZ_1K);
	show_orders(out, summary);
}

static void show_refusal(struct seq_file *out, const char *name)
{
	seq_printf(out, "No %s statistics. Start tracking, with %s in both\n",
		   name, name);
	seq_puts(out, MEMALLOC_PROC_DIR "/statistics and allocators,");
	seq_puts(out, " and sample_bytes at 0.\n");
}

static bool is_counted(const struct reading *reading)
{
	return reading->summary.kinds & reading->kind;
}

static void show(struct seq_file *out, loff_t step)
{
	const struct reading *reading = out->private;
	const struct memalloc_summary *summary = &reading->summary;
	bool is_slab = reading->kind == MEMALLOC_KMEM_SLAB;

	if (!is_counted(reading)) {
		show_refusal(out, is_slab ? "slab" : "page");
		memalloc_gaps_show_text(out, &summary->status);
		return;
	}
	if (is_slab)
		show_slab(out, &summary->slab);
	else
		show_pages(out, summary);
	seq_putc(out, '\n');
	memalloc_gaps_show_text(out, &summary->status);
	seq_printf(out, "Counted for %llu ms. Lost events: %llu.\n",
		   summary->elapsed_ms,
		   memalloc_gaps_lost(&summary->status) +
			   summary->lost_caller_rows +
			   summary->lost_address_rows);
}

/* Without statistics, the text says what to switch on, and the next read fails. */
static int find_step(void *state, loff_t step)
{
	return step && !is_counted(state) ? -ENODATA : !step;
}

static int open_summary(const struct memalloc_file *entry, void *state)
{
	struct reading *reading = state;

	reading->kind = entry == &memalloc_slab_file ? MEMALLOC_KMEM_SLAB :
						       MEMALLOC_KMEM_PAGE;
	memalloc_summary_take(&reading->summary);
	/* Only the copies are shown, so an open file need not pin the tables. */
	memalloc_summary_put(&reading->summary);
	return 0;
}

const struct memalloc_file memalloc_slab_file = {
	.name = "slab",
	.state_bytes = sizeof(struct reading),
	.open = open_summary,
	.find = find_step,
	.show = show,
};

const struct memalloc_file memalloc_pages_file = {
	.name = "pages",
	.state_bytes = sizeof(struct reading),
	.open = open_summary,
	.find = find_step,
	.show = show,
};
