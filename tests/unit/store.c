// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What is written to a recording is what is read back.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "model/fields.h"
#include "output/export.h"
#include "output/json.h"
#include "run/recorder.h"
#include "store/recording.h"
#include "store/rotation.h"
#include "store/writer.h"
#include "support/capture.h"
#include "support/load.h"
#include "support/scratch.h"

#define DATABASE "test.db"
#define ADDRESS 0xffffffff81000123

static struct site *add_site(struct profile *profile, uint32_t id,
			     const char *symbol, uint64_t bytes)
{
	const struct frame frames[] = {
		{ .symbol = "kmalloc", .module = "kernel", .address = ADDRESS },
		{ .symbol = "helper", .module = "m", .inlined = true },
		{ .symbol = symbol, .module = "m", .file = "m.c", .line = 7 },
	};
	struct stack stack = { .id = id, .depth = 3, .owner = 1, .module = "m" };
	struct site site = { .id = id, .size_class = 5, .comm = "\xff\n" };
	struct site *added;

	site.stack = profile_add_stack(profile, &stack, frames);
	added = profile_add_site(profile, &site);
	added->counts = (struct counts){ bytes, 1, .allocs = 2,
					 .alloc_bytes = 2 * bytes };
	return added;
}

static void add_reading(struct writer *writer, struct profile *profile,
			const char *gap)
{
	profile->time_ms += 1000;
	profile->elapsed_ms += 1000;
	assert_int_equal(writer_add(writer, profile, gap), 0);
}

static struct profile *load(const char *path, uint64_t at_ms,
			    struct origin *origin, struct history *history)
{
	struct selection selection = {
		{ at_ms ? MOMENT_SINCE_START : MOMENT_LAST, at_ms }
	};
	struct profile *profile = profile_new();

	assert_int_equal(
		recording_load(path, selection, profile, origin, history), 0);
	return profile;
}

static int64_t query(const char *text)
{
	sqlite3_stmt *statement;
	sqlite3 *handle;
	int64_t value;

	assert_int_equal(sqlite3_open(DATABASE, &handle), 0);
	assert_int_equal(sqlite3_prepare_v2(handle, text, -1, &statement, NULL),
			 0);
	assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
	value = sqlite3_column_int64(statement, 0);
	sqlite3_finalize(statement);
	sqlite3_close(handle);
	return value;
}

static char *as_json(const struct profile *profile, const struct origin *origin)
{
	struct report report = { profile, origin };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	json_export(out, &report);
	fclose(out);
	return text;
}

static void everything_comes_back(void **state)
{
	struct writer *writer = writer_open(DATABASE, "leaks", true);
	struct profile *profile = profile_new(), *copy;
	struct site *a = add_site(profile, 9, "a", UINT64_MAX - 5);
	struct site *b = add_site(profile, 4, "b", 5);
	struct origin origin;
	char *before, *after;

	profile->hostname = profile_intern(profile, "host");
	profile->sampled = true;
	profile->has_ages = true;
	b->counts.variance = 144;
	a->stack->trend = (struct trend){ VERDICT_GROWING, .growth_bytes = -3 };
	profile_add_loss(profile, "objects", 2, 64);
	profile_add_freed(profile, &(struct freed){ a->stack, b->stack, 3, 4 });
	profile_add_note(profile, &profile->settings, "min_size", "8");
	profile_add_note(profile, &profile->blind_spots, "call", "why");
	profile_add_note(profile, &profile->cache_aliases, "cache", "x,y");
	add_reading(writer, profile, NULL);
	assert_int_equal(writer_close(writer, true), 0);

	copy = load(DATABASE, 0, &origin, NULL);
	before = as_json(profile, &origin);
	after = as_json(copy, &origin);
	assert_string_equal(before, after);
	assert_string_equal(notes_find(&copy->cache_aliases, "cache"), "x,y");
	assert_string_equal(copy->sites[0]->comm, "\xff\n");
	assert_int_equal(copy->frames[0]->address, ADDRESS);
	assert_string_equal(origin.command, "leaks");
	assert_true(origin.complete);
	free(before);
	free(after);
	profile_free(copy);
	profile_free(profile);
}

