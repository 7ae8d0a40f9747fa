// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes doctor's readings, and ranks what they show.
 */
#include "host/diagnosis.h"

#include <string.h>

#include "base/sorted.h"
#include "base/units.h"
#include "host/caches.h"
#include "host/inventory.h"
#include "host/totals.h"

/* /proc counts in slabs and per-CPU batches, so less than this is noise. */
#define GROWTH_MIN_BYTES ((int64_t)(256 * KIB))
/* Above this much in one cache, exact tracking would reach its memory cap. */
#define SAMPLE_ABOVE_BYTES ((int64_t)(4 * GIB))
/* A holding is large above this much plus a share of RAM. */
#define LARGE_BYTES ((int64_t)(32 * MIB))
#define LARGE_SHARE 200

/* The gauges worth watching, beside caches and processes. */
static const struct {
	const char *name;
	/* What follows "memalloc" in the next command. */
	const char *arguments;
} watched[] = {
	{ "SUnreclaim", "leaks --allocators slab" },
	{ "SReclaimable", "--by command --allocators slab -d 30 -i 30" },
	{ "VmallocUsed", "leaks --allocators vmalloc" },
	{ "Percpu", "leaks --allocators percpu" },
	{ "PageTables", "--by command --allocators page -d 30 -i 30" },
	{ "KernelStack", "--by command --no-user-pages -d 30 -i 30" },
	{ "Shmem", "leaks --allocators page" },
	{ "GPUActive", "leaks --allocators page" },
	{ USAGE_UNACCOUNTED, "leaks --allocators page" },
	{ USAGE_DYING_CGROUPS, "census --cgroups" },
};

static const char *watched_arguments(const struct gauge *gauge)
{
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		if (!strcmp(watched[i].name, gauge->name))
			return watched[i].arguments;
	}
	return NULL;
}

bool diagnosis_is_count(const struct gauge *gauge)
{
	return gauge->kind == GAUGE_DERIVED &&
	       !strcmp(gauge->name, USAGE_DYING_CGROUPS);
}

static bool is_specific(const struct gauge *gauge)
{
	return gauge->kind == GAUGE_CACHE || gauge->kind == GAUGE_PROCESS;
}

int64_t diagnosis_growth(const struct diagnosis *diagnosis,
			 const struct gauge *gauge)
{
	int64_t least = diagnosis_is_count(gauge) ?
				1 :
				GROWTH_MIN_BYTES / DIAGNOSIS_HALVES;
	int64_t growth = 0;

	for (int i = 0; i < DIAGNOSIS_HALVES; i++) {
		const struct gauge *start =
			usage_match(&diagnosis->starts[i], gauge);
		const struct gauge *end =
			usage_match(&diagnosis->ends[i], gauge);

		if (!start || !end || end->value - start->value < least)
			return 0;
		growth += end->value - start->value;
	}
	return growth;
}

/* The same growth may show in a holder, a cache and a total. Rank the most specific first. */
static int64_t weight_of(const struct suspect *suspect)
{
	return suspect->growth *
	       (suspect->gauge ? 1 + is_specific(suspect->gauge) : 3);
}

static int compare_suspects(const void *a, const void *b)
{
	return COMPARE(weight_of(b), weight_of(a));
}

static int compare_problems(const void *left, const void *right)
{
	const struct holding *a = holding_of(left), *b = holding_of(right);

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	return COMPARE(b->count, a->count);
}

static void judge_gauge(struct diagnosis *diagnosis, const struct gauge *gauge)
{
	int64_t growth = diagnosis_growth(diagnosis, gauge);

	if (growth && (is_specific(gauge) || watched_arguments(gauge)))
		*ARRAY_APPEND(diagnosis->suspects, diagnosis->suspect_count) =
			(struct suspect){ gauge, .growth = growth };
}

static void judge_holding(struct diagnosis *diagnosis,
			  struct holding_entry entry, int64_t large)
{
	const struct holding_type *type = &holding_types[entry.kind];
	const struct holding *holding = holding_of(&entry);

	if (!type->command || (!holding->bytes && !holding->count))
		return;
	if (holding->bytes >= large ||
	    (type->pile && holding->count >= type->pile))
		*ARRAY_APPEND(diagnosis->problems, diagnosis->problem_count) =
			entry;
	if (inventory_grew(&diagnosis->inventories[0],
			   &diagnosis->inventories[1], &entry))
		*ARRAY_APPEND(diagnosis->suspects, diagnosis->suspect_count) =
			(struct suspect){ NULL, entry, entry.growth_bytes };
}

/*
 * The arguments of a memalloc command for a holding; NULL if its own command is not
 * memalloc's.
 */
