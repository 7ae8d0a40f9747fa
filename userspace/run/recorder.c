// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes a package: the database, and the reports that are made from it.
 */
#include "run/recorder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "base/outfile.h"
#include "host/context.h"
#include "output/export.h"
#include "output/text.h"
#include "store/pack.h"
#include "store/recording.h"
#include "store/schema.h"
#include "store/writer.h"

#define TEXT_TOP 20
/* Of a longer text, only the end is packed. */
#define TEXT_MAX_BYTES (256 * (off_t)MIB)
#define ADDRESS_DIGITS 16
#define MAIN_MEMBERS 3

struct recorder {
	struct writer *writer;
	char *package;
	char *database;
	struct safe_path database_path;
	/* The memalloc command that can read the database, for a message. */
	const char *reader;
	bool addresses;
	FILE *text;
	char *gap;
	/*
	 * The host's files as they were at the start. They are stored with the first
	 * reading, so that a recording without one stays empty.
	 */
	char *context[CONTEXT_PARTS];
	bool has_verdict;
	bool omits_host;
};

static void strip_suffix(char *name, const char *suffix)
{
	size_t length = strlen(name), suffix_length = strlen(suffix);

	if (length > suffix_length &&
	    !strcmp(name + length - suffix_length, suffix))
		name[length - suffix_length] = '\0';
}

static void set_names(struct recorder *recorder, const char *name, int number)
{
	char *stem = number > 1 ? alloc_printf("%s-%d", name, number) :
				  alloc_string(name);

	free(recorder->package);
	free(recorder->database);
	recorder->package = alloc_printf("%s" RECORDER_PACKAGE_SUFFIX, stem);
	recorder->database = alloc_printf("%s" RECORDER_DATABASE_SUFFIX, stem);
	free(stem);
}

/* A default name gets a number if it is taken. Only a name from -o replaces a file. */
static void choose_names(struct recorder *recorder, const char *output)
{
	char *name = outfile_name(output, "");
	bool chosen = output && !strcmp(name, output);
	int number = 0;

	strip_suffix(name, RECORDER_PACKAGE_SUFFIX);
	do {
		set_names(recorder, name, ++number);
	} while (!chosen && (!access(recorder->package, F_OK) ||
			     !access(recorder->database, F_OK)));
	free(name);
}

/* An unlinked temporary file, on the same file system as the package. */
static FILE *open_scratch(const struct recorder *recorder)
{
	char *path = alloc_printf("%s-XXXXXX", recorder->database);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		log_error("cannot write %s: %m", recorder->package);
	else
		unlink(path);
	free(path);
	return fd < 0 ? NULL : alloc_check(fdopen(fd, "w+"));
}

static void free_recorder(struct recorder *recorder)
{
	if (recorder->text)
		fclose(recorder->text);
	free(recorder->package);
	free(recorder->database);
	safe_path_close(&recorder->database_path);
	free(recorder->gap);
	for (int i = 0; i < CONTEXT_PARTS; i++)
		free(recorder->context[i]);
	free(recorder);
}

/* Check that the package can be written, and that its name is no link to the database. */
static int try_package(struct recorder *recorder)
{
	struct outfile trial;

	if (outfile_open(&trial, recorder->package) ||
	    outfile_protect(&trial, recorder->database))
		return -1;
	outfile_discard(&trial);
	recorder->text = open_scratch(recorder);
	return recorder->text ? 0 : -1;
}

static void read_context(struct recorder *recorder, bool is_start)
{
	for (int i = 0; i < CONTEXT_PARTS; i++) {
		if (context_parts[i].is_of_start == is_start)
			recorder->context[i] = context_read(&context_parts[i]);
	}
}

/* Errors need no check here: writer_close() reports them. */
static void store_context(struct recorder *recorder)
{
	for (int i = 0; i < CONTEXT_PARTS; i++) {
		const char *name = context_parts[i].name;

		if (recorder->context[i] &&
		    (!recorder->omits_host ||
		     !strcmp(name, ORIGIN_COMMAND_LINE)))
			writer_attach(recorder->writer, name,
				      recorder->context[i]);
		free(recorder->context[i]);
		recorder->context[i] = NULL;
	}
}

