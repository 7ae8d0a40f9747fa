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
#include <unistd.h>

#include "base/alloc.h"
#include "store/lists.h"
#include "store/vfs.h"

/* How long a commit waits for someone who is reading the file. */
#define COMMIT_WAIT_MS 5000
#define LAST_COMMIT_WAIT_MS 120000

struct writer {
	struct database database;
	char *path;
	struct place place;
	bool addresses;
	bool empty;
	uint64_t opened_ms;
	uint64_t interval;
	/* The recording counts its epochs from 1, whatever the profile's are. */
	uint64_t epoch;
	uint64_t profile_epoch;

	/* What is stored of this epoch, by the profile's indexes. */
	size_t frame_count;
	uint64_t *stack_hashes;
	size_t stack_count;
	struct site *sites;
	size_t site_count;
	uint64_t list_hashes[LIST_COUNT];

	struct statement about, attachment, intervals, frame, stack, site,
		counts, lists[LIST_COUNT];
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

static void about_text(struct writer *writer, const char *name,
		       const char *text)
{
	sql_put_text(&writer->about, name);
	sql_put_text(&writer->about, text);
	sql_next(&writer->about);
}

static void about_number(struct writer *writer, const char *name,
			 uint64_t number)
{
	sql_put_text(&writer->about, name);
	sql_put_number(&writer->about, number);
	sql_next(&writer->about);
}

static void create_tables(struct writer *writer)
{
	struct database *db = &writer->database;
	char *identify = alloc_printf(
		"PRAGMA application_id = %d; PRAGMA user_version = %d",
		SCHEMA_APPLICATION_ID, SCHEMA_VERSION);

	/* Without spills, only a commit touches the file or needs its lock. */
	sql_exec(db, "PRAGMA cache_spill = OFF; BEGIN");
	sql_exec(db, identify);
	sql_exec(db, schema_tables);
	free(identify);

	writer->about = sql_prepare(db, "REPLACE INTO about VALUES (?,?)");
	writer->attachment =
		sql_prepare(db, "REPLACE INTO attachments VALUES (?,?)");
	writer->intervals = sql_prepare(
		db, "INSERT INTO intervals VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)");
	writer->frame = sql_prepare(
		db, "INSERT INTO frames VALUES (?,?,?,?,?,?,?,?,?,?)");
	writer->stack =
		sql_prepare(db, "REPLACE INTO stacks VALUES (?,?,?,?,?,?,?,?)");
	writer->site = sql_prepare(
		db, "REPLACE INTO sites VALUES (?,?,?,?,?,?,?,?,?)");
	writer->counts = sql_prepare(
		db, "INSERT INTO counts VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
	for (int i = 0; i < LIST_COUNT; i++)
		writer->lists[i] = sql_prepare(db, lists[i].insert);
}

static int create_file(const struct place *place, const char *path)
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
	struct place place;

	if (place_find(&place, path) || create_file(&place, path)) {
		place_close(&place);
		return NULL;
	}
	writer = alloc_zeroed(1, sizeof(*writer));
	writer->place = place;
	writer->path = alloc_string(path);
	writer->addresses = addresses;
	writer->empty = true;
	writer->opened_ms = units_wall_clock_ms();
	writer->database.name = writer->path;
	writer->database.writing = true;

	vfs_open_new(&writer->database, &writer->place);
	create_tables(writer);
	about_text(writer, "command", command);
	about_text(writer, "version", MEMALLOC_VERSION);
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
	if (start_ms < writer->opened_ms &&
	    writer->opened_ms <= profile->time_ms)
		start_ms = writer->opened_ms;
	about_number(writer, "start_ms", start_ms);
	about_text(writer, "hostname", profile->hostname);
	about_text(writer, "kernel_release", profile->kernel_release);
	about_text(writer, "machine", profile->machine);
	about_number(writer, "page_size", profile->page_size);
	about_number(writer, "cpus", profile->cpus);
}

static void write_frames(struct writer *writer, const struct profile *profile)
{
	struct statement *insert = &writer->frame;

	while (writer->frame_count < profile->frame_count) {
		const struct frame *frame =
			profile->frames[writer->frame_count++];

		sql_put_number(insert, writer->epoch);
		sql_put_number(insert, frame->index);
		sql_put_text(insert, frame->symbol);
		sql_put_number(insert, frame->offset);
		sql_put_text(insert, frame->module);
		sql_put_text(insert, frame->file);
		sql_put_number(insert, frame->line);
		sql_put_number(insert, frame->inlined);
		sql_put_number(insert, frame->unloaded);
		sql_put_number(insert, writer->addresses ? frame->address : 0);
		sql_next(insert);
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
	struct statement *insert = &writer->stack;
	char *frames, identity[17];
	size_t size;
	FILE *out = alloc_check(open_memstream(&frames, &size));

	fputc('[', out);
	for (uint32_t i = 0; i < stack->depth; i++)
		fprintf(out, "%s%u", i ? "," : "", stack->frames[i]->index);
	fputc(']', out);
	fclose(out);
	snprintf(identity, sizeof(identity), "%016" PRIx64,
		 stack->name_identity);

	sql_put_number(insert, writer->epoch);
	sql_put_number(insert, stack->id);
	sql_put_text(insert, alloc_check(frames));
	sql_put_number(insert, stack->owner);
	sql_put_text(insert, stack->module);
	sql_put_number(insert, stack->interrupt);
	sql_put_number(insert, stack->truncated);
	sql_put_text(insert, identity);
	sql_next(insert);
	free(frames);
}

static void write_stacks(struct writer *writer, const struct profile *profile)
{
	for (size_t i = 0; i < profile->stack_count; i++) {
		uint64_t hash = description_hash(profile->stacks[i]);

		if (i == writer->stack_count)
			ARRAY_APPEND(writer->stack_hashes, writer->stack_count);
		else if (writer->stack_hashes[i] == hash)
			continue;
		writer->stack_hashes[i] = hash;
		write_stack(writer, profile->stacks[i]);
	}
}

static bool same_site(const struct site *a, const struct site *b)
{
	return a->stack == b->stack && a->allocator == b->allocator &&
	       a->class == b->class && a->size_class == b->size_class &&
	       a->cache == b->cache && a->cgroup == b->cgroup &&
	       a->comm == b->comm;
}

static bool same_counts(const struct counts *a, const struct counts *b)
{
	return a->bytes == b->bytes && a->objects == b->objects &&
	       a->allocs == b->allocs && a->alloc_bytes == b->alloc_bytes &&
	       a->variance == b->variance && a->oldest_ms == b->oldest_ms &&
	       a->newest_ms == b->newest_ms && a->lost_bytes == b->lost_bytes &&
	       a->lost_objects == b->lost_objects &&
	       a->doubtful_objects == b->doubtful_objects &&
	       a->peak_bytes == b->peak_bytes &&
	       a->temporaries == b->temporaries;
}

/* Under its index, since the module's ids can outgrow the format's. */
static void write_site(struct writer *writer, const struct site *site)
{
	struct statement *insert = &writer->site;

	sql_put_number(insert, writer->epoch);
	sql_put_number(insert, site->index);
	sql_put_number(insert, site->stack->id);
	sql_put_text(insert, allocator_name(site->allocator));
	sql_put_text(insert, class_name(site->class));
	sql_put_number(insert, site->size_class);
	sql_put_text(insert, site->cache);
	sql_put_text(insert, site->cgroup);
	sql_put_text(insert, site->comm);
	sql_next(insert);
}

static void write_counts(struct writer *writer, const struct site *site)
{
	struct statement *insert = &writer->counts;

	sql_put_number(insert, writer->interval);
	sql_put_number(insert, site->index);
	sql_put_number(insert, site->counts.bytes);
	sql_put_number(insert, site->counts.objects);
	sql_put_number(insert, site->counts.allocs);
	sql_put_number(insert, site->counts.alloc_bytes);
	sql_put_real(insert, site->counts.variance);
	sql_put_number(insert, site->counts.oldest_ms);
	sql_put_number(insert, site->counts.newest_ms);
	sql_put_number(insert, site->counts.lost_bytes);
	sql_put_number(insert, site->counts.lost_objects);
	sql_put_number(insert, site->counts.doubtful_objects);
	sql_put_number(insert, site->counts.peak_bytes);
	sql_put_number(insert, site->counts.temporaries);
	sql_next(insert);
}

static void write_sites(struct writer *writer, const struct profile *profile)
{
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];
		struct site *stored;

		if (i == writer->site_count)
			ARRAY_APPEND(writer->sites, writer->site_count);
		stored = &writer->sites[i];
		if (!same_site(stored, site))
			write_site(writer, site);
		if (!same_counts(&stored->counts, &site->counts))
			write_counts(writer, site);
		*stored = *site;
	}
}