/* Gives each described field a value of its own. */
static void fill_figures(struct figures *figures)
{
	uint64_t number = 0;

	for (const struct report_field *field = report_fields;
	     field->column.name; field++) {
		void *at = (char *)figures + field->column.offset;

		if (field->column.type == COLUMN_TEXT)
			*(const char **)at = field->column.name;
		else if (field->column.type == COLUMN_REAL)
			*(double *)at = (double)(++number) + 0.5;
		else
			column_set_number(&field->column, figures,
					  field->column.names ? 2 : ++number);
	}
}

static void every_field_is_stored(void **state)
{
	struct writer *writer = writer_open(DATABASE, "leaks", false);
	struct profile *profile = profile_new(), *copy;
	struct site *site = add_site(profile, 1, "a", 0);
	struct figures before = {}, after;
	struct origin origin;

	fill_figures(&before);
	site->counts = before.counts;
	site->stack->trend = before.trend;
	add_reading(writer, profile, NULL);
	writer_close(writer, true);
	copy = load(DATABASE, 0, &origin, NULL);
	after = before;
	after.counts = copy->sites[0]->counts;
	after.trend = copy->stacks[0]->trend;
	for (const struct report_field *field = report_fields;
	     field->column.name; field++) {
		struct json_object *a = json_column(&field->column, &before);
		struct json_object *b = json_column(&field->column, &after);

		assert_string_equal(json_object_get_string(a),
				    json_object_get_string(b));
		json_object_put(a);
		json_object_put(b);
	}
	profile_free(copy);
	profile_free(profile);
}

static void only_changes_are_stored(void **state)
{
	struct writer *writer = writer_open(DATABASE, "top", false);
	struct profile *profile = profile_new();
	struct site *site = add_site(profile, 1, "a", 32);

	add_site(profile, 2, "b", 32);
	profile_add_loss(profile, "stacks", 0, 0);
	for (int i = 0; i < 10; i++) {
		site->counts.bytes += i == 5;
		add_reading(writer, profile, NULL);
	}
	writer_close(writer, true);
	assert_int_equal(query("SELECT count(*) FROM intervals"), 10);
	assert_int_equal(query("SELECT count(*) FROM counts"), 3);
	assert_int_equal(query("SELECT count(*) FROM losses"), 1);
	assert_int_equal(query("SELECT count(*) FROM frames WHERE address"), 0);
	profile_free(profile);
}

/* In interval N, every site but each seventh changes, and site 0 only in the first. */
static uint64_t bytes_at(uint64_t interval, uint32_t site)
{
	if (!site)
		return 1;
	return 1000 * site + interval -
	       (interval > 1 && !((interval + site) % 7));
}

static void checkpoints_change_no_figure(void **state)
{
	const uint32_t sites = 70, intervals = 90;
	struct writer *writer = writer_open(DATABASE, "top", false);
	struct profile *profile = profile_new();
	struct origin origin;

	for (uint32_t i = 0; i < sites; i++)
		add_site(profile, i, "a", 0);
	for (uint64_t at = 1; at <= intervals; at++) {
		for (uint32_t i = 0; i < sites; i++) {
			profile->sites[i]->counts.bytes = bytes_at(at, i);
			profile->sites[i]->counts.peak_bytes = bytes_at(at, i);
		}
		add_reading(writer, profile, NULL);
	}
	writer_close(writer, true);
	profile_free(profile);
	assert_int_equal(query("SELECT count(*) FROM checkpoints"), 3);
	assert_int_equal(query("SELECT max(interval) FROM checkpoints"),
			 intervals);

	for (uint64_t at = 1; at <= intervals; at++) {
		struct history history = {};
		uint64_t total = 0;

		profile = load(DATABASE, at * 1000, &origin,
			       at % 2 ? NULL : &history);
		for (uint32_t i = 0; i < sites; i++) {
			assert_int_equal(profile->sites[i]->counts.bytes,
					 bytes_at(at, i));
			assert_int_equal(profile->sites[i]->counts.peak_bytes,
					 bytes_at(at, i));
			total += bytes_at(2, i);
		}
		/* All sites are of one series. */
		if (history.point_count)
			assert_int_equal(history.changes[0].bytes +
						 history.changes[1].bytes,
					 total);
		history_free(&history);
		profile_free(profile);
	}
}