struct recorder *recorder_open(const char *output, const char *command,
			       bool addresses)
{
	struct recorder *recorder = alloc_zeroed(1, sizeof(*recorder));

	pack_prepare();
	recorder->reader = strcmp(command, RECORDING_KMEM) ? "report" :
							     "kmem -i";
	recorder->addresses = addresses;
	read_context(recorder, true);
	choose_names(recorder, output);
	if (!safe_path_resolve(&recorder->database_path, recorder->database))
		recorder->writer =
			writer_open(recorder->database, command, addresses);
	if (!recorder->writer)
		free_recorder(recorder);
	else if (try_package(recorder))
		recorder_discard(recorder);
	else
		return recorder;
	return NULL;
}

void recorder_omit_host(struct recorder *recorder)
{
	if (recorder)
		recorder->omits_host = true;
}

FILE *recorder_text(struct recorder *recorder)
{
	return recorder ? recorder->text : NULL;
}

int recorder_add(struct recorder *recorder, const struct profile *profile)
{
	int err;

	if (!recorder)
		return 0;
	err = writer_add(recorder->writer, profile, recorder->gap);
	recorder_mark_gap(recorder, NULL);
	if (!err)
		store_context(recorder);
	return err;
}

int recorder_add_incidents(struct recorder *recorder,
			   const struct incident *incidents, size_t count)
{
	return recorder ? writer_add_incidents(recorder->writer, incidents,
					       count) :
			  0;
}

void recorder_mark_gap(struct recorder *recorder, const char *reason)
{
	if (!recorder)
		return;
	free(recorder->gap);
	recorder->gap = reason ? alloc_string(reason) : NULL;
}

int recorder_attach(struct recorder *recorder, const char *name,
		    const char *text)
{
	if (!recorder)
		return 0;
	recorder->has_verdict |= !strcmp(name, ORIGIN_VERDICT);
	return writer_attach(recorder->writer, name, text);
}

uint64_t recorder_bytes(const struct recorder *recorder)
{
	struct stat status;

	if (!recorder || stat(recorder->database, &status))
		return 0;
	return status.st_size;
}

/* The text report gives a frame's address first on an indented line. */
static void hide_address(char *line)
{
	char *word = line + strspn(line, " ");

	if (word != line && !strncmp(word, "0x", 2) &&
	    strspn(word + 2, "0123456789abcdef") == ADDRESS_DIGITS)
		memset(word + 2, '0', ADDRESS_DIGITS);
}

static void copy_text(struct recorder *recorder, FILE *out)
{
	off_t excess = ftello(recorder->text) - TEXT_MAX_BYTES;
	char *line = NULL;
	size_t size = 0;

	fseeko(recorder->text, excess > 0 ? excess : 0, SEEK_SET);
	if (excess > 0 && getline(&line, &size, recorder->text) > 0)
		fputs("(The earlier reports are in " MEMBER_DATABASE ".)\n",
		      out);
	while (getline(&line, &size, recorder->text) > 0) {
		if (!recorder->addresses)
			hide_address(line);
		fputs(line, out);
	}
	free(line);
}

/* Store the text of a report with a verdict, so that memalloc report prints the same. */
static void attach_printed(struct recorder *recorder)
{
	FILE *copy;
	char *text;
	size_t size;

	if (!recorder->has_verdict ||
	    ftello(recorder->text) > (off_t)LIMIT_ATTACHMENT_BYTES)
		return;
	copy = alloc_check(open_memstream(&text, &size));
	copy_text(recorder, copy);
	fclose(copy);
	writer_attach(recorder->writer, MEMBER_TEXT, alloc_check(text));
	free(text);
}

/* Reading the database back also checks it, before NAME.db is removed. */
static int render_reports(struct recorder *recorder,
			  struct recording *recording, FILE *page, FILE *text)
{
	struct profile *profile = profile_new();
	struct history history = {};
	struct origin origin = {};
	struct report report = { profile, &origin, &history };
	char *attached = recording_attachment(recording, MEMBER_TEXT);
	char *census = recording_attachment(recording, MEMBER_PAGE);
	int err = 0;

