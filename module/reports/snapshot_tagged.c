// SPDX-License-Identifier: GPL-2.0
/* The snapshot file, for programs. docs/interface.md has its grammar. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "base/tagged.h"
#include "base/text.h"
#include "reports/reports.h"
#include "reports/snapshot.h"

/* What the reader asks for, and what it says that it has already. */
struct snapshot_request {
	struct memalloc_query query;
	u64 known_sites;
	u64 generation;
	u64 known_unloads;
};

/* Which of a site's stacks must be written before the site itself. */
#define WITH_STACK BIT(0)
#define WITH_FREED_STACK BIT(1)

/* The steps are the header and each site. The seq_file's lock guards it. */
struct tagged_file {
	struct snapshot_request request;
	struct memalloc_snapshot *snapshot;
	u8 *plan; /* For each row, its WITH_*. */
};

static void show_holder(struct seq_file *out,
			const struct memalloc_holder *holder)
{
	seq_printf(out, "holder kind=%s pid=%d", holder->kind, holder->pid);
	memalloc_tagged_text(out, "comm", holder->comm);
	seq_printf(out, " yield=%d\n", holder->yields);
}

static noinline void show_settings(struct seq_file *out,
				   const struct memalloc_settings *settings)
{
	const struct memalloc_setting *setting;
	char text[MEMALLOC_VALUE_MAX];

	memalloc_for_each_setting(setting) {
		setting->format(setting, settings, text);
		seq_printf(out, "setting name=%s", setting->name);
		memalloc_tagged_text(out, "value", text);
		seq_putc(out, '\n');
	}
}

static void show_allocators(struct seq_file *out,
			    const struct memalloc_snapshot *snapshot)
{
	const struct memalloc_losses *losses = &snapshot->status.losses;
	unsigned int i;

	for (i = 0; i < MEMALLOC_ALLOCATORS; i++)
		seq_printf(
			out,
			"allocator name=%s state=%s failures=%llu unseen_frees=%d\n",
			memalloc_allocator_name(i),
			memalloc_snapshot_allocator_state(snapshot, i),
			losses->failures[i],
			!!(snapshot->status.coverage.unseen_frees & BIT(i)));
	memalloc_gaps_show_tagged(out, &snapshot->status);
	seq_printf(out, "untracked page_free_bytes=%llu\n",
		   losses->untracked_page_free_bytes);
}

static void show_header(struct seq_file *out,
			const struct memalloc_snapshot *snapshot)
{
	const struct memalloc_ledger *ledger = snapshot->status.ledger;

	memalloc_tagged_begin(out, "memalloc");
	seq_printf(out, " generation=%u state=%s",
		   ledger ? ledger->generation : 0,
		   memalloc_snapshot_state(snapshot));
	seq_printf(out, " elapsed_ms=%llu page_size=%lu cpus=%u sites=%llu",
		   snapshot->elapsed_ms, PAGE_SIZE, num_possible_cpus(),
		   snapshot->view.end_id);
	seq_printf(out,
		   " unloads=%u memory_bytes=%zu sampled=%d live_sites=%u\n",
		   snapshot->unloads, snapshot->memory_bytes, snapshot->sampled,
		   snapshot->count);
	show_holder(out, &snapshot->status.holder);
	show_settings(out, snapshot->status.settings);
	show_allocators(out, snapshot);
}

static noinline void show_stack(struct seq_file *out,
				const struct memalloc_snapshot *snapshot,
				struct memalloc_stack *stack)
{
	const struct memalloc_role *role =
		memalloc_snapshot_role(snapshot, stack);
	struct memalloc_symbol symbol;
	unsigned int i;

	memalloc_snapshot_module(snapshot, stack, &symbol);
	seq_printf(out, "stack id=%u depth=%u owner=%u", stack->id,
		   role->depth - role->first, role->owner - role->first);
	memalloc_tagged_text(out, "module", memalloc_symbol_module(&symbol));
	seq_printf(out, " interrupt=%d truncated=%d\n",
		   !!(stack->flags & MEMALLOC_STACK_INTERRUPT),
		   memalloc_roles_truncated(stack));

	for (i = role->first; i < role->depth; i++) {
		memalloc_snapshot_frame(snapshot, stack, i, &symbol);
		seq_printf(out, "frame address=0x%lx",
			   snapshot->shows_addresses ? stack->frames[i] : 0);
		memalloc_tagged_symbol(out, &symbol);
		seq_putc(out, '\n');
	}
}

