// SPDX-License-Identifier: GPL-2.0
/* The report of the largest stacks. Scripts read it, so its layout is fixed. */
#include <memalloc/abi.h>

#include "base/text.h"
#include "reports/ranking.h"
#include "reports/reports.h"

#define RULE_WIDTH 65

/* The sum of a stack's rows. @cache is NULL unless they all have the same one. */
struct breakdown {
	unsigned int allocators;
	unsigned int classes;
	const char *cache;
	u64 objects[MEMALLOC_SIZE_CLASSES];
};

static void gather(const struct memalloc_ranking *ranking,
		   const struct memalloc_group *group,
		   struct breakdown *breakdown)
{
	const struct memalloc_row *rows = ranking->snapshot->rows;
	const struct memalloc_site *site;
	u32 id = group->first_row;

	breakdown->cache = rows[id].site->facts.cache;
	for (; id != MEMALLOC_NO_ROW; id = ranking->next_row[id]) {
		site = rows[id].site;
		breakdown->allocators |= BIT(site->key.allocator);
		breakdown->classes |= BIT(rows[id].class);
		breakdown->objects[site->key.size_class] +=
			rows[id].held.objects;
		if (breakdown->cache != site->facts.cache)
			breakdown->cache = NULL;
	}
}

static void show_label(struct seq_file *out, const char *label)
{
	seq_printf(out, "%-20s", label);
}

static void show_frame(struct seq_file *out,
		       const struct memalloc_snapshot *snapshot,
		       const struct memalloc_stack *stack, unsigned int frame)
{
	char text[MEMALLOC_FRAME_TEXT_MAX];
	struct memalloc_symbol symbol;

	if (stack->depth) {
		memalloc_snapshot_frame(snapshot, stack, frame, &symbol);
		memalloc_text_name(out, memalloc_symbol_format(&symbol, text));
	} else {
		seq_puts(out, "unknown stack");
	}
	seq_putc(out, '\n');
}

static void show_power_of_two(struct seq_file *out, unsigned int exponent)
{
	static const char *const units[] = { "B", "KB", "MB", "GB", "TB" };

	seq_printf(out, "%lu%s", BIT(exponent % 10), units[exponent / 10]);
}

static void show_distribution(struct seq_file *out,
			      const struct breakdown *breakdown)
{
	const char *label = "alloc_distribution";
	unsigned int size_class;

	for (size_class = 0; size_class < MEMALLOC_SIZE_CLASSES; size_class++) {
		if (!breakdown->objects[size_class])
			continue;
		show_label(out, label);
		show_power_of_two(out, size_class);
		seq_putc(out, '-');
		show_power_of_two(out, size_class + 1);
		seq_printf(out, "  %llu\n", breakdown->objects[size_class]);
		label = "";
	}
}

static void show_allocators(struct seq_file *out, unsigned long allocators)
{
	unsigned int which;

	show_label(out, "allocator");
	for_each_set_bit(which, &allocators, MEMALLOC_ALLOCATORS)
		seq_printf(out, "%s%c", memalloc_allocator_name(which),
			   allocators >> which > 1 ? ',' : '\n');
}

static void show_classes(struct seq_file *out, unsigned long classes)
{
	unsigned int which;

	if (classes == BIT(MEMALLOC_CLASS_OTHER))
		return;
	show_label(out, "class");
	for_each_set_bit(which, &classes, BITS_PER_LONG)
		seq_printf(out, "%s%c", memalloc_roles_class_name(which),
			   classes >> which > 1 ? ',' : '\n');
}

static noinline void show_figures(struct seq_file *out,
				  const struct memalloc_ranking *ranking,
				  const struct memalloc_group *group,
				  const struct memalloc_role *role)
{
	struct breakdown breakdown = {};

	gather(ranking, group, &breakdown);
	show_allocators(out, breakdown.allocators);
	show_label(out, "owner");
	show_frame(out, ranking->snapshot, group->stack, role->owner);
	seq_printf(out, "%-20s%lluB\n", "alloc_size", group->held.bytes);
	seq_printf(out, "%-20s%llu\n", "alloc_count", group->held.objects);
	show_distribution(out, &breakdown);
	if (ranking->snapshot->sampled)
		seq_printf(out, "%-20s%lluB\n", "sampling_error",
			   memalloc_amount_error(&group->held));
	show_classes(out, breakdown.classes);
	if (breakdown.cache) {
		show_label(out, "cache");
		memalloc_text_name(out, breakdown.cache);
		seq_putc(out, '\n');
	}
}

static void show_stack(struct seq_file *out,
		       const struct memalloc_ranking *ranking, u32 rank)
{
	const struct memalloc_snapshot *snapshot = ranking->snapshot;
	const struct memalloc_group *group = &ranking->groups[rank - 1];
	struct memalloc_stack *stack = group->stack;
	const struct memalloc_role *role =
		memalloc_snapshot_role(snapshot, stack);
	unsigned int i;

	seq_printf(out, "Top %u stack\n", rank);
	for (i = 0; i < RULE_WIDTH; i++)
		seq_puts(out, "─");
	seq_putc(out, '\n');
	show_label(out, "stack_name");
	show_frame(out, snapshot, stack, role->first);
	seq_printf(out, "%-20s%u\n", "stack_id", stack->id);
	show_figures(out, ranking, group, role);
	if (stack->flags & MEMALLOC_STACK_INTERRUPT)
		seq_printf(out, "%-20sinterrupt\n", "context");
	if (memalloc_roles_truncated(stack))
		seq_printf(out, "%-20syes\n", "truncated");

	seq_puts(out, "stack_info:\n");
	for (i = role->first; i < role->depth; i++) {
		seq_printf(out, "    0x%016lx ",
			   snapshot->shows_addresses ? stack->frames[i] : 0);
		show_frame(out, snapshot, stack, i);
	}
	seq_putc(out, '\n');
}

static u32 stacks_shown(const struct memalloc_ranking *ranking)
{
	return min(ranking->snapshot->status.settings->top ?: U32_MAX,
		   ranking->count);
}

/* The steps are the heading, each stack shown, and the closing lines. */
static int find_step(void *ranking, loff_t step)
{
	return step <= stacks_shown(ranking) + 1;
}

static void show_top(struct seq_file *out, loff_t step)
{
	const struct memalloc_ranking *ranking = out->private;

	if (!step)
		seq_printf(out,
			   "Top %u stacks with outstanding allocations:\n\n%s",
			   ranking->snapshot->status.settings->top ?:
				   ranking->count,
			   ranking->count ? "" : MEMALLOC_ONLY_NEW);
	else if (step <= stacks_shown(ranking))
		show_stack(out, ranking, step);
	else
		memalloc_ranking_show_closing(out, ranking);
}

static int open_top(const struct memalloc_file *entry, void *state)
{
	int err = memalloc_ranking_take(state);

	if (!err)
		memalloc_ranking_sort(state);
	return err;
}

const struct memalloc_file memalloc_top_file = {
	.name = "top",
	.state_bytes = sizeof(struct memalloc_ranking),
	.open = open_top,
	.find = find_step,
	.show = show_top,
	.release = memalloc_ranking_free,
};
