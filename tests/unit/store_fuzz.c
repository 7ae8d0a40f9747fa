// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Damages a recording at random, and runs it through every output. It must be
 * refused with one line, or give valid JSON; the sanitizers judge the rest.
 *
 * FUZZ_SEED and FUZZ_RUNS make another or a longer run.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <json.h>
#include <sqlite3.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "output/comparison.h"
#include "output/export.h"
#include "output/text.h"
#include "run/recorder.h"
#include "store/recording.h"
#include "support/load.h"
#include "support/scratch.h"

#define DEFAULT_RUNS 400
#define MUTANT "mutant"
#define MAX_SEED_BYTES (1 << 20)
#define TAR_BLOCK 512
#define TAR_CHECKSUM_AT 148

struct bytes {
	unsigned char data[MAX_SEED_BYTES];
	size_t length;
};

static struct bytes package, tar, database, mutant;
static unsigned int runs, accepted, refused;

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

static void fill_epoch(struct profile *profile)
{
	profile_forget(profile);
	for (uint32_t id = 0; id < 6; id++) {
		const struct frame frames[] = {
			{ .symbol = "kmalloc", .module = "kernel" },
			{ .symbol = "f", .offset = id, .file = "f.c" },
		};
		struct stack stack = { .id = id,
				       .depth = id % 3,
				       .module = "m" };
		struct site site = { .id = id, .class = id % CLASS_COUNT };

		site.stack = profile_add_stack(profile, &stack, frames);
		site.stack->trend.verdict = id % 2 ? VERDICT_GROWING : 0;
		site.cache = "cache";
		profile_add_site(profile, &site);
		profile_add_freed(profile,
				  &(struct freed){ site.stack, site.stack, 1 });
	}
}

static void read_file(struct bytes *bytes, const char *path)
{
	FILE *in = fopen(path, "r");

	bytes->length = fread(bytes->data, 1, MAX_SEED_BYTES, in);
	fclose(in);
}

static void write_mutant(const struct bytes *bytes)
{
	FILE *out = fopen(MUTANT, "w");

	fwrite(bytes->data, 1, bytes->length, out);
	fclose(out);
}

static int make_seeds(void **state)
{
	int err = scratch_enter(state);
	struct recorder *recorder = recorder_open("seed", "top", true);
	struct profile *profile = profile_new();
	struct holder_row holder = { "h", "/", "tmpfs", "w", 9, 3, 1 };
	struct incident kill = { INCIDENT_CGROUP_KILL, 1, .command = "c" };
	gzFile unpacked;

	profile->sampled = true;
	profile_add_loss(profile, "objects", 1, 8);
	profile_add_note(profile, &profile->settings, "sample_bytes", "512");
	profile_add_note(profile, &profile->blind_spots, "call", "why");
	profile_borrow_host(profile,
			    &(struct host_memory){ 1, 9, 5, &holder, 1 });
	recorder_attach(recorder, ORIGIN_SUMMARY, "A summary.");
	for (uint64_t i = 0; i < 8; i++) {
		if (i == 0 || i == 3)
			fill_epoch(profile);
		recorder_mark_gap(recorder, i == 3 ? "gave way" : NULL);
		profile->time_ms += 1000;
		for (size_t j = 0; j < profile->site_count; j++)
			profile->sites[j]->counts =
				(struct counts){ 64 * i, i, 9, j + i, 640 };
		recorder_add(recorder, profile);
	}
	recorder_add_incidents(recorder, &kill, 1);
	profile_free(profile);
	read_file(&database, "seed.db");
	err |= recorder_finish(recorder);
	read_file(&package, "seed.tar.gz");
	unpacked = gzopen("seed.tar.gz", "r");
	tar.length = gzread(unpacked, tar.data, MAX_SEED_BYTES);
	gzclose(unpacked);
	return err;
}

static void assert_json(int (*write)(FILE *, const struct report *),
			const struct report *report)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *root;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_int_equal(write(out, report), 0);
	fclose(out);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT |
						JSON_TOKENER_VALIDATE_UTF8);
	root = json_tokener_parse_ex(tokener, text, (int)size);
	assert_non_null(root);
	assert_null(strchr(text, '<'));
	json_object_put(root);
	json_tokener_free(tokener);
	free(text);
}

static void write_everything(const struct report *report)
{
	struct profile *empty = profile_new();
	FILE *out = fopen("/dev/null", "w");
	struct diff diff;

	assert_json(json_export, report);
	assert_json(history_json_export, report);
	assert_int_equal(folded_export(out, report), 0);
	assert_int_equal(pprof_export(out, report), 0);
	assert_int_equal(prometheus_export(out, report), 0);
	text_origin(out, "", report->profile, report->origin);
	text_incidents(out, report->profile);
	text_host(out, report->profile, 0);
	text_heading(out, report->profile, 1);
	text_report(out, (struct profile *)report->profile,
		    (struct text_view){ BY_STACK });
	text_report(out, (struct profile *)report->profile,
		    (struct text_view){ BY_CACHE });
	diff_build(&diff, empty, report->profile, BY_STACK);
	comparison_text(out, &diff, report->origin, report->origin, 0);
	comparison_json(out, &diff, report->origin, report->origin);
	diff_free(&diff);
	profile_free(empty);
	fclose(out);
}