static void later_frees_and_losses_are_stored(void **state)
{
	struct writer *writer = writer_open(DATABASE, "top", false);
	struct profile *profile = profile_new();
	struct site *site = add_site(profile, 1, "a", 32);
	struct origin origin;

	profile_add_loss(profile, "objects", 0, 0);
	add_reading(writer, profile, NULL);
	site->counts.bytes = 0;
	site->counts.objects = 0;
	profile->losses[0].count = 3;
	add_reading(writer, profile, NULL);
	writer_close(writer, true);
	profile_free(profile);

	profile = load(DATABASE, 0, &origin, NULL);
	assert_int_equal(profile->sites[0]->counts.bytes, 0);
	assert_int_equal(profile_lost_events(profile), 3);
	profile_free(profile);
}

static void a_stack_can_be_described_anew(void **state)
{
	struct writer *writer = writer_open(DATABASE, "top", false);
	struct profile *profile = profile_new();
	struct origin origin;
	struct site site;

	add_site(profile, 1, "before", 32);
	add_reading(writer, profile, NULL);
	site = *add_site(profile, 1, "after", 32);
	site.cache = "renamed";
	profile_add_site(profile, &site);
	add_reading(writer, profile, NULL);
	writer_close(writer, false);
	profile_free(profile);

	profile = load(DATABASE, 0, &origin, NULL);
	assert_string_equal(profile->stacks[0]->frames[2]->symbol, "after");
	assert_string_equal(profile->sites[0]->cache, "renamed");
	assert_false(origin.complete);
	profile_free(profile);
}

static void ids_may_be_reused_after_a_gap(void **state)
{
	struct writer *writer = writer_open(DATABASE, "service", false);
	struct profile *profile = profile_new();
	struct history history = {};
	struct origin origin;

	add_site(profile, 1, "a", 100);
	add_site(profile, 2, "b", 200);
	add_reading(writer, profile, NULL);
	profile_forget(profile);
	add_site(profile, 1, "b", 30);
	add_reading(writer, profile, "gave way");
	writer_close(writer, true);
	profile_free(profile);

	profile = load(DATABASE, 1000, &origin, NULL);
	assert_int_equal(profile->site_count, 2);
	assert_int_equal(origin.gap_count, 0);
	profile_free(profile);

	profile = load(DATABASE, 0, &origin, &history);
	assert_int_equal(profile->site_count, 1);
	assert_int_equal(origin.gap_count, 1);
	assert_int_equal(history.series_count, 2);
	assert_int_equal(history.series[0].bytes, 0);
	assert_int_equal(history.series[1].bytes, 30);
	assert_int_equal(history.gaps[0].from_ms, 1000);
	assert_int_equal(history.gaps[0].to_ms, 2000);
	assert_string_equal(history.gaps[0].reason, "gave way");
	history_free(&history);
	profile_free(profile);
}

