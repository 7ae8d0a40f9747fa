// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens a recording defensively, and finds the moment that is asked for.
 */
#include "store/recording.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "store/recover.h"
#include "store/replay.h"
#include "store/unpack.h"

/* A writer that had to wait for a reader keeps its lock for one interval. */
#define LOCK_WAIT_MS 70000
#define MAX_SQL_BYTES 100000
#define MAX_ABOUT_ROWS 1000

struct recording {
	struct database database;
	/* Its file, if it has had to be rolled back into one or asked for. */
	FILE *file;
};

/*
 * The file may come from anyone, so keep SQLite from running its views, triggers or
 * functions.
 */
static void restrict_sqlite(sqlite3 *handle)
{
	sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
#ifdef SQLITE_DBCONFIG_TRUSTED_SCHEMA
	sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_drop_modules(handle, NULL);
#endif
	sqlite3_limit(handle, SQLITE_LIMIT_LENGTH,
		      LIMIT_ATTACHMENT_BYTES + MIB);
	sqlite3_limit(handle, SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_BYTES);
	sqlite3_busy_timeout(handle, LOCK_WAIT_MS);
}

/*
 * SQLite before 3.31 cannot be told to ignore views and virtual tables, so look for them.
 * Test each entry's SQL, since SQLite itself ignores the entry's "type" column.
 */
static void refuse_views_and_triggers(struct database *database)
{
#ifndef SQLITE_DBCONFIG_TRUSTED_SCHEMA
	struct statement select = sql_prepare(
		database,
		"SELECT 1 FROM (SELECT CAST(sql AS TEXT) AS s FROM sqlite_master)\n"
		"WHERE s NOT GLOB 'CREATE TABLE *' AND s NOT GLOB 'CREATE INDEX *'\n"
		"AND s NOT GLOB 'CREATE UNIQUE INDEX *'");

	if (sql_next(&select))
		sql_damaged(database,
			    "it has a view, a trigger or a virtual table");
	sql_finish(&select);
#endif
}

/* A computed column would run the file's expression for every row. */
static void refuse_computed_columns(struct database *database)
{
	struct statement select =
		sql_prepare(database, "SELECT 1 FROM sqlite_master AS t,\n"
				      "pragma_table_xinfo(t.name) AS c\n"
				      "WHERE t.type = 'table' AND c.hidden");

	if (sql_next(&select))
		sql_damaged(database, "a column is computed");
	sql_finish(&select);
}

/* One transaction, so that a file that is still being written holds still. */
static int begin_reading(struct database *database)
{
	int result;

	restrict_sqlite(database->handle);
	result = sqlite3_exec(database->handle, "BEGIN; PRAGMA schema_version",
			      NULL, NULL, NULL);
	return result ? sqlite3_extended_errcode(database->handle) : 0;
}

static struct recording *open_with(int (*opener)(struct database *database),
				   const char *path)
{
	struct recording *recording = alloc_zeroed(1, sizeof(*recording));
	struct database *database = &recording->database;
	int result;

	database->name = path;
	if (opener(database))
		goto fail;
	result = begin_reading(database);
	if (result == SQLITE_READONLY_ROLLBACK) {
		if (recover_database(database, &recording->file))
			goto fail;
		result = begin_reading(database);
	}
	/* So far SQLite has only checked the file's size against its header. */
	if (result == SQLITE_CORRUPT)
		sql_damaged(database, "it is truncated");
	else if (result)
		sql_fail(database);
	sql_exec(database, "PRAGMA cell_size_check = ON");
	refuse_views_and_triggers(database);
	refuse_computed_columns(database);
	if (!database->failed)
		return recording;
fail:
	recording_close(recording);
	return NULL;
}

struct recording *recording_open(const char *path)
{
	return open_with(unpack_open, path);
}

static int open_immutable(struct database *database)
{
	return sql_open(database, database->name, SQLITE_OPEN_READONLY,
			"immutable=1");
}

struct recording *recording_open_own(const char *path)
{
	return open_with(open_immutable, path);
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	sql_close(&recording->database);
	if (recording->file)
		fclose(recording->file);
	free(recording);
}

FILE *recording_file(struct recording *recording)
{
	if (!recording->file)
		recording->file = fopen(recording->database.name, "re");
	if (!recording->file)
		log_error("cannot read %s: %m", recording->database.name);
	return recording->file;
}

char *recording_attachment(struct recording *recording, const char *name)
{
	struct statement select =
		sql_prepare(&recording->database,
			    "SELECT text FROM attachments WHERE name = ?");
	char *text = NULL;

	sql_put_text(&select, name);
	if (sql_next(&select))
		text = alloc_string(sql_get_text(&select) ?: "");
	sql_finish(&select);
	return text;
}

bool recording_has_intervals(struct recording *recording)
{
	struct statement select =
		sql_prepare(&recording->database, "SELECT 1 FROM intervals");
	bool found = sql_next(&select);

	sql_finish(&select);
	return found;
}

