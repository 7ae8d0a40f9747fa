// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a recording's intervals back into a profile.
 *
 * The file may be anyone's. Every table is read in the order of its key, and
 * the key must rise. Otherwise a loop among the database's pages could make a
 * small file yield rows for ever.
 */
#include "store/replay.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

/* The leading columns of counts, which are all that a history needs. */
#define SELECT_TOTALS                                                            \
	"SELECT interval, site, bytes, objects, allocs, alloc_bytes, variance\n" \
	"FROM counts WHERE interval = ? ORDER BY site"

struct stored_frame {
	struct frame frame;
	/* In the profile, once a stack has used it. */
	const struct frame *added;
};

struct frames {
	struct stored_frame *items;
	size_t count;
};

/* Earlier releases lack the table. */
static uint64_t find_checkpoint(struct database *database, uint64_t last)
{
	struct statement select;
	uint64_t interval = 0;

	if (!sql_has_table(database, "checkpoints"))
		return 0;
	select = sql_prepare(
		database,
		"SELECT interval FROM checkpoints WHERE interval <= ? ORDER BY 1 DESC");
	sql_put_number(&select, last);
	if (sql_next(&select))
		interval = sql_get_number(&select, last);
	sql_finish(&select);
	return interval;
}

void replay_begin(struct replay *replay, struct database *database,
		  struct profile *profile, uint64_t last, bool needs_totals)
{
	*replay = (struct replay){
		.database = database,
		.profile = profile,
		.checkpoint = find_checkpoint(database, last),
		.needs_totals = needs_totals,
	};
	if (replay->checkpoint && needs_totals)
		replay->selects[OF_COUNTS] =
			sql_prepare(database, SELECT_TOTALS);
}

/* A table is first touched when it is needed, since earlier releases lack some. */
static struct statement *select_from(struct replay *replay, enum table_id id)
{
	const struct table *table = &tables[id];
	char *text;

	if (!replay->selects[id].database) {
		text = alloc_printf("SELECT * FROM %s WHERE %s = ? ORDER BY %s",
				    table->name, table->parent, table->key);
		replay->selects[id] = sql_prepare(replay->database, text);
		free(text);
	}
	return &replay->selects[id];
}

static void check_size(struct replay *replay)
{
	const struct statement *selects = replay->selects;
	uint64_t text_bytes = 0;

	for (int i = OF_INTERVALS; i < OF_COUNTS; i++)
		text_bytes += selects[i].text_bytes;
	if (replay->database->failed ||
	    (replay->descriptions <= LIMIT_DESCRIPTIONS &&
	     text_bytes <= LIMIT_TEXT_BYTES))
		return;
	log_error("%s is too large: it has more than %s",
		  replay->database->name,
		  text_bytes > LIMIT_TEXT_BYTES ?
			  "512 MiB of names" :
			  "8,000,000 frames, stacks and sites");
	replay->database->failed = true;
}

/* Step to the table's next row of this epoch or interval. *@key is -1 at first. */
static bool next_row(struct replay *replay, enum table_id table, int64_t *key)
{
	bool is_of_epoch = table != OF_INTERVALS && table < OF_COUNTS;
	struct statement *select = select_from(replay, table);
	int64_t last = *key;

	if (last < 0)
		sql_put_number(select,
			       is_of_epoch ? replay->epoch : replay->interval);
	if (!sql_next(select))
		return false;
	select->column++;
	*key = (int64_t)sql_get_number(select, UINT32_MAX);
	if (*key <= last)
		sql_damaged(replay->database, "rows are out of order");
	replay->descriptions += is_of_epoch;
	if (table < OF_COUNTS)
		check_size(replay);
	return !replay->database->failed;
}

/* The record's strings are SQLite's, and last only until the next row. */
static void get_row(struct replay *replay, enum table_id table, void *record)
{
	sql_get_row(&replay->selects[table], &tables[table], record);
}

/* As get_row(), but the strings are copied into the profile. */
static void keep_row(struct replay *replay, enum table_id table, void *record)
{
	get_row(replay, table, record);
	for (const struct column *column = tables[table].columns; column->name;
	     column++) {
		const char **text = record + column->offset;

		if (column->type == COLUMN_TEXT)
			*text = profile_intern(replay->profile, *text);
	}
}