static void show_site(struct seq_file *out, const struct memalloc_row *row)
{
	const struct memalloc_site *site = row->site;
	char comm[sizeof(site->key.comm) + 1] = {};

	seq_printf(out,
		   "site id=%llu stack=%u allocator=%s class=%s size_class=%u",
		   site->id, site->key.stack->shown->id,
		   memalloc_allocator_name(site->key.allocator),
		   memalloc_roles_class_name(row->class), site->key.size_class);
	if (site->facts.cache)
		memalloc_tagged_text(out, "cache", site->facts.cache);
	if (site->facts.cgroup)
		memalloc_tagged_text(out, "cgroup", site->facts.cgroup);
	memcpy(comm, site->key.comm, sizeof(site->key.comm));
	if (*comm)
		memalloc_tagged_text(out, "comm", comm);
	seq_putc(out, '\n');
}

static void show_count(struct seq_file *out,
		       const struct memalloc_snapshot *snapshot,
		       const struct memalloc_row *row)
{
	seq_printf(
		out,
		"count site=%llu bytes=%llu objects=%llu allocs=%llu alloc_bytes=%llu",
		row->site->id, row->held.bytes, row->held.objects, row->allocs,
		row->alloc_bytes);
	if (row->held.variance)
		seq_printf(out, " error_bytes=%llu",
			   memalloc_amount_error(&row->held));
	if (snapshot->query.ages && row->held.objects)
		seq_printf(out, " oldest_ms=%llu newest_ms=%llu",
			   row->oldest_ms, row->newest_ms);
	seq_putc(out, '\n');
}

static void show_cohorts(struct seq_file *out, const struct memalloc_row *row)
{
	const struct memalloc_cohorts *cohorts = row->cohorts;
	u64 weight = row->site->key.weight;
	unsigned int i;

	seq_printf(out, "cohorts site=%llu weight=%llu", row->site->id, weight);
	if (cohorts->check)
		seq_printf(out, " pinned_bytes=%llu dirty_bytes=%llu",
			   cohorts->bytes * weight,
			   cohorts->dirty_bytes * weight);
	for (i = 0; i < MEMALLOC_COHORTS; i++) {
		if (cohorts->objects[i])
			seq_printf(out, " %u=%u", i, cohorts->objects[i]);
	}
	seq_putc(out, '\n');
}

static void show_frees(struct seq_file *out, const struct memalloc_row *row)
{
	const struct memalloc_site_key *key = &row->site->key;

	if (key->flags & MEMALLOC_SITE_FREES)
		seq_printf(out, "freed stack=%u", key->freed_stack->id);
	else
		seq_printf(out, "old_freed allocator=%s",
			   memalloc_allocator_name(key->allocator));
	if (row->site->facts.cache)
		memalloc_tagged_text(out, "cache", row->site->facts.cache);
	seq_printf(out, " by=%u objects=%llu bytes=%llu\n",
		   key->stack->shown->id, row->allocs, row->alloc_bytes);
}

static bool is_own(const struct memalloc_snapshot *snapshot,
		   const struct memalloc_row *row)
{
	return row->site->key.stack == snapshot->status.ledger->stacks.own;
}

static void show_row(struct seq_file *out, const struct tagged_file *report,
		     u32 index)
{
	const struct memalloc_snapshot *snapshot = report->snapshot;
	const struct memalloc_row *row = &snapshot->rows[index];
	const struct memalloc_site_key *key = &row->site->key;

	if (is_own(snapshot, row))
		return;
	if (report->plan[index] & WITH_STACK)
		show_stack(out, snapshot, key->stack->shown);
	if (report->plan[index] & WITH_FREED_STACK)
		show_stack(out, snapshot, key->freed_stack);
	if (row->kind == MEMALLOC_ROW_FREES) {
		show_frees(out, row);
		return;
	}
	if (row->site->id >= report->request.known_sites)
		show_site(out, row);
	if (row->kind != MEMALLOC_ROW_HIDDEN &&
	    (row->allocs || row->held.objects))
		show_count(out, snapshot, row);
	if (row->cohorts && row->held.objects)
		show_cohorts(out, row);
}

static void show_step(struct seq_file *out, loff_t step)
{
	const struct tagged_file *report = out->private;

	if (step)
		show_row(out, report, step - 1);
	else
		show_header(out, report->snapshot);
}

/* Returns @with if the stack is not in @described yet, 0 if it is, or -ENOMEM. */
static int claim(struct xarray *described, struct memalloc_stack *stack,
		 int with)
{
	int err = xa_insert(described, stack->id, stack,
			    GFP_KERNEL | __GFP_NOWARN);

	return err == -EBUSY ? 0 : err ?: with;
}

