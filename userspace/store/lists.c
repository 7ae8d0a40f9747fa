// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Notes, losses, trends and frees, to and from their tables.
 */
#include "store/lists.h"

#include <string.h>

/* Large enough for any real rate, and small enough to print as an integer. */
#define MAX_RATE 0x1p62

static void write_notes(struct statement *insert, uint64_t interval,
			const struct profile *profile)
{
	struct note failure = { "", profile->failure };
	const struct {
		const char *kind;
		const struct notes *notes;
	} groups[] = {
		{ NOTE_SETTING, &profile->settings },
		{ NOTE_BLIND_SPOT, &profile->blind_spots },
		{ NOTE_CACHE_ALIASES, &profile->cache_aliases },
		{ NOTE_REMOVED_CGROUP, &profile->removed_cgroups },
		{ NOTE_SCAN, &profile->scan },
		{ NOTE_HEAP, &profile->heap },
		{ NOTE_BUILD_ID, &profile->build_ids },
		{ NOTE_FAILURE, &(struct notes){ &failure, !!profile->failure } },
		{ NOTE_EXITED, &(struct notes){ &(struct note){ "", "" }, profile->has_exited } },
		{},
	}, *group;
	uint64_t position = 0;

	for (group = groups; group->kind; group++) {
		for (size_t i = 0; i < group->notes->count; i++) {
			sql_put_number(insert, interval);
			sql_put_number(insert, position++);
			sql_put_text(insert, group->kind);
			sql_put_text(insert, group->notes->items[i].name);
			sql_put_text(insert, group->notes->items[i].text);
			sql_next(insert);
		}
	}
}

/* Positions count from 0, so that no row can be missing or come twice. */
static bool next_item(struct statement *select, uint64_t position, uint64_t max)
{
	if (!sql_next(select))
		return false;
	if (sql_get_bounded(select, max - 1) != position)
		sql_damaged(select->database, "a list has a hole");
	return !select->database->failed;
}

static void read_notes(struct statement *select, struct profile *profile)
{
	profile->settings.count = 0;
	profile->blind_spots.count = 0;
	profile->cache_aliases.count = 0;
	profile->removed_cgroups.count = 0;
	profile->scan.count = 0;
	profile->heap.count = 0;
	profile->build_ids.count = 0;
	profile->failure = NULL;
	profile->has_exited = false;
	for (uint64_t i = 0; next_item(select, i, LIMIT_LIST); i++) {
		const char *kind = sql_get_text(select) ?: "";
		const char *name = sql_get_text(select) ?: "";
		const char *text = sql_get_text(select);
		struct notes *notes = NULL;

		if (!strcmp(kind, NOTE_SETTING))
			notes = &profile->settings;
		else if (!strcmp(kind, NOTE_BLIND_SPOT))
			notes = &profile->blind_spots;
		else if (!strcmp(kind, NOTE_CACHE_ALIASES))
			notes = &profile->cache_aliases;
		else if (!strcmp(kind, NOTE_REMOVED_CGROUP))
			notes = &profile->removed_cgroups;
		else if (!strcmp(kind, NOTE_SCAN))
			notes = &profile->scan;
		else if (!strcmp(kind, NOTE_HEAP))
			notes = &profile->heap;
		else if (!strcmp(kind, NOTE_BUILD_ID))
			notes = &profile->build_ids;
		else if (!strcmp(kind, NOTE_FAILURE))
			profile->failure = profile_intern(profile, text);
		else if (!strcmp(kind, NOTE_EXITED))
			profile->has_exited = true;
		if (notes)
			profile_add_note(profile, notes, name, text);
	}
}

static void write_losses(struct statement *insert, uint64_t interval,
			 const struct profile *profile)
{
	for (size_t i = 0; i < profile->loss_count; i++) {
		sql_put_number(insert, interval);
		sql_put_number(insert, i);
		sql_put_text(insert, profile->losses[i].name);
		sql_put_number(insert, profile->losses[i].count);
		sql_put_number(insert, profile->losses[i].bytes);
		sql_next(insert);
	}
}

static void read_losses(struct statement *select, struct profile *profile)
{
	profile->loss_count = 0;
	while (next_item(select, profile->loss_count, LIMIT_LIST)) {
		const char *name = sql_get_text(select) ?: "";
		uint64_t count = sql_get_number(select);
		uint64_t bytes = sql_get_number(select);

		profile_add_loss(profile, name, count, bytes);
	}
}