/* Positions count from 0, so that no row can be missing. */
static bool next_item(struct replay *replay, enum table_id table, int64_t *key,
		      int64_t limit)
{
	int64_t wanted = *key + 1;

	if (!next_row(replay, table, key))
		return false;
	if (*key != wanted || *key >= limit)
		sql_damaged(replay->database,
			    "a list has a hole, or is too long");
	return !replay->database->failed;
}

static struct stack *find_stack(struct replay *replay, uint32_t id)
{
	struct stack *stack = profile_find_stack(replay->profile, id);

	if (!stack)
		sql_damaged(replay->database, "a stack is missing");
	return stack;
}

/* Turn "[4,0,17]" into ids. Returns their number, or -1. */
static int parse_frames(const char *list, const struct frames *known,
			uint32_t ids[LIMIT_DEPTH])
{
	int depth = 0;

	if (!list || *list != '[')
		return -1;
	if (!strcmp(list, "[]"))
		return 0;
	do {
		unsigned long long id;
		char *end;

		if (!isdigit((unsigned char)list[1]) || depth == LIMIT_DEPTH)
			return -1;
		id = strtoull(list + 1, &end, 10);
		if (id >= known->count)
			return -1;
		ids[depth++] = id;
		list = end;
	} while (*list == ',');
	return strcmp(list, "]") ? -1 : depth;
}

static void add_stack(struct replay *replay, struct frames *known,
		      struct stored_stack *stored)
{
	struct stack *stack = &stored->stack;
	uint32_t ids[LIMIT_DEPTH];
	int depth = parse_frames(stored->frames, known, ids);

	if (depth < 0) {
		sql_damaged(replay->database, "a bad list of frames");
		return;
	}
	stack->depth = depth;
	stack->frames = alloc_zeroed(depth, sizeof(struct frame *));
	for (int i = 0; i < depth; i++) {
		struct stored_frame *item = &known->items[ids[i]];

		if (!item->added)
			item->added = profile_add_frame(replay->profile,
							&item->frame);
		stack->frames[i] = item->added;
	}
	profile_adopt_stack(replay->profile, stack);
}

static void read_epoch(struct replay *replay)
{
	struct frames known = {};

	profile_forget(replay->profile);
	for (int64_t id = -1; next_item(replay, OF_FRAMES, &id, INT64_MAX);)
		keep_row(replay, OF_FRAMES,
			 &ARRAY_APPEND(known.items, known.count)->frame);
	for (int64_t id = -1; next_row(replay, OF_STACKS, &id);) {
		struct stored_stack stored = { .stack.id = id };

		get_row(replay, OF_STACKS, &stored);
		add_stack(replay, &known, &stored);
	}
	for (int64_t id = -1; next_row(replay, OF_SITES, &id);) {
		struct stored_site stored = {
			.site = { id, .allocator = ALLOCATOR_OTHER }
		};

		get_row(replay, OF_SITES, &stored);
		stored.site.stack = find_stack(replay, stored.stack);
		if (stored.site.stack)
			profile_add_site(replay->profile, &stored.site);
	}
	free(known.items);
}

static void read_counts(struct replay *replay)
{
	struct statement *select = &replay->selects[OF_COUNTS];

	if (replay->interval < replay->checkpoint && !replay->needs_totals)
		return;
	if (replay->interval == replay->checkpoint) {
		sql_finish(select);
		*select = (struct statement){};
	}
	for (int64_t id = -1; next_row(replay, OF_COUNTS, &id);) {
		struct site *site = profile_find_site(replay->profile, id);

		if (site)
			get_row(replay, OF_COUNTS, &site->counts);
		else
			sql_damaged(replay->database, "a site is missing");
	}
}

static void read_notes(struct replay *replay, struct profile *profile)
{
	const struct note_kind *kind;

	for (kind = note_kinds; kind->name; kind++)
		((struct notes *)((void *)profile + kind->offset))->count = 0;
	profile->failure = NULL;
	profile->has_exited = false;
	for (int64_t i = -1; next_item(replay, OF_NOTES, &i, LIMIT_LIST);) {
		struct stored_note note = {};

		get_row(replay, OF_NOTES, &note);
		note.kind = note.kind ?: "";
		for (kind = note_kinds; kind->name; kind++) {
			if (!strcmp(note.kind, kind->name))
				profile_add_note(profile,
						 (void *)profile + kind->offset,
						 note.name ?: "", note.text);
		}
		if (!strcmp(note.kind, NOTE_FAILURE))
			profile->failure = profile_intern(profile, note.text);
		profile->has_exited |= !strcmp(note.kind, NOTE_EXITED);
	}
}