static const char *holding_arguments(struct census *census,
				     const struct holding_entry *entry)
{
	const char *command = holding_types[entry->kind].command;

	if (entry->holder->pid)
		return census_text(census, "leaks -p %d", entry->holder->pid);
	if (strncmp(command, "memalloc ", strlen("memalloc ")) != 0 ||
	    strchr(command, '$'))
		return NULL;
	return command + strlen("memalloc ");
}

static const char *suspect_arguments(struct census *census,
				     const struct suspect *suspect)
{
	const struct gauge *gauge = suspect->gauge;
	const char *arguments;

	if (!gauge)
		return holding_arguments(census, &suspect->entry);
	if (gauge->kind == GAUGE_PROCESS)
		return census_text(census, "leaks -p %d", gauge->pid);
	if (gauge->kind != GAUGE_CACHE)
		return watched_arguments(gauge);
	arguments = totals_command(census, "leaks --cache", gauge->name,
				   "leaks --allocators slab");
	if (gauge->value > SAMPLE_ABOVE_BYTES)
		return census_text(census, "%s --sample-bytes 64K", arguments);
	return arguments;
}

/*
 * Choose the command to suggest. Growth comes first, unless it is a holding's small gain
 * and something else is large. Next is the largest holding, unless a cache or the like
 * is twice its size.
 */
static const char *choose_next(struct diagnosis *diagnosis)
{
	struct census *census = &diagnosis->census;
	bool has_large = diagnosis->problem_count || census->abnormal_count;
	const char *next = NULL;

	for (size_t i = 0; !next && i < diagnosis->suspect_count; i++) {
		const struct suspect *suspect = &diagnosis->suspects[i];

		if (suspect->gauge || suspect->growth >= GROWTH_MIN_BYTES ||
		    !has_large)
			next = suspect_arguments(census, suspect);
	}
	for (size_t i = 0; !next && i < diagnosis->problem_count; i++) {
		const struct holding_entry *entry = &diagnosis->problems[i];

		if (!census->abnormal_count ||
		    census->abnormal->bytes < 2ULL * holding_of(entry)->bytes)
			next = holding_arguments(census, entry);
	}
	return next ?: census->next;
}

static void conclude(struct diagnosis *diagnosis)
{
	const struct usage *usage = &diagnosis->ends[DIAGNOSIS_HALVES - 1];
	const struct inventory *inventory =
		&diagnosis->inventories[DIAGNOSIS_HALVES];
	int64_t ram = usage_value(usage, GAUGE_MEMINFO, "MemTotal");

	diagnosis->usage = usage;
	diagnosis->inventory = inventory;
	for (size_t i = 0; i < usage->count; i++)
		judge_gauge(diagnosis, &usage->gauges[i]);
	for (size_t i = 0; i < inventory->count; i++) {
		struct holding_entry entry = { &inventory->holders[i] };

		for (; entry.kind < HOLDING_KINDS; entry.kind++)
			judge_holding(diagnosis, entry,
				      LARGE_BYTES + ram / LARGE_SHARE);
	}
	ARRAY_SORT(diagnosis->suspects, diagnosis->suspect_count,
		   compare_suspects);
	ARRAY_SORT(diagnosis->problems, diagnosis->problem_count,
		   compare_problems);
	caches_find_aliases(diagnosis->census.profile, CACHES_FOLDER);
	totals_read(&diagnosis->census, usage);
	diagnosis->next = choose_next(diagnosis);
}

/*
 * Reading a process makes the kernel allocate inodes and dentries for /proc. So read
 * processes only between the halves, where that does not count as growth.
 */
int diagnosis_read(struct diagnosis *diagnosis)
{
	unsigned int at = diagnosis->readings++;
	bool is_last = at == DIAGNOSIS_HALVES;

	if (at) {
		if (usage_read_kernel(&diagnosis->ends[at - 1], ""))
			return -1;
		usage_read_processes(&diagnosis->ends[at - 1]);
	}
	if (inventory_read(&diagnosis->inventories[at], is_last))
		return -1;
	if (is_last) {
		conclude(diagnosis);
		return 0;
	}
	usage_read_processes(&diagnosis->starts[at]);
	return usage_read_kernel(&diagnosis->starts[at], "");
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (int i = 0; i < DIAGNOSIS_HALVES; i++) {
		usage_free(&diagnosis->starts[i]);
		usage_free(&diagnosis->ends[i]);
	}
	for (int i = 0; i <= DIAGNOSIS_HALVES; i++)
		inventory_free(&diagnosis->inventories[i]);
	census_free(&diagnosis->census);
	free(diagnosis->suspects);
	free(diagnosis->problems);
}
