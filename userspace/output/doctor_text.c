// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * doctor's report for people. Its first lines give the answer, and its last the
 * next command.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "output/census.h"
#include "output/doctor.h"
#include "output/text.h"

#define HOLDERS_SHOWN 24
#define ENTRIES_SHOWN 10
/* Smaller holders and holdings are left to the JSON. */
#define SHOWN_MIN_BYTES ((int64_t)MIB)
/* So are holdings below this part of their holder. */
#define SHOWN_MIN_PART 20
#define DYING_CGROUPS_MANY 1000

static struct unit_text size(int64_t bytes)
{
	return units_size(MAX(bytes, 0));
}

static int64_t total_of(const struct holder *holder)
{
	return holder->totals[FREED_BY_RESTART] +
	       holder->totals[FREED_BY_RECLAIM] +
	       holder->totals[FREED_BY_NOTHING];
}

static char *describe_entry(const struct inventory *inventory,
			    const struct holding_entry *entry)
{
	char *text = holder_describe(inventory, entry->holder);
	char *holding = holding_describe(inventory, entry);

	alloc_append(&text, ": %s", holding);
	free(holding);
	return text;
}

static char *describe_suspect(const struct diagnosis *diagnosis,
			      const struct suspect *suspect)
{
	const struct gauge *gauge = suspect->gauge;
	char *text, *cache;

	if (!gauge) {
		text = describe_entry(diagnosis->inventory, &suspect->entry);
		if (suspect->entry.growth_count > 0)
			alloc_append(&text, " (%+" PRId64 ")",
				     suspect->entry.growth_count);
		return text;
	}
	if (gauge->pid)
		return alloc_printf("process %d, %s", gauge->pid, gauge->name);
	if (gauge->kind != GAUGE_CACHE)
		return alloc_string(gauge->name);
	cache = names_cache(diagnosis->census.profile, gauge->name);
	text = alloc_printf("slab cache %s", cache);
	free(cache);
	return text;
}

static struct unit_text growth_of(const struct suspect *suspect)
{
	struct unit_text text = units_change(suspect->growth);

	if (suspect->gauge && diagnosis_is_count(suspect->gauge))
		snprintf(text.text, sizeof(text.text), "%+" PRId64,
			 suspect->growth);
	return text;
}

/*
 * The process that holds most, unless a cgroup's processes share more than that. The
 * root cgroup cannot be restarted.
 */
static const struct holder *best_restart(const struct inventory *inventory)
{
	const struct holder *best = NULL;
	int64_t most = 0;

	for (size_t i = 0; i < inventory->count; i++) {
		struct holding_entry entry = { &inventory->holders[i] };
		int64_t own = 0;

		for (; entry.kind < HOLDING_KINDS; entry.kind++) {
			if (holding_freed_by(&entry) == FREED_BY_RESTART)
				own += holding_of(&entry)->bytes;
		}
		if (own > most && entry.holder->parent != HOLDER_HOST) {
			best = entry.holder;
			most = own;
		}
	}
	return best;
}

static void print_answer(FILE *out, const struct doctor_report *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	const struct holder *host = diagnosis->inventory->holders;
	const struct holder *best = best_restart(diagnosis->inventory);
	char *text;

	if (diagnosis->suspect_count) {
		text = describe_suspect(diagnosis, diagnosis->suspects);
		text_line(out, "Growing by %s in %s: %s.",
			  growth_of(diagnosis->suspects).text + 1,
			  units_time(report->duration_ms).text, text);
		free(text);
	} else {
		fprintf(out, "Nothing grew steadily in %s.\n",
			units_time(report->duration_ms).text);
	}
	if (best) {
		text = holder_describe(diagnosis->inventory, best);
		text_line(out, "Largest: a restart of %s would free %s.", text,
			  size(best->totals[FREED_BY_RESTART]).text);
		free(text);
	}
	fprintf(out,
		"Used: %s of %s. Restarts would free %s, the kernel can reclaim %s, and %s would stay.\n",
		size(total_of(host)).text,
		size(usage_value(diagnosis->usage, GAUGE_MEMINFO, "MemTotal"))
			.text,
		size(host->totals[FREED_BY_RESTART]).text,
		size(host->totals[FREED_BY_RECLAIM]).text,
		size(host->totals[FREED_BY_NOTHING]).text);
}