static void steps_of_the_clock_leave_the_axis_alone(void **state)
{
	const int64_t hour = 3600 * MS_PER_SECOND,
		      steps[] = { 0, 0, hour, 0, -5 * hour, 0 };
	struct writer *writer = writer_open(DATABASE, "service", false);
	struct profile *profile = profile_new();
	struct site *site = add_site(profile, 1, "a", 0);
	struct selection by_date = { { MOMENT_SINCE_1970, 11 * hour + 4000 } };
	struct history history = {};
	struct origin origin;

	profile->time_ms = 10 * hour;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		profile->time_ms += steps[i];
		site->counts.bytes = i + 1;
		add_reading(writer, profile, NULL);
	}
	writer_close(writer, true);
	profile_free(profile);

	for (size_t i = 1; i <= ARRAY_SIZE(steps); i++) {
		profile_free(load(DATABASE, i * 1000, &origin, NULL));
		assert_int_equal(origin.interval, i);
	}
	profile_free(load(DATABASE, 0, &origin, &history));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		assert_int_equal(history.points[i].time_ms - origin.start_ms,
				 (i + 1) * 1000);
	history_free(&history);

	profile = profile_new();
	assert_int_equal(
		recording_load(DATABASE, by_date, profile, &origin, NULL), 0);
	assert_int_equal(origin.interval, 4);
	profile_free(profile);
}

static void site_ids_may_outgrow_the_format(void **state)
{
	struct writer *writer = writer_open(DATABASE, "top", false);
	struct profile *profile = profile_new();
	struct site late = *add_site(profile, 1, "a", 100);
	struct origin origin;

	late.id += 1ULL << 32;
	late.counts.bytes = 7;
	profile_add_site(profile, &late);
	add_reading(writer, profile, NULL);
	writer_close(writer, true);
	profile_free(profile);

	profile = load(DATABASE, 0, &origin, NULL);
	assert_int_equal(profile->site_count, 2);
	assert_int_equal(profile->sites[1]->counts.bytes, 7);
	profile_free(profile);
}

static void a_reader_only_delays_the_writer(void **state)
{
	struct writer *writer = writer_open(DATABASE, "service", false);
	struct profile *profile = profile_new();
	struct recording *recording;

	add_reading(writer, profile, NULL);
	recording = recording_open(DATABASE);
	add_reading(writer, profile, NULL);
	recording_close(recording);
	add_reading(writer, profile, NULL);
	assert_int_equal(query("SELECT count(*) FROM intervals"), 3);
	writer_close(writer, true);
	profile_free(profile);
}

static void attachments_travel_without_intervals(void **state)
{
	struct recorder *recorder = recorder_open("x.tar.gz", "kmem", false);
	struct recording *recording;
	char *text;

	assert_int_equal(recorder_attach(recorder, "slab", "old"), 0);
	assert_int_equal(recorder_attach(recorder, "slab", "new\n\xff"), 0);
	assert_int_equal(recorder_finish(recorder), 0);

	recording = recording_open("x.tar.gz");
	text = recording_attachment(recording, "slab");
	assert_string_equal(text, "new\n\xff");
	assert_null(recording_attachment(recording, "pages"));
	assert_false(recording_has_intervals(recording));
	recording_close(recording);
	free(text);
}

/* In /tmp, anyone can make this name while the recording is written. */
static void record_beside(const char *planted)
{
	struct recorder *recorder = recorder_open("x", "kmem", false);
	struct recording *recording;
	struct stat status;
	char *text;

	assert_int_equal(close(creat("victim", 0600)), 0);
	assert_int_equal(truncate("victim", 1) | link("victim", planted), 0);
	assert_int_equal(recorder_attach(recorder, "slab", "secret"), 0);
	assert_int_equal(stat("victim", &status), 0);
	assert_int_equal(status.st_size, 1);
	assert_int_equal(recorder_finish(recorder), 0);

	recording = recording_open("x.tar.gz");
	text = recording_attachment(recording, "slab");
	assert_string_equal(text, "secret");
	recording_close(recording);
	free(text);
}

static void a_planted_journal_is_not_written(void **state)
{
	record_beside("x.db-journal");
}

static void a_planted_log_is_not_written(void **state)
{
	record_beside("x.db-wal");
}