static void read_losses(struct replay *replay, struct profile *profile)
{
	profile->loss_count = 0;
	for (int64_t i = -1; next_item(replay, OF_LOSSES, &i, LIMIT_LIST);) {
		struct loss loss = {};

		get_row(replay, OF_LOSSES, &loss);
		profile_add_loss(profile, loss.name ?: "", loss.count,
				 loss.bytes);
	}
}

static void read_trends(struct replay *replay, struct profile *profile)
{
	for (size_t i = 0; i < profile->stack_count; i++)
		profile->stacks[i]->trend = (struct trend){};
	for (int64_t id = -1; next_row(replay, OF_TRENDS, &id);) {
		struct stack *stack = find_stack(replay, id);

		if (stack)
			keep_row(replay, OF_TRENDS, &stack->trend);
	}
}

static void read_freed(struct replay *replay, struct profile *profile)
{
	profile->freed_count = 0;
	for (int64_t i = -1;
	     next_item(replay, OF_FREED, &i, LIMIT_DESCRIPTIONS);) {
		struct stored_freed stored = {};
		struct freed freed;

		get_row(replay, OF_FREED, &stored);
		freed = (struct freed){ find_stack(replay, stored.stack),
					find_stack(replay, stored.by_stack),
					stored.objects, stored.bytes };
		if (freed.stack && freed.by)
			profile_add_freed(profile, &freed);
	}
}

static void read_held(struct replay *replay, struct profile *profile)
{
	profile->held_count = 0;
	for (int64_t i = -1; next_item(replay, OF_HELD, &i, LIMIT_HELD);) {
		struct stored_held stored = {};
		struct stack *stack;

		keep_row(replay, OF_HELD, &stored);
		stack = find_stack(replay, stored.stack);
		if (stack && stored.holder)
			*ARRAY_APPEND(profile->held, profile->held_count) =
				(struct held_share){ stack, stored.holder,
						     stored.share };
	}
}

static void read_host(struct replay *replay, struct profile *profile)
{
	profile->host.time_ms = 0;
	for (int64_t i = -1; next_item(replay, OF_HOST, &i, 1);)
		get_row(replay, OF_HOST, &profile->host);
}

static void read_holders(struct replay *replay, struct profile *profile)
{
	struct host_memory *host = &profile->host;

	host->holder_count = 0;
	for (int64_t i = -1; next_item(replay, OF_HOLDERS, &i, LIMIT_LIST);) {
		struct holder_row row = {};

		keep_row(replay, OF_HOLDERS, &row);
		if (row.holder && row.kind && row.what)
			*ARRAY_APPEND(host->holders, host->holder_count) = row;
	}
}

bool replay_next(struct replay *replay)
{
	static void (*const read_lists[])(struct replay *, struct profile *) = {
		read_notes, read_losses, read_trends, read_freed,
		read_held,  read_host,	 read_holders
	};
	struct statement *select = &replay->selects[OF_INTERVALS];
	int64_t epoch = -1;

	replay->interval++;
	if (!next_row(replay, OF_INTERVALS, &epoch))
		return false;
	if ((uint64_t)epoch == replay->epoch + 1) {
		replay->epoch = epoch;
		read_epoch(replay);
	} else if (!epoch || (uint64_t)epoch != replay->epoch) {
		sql_damaged(replay->database, "epochs are out of order");
	}
	get_row(replay, OF_INTERVALS, replay->profile);
	replay->gap = profile_intern(replay->profile, sql_get_text(select));
	read_counts(replay);
	for (size_t i = 0; i < ARRAY_SIZE(read_lists); i++) {
		if (select->column < sqlite3_column_count(select->handle) &&
		    sql_get_number(select, UINT64_MAX))
			read_lists[i](replay, replay->profile);
	}
	sqlite3_reset(select->handle);
	select->column = 0;
	return !replay->database->failed;
}
