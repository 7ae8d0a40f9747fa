// SPDX-License-Identifier: GPL-2.0
/*
 * The "allocations" file: every row of the statistics, as tagged text.
 *
 * There can be millions, so they are read in place, by a cursor that only moves
 * on. Only the live pages are copied first, since their records can move. Each row
 * is coherent; the totals are those of the moment of opening.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/tagged.h"
#include "base/text.h"
#include "reports/kmem_summary.h"
#include "reports/reports.h"
#include "reports/snapshot.h"

/* Extra room for the runs of pages that appear between counting and copying them. */
#define RUNS_SLACK 4096

enum part {
	HEADER,
	SITES,
	ADDRESSES,
	LIVE_FRAMES,
	END
};

struct run {
	unsigned long pfn;
	u64 what;
};

/**
 * struct reading - an open file
 * @step: the step that the cursor is at
 * @summary: the totals, and the ledger
 * @shows_addresses: whether the opener may see them
 * @runs: the counted runs of pages that were live at opening
 * @run_count: how many
 * @run_room: how many fit
 * @part: where the cursor is
 * @index: within that part, the next site's slot or the next index into @runs
 * @site: the cursor's site, in the part SITES
 * @addresses: the cursor's tally, in the part ADDRESSES
 * @symbol: room to name a caller
 */
struct reading {
	loff_t step;
	struct memalloc_summary summary;
	bool shows_addresses;
	struct run *runs;
	size_t run_count;
	size_t run_room;
	enum part part;
	u32 index;
	struct memalloc_site *site;
	struct memalloc_tally_cursor addresses;
	struct memalloc_symbol symbol;
};

static unsigned long revealed(const struct reading *reading,
			      unsigned long address)
{
	return reading->shows_addresses ? address : 0;
}

static void show_sums(struct seq_file *out, const struct memalloc_sums *sums)
{
	seq_printf(out, " bytes=%llu asked=%llu hits=%llu cross_cpu=%llu",
		   READ_ONCE(sums->bytes), READ_ONCE(sums->asked_bytes),
		   READ_ONCE(sums->hits), READ_ONCE(sums->cross_cpu_frees));
}

static void show_page_totals(struct seq_file *out,
			     const struct memalloc_summary *summary)
{
	static const char *const names[MEMALLOC_PAGE_TOTALS] = {
		[MEMALLOC_PAGE_REQUESTS] = "allocation_requests",
		[MEMALLOC_PAGE_FREES] = "free_requests",
		[MEMALLOC_PAGE_ALLOCATED_AND_FREED] = "allocated_and_freed",
		[MEMALLOC_PAGE_ALLOCATED_ONLY] = "allocated_only",
		[MEMALLOC_PAGE_FREED_ONLY] = "freed_only",
		[MEMALLOC_PAGE_FAILURES] = "failures",
	};
	unsigned int i;

	for (i = 0; i < MIGRATE_TYPES; i++)
		seq_printf(out, "migrate_type id=%u name=%s\n", i,
			   memalloc_summary_migrate_name(i));
	for (i = 0; i < MEMALLOC_PAGE_TOTALS; i++)
		seq_printf(out, "page_total name=%s count=%llu bytes=%llu\n",
			   names[i], summary->pages[i].count,
			   summary->pages[i].bytes);
}

static void show_header(struct seq_file *out,
			const struct memalloc_summary *summary)
{
	memalloc_tagged_begin(out, "allocations");
	seq_printf(out, " elapsed_ms=%llu slab=%d page=%d addresses=%d\n",
		   summary->elapsed_ms, !!(summary->kinds & MEMALLOC_KMEM_SLAB),
		   !!(summary->kinds & MEMALLOC_KMEM_PAGE),
		   !!(summary->kinds & MEMALLOC_KMEM_ADDRESSES));
	memalloc_gaps_show_tagged(out, &summary->status);
	seq_printf(out, "loss name=caller_rows count=%llu\n",
		   summary->lost_caller_rows);
	seq_printf(out, "loss name=address_rows count=%llu\n",
		   summary->lost_address_rows);

	seq_puts(out, "slab_total");
	show_sums(out, &summary->slab);
	seq_printf(out, " freed=%llu cross_node=%llu\n",
		   summary->slab.freed_bytes, summary->slab.cross_node_hits);
	show_page_totals(out, summary);
}

