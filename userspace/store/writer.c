// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a recording. It remembers what it last stored of each stack and site,
 * and stores only what differs.
 */
#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "store/schema.h"
#include "store/vfs.h"

/* How long a commit waits for someone who is reading the file. */
#define COMMIT_WAIT_MS 5000
#define LAST_COMMIT_WAIT_MS 120000

/* SQLite appends the rows of one statement without a search. Before 3.32 it takes 999 values. */
#define ROWS_PER_BATCH 32
/*
 * A checkpoint has the counts of every site, so a reader can skip all before it. One is
 * written after so many changes for each site; and at the end, after fewer.
 */
#define CHANGES_PER_CHECKPOINT 32
#define CHANGES_FOR_LAST_CHECKPOINT 4

struct writer {
	struct database database;
	char *path;
	struct safe_path place;
	bool addresses;
	bool empty;
	struct origin origin;
	uint64_t interval;
	uint64_t incidents;
	/* The recording counts its epochs from 1, whatever the profile's are. */
	uint64_t epoch;
	uint64_t profile_epoch;

	/* What is stored of this epoch, by the profile's indexes. */
	size_t frame_count;
	uint64_t *stack_hashes;
	size_t stack_count;
	uint64_t *site_hashes;
	struct counts *counts;
	size_t site_count;
	uint64_t redescriptions;
	/* The rows of counts since the last checkpoint. */
	uint64_t changes;
	uint64_t list_hashes[TABLES];

	struct statement about, attachment, checkpoint, batch, inserts[TABLES];
};

static void begin(struct writer *writer)
{
	if (sqlite3_get_autocommit(writer->database.handle))
		sql_exec(&writer->database, "BEGIN");
}

/* If a reader holds the file, the work stays pending for the next commit. */
static int commit(struct writer *writer, bool last)
{
	struct database *database = &writer->database;
	int result;

	if (database->failed)
		return -1;
	sqlite3_busy_timeout(database->handle,
			     last ? LAST_COMMIT_WAIT_MS : COMMIT_WAIT_MS);
	result = sqlite3_exec(database->handle, "COMMIT", NULL, NULL, NULL);
	if (result && (last || result != SQLITE_BUSY))
		sql_fail(database);
	return database->failed ? -1 : 0;
}

static void write_about(struct writer *writer, const struct column *column,
			const void *record)
{
	for (; column->name; column++) {
		sql_put_text(&writer->about, column->name);
		sql_put(&writer->about, column, record);
		/* A run that has not come to its end has no such row. */
		if (column->type == COLUMN_FLAG &&
		    !column_number(column, record))
			writer->about.column = 0;
		else
			sql_next(&writer->about);
	}
}

static void create_tables(struct writer *writer)
{
	struct database *db = &writer->database;
	/*
	 * With cache_spill off, SQLite writes to the file, and locks it, only at a
	 * commit.
	 */
	char *text = alloc_printf(
		"PRAGMA cache_spill = OFF; BEGIN;"
		"PRAGMA application_id = %d; PRAGMA user_version = %d;"
		"CREATE TABLE about (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
		"CREATE TABLE attachments (name TEXT PRIMARY KEY, text TEXT);"
		"CREATE TABLE checkpoints (interval INTEGER PRIMARY KEY)",
		SCHEMA_APPLICATION_ID, SCHEMA_VERSION);

	sql_exec(db, text);
	free(text);
	writer->about = sql_prepare(db, "REPLACE INTO about VALUES (?,?)");
	writer->attachment =
		sql_prepare(db, "REPLACE INTO attachments VALUES (?,?)");
	for (int i = 0; i < TABLES; i++)
		writer->inserts[i] = sql_create(db, &tables[i]);
	writer->checkpoint =
		sql_prepare(db, "INSERT INTO checkpoints VALUES (?)");
	writer->batch =
		sql_prepare_rows(db, &tables[OF_COUNTS], ROWS_PER_BATCH);
}