static void write_interval(struct writer *writer, const struct profile *profile,
			   const char *gap, bool new_epoch)
{
	struct statement *insert = &writer->intervals;

	sql_put_number(insert, writer->interval);
	sql_put_number(insert, writer->epoch);
	sql_put_number(insert, profile->time_ms);
	sql_put_number(insert, profile->elapsed_ms);
	sql_put_number(insert, profile->memory_bytes);
	sql_put_number(insert, profile->untracked_free_bytes);
	sql_put_number(insert, profile->sampled);
	sql_put_number(insert, profile->has_ages);
	sql_put_text(insert, gap);
	for (int i = 0; i < LIST_COUNT; i++) {
		struct statement trial = { .hash = HASH_START };
		bool changed;

		lists[i].write(&trial, 0, profile);
		changed = new_epoch || trial.hash != writer->list_hashes[i];
		if (changed)
			lists[i].write(&writer->lists[i], writer->interval,
				       profile);
		writer->list_hashes[i] = trial.hash;
		sql_put_number(insert, changed);
	}
	sql_next(insert);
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
	}
	write_frames(writer, profile);
	write_stacks(writer, profile);
	write_sites(writer, profile);
	write_interval(writer, profile, gap, new_epoch);
	if (commit(writer, false))
		return -1;
	writer->empty = false;
	return 0;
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
		if (complete)
			about_number(writer, "complete", 1);
		err = commit(writer, true);
	}
	sql_close(&writer->database);
	place_close(&writer->place);
	free(writer->stack_hashes);
	free(writer->sites);
	free(writer->path);
	free(writer);
	return err;
}