static void a_failed_start_leaves_nothing(void **state)
{
	recorder_discard(recorder_open("x", "top", false));
	assert_int_equal(access("x.db", F_OK), -1);
	assert_int_equal(access("x.tar.gz", F_OK), -1);
}

static void history_thins_and_still_adds_up(void **state)
{
	const uint64_t readings = 3 * HISTORY_MAX_POINTS + 2;
	struct profile *profile = profile_new();
	struct site *site = add_site(profile, 1, "a", 0);
	struct history history = {};
	struct samples samples;
	uint64_t bytes = 0;

	for (uint64_t i = 1; i <= readings; i++) {
		profile->time_ms = i;
		site->counts.bytes = i * i;
		history_add(&history, profile, NULL, i == readings);
	}
	assert_int_equal(history.halvings, 2);
	assert_int_equal(history.change_count, history.point_count);
	for (size_t i = 0; i < history.point_count; i++) {
		uint64_t time_ms = history.points[i].time_ms;

		bytes += history.changes[i].bytes;
		assert_int_equal(bytes, time_ms * time_ms);
		assert_int_equal(time_ms, i + 1 < history.point_count ?
						  1 + 4 * i :
						  readings);
	}
	samples = history_sample(&history, 32);
	assert_int_equal(samples.count, 32);
	assert_int_equal(samples.bytes[0], 1);
	assert_int_equal(samples.bytes[31], readings * readings);
	free(samples.bytes);
	history_free(&history);
	profile_free(profile);
}

static void pruning_takes_only_its_own_oldest(void **state)
{
	static const struct {
		const char *name;
		bool stays;
	} files[] = {
		{ ".memalloc-a1B2c3", false },
		{ "service-20260101T000000Z.db", false },
		{ "service-20260101T000000Z.db-journal", false },
		{ "service-20260102T000000Z.tar.gz", false },
		{ "service-20260103T000000Z.tar.gz", true },
		{ "service-20260104T000000Z.tar.gz", true },
		{ "service-20250101T000000Z.tar.gz.keep", true },
		{ "memalloc-20250101-000000.tar.gz", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file = fopen(files[i].name, "w");

		fprintf(file, "%100s", "");
		fclose(file);
	}
	rotation_prune(".", 250);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_int_equal(!access(files[i].name, F_OK), files[i].stays);
}

static void what_cannot_be_packed_is_kept(void **state)
{
	FILE *file = fopen("service-20260101T000000Z.db", "w");
	int lock = rotation_lock(".");

	fputs("not a database", file);
	fclose(file);
	capture_begin();
	rotation_salvage(lock, ".", recorder_salvage);
	assert_contains(capture_end(),
			"is now service-20260101T000000Z.db.old");
	assert_int_equal(access("service-20260101T000000Z.db.old", F_OK), 0);
	close(lock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(everything_comes_back),
		scratch_test(every_field_is_stored),
		scratch_test(only_changes_are_stored),
		scratch_test(checkpoints_change_no_figure),
		scratch_test(later_frees_and_losses_are_stored),
		scratch_test(a_stack_can_be_described_anew),
		scratch_test(ids_may_be_reused_after_a_gap),
		scratch_test(steps_of_the_clock_leave_the_axis_alone),
		scratch_test(site_ids_may_outgrow_the_format),
		scratch_test(a_reader_only_delays_the_writer),
		scratch_test(attachments_travel_without_intervals),
		scratch_test(a_planted_journal_is_not_written),
		scratch_test(a_planted_log_is_not_written),
		scratch_test(a_failed_start_leaves_nothing),
		scratch_test(pruning_takes_only_its_own_oldest),
		scratch_test(what_cannot_be_packed_is_kept),
		cmocka_unit_test(history_thins_and_still_adds_up),
	};

	return cmocka_run_group_tests_name("store", tests, NULL, NULL);
}