static void write_trends(struct statement *insert, uint64_t interval,
			 const struct profile *profile)
{
	for (size_t i = 0; i < profile->stack_count; i++) {
		const struct trend *trend = &profile->stacks[i]->trend;

		if (trend->verdict == VERDICT_NONE && !trend->held_by &&
		    !trend->doubt)
			continue;
		sql_put_number(insert, interval);
		sql_put_number(insert, profile->stacks[i]->id);
		sql_put_text(insert, verdict_name(trend->verdict));
		sql_put_number(insert, trend->growth_bytes);
		sql_put_real(insert, trend->bytes_per_second);
		sql_put_real(insert, trend->bytes_per_run);
		sql_put_real(insert, trend->objects_per_run);
		sql_put_real(insert, trend->share_freed);
		sql_put_number(insert, trend->oldest_ms);
		sql_put_text(insert, trend->held_by);
		sql_put_text(insert, trend->doubt);
		sql_put_number(insert, trend->confidence);
		sql_put_number(insert, trend->events);
		sql_put_number(insert, trend->finding);
		sql_put_number(insert, trend->leads);
		sql_put_text(insert, trend->reason);
		sql_next(insert);
	}
}

static struct stack *get_stack(struct statement *select,
			       const struct profile *profile)
{
	struct stack *stack = profile_find_stack(
		profile, sql_get_bounded(select, UINT32_MAX));

	if (!stack)
		sql_damaged(select->database, "a stack is missing");
	return stack;
}

static void read_evidence(struct statement *select, struct profile *profile,
			  struct trend *trend)
{
	trend->held_by = profile_intern(profile, sql_get_text(select));
	trend->doubt = profile_intern(profile, sql_get_text(select));
	trend->confidence = sql_get_bounded(select, CONFIDENCE_HIGH);
	trend->events = sql_get_bounded(select, UINT32_MAX);
	trend->finding = sql_get_bounded(select, UINT32_MAX);
	trend->leads = sql_get_number(select);
	trend->reason = profile_intern(profile, sql_get_text(select));
}

static void read_trends(struct statement *select, struct profile *profile)
{
	for (size_t i = 0; i < profile->stack_count; i++)
		profile->stacks[i]->trend = (struct trend){};
	for (size_t rows = 1; sql_next(select); rows++) {
		struct stack *stack = get_stack(select, profile);
		struct trend trend = {};

		/* The key comes once more. */
		select->column += 2;
		trend.verdict = verdict_from_name(sql_get_text(select));
		trend.growth_bytes = (int64_t)sql_get_number(select);
		trend.bytes_per_second =
			sql_get_real(select, -MAX_RATE, MAX_RATE);
		trend.bytes_per_run = sql_get_real(select, -MAX_RATE, MAX_RATE);
		trend.objects_per_run =
			sql_get_real(select, -MAX_RATE, MAX_RATE);
		trend.share_freed = sql_get_real(select, -MAX_RATE, MAX_RATE);
		trend.oldest_ms = sql_get_number(select);
		if (sql_has_more(select))
			read_evidence(select, profile, &trend);
		if (rows > profile->stack_count)
			sql_damaged(select->database, "a trend comes twice");
		if (stack)
			stack->trend = trend;
	}
}

static void write_freed(struct statement *insert, uint64_t interval,
			const struct profile *profile)
{
	for (size_t i = 0; i < profile->freed_count; i++) {
		sql_put_number(insert, interval);
		sql_put_number(insert, i);
		sql_put_number(insert, profile->freed[i].stack->id);
		sql_put_number(insert, profile->freed[i].by->id);
		sql_put_number(insert, profile->freed[i].objects);
		sql_put_number(insert, profile->freed[i].bytes);
		sql_next(insert);
	}
}

static void read_freed(struct statement *select, struct profile *profile)
{
	profile->freed_count = 0;
	while (next_item(select, profile->freed_count, LIMIT_DESCRIPTIONS)) {
		struct freed freed;

		freed.stack = get_stack(select, profile);
		freed.by = get_stack(select, profile);
		freed.objects = sql_get_number(select);
		freed.bytes = sql_get_number(select);
		if (freed.stack && freed.by)
			profile_add_freed(profile, &freed);
	}
}

const struct list_ops lists[LIST_COUNT] = {
	[LIST_NOTES] = {
		.insert = "INSERT INTO notes VALUES (?,?,?,?,?)",
		.write = write_notes,
		.select = "SELECT position, kind, name, text FROM notes\n"
			  "WHERE interval = ? ORDER BY position",
		.read = read_notes,
	},
	[LIST_LOSSES] = {
		.insert = "INSERT INTO losses VALUES (?,?,?,?,?)",
		.write = write_losses,
		.select = "SELECT position, name, count, bytes FROM losses\n"
			  "WHERE interval = ? ORDER BY position",
		.read = read_losses,
	},
	[LIST_TRENDS] = {
		.insert = "INSERT INTO trends VALUES\n"
			  "(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
		.write = write_trends,
		.select = "SELECT stack, * FROM trends WHERE interval = ?",
		.read = read_trends,
	},
	[LIST_FREED] = {
		.insert = "INSERT INTO freed VALUES (?,?,?,?,?,?)",
		.write = write_freed,
		.select = "SELECT position, stack, by_stack, objects, bytes\n"
			  "FROM freed WHERE interval = ? ORDER BY position",
		.read = read_freed,
	},
};