static void try_mutant(void)
{
	struct profile *profile = profile_new();
	struct history history = {};
	struct origin origin;
	char *messages;
	size_t size;
	FILE *log = open_memstream(&messages, &size);
	int err;

	log_set_stream(log);
	err = recording_load(MUTANT, (struct selection){}, profile, &origin,
			     &history);
	log_set_stream(NULL);
	fclose(log);
	if (err) {
		assert_true(size > 0);
		assert_ptr_equal(strchr(messages, '\n'), messages + size - 1);
		refused++;
	} else {
		assert_string_equal(messages, "");
		write_everything(&(struct report){ profile, &origin, &history,
						   .top = 3 });
		accepted++;
	}
	free(messages);
	history_free(&history);
	profile_free(profile);
}

/* Most of a small database is empty, so aim at the bytes that are not 0. */
static void damage(const struct bytes *seed)
{
	memcpy(mutant.data, seed->data, seed->length);
	mutant.length = below(16) ? seed->length : below(seed->length);
	for (size_t hits = 1 + below(3); hits;) {
		size_t at = below(seed->length);

		if (!seed->data[at] && below(200))
			continue;
		mutant.data[at] ^= below(2) ? 1UL << below(8) : below(256);
		hits--;
	}
}

static void damaged_databases(void **state)
{
	accepted = 0;
	refused = 0;
	for (unsigned int i = 0; i < runs; i++) {
		damage(&database);
		write_mutant(&mutant);
		try_mutant();
	}
	assert_true(accepted && refused);
}

/* Without this, nearly every damaged header would stop at its checksum. */
static void mend_tar_checksums(void)
{
	for (size_t at = 0; at + TAR_BLOCK <= tar.length; at += TAR_BLOCK) {
		unsigned char *header = mutant.data + at;
		unsigned int sum = 0;

		if (!memmem(tar.data + at, TAR_BLOCK, "ustar", 6))
			continue;
		header[below(TAR_CHECKSUM_AT + 10)] ^= below(4) ? 0 :
								  below(256);
		memset(header + TAR_CHECKSUM_AT, ' ', 8);
		for (int i = 0; i < TAR_BLOCK; i++)
			sum += header[i];
		snprintf((char *)header + TAR_CHECKSUM_AT, 8, "%06o",
			 sum & 0777777);
	}
}

static void damaged_packages(void **state)
{
	accepted = 0;
	refused = 0;
	for (unsigned int i = 0; i < runs; i++) {
		damage(i % 4 ? &tar : &package);
		if (i % 4)
			mend_tar_checksums();
		write_mutant(&mutant);
		try_mutant();
	}
	assert_true(accepted && refused);
}

static void change_a_column(sqlite3 *handle)
{
	static const char *const values[] = {
		"NULL",
		"0",
		"1",
		"-1",
		"5",
		"47",
		"4294967295",
		"4294967296",
		"9223372036854775807",
		"-9223372036854775808",
		"1e308",
		"9e999",
		"''",
		"'[]'",
		"'[0,'",
		"'[1,1,1,1]'",
		"'[-1]'",
		"'backing'",
		"'other'",
		"'</script>%n\"'",
		"x'ff0a00c3'",
		"x'eda080'",
	};
	sqlite3_stmt *columns;
	size_t skip = below(150);
	char *update;

	sqlite3_prepare_v2(handle,
			   "SELECT t.name, c.name FROM sqlite_master AS t,\n"
			   "pragma_table_info(t.name) AS c",
			   -1, &columns, NULL);
	do {
		while (sqlite3_step(columns) != SQLITE_ROW)
			sqlite3_reset(columns);
	} while (skip--);
	update = alloc_printf("UPDATE OR IGNORE %s SET \"%s\" = %s",
			      sqlite3_column_text(columns, 0),
			      sqlite3_column_text(columns, 1),
			      values[below(ARRAY_SIZE(values))]);
	sqlite3_finalize(columns);
	sqlite3_exec(handle, update, NULL, NULL, NULL);
	free(update);
}

static void sound_databases_with_wild_values(void **state)
{
	accepted = 0;
	refused = 0;
	for (unsigned int i = 0; i < runs; i++) {
		sqlite3 *handle;

		write_mutant(&database);
		sqlite3_open(MUTANT, &handle);
		sqlite3_exec(handle, "PRAGMA synchronous = OFF", NULL, NULL,
			     NULL);
		for (size_t changes = 1 + below(3); changes; changes--)
			change_a_column(handle);
		sqlite3_close(handle);
		try_mutant();
	}
	assert_true(accepted && refused);
}

static unsigned int setting(const char *name, unsigned int otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 10) : otherwise;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_databases),
		cmocka_unit_test(damaged_packages),
		cmocka_unit_test(sound_databases_with_wild_values),
	};

	srandom(setting("FUZZ_SEED", 1));
	runs = setting("FUZZ_RUNS", DEFAULT_RUNS);
	return cmocka_run_group_tests_name("store_fuzz", tests, make_seeds,
					   scratch_leave);
}