static void read_about_value(struct statement *select, const char *name,
			     const struct column *column, void *record,
			     struct profile *profile)
{
	while (column->name && strcmp(column->name, name) != 0)
		column++;
	if (column->type == COLUMN_TEXT)
		*(const char **)(record + column->offset) =
			profile_intern(profile, sql_get_text(select));
	else if (column->name)
		sql_get(select, column, record);
}

static void read_about(struct database *database, struct profile *profile,
		       struct origin *origin)
{
	struct statement select =
		sql_prepare(database, "SELECT name, value FROM about");

	for (int i = 0; i < MAX_ABOUT_ROWS && sql_next(&select); i++) {
		const char *name = sql_get_text(&select) ?: "";

		read_about_value(&select, name, about_run, origin, profile);
		read_about_value(&select, name, about_machine, profile,
				 profile);
	}
	sql_finish(&select);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/*
 * Returns the interval's number, or 0 after logging why there is none. A date is
 * what the wall clock showed, as in the host's logs. A duration ignores its steps.
 */
static uint64_t find_interval(struct database *database, struct moment moment,
			      uint64_t start_ms)
{
	struct statement select = sql_prepare(
		database,
		"SELECT id, epoch, time_ms, elapsed_ms, gap FROM intervals ORDER BY id");
	bool is_date = moment.kind == MOMENT_SINCE_1970;
	uint64_t wanted_ms = moment.ms + (is_date ? 0 : start_ms);
	uint64_t id = 0, best = 0, nearest_ms = UINT64_MAX, last_epoch = 0;
	/* The recording reaches from the first of these to the second. */
	uint64_t earliest_ms = start_ms, latest_ms = 0, last_ms = start_ms;
	struct steady_clock clock = {};

	while (sql_next(&select)) {
		uint64_t epoch, wall_ms, elapsed_ms, time_ms;

		if (sql_get_number(&select, UINT64_MAX) != ++id)
			sql_damaged(database, "an interval is missing");
		epoch = sql_get_number(&select, UINT64_MAX);
		wall_ms = sql_get_number(&select, SCHEMA_MAX_TIME_MS);
		elapsed_ms = sql_get_number(&select, SCHEMA_MAX_TIME_MS);
		steady_clock_advance(&clock, wall_ms, elapsed_ms,
				     !sql_get_text(&select) &&
					     epoch == last_epoch);
		time_ms = is_date ? wall_ms : clock.now_ms;
		if (distance(time_ms, wanted_ms) <= nearest_ms) {
			nearest_ms = distance(time_ms, wanted_ms);
			best = id;
		}
		earliest_ms = MIN(earliest_ms, time_ms);
		latest_ms = MAX(latest_ms,
				time_ms + distance(clock.now_ms, last_ms));
		last_ms = clock.now_ms;
		last_epoch = epoch;
	}
	sql_finish(&select);
	if (database->failed)
		return 0;
	if (moment.kind == MOMENT_LAST)
		return id;
	if (moment.kind == MOMENT_INTERVAL)
		return MAX(MIN(moment.interval, id), 1);
	if (wanted_ms + MS_PER_SECOND < earliest_ms ||
	    wanted_ms > latest_ms + MS_PER_SECOND) {
		log_error("%s does not reach that time: it covers %s from %s",
			  database->name,
			  units_time(distance(last_ms, start_ms)).text,
			  origin_date(start_ms).text);
		return 0;
	}
	return best;
}

static int refuse_empty(struct recording *recording)
{
	struct database *database = &recording->database;
	char *statistics = recording_attachment(recording, RECORDING_KMEM);
	char *census = recording_attachment(recording, MEMBER_PAGE);

	if (census)
		log_error(
			"%s holds a census, and no stacks; read it with memalloc report",
			database->name);
	else if (statistics)
		log_error(
			"%s holds allocator statistics; read it with memalloc kmem -i",
			database->name);
	else if (!database->failed)
		log_error(
			"%s ended before its first interval; record for longer",
			database->name);
	free(statistics);
	free(census);
	return -1;
}

char *recording_statistics(struct recording *recording, bool *complete)
{
	struct database *database = &recording->database;
	char *text = recording_attachment(recording, RECORDING_KMEM);
	struct profile *profile = profile_new();
	struct origin origin = {};

	read_about(database, profile, &origin);
	*complete = origin.complete;
	if (database->failed) {
		free(text);
		text = NULL;
	} else if (!text && !strcmp(origin.command ?: "", RECORDING_KMEM)) {
		refuse_empty(recording);
	} else if (!text) {
		log_error(
			"%s holds no allocator statistics; record with memalloc kmem --package",
			database->name);
	}
	profile_free(profile);
	return text;
}

static void apply_filters(struct profile *profile, struct selection selection)
{
	if (selection.module) {
		profile_keep_module(profile, selection.module);
		profile_add_note(profile, &profile->settings, "module",
				 selection.module);
	}
	if (selection.cgroup) {
		profile_keep_cgroup(profile, selection.cgroup);
		profile_add_note(profile, &profile->settings, "cgroup",
				 selection.cgroup);
	}
}

/* The last reading of a whole run of leaks follows its wait for late frees. */
static bool has_settled(const struct origin *origin, struct moment moment)
{
	return moment.kind == MOMENT_LAST && origin->complete &&
	       origin->command && !strcmp(origin->command, "leaks");
}

static void read_texts(struct recording *recording, struct profile *profile,
		       struct origin *origin)
{
	const struct {
		const char *name;
		const char **text;
	} texts[] = {
		{ ORIGIN_SUMMARY, &origin->summary },
		{ ORIGIN_VERDICT, &origin->verdict },
		{ ORIGIN_ENDING, &origin->ending },
		{ ORIGIN_STATUS, &origin->status },
		{ ORIGIN_COMMAND_LINE, &origin->command_line },
		{ ORIGIN_TAINT, &origin->taint },
		{ ORIGIN_BOOT_ID, &origin->boot_id },
		{ ORIGIN_MODULES, &origin->modules },
	};