static void print_row(FILE *out, const int64_t bytes[FREED_BY_COUNT], int depth,
		      char *text)
{
	for (int by = 0; by < FREED_BY_COUNT; by++)
		fprintf(out, "%12s ", bytes[by] ? size(bytes[by]).text : "");
	text_line(out, " %*s%s", 2 * depth, "", text);
	free(text);
}

static int compare_entries(const void *left, const void *right)
{
	int64_t a = holding_of(left)->bytes, b = holding_of(right)->bytes;

	return (a < b) - (a > b);
}

static void print_holdings(FILE *out, const struct inventory *inventory,
			   const struct holder *holder, int depth,
			   int64_t least)
{
	struct holding_entry entries[HOLDING_KINDS];

	for (int kind = 0; kind < HOLDING_KINDS; kind++)
		entries[kind] = (struct holding_entry){ holder, kind };
	qsort(entries, HOLDING_KINDS, sizeof(*entries), compare_entries);
	for (int i = 0;
	     i < HOLDING_KINDS && holding_of(&entries[i])->bytes >= least;
	     i++) {
		int64_t bytes[FREED_BY_COUNT] = {};
		char *text = holding_describe(inventory, &entries[i]);

		bytes[holding_freed_by(&entries[i])] =
			holding_of(&entries[i])->bytes;
		print_row(out, bytes, depth, alloc_printf("- %s", text));
		free(text);
	}
}

/* Reclaimable memory counts a tenth, since the user need do nothing about it. */
static int64_t rank_of(const struct holder *holder)
{
	return total_of(holder) - holder->totals[FREED_BY_RECLAIM] * 9 / 10;
}

/* A holder never comes before the one that contains it. */
static int compare_holders(const void *left, const void *right)
{
	const struct holder *a = *(const struct holder *const *)left;
	const struct holder *b = *(const struct holder *const *)right;

	if (rank_of(a) != rank_of(b))
		return rank_of(a) < rank_of(b) ? 1 : -1;
	return (a > b) - (a < b);
}

static void print_branch(FILE *out, const struct inventory *inventory,
			 const struct holder **shown, size_t count, int depth)
{
	const struct holder *holder = *shown;

	print_row(out, holder->totals, depth,
		  holder->pid ? alloc_printf("%s (pid %d)", holder->name,
					     holder->pid) :
				alloc_string(holder->name));
	print_holdings(out, inventory, holder, depth + 1,
		       MAX(SHOWN_MIN_BYTES, total_of(holder) / SHOWN_MIN_PART));
	for (size_t i = 1; i < count; i++) {
		if (&inventory->holders[shown[i]->parent] == holder)
			print_branch(out, inventory, shown + i, count - i,
				     depth + 1);
	}
}

static void print_holders(FILE *out, const struct inventory *inventory)
{
	const struct holder **shown =
		alloc_zeroed(inventory->count, sizeof(struct holder *));
	size_t count = 0;

	for (size_t i = HOLDER_HOST + 1; i < inventory->count; i++) {
		if (total_of(&inventory->holders[i]) >= SHOWN_MIN_BYTES)
			shown[count++] = &inventory->holders[i];
	}
	qsort(shown, count, sizeof(struct holder *), compare_holders);
	fprintf(out, "\n%12s %12s %12s  holder\n", "by restart", "by reclaim",
		"stays");
	if (count)
		print_branch(out, inventory, shown, MIN(count, HOLDERS_SHOWN),
			     0);
	fprintf(out, "%40sNo restart frees:\n", "");
	print_holdings(out, inventory, inventory->holders, 1, SHOWN_MIN_BYTES);
	free(shown);
}