/*
 * Name the caller through its frame in the stack, whose name is kept even after
 * its module is unloaded.
 */
static void show_caller(struct seq_file *out, struct reading *reading,
			struct memalloc_stack *stack, unsigned long call_site)
{
	struct memalloc_names *names = &reading->summary.status.ledger->names;
	struct memalloc_symbol *symbol = &reading->symbol;
	unsigned int frame = 0;

	if (!stack->depth)
		return;
	while (frame < stack->depth && stack->frames[frame] != call_site)
		frame++;
	if (frame == stack->depth)
		frame = memalloc_roles_get(names, stack)->owner;

	mutex_lock(&names->lock);
	memalloc_names_get(names, stack, frame, symbol);
	mutex_unlock(&names->lock);
	seq_printf(out, " ip=0x%lx", revealed(reading, stack->frames[frame]));
	memalloc_tagged_symbol(out, symbol);
}

static void show_slab_site(struct seq_file *out, struct reading *reading,
			   const struct memalloc_site *site)
{
	struct memalloc_tally tally = memalloc_kmem_site_tally(
		&reading->summary.status.ledger->kmem, site);

	seq_printf(out, "slab site=%llu", site->id);
	show_caller(out, reading, site->key.stack, tally.latest);
	show_sums(out, &tally.sums);
	seq_putc(out, '\n');
}

static void show_page_site(struct seq_file *out, struct reading *reading,
			   struct memalloc_site *site)
{
	struct memalloc_totals totals = memalloc_counters_read(site);
	gfp_t gfp = memalloc_site_gfp(site);

	seq_printf(out, "pages site=%llu", site->id);
	show_caller(out, reading, site->key.stack, 0);
	seq_printf(out, " order=%u migrate_type=%u gfp=0x%x",
		   memalloc_site_order(site), memalloc_site_migrate_type(site),
		   (__force u32)gfp);
	if (gfp)
		seq_printf(out, " gfp_names=%pGg", &gfp);
	else
		seq_puts(out, " gfp_names=none");
	seq_printf(out,
		   " bytes=%llu hits=%llu live_bytes=%lld live_hits=%lld\n",
		   totals.alloc_bytes, totals.allocs,
		   max_t(s64, totals.bytes, 0), max_t(s64, totals.objects, 0));
}

/* Returns the counted site in @slot, or NULL if it was made after the file was opened. */
static const struct memalloc_site *listed_site(const struct reading *reading,
					       u32 slot)
{
	const struct memalloc_site *site = memalloc_sites_get(
		&reading->summary.status.ledger->sites, slot);

	return site->id < reading->summary.view.end_id ? site : NULL;
}

static void show_site(struct seq_file *out, struct reading *reading)
{
	struct memalloc_site *site = reading->site;

	if (!memalloc_site_is_counted(site))
		return;
	if (site->key.allocator == MEMALLOC_PAGE)
		show_page_site(out, reading, site);
	else
		show_slab_site(out, reading, site);
}

static void show_address(struct seq_file *out, const struct reading *reading)
{
	const struct memalloc_tally *tally = reading->addresses.tally;
	const struct memalloc_site *site =
		listed_site(reading, READ_ONCE(tally->latest));

	if (!site)
		return;
	if (site->key.allocator == MEMALLOC_PAGE) {
		seq_printf(out, "frame at=%lu site=%llu bytes=%llu hits=%llu\n",
			   revealed(reading, MEMALLOC_KEY_PFN(tally->node.key)),
			   site->id, READ_ONCE(tally->sums.bytes),
			   READ_ONCE(tally->sums.hits));
		return;
	}
	seq_printf(out, "object at=0x%lx site=%llu",
		   revealed(reading, tally->node.key), site->id);
	show_sums(out, &tally->sums);
	seq_putc(out, '\n');
}

