// SPDX-License-Identifier: GPL-2.0
/*
 * The "allocations" file: every row of the statistics, as tagged text.
 *
 * There can be millions, so they are read in place, by a cursor that only moves
 * on. Each row is coherent; the totals are those of the moment of opening.
 */
#include "base/tagged.h"
#include "base/text.h"
#include "reports/kmem_summary.h"
#include "reports/reports.h"
#include "tables/guard.h"
#include "tables/roles.h"

enum part {
	HEADER,
	SITES,
	ADDRESSES,
	LIVE_FRAMES,
	END
};

/**
 * struct reading - an open file
 * @tagged: the writer
 * @summary: the totals, and the ledger
 * @shows_addresses: whether the opener may see them
 * @newest: the newest tally of an address at opening
 * @part: where the cursor is
 * @index: there, a site's id or a page frame
 * @tally: or an address's tally
 * @run: the record of the page frame
 * @symbol: room to name a caller
 */
struct reading {
	struct memalloc_tagged tagged;
	struct memalloc_summary summary;
	bool shows_addresses;
	const struct memalloc_tally *newest;
	enum part part;
	unsigned long index;
	const struct memalloc_tally *tally;
	struct memalloc_record run;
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

/* Named as a frame of the stack, it keeps its name when its module is gone. */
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
	struct memalloc_tally tally = memalloc_tallies_find(
		&reading->summary.status.ledger->kmem.slab_sites, site->id);

	seq_printf(out, "slab site=%u", site->id);
	show_caller(out, reading, site->key.stack, tally.latest);
	show_sums(out, &tally.sums);
	seq_putc(out, '\n');
}

static void show_page_site(struct seq_file *out, struct reading *reading,
			   struct memalloc_site *site)
{
	struct memalloc_totals totals = memalloc_counters_read(site);
	gfp_t gfp = memalloc_site_gfp(site);

	seq_printf(out, "pages site=%u", site->id);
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

/* NULL unless the file describes that site. */
static struct memalloc_site *listed_site(const struct reading *reading,
					 unsigned long id)
{
	struct memalloc_site *site;

	if (id >= reading->summary.sites)
		return NULL;
	site = memalloc_sites_get(&reading->summary.status.ledger->sites, id);
	return memalloc_site_is_counted(site) ? site : NULL;
}

static void show_site(struct seq_file *out, struct reading *reading)
{
	struct memalloc_site *site = listed_site(reading, reading->index);

	if (!site)
		return;
	if (site->key.allocator == MEMALLOC_PAGE)
		show_page_site(out, reading, site);
	else
		show_slab_site(out, reading, site);
}

static void show_address(struct seq_file *out, const struct reading *reading)
{
	const struct memalloc_tally *tally = reading->tally;
	const struct memalloc_site *site =
		listed_site(reading, READ_ONCE(tally->latest));

	if (!site)
		return;
	if (site->key.allocator == MEMALLOC_PAGE) {
		seq_printf(out, "frame at=%lu site=%u bytes=%llu hits=%llu\n",
			   revealed(reading, MEMALLOC_KEY_PFN(tally->node.key)),
			   site->id, READ_ONCE(tally->sums.bytes),
			   READ_ONCE(tally->sums.hits));
		return;
	}
	seq_printf(out, "object at=0x%lx site=%u",
		   revealed(reading, tally->node.key), site->id);
	show_sums(out, &tally->sums);
	seq_putc(out, '\n');
}

static void show_live_frame(struct seq_file *out, const struct reading *reading)
{
	u32 site = memalloc_record_site(reading->run);

	if (!listed_site(reading, site))
		return;
	seq_printf(out, "live_frame at=%lu site=%u bytes=%zu hits=1\n",
		   revealed(reading, reading->index), site,
		   memalloc_record_size(reading->run));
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

/* Looks through the rest of one section of the map. False past the last. */
static bool search_section(struct memalloc_ledger *ledger,
			   struct reading *reading)
{
	unsigned long left = MEMALLOC_SECTION_PAGES -
			     reading->index % MEMALLOC_SECTION_PAGES;
	unsigned long flags = memalloc_guard_take();
	const u8 *state = memalloc_pages_state(&ledger->pages, reading->index);
	const u8 *tracked = state ? memchr_inv(state, 0, left) : NULL;
	bool in_map = reading->index >> MEMALLOC_SECTION_SHIFT <
		      rcu_dereference_sched(ledger->pages.map)->count;

	if (tracked) {
		reading->index += tracked - state;
		reading->run = memalloc_objects_find(
			&ledger->objects, MEMALLOC_KEY_PAGE(reading->index));
		left = !reading->run.what;
	}
	memalloc_guard_drop(flags);
	reading->index += left;
	return in_map;
}

/* Moves the cursor to the first run of pages that starts at or after it. */
static bool find_run(struct reading *reading)
{
	const u32 needed = MEMALLOC_KMEM_PAGE | MEMALLOC_KMEM_ADDRESSES;
	struct memalloc_ledger *ledger = reading->summary.status.ledger;

	if ((reading->summary.kinds & needed) != needed)
		return false;
	reading->run.what = 0;
	down_read(&ledger->walk_lock);
	while (!ledger->retired && !reading->run.what &&
	       search_section(ledger, reading))
		cond_resched();
	up_read(&ledger->walk_lock);
	return reading->run.what;
}

static bool has_item(struct reading *reading)
{
	switch (reading->part) {
	case SITES:
		return reading->index < reading->summary.sites;
	case ADDRESSES:
		return reading->tally;
	case LIVE_FRAMES:
		return find_run(reading);
	default:
		return true;
	}
}

static void move_on(struct reading *reading)
{
	if (reading->part == SITES)
		reading->index++;
	else if (reading->part == ADDRESSES)
		reading->tally = reading->tally->older;
	else if (reading->part == LIVE_FRAMES)
		reading->index +=
			memalloc_record_size(reading->run) / PAGE_SIZE;
	else
		reading->part++;

	while (!has_item(reading)) {
		reading->part++;
		reading->index = 0;
	}
}

static int find_step(void *file, loff_t step)
{
	struct reading *reading = file;

	if (!step) {
		reading->part = HEADER;
		reading->index = 0;
		reading->tally = reading->newest;
	} else if (step != reading->tagged.step) {
		move_on(reading);
	}
	return reading->part != END;
}

static int open_allocations(const struct memalloc_file *entry,
			    struct file *file)
{
	struct memalloc_summary *summary;
	struct reading *reading;

	reading = __seq_open_private(file, &memalloc_tagged_operations,
				     sizeof(*reading));
	if (!reading)
		return -ENOMEM;
	reading->tagged.find = find_step;
	reading->tagged.show = show_step;
	summary = &reading->summary;
	memalloc_summary_take(summary);
	reading->shows_addresses = memalloc_text_shows_addresses();
	if (summary->kinds & MEMALLOC_KMEM_ADDRESSES)
		reading->newest = memalloc_tallies_newest(
			&summary->status.ledger->kmem.addresses);
	return 0;
}

static int release_allocations(struct inode *inode, struct file *file)
{
	struct reading *reading = memalloc_file_private(file);

	memalloc_control_status_put(&reading->summary.status);
	return seq_release_private(inode, file);
}

const struct memalloc_file memalloc_allocations_file = {
	.name = "allocations",
	.open = open_allocations,
	.release = release_allocations,
};
