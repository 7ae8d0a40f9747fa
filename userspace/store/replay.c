// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a recording's intervals back into a profile.
 *
 * The file may be anyone's. Every table is read in the order of its key, and
 * the key must rise, so pages that link to one another cannot make a small
 * file endless.
 */
#include "store/replay.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "store/lists.h"

#define MAX_VARIANCE 0x1p126

struct frames {
	struct frame *items;
	size_t count;
};

void replay_begin(struct replay *replay, struct database *database,
		  struct profile *profile)
{
	*replay = (struct replay){ .database = database, .profile = profile };
	replay->intervals = sql_prepare(
		database,
		"SELECT id, epoch, time_ms, elapsed_ms, memory_bytes,\n"
		"untracked_free_bytes, sampled, has_ages, gap, new_notes,\n"
		"new_losses, new_trends, new_freed FROM intervals ORDER BY id");
	replay->frames = sql_prepare(
		database,
		"SELECT id, symbol, offset, module, file, line, inlined,\n"
		"unloaded, address FROM frames WHERE epoch = ? ORDER BY id");
	replay->stacks = sql_prepare(
		database, "SELECT id, frames, owner, module, interrupt,\n"
			  "truncated FROM stacks WHERE epoch = ? ORDER BY id");
	replay->sites = sql_prepare(
		database,
		"SELECT id, stack, allocator, class, size_class, cache,\n"
		"cgroup, comm FROM sites WHERE epoch = ? ORDER BY id");
	replay->counts = sql_prepare(
		database,
		"SELECT site, * FROM counts WHERE interval = ? ORDER BY site");
	for (int i = 0; i < LIST_COUNT; i++)
		replay->lists[i] = sql_prepare(database, lists[i].select);
}

static void refuse_size(struct replay *replay, const char *what)
{
	if (!replay->database->failed)
		log_error("%s is too large: it has more than %s",
			  replay->database->name, what);
	replay->database->failed = true;
}

/* Step to a row whose first column, an id, is above the last row's. */
static bool next_id(struct statement *select, int64_t *id)
{
	int64_t last = *id;

	if (!sql_next(select))
		return false;
	*id = (int64_t)sql_get_bounded(select, UINT32_MAX);
	if (*id <= last)
		sql_damaged(select->database, "rows are out of order");
	return !select->database->failed;
}

static bool next_description(struct replay *replay, struct statement *select,
			     int64_t *id)
{
	if (!next_id(select, id))
		return false;
	if (++replay->descriptions > LIMIT_DESCRIPTIONS)
		refuse_size(replay, "8,000,000 frames, stacks and sites");
	return !replay->database->failed;
}

static const char *get_text(struct replay *replay, struct statement *select)
{
	const char *text = sql_get_text(select);

	replay->text_bytes += text ? strlen(text) : 0;
	if (replay->text_bytes > LIMIT_TEXT_BYTES)
		refuse_size(replay, "512 MiB of names");
	return text;
}

static const char *get_name(struct replay *replay, struct statement *select)
{
	return profile_intern(replay->profile, get_text(replay, select));
}

static void read_frames(struct replay *replay, struct frames *frames)
{
	struct statement *select = &replay->frames;

	sql_put_number(select, replay->epoch);
	for (int64_t id = -1; next_description(replay, select, &id);) {
		struct frame *frame;

		if ((size_t)id != frames->count)
			sql_damaged(replay->database, "a frame is missing");
		frame = ARRAY_APPEND(frames->items, frames->count);
		frame->symbol = get_name(replay, select);
		frame->offset = sql_get_number(select);
		frame->module = get_name(replay, select);
		frame->file = get_name(replay, select);
		frame->line = sql_get_bounded(select, UINT32_MAX);
		frame->inlined = sql_get_number(select);
		frame->unloaded = sql_get_number(select);
		frame->address = sql_get_number(select);
	}
}

/* Turn "[4,0,17]" into frames. Returns their number, or -1. */
static int parse_frames(const char *list, const struct frames *known,
			struct frame frames[LIMIT_DEPTH])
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
		frames[depth++] = known->items[id];
		list = end;
	} while (*list == ',');
	return strcmp(list, "]") ? -1 : depth;
}