static void show_live_frame(struct seq_file *out, const struct reading *reading)
{
	const struct run *run = &reading->runs[reading->index - 1];
	const struct memalloc_record record = { .what = run->what };

	seq_printf(out, "live_frame at=%lu site=%llu bytes=%zu hits=1\n",
		   revealed(reading, run->pfn),
		   listed_site(reading, memalloc_record_site(record))->id,
		   memalloc_record_size(record));
}

static void show_step(struct seq_file *out, loff_t step)
{
	struct reading *reading = out->private;

	if (reading->part == HEADER)
		show_header(out, &reading->summary);
	else if (reading->part == SITES)
		show_site(out, reading);
	else if (reading->part == ADDRESSES)
		show_address(out, reading);
	else
		show_live_frame(out, reading);
}

/* Moves to the next item of the present part. Returns false past its last. */
static bool next_item(struct reading *reading)
{
	const struct memalloc_summary *summary = &reading->summary;
	struct memalloc_ledger *ledger = summary->status.ledger;

	switch (reading->part) {
	case HEADER:
		return false;
	case SITES:
		reading->site = !summary->kinds ?
					NULL :
					memalloc_sites_next(
						&ledger->sites, &reading->index,
						summary->view.end_id);
		return reading->site;
	case ADDRESSES:
		return (summary->kinds & MEMALLOC_KMEM_ADDRESSES) &&
		       memalloc_tallies_next(&ledger->kmem.addresses,
					     &reading->addresses);
	case LIVE_FRAMES:
		return reading->index++ < reading->run_count;
	default:
		return true;
	}
}

static int find_step(void *state, loff_t step)
{
	struct reading *reading = state;

	if (!step) {
		reading->part = HEADER;
		reading->addresses = (struct memalloc_tally_cursor){};
	} else if (step != reading->step) {
		while (!next_item(reading)) {
			reading->part++;
			reading->index = 0;
		}
	}
	reading->step = step;
	return reading->part != END;
}

/* The record may have been freed and its site swept, so the slot may be empty. */
static bool is_counted_run(const struct reading *reading, unsigned long key,
			   struct memalloc_record record)
{
	const struct memalloc_site *site;

	if (!MEMALLOC_KEY_IS_PAGE(key))
		return false;
	site = memalloc_sites_find_slot(&reading->summary.status.ledger->sites,
					memalloc_record_site(record),
					reading->summary.view.end_id);
	return site && memalloc_site_is_counted(site);
}

static void copy_run(void *data, unsigned long key,
		     struct memalloc_record record)
{
	struct reading *reading = data;

	if (!is_counted_run(reading, key, record))
		return;
	if (!reading->runs)
		reading->run_room++;
	else if (reading->run_count < reading->run_room)
		reading->runs[reading->run_count++] =
			(struct run){ MEMALLOC_KEY_PFN(key), record.what };
}

/* Walk the runs of pages twice: once to count them, and once to copy them. */
static int copy_runs(struct reading *reading)
{
	const u32 needed = MEMALLOC_KMEM_PAGE | MEMALLOC_KMEM_ADDRESSES;
	struct memalloc_ledger *ledger = reading->summary.status.ledger;

	if ((reading->summary.kinds & needed) != needed)
		return 0;
	memalloc_ledger_walk(ledger, copy_run, reading);
	reading->run_room += reading->run_room / 8 + RUNS_SLACK;
	reading->runs = memalloc_alloc_uncharged(reading->run_room,
						 sizeof(*reading->runs));
	if (!reading->runs)
		return -ENOMEM;
	memalloc_ledger_walk(ledger, copy_run, reading);
	return 0;
}

static int open_allocations(const struct memalloc_file *entry, void *state)
{
	struct reading *reading = state;

	memalloc_summary_take(&reading->summary);
	reading->shows_addresses = memalloc_text_shows_addresses();
	return copy_runs(reading);
}

static void release_allocations(void *state)
{
	struct reading *reading = state;

	kvfree(reading->runs);
	memalloc_summary_put(&reading->summary);
}

const struct memalloc_file memalloc_allocations_file = {
	.name = "allocations",
	.state_bytes = sizeof(struct reading),
	.counts_rows = true,
	.open = open_allocations,
	.find = find_step,
	.show = show_step,
	.release = release_allocations,
};