static int create_file(const struct safe_path *place, const char *path)
{
	int fd = openat(place->folder, place->name,
			O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		return close(fd);
	if (errno == EEXIST)
		return log_error(
			"%s exists, perhaps from a recording that was cut short; move it, or choose another name with -o",
			path);
	return log_error("cannot write %s: %m; choose another place with -o",
			 path);
}

struct writer *writer_open(const char *path, const char *command,
			   bool addresses)
{
	struct writer *writer;
	struct safe_path place;

	if (safe_path_resolve(&place, path) || create_file(&place, path)) {
		safe_path_close(&place);
		return NULL;
	}
	writer = alloc_zeroed(1, sizeof(*writer));
	writer->place = place;
	writer->path = alloc_string(path);
	writer->addresses = addresses;
	writer->empty = true;
	writer->origin = (struct origin){ command, MEMALLOC_VERSION,
					  .start_ms = units_wall_clock_ms() };
	writer->database.name = writer->path;
	writer->database.writing = true;

	vfs_open_new(&writer->database, &writer->place);
	create_tables(writer);
	write_about(writer, about_run, &writer->origin);
	if (commit(writer, true)) {
		unlinkat(place.folder, place.name, 0);
		writer_close(writer, false);
		return NULL;
	}
	return writer;
}

/* The recording starts with the tracking, unless that was already under way. */
static void describe_run(struct writer *writer, const struct profile *profile)
{
	uint64_t start_ms = profile->time_ms;

	if (profile->elapsed_ms <= start_ms)
		start_ms -= profile->elapsed_ms;
	if (start_ms > writer->origin.start_ms ||
	    writer->origin.start_ms > profile->time_ms)
		writer->origin.start_ms = start_ms;
	write_about(writer, about_run, &writer->origin);
	write_about(writer, about_machine, profile);
}

static void insert(struct writer *writer, enum table_id table, uint64_t key,
		   const void *record)
{
	sql_put_row(&writer->inserts[table], &tables[table], writer->epoch, key,
		    record);
}

static void write_frames(struct writer *writer, const struct profile *profile)
{
	while (writer->frame_count < profile->frame_count) {
		struct frame frame = *profile->frames[writer->frame_count++];

		if (!writer->addresses)
			frame.address = 0;
		insert(writer, OF_FRAMES, frame.index, &frame);
	}
}

/* Frames and names are interned, so their addresses stand for them. */
static uint64_t description_hash(const struct stack *stack)
{
	uint64_t hash = (uintptr_t)stack->module ^ (uint64_t)stack->owner << 48;

	for (uint32_t i = 0; i < stack->depth; i++)
		hash = hash * HASH_START + (uintptr_t)stack->frames[i];
	return hash * 4 + stack->interrupt * 2ULL + stack->truncated;
}

static void write_stack(struct writer *writer, const struct stack *stack)
{
	char *frames = alloc_zeroed(stack->depth + 1, sizeof(",4294967295"));
	char *end = stpcpy(frames, "["), identity[17];

	for (uint32_t i = 0; i < stack->depth; i++)
		end = units_put_number(stpcpy(end, i ? "," : ""),
				       stack->frames[i]->index);
	*end = ']';
	snprintf(identity, sizeof(identity), "%016" PRIx64,
		 stack->name_identity);
	insert(writer, OF_STACKS, stack->id,
	       &(struct stored_stack){ frames, identity, *stack });
	free(frames);
}

static bool has_same_descriptions(const struct writer *writer,
				  const struct profile *profile)
{
	return writer->redescriptions == profile->redescriptions;
}

static void write_stacks(struct writer *writer, const struct profile *profile)
{
	size_t i = has_same_descriptions(writer, profile) ?
			   writer->stack_count :
			   0;

	for (; i < profile->stack_count; i++) {
		uint64_t hash = description_hash(profile->stacks[i]);

		if (i == writer->stack_count)
			ARRAY_APPEND(writer->stack_hashes, writer->stack_count);
		else if (writer->stack_hashes[i] == hash)
			continue;
		writer->stack_hashes[i] = hash;
		write_stack(writer, profile->stacks[i]);
	}
}

/* A site goes by its index, since the module's ids can outgrow the format's. */
static void write_sites(struct writer *writer, const struct profile *profile)
{
	size_t i = has_same_descriptions(writer, profile) ? writer->site_count :
							    0;

	for (; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];
		struct stored_site stored = { site->stack->id, *site };
		struct statement hasher = { .hash = HASH_START };
		size_t count = writer->site_count;

		sql_put_row(&hasher, &tables[OF_SITES], 0, 0, &stored);
		if (i == count) {
			ARRAY_APPEND(writer->counts, count);
			ARRAY_APPEND(writer->site_hashes, writer->site_count);
		} else if (writer->site_hashes[i] == hasher.hash) {
			continue;
		}
		writer->site_hashes[i] = hasher.hash;
		insert(writer, OF_SITES, i, &stored);
	}
}