	*origin = (struct origin){};
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i].text = profile_adopt(
			profile,
			recording_attachment(recording, texts[i].name));
}

/* Those that came after @interval are included. Earlier releases lack the table. */
static void read_incidents(struct database *database, struct profile *profile,
			   uint64_t interval)
{
	struct statement select;

	if (!sql_has_table(database, "incidents"))
		return;
	select = sql_prepare(
		database,
		"SELECT * FROM incidents WHERE interval <= ? ORDER BY interval, position");
	sql_put_number(&select, interval);
	while (sql_next(&select)) {
		struct incident incident = { .interval = sql_get_number(
						     &select, interval) };

		if (sql_get_number(&select, LIMIT_HELD) !=
			    profile->incident_count ||
		    select.text_bytes > LIMIT_TEXT_BYTES)
			sql_damaged(database,
				    "a list has a hole, or is too long");
		sql_get_row(&select, &tables[OF_INCIDENTS], &incident);
		profile_add_incident(profile, &incident);
	}
	sql_finish(&select);
}

int recording_outline(struct recording *recording, struct profile *profile,
		      struct origin *origin)
{
	struct database *database = &recording->database;
	struct statement select = sql_prepare(
		database,
		"SELECT id, time_ms FROM intervals ORDER BY id DESC LIMIT 1");

	read_texts(recording, profile, origin);
	read_about(database, profile, origin);
	if (sql_next(&select)) {
		origin->interval = sql_get_number(&select, INT64_MAX);
		profile->time_ms = sql_get_number(&select, SCHEMA_MAX_TIME_MS);
	}
	sql_finish(&select);
	read_incidents(database, profile, origin->interval);
	return database->failed || !origin->interval ? -1 : 0;
}

static uint64_t total_bytes(const struct profile *profile)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < profile->site_count; i++) {
		if (profile->sites[i]->class != CLASS_BACKING)
			bytes += profile->sites[i]->counts.bytes;
	}
	return bytes;
}

/* The command's verdict covers all memory at the last interval, and no part of that. */
static void drop_verdict(struct profile *profile, struct origin *origin,
			 uint64_t whole_bytes)
{
	bool had_summary = origin->summary;

	origin->verdict = NULL;
	origin->summary = NULL;
	if (had_summary && whole_bytes)
		origin->summary = profile_adopt(
			profile,
			alloc_printf(
				"What is shown is %.1f%% of the %s that were outstanding then.",
				100 * (double)total_bytes(profile) /
					(double)whole_bytes,
				units_size(whole_bytes).text));
}

int recording_read(struct recording *recording, struct selection selection,
		   struct profile *profile, struct origin *origin,
		   struct history *history)
{
	struct database *database = &recording->database;
	uint64_t whole_bytes = 0;
	struct replay replay;

	read_texts(recording, profile, origin);
	read_about(database, profile, origin);
	if (!recording_has_intervals(recording))
		return refuse_empty(recording);
	origin->interval =
		find_interval(database, selection.moment, origin->start_ms);
	if (!origin->interval)
		return -1;

	read_incidents(database, profile, origin->interval);
	replay_begin(&replay, database, profile, origin->interval, history);
	while (replay.interval < origin->interval) {
		bool last = replay.interval + 1 == origin->interval;

		if (last && has_settled(origin, selection.moment))
			origin->stopped_ms = history ? history->clock.now_ms :
						       profile->time_ms;
		if (!replay_next(&replay)) {
			sql_damaged(database, "an interval is missing");
			return -1;
		}
		if (last && (selection.module || selection.cgroup))
			whole_bytes = total_bytes(profile);
		if (last || history)
			apply_filters(profile, selection);
		if (last && selection.lines)
			lines_add(selection.lines, profile, profile->stacks,
				  profile->stack_count);
		if (history)
			history_add(history, profile, replay.gap, last);
		origin->gap_count += !!replay.gap;
	}
	if (!selection_is_whole(selection))
		drop_verdict(profile, origin, whole_bytes);
	return 0;
}