	if (census)
		fputs(census, page);
	free(census);
	if (recording_has_intervals(recording))
		err = recording_read(recording, (struct selection){}, profile,
				     &origin, &history);
	if (!err && origin.interval)
		err = history_json_export(page, &report);

	if (attached) {
		fputs(attached, text);
	} else if (ftello(recorder->text) > 0) {
		copy_text(recorder, text);
	} else if (!err && origin.interval) {
		text_incidents(text, profile);
		text_host(text, profile, TEXT_TOP);
		text_heading(text, profile, origin.interval);
		text_report(text, profile,
			    (struct text_view){ .top = TEXT_TOP });
	}
	free(attached);
	history_free(&history);
	profile_free(profile);
	return err;
}

static int flush_scratch(const struct recorder *recorder, FILE *file)
{
	if (!fflush(file) && !ferror(file))
		return 0;
	return log_error("cannot write %s: the disk is full or failing",
			 recorder->package);
}

static int pack_members(struct recorder *recorder, struct recording *recording,
			FILE *page, FILE *text)
{
	FILE *database = recording_file(recording);
	/* The browser page stops reading once it has its member, so that comes first. */
	struct member members[MAIN_MEMBERS + CONTEXT_PARTS] = {
		{ MEMBER_PAGE, ftello(page) > 0 ? page : NULL },
		{ MEMBER_TEXT, text },
		{ MEMBER_DATABASE, database },
	}, *context = members + MAIN_MEMBERS;
	int err;

	if (!database)
		return -1;
	for (int i = 0; i < CONTEXT_PARTS; i++) {
		context[i].name = context_parts[i].name;
		context[i].text =
			recording_attachment(recording, context[i].name);
	}
	err = pack_write(recorder->package, members, ARRAY_SIZE(members));
	for (int i = 0; i < CONTEXT_PARTS; i++)
		free(context[i].text);
	return err;
}

/* Closes the recording, which is NULL if it failed to open. */
static int pack(struct recorder *recorder, struct recording *recording)
{
	FILE *page = recording ? open_scratch(recorder) : NULL;
	FILE *text = page ? open_scratch(recorder) : NULL;
	bool failed = !text || flush_scratch(recorder, recorder->text) ||
		      render_reports(recorder, recording, page, text) ||
		      flush_scratch(recorder, page) ||
		      flush_scratch(recorder, text) ||
		      pack_members(recorder, recording, page, text);

	if (page)
		fclose(page);
	if (text)
		fclose(text);
	recording_close(recording);
	return failed ? -1 : 0;
}

static void leave_database(const struct recorder *recorder, bool empty)
{
	const struct safe_path *path = &recorder->database_path;

	if (empty)
		unlinkat(path->folder, path->name, 0);
	else
		log_warning(
			"what was recorded stays in %s; memalloc %s reads it",
			recorder->database, recorder->reader);
}

int recorder_finish(struct recorder *recorder)
{
	bool empty;
	int err;

	if (!recorder)
		return 0;
	empty = writer_is_empty(recorder->writer);
	read_context(recorder, false);
	store_context(recorder);
	attach_printed(recorder);
	err = writer_close(recorder->writer, true) ?:
		      pack(recorder, recording_open_own(recorder->database));
	leave_database(recorder, empty || !err);
	if (!err) {
		fputs("Package: ", stderr);
		escape_print(stderr, recorder->package);
		fputc('\n', stderr);
	}
	free_recorder(recorder);
	return err;
}

void recorder_discard(struct recorder *recorder)
{
	bool empty;

	if (!recorder)
		return;
	empty = writer_is_empty(recorder->writer);
	writer_close(recorder->writer, false);
	leave_database(recorder, empty);
	free_recorder(recorder);
}

int recorder_salvage(const char *name)
{
	struct recorder *recorder = alloc_zeroed(1, sizeof(*recorder));
	struct recording *recording;
	int err = -1;

	pack_prepare();
	set_names(recorder, name, 1);
	recording = recording_open(recorder->database);
	if (recording && !recording_has_intervals(recording)) {
		err = 0;
	} else if (recording && !try_package(recorder)) {
		err = pack(recorder, recording);
		recording = NULL;
	}
	recording_close(recording);
	free_recorder(recorder);
	return err;
}