/* Sites that wait until they fill a batch. */
struct batch {
	uint32_t sites[ROWS_PER_BATCH];
	size_t count;
};

static void flush_batch(struct writer *writer, struct batch *batch)
{
	struct statement *to = batch->count == ROWS_PER_BATCH ?
				       &writer->batch :
				       &writer->inserts[OF_COUNTS];

	for (size_t i = 0; i < batch->count; i++)
		sql_put_row(to, &tables[OF_COUNTS], writer->interval,
			    batch->sites[i], &writer->counts[batch->sites[i]]);
	writer->changes += batch->count;
	batch->count = 0;
}

static void add_to_batch(struct writer *writer, struct batch *batch,
			 uint32_t site)
{
	batch->sites[batch->count++] = site;
	if (batch->count == ROWS_PER_BATCH)
		flush_batch(writer, batch);
}

static void write_checkpoint(struct writer *writer)
{
	struct batch batch = {};

	for (size_t i = 0; i < writer->site_count; i++)
		add_to_batch(writer, &batch, i);
	flush_batch(writer, &batch);
	sql_put_number(&writer->checkpoint, writer->interval);
	sql_next(&writer->checkpoint);
	writer->changes = 0;
}

static void write_changes(struct writer *writer, const struct profile *profile)
{
	bool is_checkpoint = writer->changes >
			     CHANGES_PER_CHECKPOINT * writer->site_count;
	struct batch batch = {};

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct counts *counts = &profile->sites[i]->counts;

		/* NOLINTNEXTLINE: equal bytes are all that is asked. */
		if (!memcmp(&writer->counts[i], counts, sizeof(*counts)))
			continue;
		writer->counts[i] = *counts;
		if (!is_checkpoint)
			add_to_batch(writer, &batch, i);
	}
	flush_batch(writer, &batch);
	if (is_checkpoint)
		write_checkpoint(writer);
}

static void write_notes(struct statement *to, uint64_t interval,
			const struct profile *profile)
{
	const struct table *table = &tables[OF_NOTES];
	uint64_t position = 0;

	for (const struct note_kind *kind = note_kinds; kind->name; kind++) {
		const struct notes *notes =
			(const void *)profile + kind->offset;

		for (size_t i = 0; i < notes->count; i++)
			sql_put_row(to, table, interval, position++,
				    &(struct stored_note){
					    kind->name, notes->items[i].name,
					    notes->items[i].text });
	}
	if (profile->failure)
		sql_put_row(to, table, interval, position++,
			    &(struct stored_note){ NOTE_FAILURE, "",
						   profile->failure });
	if (profile->has_exited)
		sql_put_row(to, table, interval, position,
			    &(struct stored_note){ NOTE_EXITED, "", "" });
}

static void write_list(struct statement *to, enum table_id list,
		       uint64_t interval, const struct profile *profile)
{
	const struct table *table = &tables[list];

	if (list == OF_NOTES)
		write_notes(to, interval, profile);
	for (size_t i = 0; list == OF_LOSSES && i < profile->loss_count; i++)
		sql_put_row(to, table, interval, i, &profile->losses[i]);
	for (size_t i = 0; list == OF_TRENDS && i < profile->stack_count; i++) {
		const struct stack *stack = profile->stacks[i];
		const struct trend *trend = &stack->trend;

		if (trend->verdict || trend->finding || trend->holder ||
		    trend->held_by || trend->doubt || trend->growth_bytes)
			sql_put_row(to, table, interval, stack->id, trend);
	}
	for (size_t i = 0; list == OF_FREED && i < profile->freed_count; i++) {
		const struct freed *freed = &profile->freed[i];

		sql_put_row(
			to, table, interval, i,
			&(struct stored_freed){ freed->stack->id, freed->by->id,
						freed->objects, freed->bytes });
	}
	for (size_t i = 0; list == OF_HELD && i < profile->held_count; i++) {
		const struct held_share *held = &profile->held[i];

		sql_put_row(to, table, interval, i,
			    &(struct stored_held){ held->stack->id,
						   held->holder,
						   MIN(held->share, 1) });
	}
	if (list == OF_HOST && profile->host.time_ms)
		sql_put_row(to, table, interval, 0, &profile->host);
	for (size_t i = 0; list == OF_HOLDERS && i < profile->host.holder_count;
	     i++)
		sql_put_row(to, table, interval, i, &profile->host.holders[i]);
}