/*
 * Marks the first row that uses each stack, so that the stack is written once. The
 * pass with @known set comes first, and claims the stacks that the reader has.
 */
static int plan_rows(struct tagged_file *report, struct xarray *described,
		     bool known)
{
	const struct memalloc_snapshot *snapshot = report->snapshot;
	const struct memalloc_site *site;
	bool is_known;
	int with;
	u32 i;

	for (i = 0; i < snapshot->count; i++) {
		site = snapshot->rows[i].site;
		is_known = site->id < report->request.known_sites;
		if (is_known != known || is_own(snapshot, &snapshot->rows[i]))
			continue;
		with = claim(described, site->key.stack->shown, WITH_STACK);
		if (site->key.flags & MEMALLOC_SITE_FREES)
			with |= claim(described, site->key.freed_stack,
				      WITH_FREED_STACK);
		if (with < 0)
			return -ENOMEM;
		report->plan[i] = known ? 0 : with;
		cond_resched();
	}
	return 0;
}

static int plan_stacks(struct tagged_file *report)
{
	const struct memalloc_snapshot *snapshot = report->snapshot;
	struct snapshot_request *request = &report->request;
	struct xarray described;
	int err;

	if (request->generation != snapshot->status.ledger->generation ||
	    request->known_unloads != snapshot->unloads)
		request->known_sites = 0;
	xa_init(&described);
	err = plan_rows(report, &described, true) ?:
		      plan_rows(report, &described, false);
	xa_destroy(&described);
	return err;
}

static void drop_snapshot(void *state)
{
	struct tagged_file *report = state;

	kvfree(report->plan);
	memalloc_snapshot_free(report->snapshot);
	report->plan = NULL;
	report->snapshot = NULL;
}

static int take_snapshot(struct tagged_file *report)
{
	report->snapshot = memalloc_snapshot_take(&report->request.query);
	if (!report->snapshot)
		return -ENOMEM;
	report->plan =
		memalloc_alloc_uncharged(report->snapshot->count, sizeof(u8));
	if (report->plan &&
	    (!report->snapshot->status.ledger || !plan_stacks(report)))
		return 0;
	drop_snapshot(report);
	return -ENOMEM;
}

/* The first read takes the snapshot, so that options can come before it. */
static int find_step(void *state, loff_t step)
{
	struct tagged_file *report = state;
	int err = report->snapshot ? 0 : take_snapshot(report);

	return err ?: step <= report->snapshot->count;
}

static int read_option(struct snapshot_request *request, const char *key,
		       const char *value)
{
	if (!strcmp(key, "known_sites"))
		return kstrtou64(value, 10, &request->known_sites);
	if (!strcmp(key, "generation"))
		return kstrtou64(value, 10, &request->generation);
	if (!strcmp(key, "known_unloads"))
		return kstrtou64(value, 10, &request->known_unloads);
	if (!strcmp(key, "min_age_ms"))
		return kstrtou64(value, 10, &request->query.min_age_ms);
	if (!strcmp(key, "before_ms"))
		return kstrtou64(value, 10, &request->query.before_ms);
	if (!strcmp(key, "cohort_start_ms"))
		return kstrtou64(value, 10, &request->query.cohort_start_ms);
	if (!strcmp(key, "cohort_ms"))
		return kstrtou64(value, 10, &request->query.cohort_ms);
	if (!strcmp(key, "user_pins"))
		return kstrtobool(value, &request->query.user_pins);
	if (!strcmp(key, "ages"))
		return kstrtobool(value, &request->query.ages);
	return -EINVAL;
}

static int read_options(struct tagged_file *report, char *line)
{
	struct snapshot_request request = report->request;
	char *key, *value;
	int found;

	if (report->snapshot)
		return -EBUSY;
	while ((found = memalloc_text_next_field(&line, &key, &value)) > 0) {
		if (read_option(&request, key, value))
			return -EINVAL;
	}
	if (!found)
		report->request = request;
	return found;
}

static int write_tagged(void *state, const char __user *data, size_t size)
{
	char *line = memalloc_text_copy_line(data, size, NULL);
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	err = read_options(state, line);
	kfree(line);
	return err;
}

static int open_tagged(const struct memalloc_file *entry, void *state)
{
	struct tagged_file *report = state;

	report->request.query = memalloc_default_query;
	return 0;
}

const struct memalloc_file memalloc_snapshot_file = {
	.name = "snapshot",
	.state_bytes = sizeof(struct tagged_file),
	.counts_rows = true,
	.open = open_tagged,
	.find = find_step,
	.show = show_step,
	.write = write_tagged,
	.release = drop_snapshot,
};