static void read_stacks(struct replay *replay, const struct frames *known)
{
	struct frame *frames = alloc_zeroed(LIMIT_DEPTH, sizeof(*frames));
	struct statement *select = &replay->stacks;

	sql_put_number(select, replay->epoch);
	for (int64_t id = -1; next_description(replay, select, &id);) {
		int depth =
			parse_frames(get_text(replay, select), known, frames);
		struct stack stack = { .id = id, .depth = depth };

		stack.owner = sql_get_bounded(select, UINT32_MAX);
		stack.module = get_text(replay, select);
		stack.interrupt = sql_get_number(select);
		stack.truncated = sql_get_number(select);
		if (depth < 0)
			sql_damaged(replay->database, "a bad list of frames");
		else
			profile_add_stack(replay->profile, &stack, frames);
	}
	free(frames);
}

static void read_sites(struct replay *replay)
{
	struct statement *select = &replay->sites;

	sql_put_number(select, replay->epoch);
	for (int64_t id = -1; next_description(replay, select, &id);) {
		struct site site = { .id = id };

		site.stack = profile_find_stack(
			replay->profile, sql_get_bounded(select, UINT32_MAX));
		site.allocator = allocator_from_name(sql_get_text(select));
		site.class = class_from_name(sql_get_text(select));
		site.size_class =
			sql_get_bounded(select, MEMALLOC_SIZE_CLASSES - 1);
		site.cache = get_text(replay, select);
		site.cgroup = get_text(replay, select);
		site.comm = get_text(replay, select);
		if (site.stack)
			profile_add_site(replay->profile, &site);
		else
			sql_damaged(replay->database, "a stack is missing");
	}
}

static void read_epoch(struct replay *replay)
{
	struct frames frames = {};

	profile_forget(replay->profile);
	read_frames(replay, &frames);
	read_stacks(replay, &frames);
	read_sites(replay);
	free(frames.items);
}

static void read_counts(struct replay *replay)
{
	struct statement *select = &replay->counts;

	sql_put_number(select, replay->interval);
	for (int64_t id = -1; next_id(select, &id);) {
		struct site *site = profile_find_site(replay->profile, id);

		if (!site) {
			sql_damaged(replay->database, "a site is missing");
			return;
		}
		/* The key comes once more. */
		select->column += 2;
		site->counts.bytes = sql_get_number(select);
		site->counts.objects = sql_get_number(select);
		site->counts.allocs = sql_get_number(select);
		site->counts.alloc_bytes = sql_get_number(select);
		site->counts.variance = sql_get_real(select, 0, MAX_VARIANCE);
		site->counts.oldest_ms = sql_get_number(select);
		site->counts.newest_ms = sql_get_number(select);
		if (!sql_has_more(select))
			continue;
		site->counts.lost_bytes = sql_get_number(select);
		site->counts.lost_objects = sql_get_number(select);
		site->counts.doubtful_objects = sql_get_number(select);
		site->counts.peak_bytes = sql_get_number(select);
		site->counts.temporaries = sql_get_number(select);
	}
}

bool replay_next(struct replay *replay)
{
	struct statement *select = &replay->intervals;
	struct profile *profile = replay->profile;
	uint64_t epoch;

	if (!sql_next(select))
		return false;
	if (sql_get_number(select) != ++replay->interval)
		sql_damaged(replay->database, "an interval is missing");
	epoch = sql_get_number(select);
	if (epoch == replay->epoch + 1) {
		replay->epoch = epoch;
		read_epoch(replay);
	} else if (!epoch || epoch != replay->epoch) {
		sql_damaged(replay->database, "epochs are out of order");
	}
	profile->time_ms = sql_get_bounded(select, REPLAY_MAX_TIME_MS);
	profile->elapsed_ms = sql_get_bounded(select, REPLAY_MAX_TIME_MS);
	profile->memory_bytes = sql_get_number(select);
	profile->untracked_free_bytes = sql_get_number(select);
	profile->sampled = sql_get_number(select);
	profile->has_ages = sql_get_number(select);
	replay->gap = get_name(replay, select);
	read_counts(replay);
	for (int i = 0; i < LIST_COUNT; i++) {
		if (!sql_get_number(select))
			continue;
		sql_put_number(&replay->lists[i], replay->interval);
		lists[i].read(&replay->lists[i], profile);
	}
	return !replay->database->failed;
}