static void write_interval(struct writer *writer, const struct profile *profile,
			   const char *gap, bool new_epoch)
{
	struct statement *to = &writer->inserts[OF_INTERVALS];

	sql_put_row(to, &tables[OF_INTERVALS], writer->interval, writer->epoch,
		    profile);
	sql_put_text(to, gap);
	for (int i = OF_NOTES; i < TABLES; i++) {
		struct statement hasher = { .hash = HASH_START };
		bool changed;

		write_list(&hasher, i, 0, profile);
		changed = new_epoch || hasher.hash != writer->list_hashes[i];
		if (changed)
			write_list(&writer->inserts[i], i, writer->interval,
				   profile);
		writer->list_hashes[i] = hasher.hash;
		sql_put_number(to, changed);
	}
	sql_next(to);
}

int writer_add(struct writer *writer, const struct profile *profile,
	       const char *gap)
{
	bool new_epoch = !writer->epoch ||
			 writer->profile_epoch != profile->epoch;

	begin(writer);
	if (!writer->interval++)
		describe_run(writer, profile);
	if (new_epoch) {
		writer->epoch++;
		writer->profile_epoch = profile->epoch;
		writer->frame_count = 0;
		writer->stack_count = 0;
		writer->site_count = 0;
		writer->changes = 0;
	}
	write_frames(writer, profile);
	write_stacks(writer, profile);
	write_sites(writer, profile);
	writer->redescriptions = profile->redescriptions;
	write_changes(writer, profile);
	write_interval(writer, profile, gap, new_epoch);
	if (commit(writer, false))
		return -1;
	writer->empty = false;
	return 0;
}

int writer_add_incidents(struct writer *writer,
			 const struct incident *incidents, size_t count)
{
	begin(writer);
	for (size_t i = 0; i < count && writer->incidents < LIMIT_HELD; i++)
		sql_put_row(&writer->inserts[OF_INCIDENTS],
			    &tables[OF_INCIDENTS], writer->interval,
			    writer->incidents++, &incidents[i]);
	return commit(writer, false);
}

int writer_attach(struct writer *writer, const char *name, const char *text)
{
	if (strlen(text) > LIMIT_ATTACHMENT_BYTES)
		return log_error("%s is larger than the %s that %s can hold",
				 name, units_size(LIMIT_ATTACHMENT_BYTES).text,
				 writer->path);
	begin(writer);
	sql_put_text(&writer->attachment, name);
	sql_put_text(&writer->attachment, text);
	sql_next(&writer->attachment);
	if (commit(writer, false))
		return -1;
	writer->empty = false;
	return 0;
}

bool writer_is_empty(const struct writer *writer)
{
	return writer->empty;
}

int writer_close(struct writer *writer, bool complete)
{
	int err = -1;

	if (!writer->database.failed) {
		begin(writer);
		if (writer->changes >
		    CHANGES_FOR_LAST_CHECKPOINT * writer->site_count)
			write_checkpoint(writer);
		writer->origin.complete = complete;
		write_about(writer, about_run, &writer->origin);
		err = commit(writer, true);
	}
	sql_finish(&writer->batch);
	sql_close(&writer->database);
	safe_path_close(&writer->place);
	free(writer->stack_hashes);
	free(writer->site_hashes);
	free(writer->counts);
	free(writer->path);
	free(writer);
	return err;
}
