// SPDX-License-Identifier: GPL-2.0
/* Outstanding memory by module, slab cache, cgroup and command. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <memalloc/abi.h>

#include "base/text.h"
#include "reports/ranking.h"
#include "reports/reports.h"

/* The name is @label, a string that outlives the report; or, if that is NULL, @text. */
struct owner {
	struct memalloc_amount held;
	const char *label;
	char text[MODULE_NAME_LEN + sizeof(" (unloaded)")];
};

/* The steps are the heading, each owner, and the closing lines. */
struct owners_file {
	const struct memalloc_file *entry;
	struct memalloc_ranking ranking;
	struct owner *owners;
	size_t count;
};

static const char *name_of(const struct owner *owner)
{
	return owner->label ?: owner->text;
}

static const char *why_no_task(const struct memalloc_site_key *key)
{
	if (key->flags & MEMALLOC_SITE_INTERRUPT)
		return MEMALLOC_OWNER_INTERRUPT;
	return key->flags & MEMALLOC_SITE_OWNERS_LOST ? MEMALLOC_OWNER_NO_ROOM :
							MEMALLOC_OWNER_NOT_KEPT;
}

static void name_module(const struct memalloc_snapshot *snapshot,
			const struct memalloc_site *site, struct owner *owner)
{
	struct memalloc_symbol symbol;

	memalloc_snapshot_module(snapshot, site->key.stack, &symbol);
	snprintf(owner->text, sizeof(owner->text), "%s%s",
		 memalloc_symbol_module(&symbol),
		 symbol.unloaded ? " (unloaded)" : "");
}

/* Returns false if the site has no owner of this file's kind. */
static bool name_owner(const struct owners_file *report,
		       const struct memalloc_site *site, struct owner *owner)
{
	const struct memalloc_site_key *key = &site->key;

	if (report->entry == &memalloc_modules_file)
		name_module(report->ranking.snapshot, site, owner);
	else if (report->entry == &memalloc_cgroups_file)
		owner->label = site->facts.cgroup ?: why_no_task(key);
	else if (report->entry == &memalloc_commands_file && key->comm[0])
		memcpy(owner->text, key->comm, sizeof(key->comm));
	else if (report->entry == &memalloc_commands_file)
		owner->label = why_no_task(key);
	else if (key->allocator == MEMALLOC_SLAB)
		owner->label = site->facts.cache ?: MEMALLOC_OWNER_NO_ROOM;
	else
		return false;
	return true;
}

static int compare_names(const void *left, const void *right)
{
	cond_resched();
	return strcmp(name_of(left), name_of(right));
}

static int compare_sizes(const void *left, const void *right)
{
	const struct owner *a = left, *b = right;

	if (a->held.bytes != b->held.bytes)
		return a->held.bytes < b->held.bytes ? 1 : -1;
	return compare_names(a, b);
}

static size_t merge_equal_names(struct owner *owners, size_t count)
{
	size_t kept = 0, i;

	sort(owners, count, sizeof(*owners), compare_names, NULL);
	for (i = 0; i < count; i++) {
		if (kept && !compare_names(&owners[kept - 1], &owners[i]))
			memalloc_amount_add(&owners[kept - 1].held,
					    &owners[i].held);
		else
			owners[kept++] = owners[i];
	}
	return kept;
}

static int list_owners(struct owners_file *report)
{
	const struct memalloc_snapshot *snapshot = report->ranking.snapshot;
	const struct memalloc_row *row = snapshot->rows;
	size_t count = 0;

	report->owners = memalloc_alloc_uncharged(snapshot->count,
						  sizeof(*report->owners));
	if (!report->owners)
		return -ENOMEM;
	for (; row != snapshot->rows + snapshot->count; row++) {
		if (row->kind == MEMALLOC_ROW_RANKED && row->held.objects &&
		    name_owner(report, row->site, &report->owners[count]))
			report->owners[count++].held = row->held;
		cond_resched();
	}
	count = merge_equal_names(report->owners, count);
	sort(report->owners, count, sizeof(*report->owners), compare_sizes,
	     NULL);
	report->count = count;
	return 0;
}

static int find_step(void *state, loff_t step)
{
	const struct owners_file *report = state;

	return step <= report->count + 1;
}

static void show_owners(struct seq_file *out, loff_t step)
{
	const struct owners_file *report = out->private;
	const char *plural = report->entry->name;
	const struct owner *owner;

	if (!step) {
		seq_printf(out, "%15s %12s  %.*s\n", "bytes", "count",
			   (int)strlen(plural) - 1, plural);
	} else if (step <= report->count) {
		owner = &report->owners[step - 1];
		seq_printf(out, "%15llu %12llu  ", owner->held.bytes,
			   owner->held.objects);
		memalloc_text_name(out, name_of(owner));
		seq_putc(out, '\n');
	} else {
		seq_putc(out, '\n');
		memalloc_ranking_show_closing(out, &report->ranking);
	}
}

static int open_owners(const struct memalloc_file *entry, void *state)
{
	struct owners_file *report = state;

	report->entry = entry;
	return memalloc_ranking_take(&report->ranking) ?: list_owners(report);
}

static void release_owners(void *state)
{
	struct owners_file *report = state;

	kvfree(report->owners);
	memalloc_ranking_free(&report->ranking);
}

#define OWNERS_FILE(plural)                                                  \
	{                                                                    \
		.name = (plural), .state_bytes = sizeof(struct owners_file), \
		.open = open_owners, .find = find_step, .show = show_owners, \
		.release = release_owners                                    \
	}

const struct memalloc_file memalloc_modules_file = OWNERS_FILE("modules");
const struct memalloc_file memalloc_caches_file = OWNERS_FILE("caches");
const struct memalloc_file memalloc_cgroups_file = OWNERS_FILE("cgroups");
const struct memalloc_file memalloc_commands_file = OWNERS_FILE("commands");