static void print_command(FILE *out, const struct inventory *inventory,
			  const struct holding_entry *entry, int indent)
{
	char *command = holding_command(inventory, entry);

	if (command)
		text_line(out, "%*s$ %s", indent, "", command);
	free(command);
}

static void print_problems(FILE *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->problem_count)
		fputs("\nLarge holdings and piles:\n", out);
	for (size_t i = 0; i < MIN(diagnosis->problem_count, ENTRIES_SHOWN);
	     i++) {
		const struct holding_entry *entry = &diagnosis->problems[i];
		int64_t bytes = holding_of(entry)->bytes;
		char *text = describe_entry(diagnosis->inventory, entry);

		text_line(out, "%12s  %s", bytes ? size(bytes).text : "", text);
		print_command(out, diagnosis->inventory, entry, 16);
		free(text);
	}
	if (diagnosis->problem_count > ENTRIES_SHOWN)
		fprintf(out, "%14sand %zu more, which --format json lists\n",
			"", diagnosis->problem_count - ENTRIES_SHOWN);
}

static void print_suspects(FILE *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->suspect_count)
		fprintf(out, "\n%12s %12s  growing\n", "change", "now");
	for (size_t i = 0; i < MIN(diagnosis->suspect_count, ENTRIES_SHOWN);
	     i++) {
		const struct suspect *suspect = &diagnosis->suspects[i];
		const struct gauge *gauge = suspect->gauge;
		int64_t now = gauge ? gauge->value :
				      holding_of(&suspect->entry)->bytes;
		char *text = describe_suspect(diagnosis, suspect);

		fprintf(out, "%12s ", growth_of(suspect).text);
		if (gauge && diagnosis_is_count(gauge))
			text_line(out, "%12" PRId64 "  %s", now, text);
		else
			text_line(out, "%12s  %s", size(now).text, text);
		if (!gauge)
			print_command(out, diagnosis->inventory,
				      &suspect->entry, 29);
		free(text);
	}
}

static void print_levels(FILE *out, const struct usage *now)
{
	const struct gauge *dying =
		usage_find(now, GAUGE_DERIVED, USAGE_DYING_CGROUPS);

	fprintf(out,
		"\nKernel memory: %s, of which %s is in no line of /proc/meminfo.\n",
		size(usage_value(now, GAUGE_DERIVED, USAGE_KERNEL)).text,
		size(usage_value(now, GAUGE_DERIVED, USAGE_UNACCOUNTED)).text);
	if (dying)
		fprintf(out, "Dying cgroups: %" PRId64 "%s\n", dying->value,
			dying->value < DYING_CGROUPS_MANY ?
				"." :
				", which is many: each holds percpu memory.");
	if (!usage_find(now, GAUGE_DERIVED, USAGE_SLAB_OBJECTS))
		fputs("Slab caches: not watched, as /proc/slabinfo needs root.\n",
		      out);
}

void doctor_print_text(FILE *out, const struct doctor_report *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	const struct inventory *inventory = diagnosis->inventory;
	/* A census needs no module. */
	bool can_run = report->is_usable ||
		       !strncmp(diagnosis->next, "census", strlen("census"));

	print_answer(out, report);
	print_holders(out, inventory);
	print_problems(out, diagnosis);
	print_suspects(out, diagnosis);
	print_levels(out, diagnosis->usage);
	census_print_abnormal(out, &diagnosis->census);
	fprintf(out,
		"\nProcesses: %u, of which %u ended, %u may not be read and %u did not answer.\n",
		inventory->processes, inventory->ended, inventory->denied,
		inventory->stalled);
	if (inventory->unread_namespaces)
		fprintf(out, "Namespaces: %u could not be read.\n",
			inventory->unread_namespaces);
	fprintf(out, "%s\nNext%s: %smemalloc %s\n", report->notes,
		can_run ? "" : ", once the module can be loaded",
		geteuid() ? "sudo " : "", diagnosis->next);
}
