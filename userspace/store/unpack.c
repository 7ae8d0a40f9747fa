// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens a package or a bare database, compressed or not, by its contents.
 *
 * A database that cannot be read in place is copied to a temporary file that
 * has no name. Stored paths only serve to recognise the member.
 *
 * zlib decompresses, because libarchive does not verify gzip's checksum.
 */
#include "store/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "store/header.h"
#include "store/libarchive.h"
#include "store/schema.h"
#include "store/scratch.h"

#define BLOCK_BYTES (128 * 1024)
/* For tar's headers and padding. */
#define SLACK_BYTES (16 * MIB)

struct input {
	struct database *database;
	const char *name;
	gzFile file;
	struct scratch scratch;
	/* The block holds this much that has not been handed on. */
	int pending;
	uint64_t read_bytes;
	/* What the headers so far account for. */
	uint64_t allowed_bytes;
	uint64_t other_bytes;
	bool failed;
	unsigned char block[BLOCK_BYTES];
	unsigned char copy[BLOCK_BYTES];
};

/* Log only the first fault: later ones follow from it. */
static __printf(2, 3) int refuse(struct input *input, const char *format, ...)
{
	char reason[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (!input->failed)
		log_error("%s %s", input->name, reason);
	input->failed = true;
	return -1;
}

static int refuse_truncated(struct input *input)
{
	return refuse(input, "is truncated; get a new copy");
}

static int refuse_memory(struct input *input)
{
	return refuse(input, "cannot be read: out of memory");
}

/* Fill the block. Returns its length, 0 at the end, or -1. */
static int read_block(struct input *input)
{
	int length = input->pending, err;

	input->pending = 0;
	if (length)
		return length;
	length = gzread(input->file, input->block, BLOCK_BYTES);
	gzerror(input->file, &err);
	/* If the data ends with zlib's buffer, it takes another read to find the checksum gone. */
	if (!length && !err) {
		gzclearerr(input->file);
		length = gzread(input->file, input->block, BLOCK_BYTES);
		gzerror(input->file, &err);
	}
	if (err == Z_ERRNO)
		return refuse(input, "cannot be read: %m");
	if (err == Z_MEM_ERROR)
		return refuse_memory(input);
	if (err == Z_BUF_ERROR)
		return refuse_truncated(input);
	if (length < 0 || err)
		return refuse(
			input,
			"is damaged (its compression is broken); get a new copy");
	input->read_bytes += length;
	if (input->read_bytes > input->allowed_bytes)
		return refuse(
			input,
			"is too large: it holds more than its headers say");
	return length;
}

static int refuse_scratch(struct input *input)
{
	return refuse(
		input,
		"cannot be unpacked in %s: %m; set TMPDIR to a folder with room",
		scratch_folder());
}

static void write_scratch(struct input *input, const void *bytes, size_t length)
{
	if (!fwrite(bytes, length, 1, input->scratch.stream))
		refuse_scratch(input);
}

static int open_scratch(struct input *input)
{
	if (input->failed)
		return -1;
	if (scratch_give_name(&input->scratch))
		return refuse_scratch(input);
	return sql_open(input->database, input->scratch.path,
			SQLITE_OPEN_READONLY, "immutable=1");
}

static int check_header(struct input *input, const unsigned char *header,
			size_t length, uint64_t *bytes)
{
	if (header_check(input->name, header, length, bytes))
		input->failed = true;
	return input->failed ? -1 : 0;
}

/* A file that is shorter than its header says is truncated, unless it is in mid-commit. */
static int open_in_place(struct input *input, int fd, uint64_t bytes)
{
	struct database *database = input->database;
	struct stat status;
	char *journal;

	if (sql_open(database, input->name, SQLITE_OPEN_READONLY, ""))
		return -1;
	journal = alloc_printf("%s-journal",
			       sqlite3_db_filename(database->handle, "main"));
	if (access(journal, F_OK) && !fstat(fd, &status) &&
	    (uint64_t)status.st_size < bytes)
		refuse_truncated(input);
	free(journal);
	return input->failed ? -1 : 0;
}

static int open_bare(struct input *input, int fd)
{
	struct stat status;
	uint64_t bytes;
	int length;

	if (check_header(input, input->block, input->pending, &bytes))
		return -1;
	if (gzdirect(input->file) && !fstat(fd, &status) &&
	    S_ISREG(status.st_mode) && status.st_nlink)
		return open_in_place(input, fd, bytes);

	input->allowed_bytes += bytes;
	if (scratch_create(&input->scratch, bytes))
		return refuse_scratch(input);
	while (!input->failed && (length = read_block(input)) > 0)
		write_scratch(input, input->block, length);
	if (input->read_bytes < bytes)
		refuse_truncated(input);
	return open_scratch(input);
}

static la_ssize_t feed_archive(struct archive *archive, void *context,
			       const void **block)
{
	struct input *input = context;

	*block = input->block;
	return read_block(input);
}

static int refuse_archive(struct input *input, struct archive *archive)
{
	const char *reason = archive_error_string(archive) ?: "unknown error";

	if (archive_errno(archive) == ENOMEM)
		return refuse_memory(input);
	if (strcasestr(reason, "truncated"))
		return refuse_truncated(input);
	return refuse(input, "is damaged (%s); get a new copy", reason);
}

static int copy_database(struct input *input, struct archive *archive,
			 uint64_t member_bytes)
{
	la_ssize_t length =
		archive_read_data(archive, input->copy, BLOCK_BYTES);
	uint64_t bytes;

	if (length < 0)
		return refuse_archive(input, archive);
	if (check_header(input, input->copy, length, &bytes))
		return -1;
	if (member_bytes < bytes)
		return refuse_truncated(input);
	if (member_bytes - bytes > SLACK_BYTES)
		return refuse(
			input,
			"is too large: it holds more than its headers say");
	if (scratch_create(&input->scratch, member_bytes))
		return refuse_scratch(input);
	while (length > 0 && !input->failed) {
		write_scratch(input, input->copy, length);
		length = archive_read_data(archive, input->copy, BLOCK_BYTES);
	}
	return length < 0 ? refuse_archive(input, archive) : 0;
}

static bool is_database(struct archive_entry *entry)
{
	const char *path = archive_entry_pathname(entry) ?: "";
	const char *slash = strrchr(path, '/');

	return archive_entry_filetype(entry) == AE_IFREG &&
	       !archive_entry_hardlink(entry) &&
	       !strcmp(slash ? slash + 1 : path, MEMBER_DATABASE);
}

static int take_member(struct input *input, struct archive *archive,
		       struct archive_entry *entry)
{
	uint64_t bytes = archive_entry_size(entry);

	if (!is_database(entry)) {
		if (bytes > LIMIT_OTHER_MEMBERS_BYTES - input->other_bytes)
			return refuse(
				input,
				"is too large: it holds more than %s beside " MEMBER_DATABASE,
				units_size(LIMIT_OTHER_MEMBERS_BYTES).text);
		input->other_bytes += bytes;
		input->allowed_bytes += bytes;
		return 0;
	}
	if (input->scratch.stream)
		return refuse(
			input,
			"holds several recordings; unpack it and name one " MEMBER_DATABASE);
	if (bytes > LIMIT_DATABASE_BYTES)
		return refuse(input, "is too large: its database is over %s",
			      units_size(LIMIT_DATABASE_BYTES).text);
	input->allowed_bytes += bytes;
	return copy_database(input, archive, bytes);
}

static void read_members(struct input *input, struct archive *archive)
{
	for (int members = 0; !input->failed; members++) {
		struct archive_entry *entry;
		int result = archive_read_next_header(archive, &entry);

		if (result == ARCHIVE_EOF)
			break;
		/* A name that the locale cannot show is only a warning. */
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			refuse_archive(input, archive);
		else if (members == LIMIT_MEMBERS)
			refuse(input, "is too large: it has over %d members",
			       LIMIT_MEMBERS);
		else
			take_member(input, archive, entry);
	}
	/* The checksum comes last. */
	while (!input->failed && read_block(input) > 0)
		;
	if (!input->scratch.stream)
		refuse(input,
		       "is not a whole memalloc package: it holds no " MEMBER_DATABASE);
}

static int open_archive(struct input *input)
{
	struct archive *archive = alloc_check(archive_read_new());
	const char *packer = header_other_packer(input->block, input->pending);

	if (!archive_read_support_format_tar(archive) &&
	    !archive_read_open(archive, input, NULL, feed_archive, NULL))
		read_members(input, archive);
	else if (archive_errno(archive) == ENOMEM)
		refuse_memory(input);
	else if (packer)
		refuse(input, "is packed with %s; unpack it first", packer);
	else
		refuse(input,
		       "is not a memalloc package or database; make one with --package");
	archive_read_free(archive);
	return open_scratch(input);
}

int unpack_open(struct database *database)
{
	int fd = open(database->name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct input *input;
	int err;

	if (fd < 0)
		return log_error(
			"cannot read %s: %m%s", database->name,
			errno == EACCES ?
				"; a recording is private, so use sudo or chown it" :
				"");
	input = alloc_zeroed(1, sizeof(*input));
	input->database = database;
	input->name = database->name;
	input->file = alloc_check(gzdopen(fd, "r"));
	input->allowed_bytes = SLACK_BYTES;
	gzbuffer(input->file, BLOCK_BYTES);

	input->pending = read_block(input);
	if (input->pending <= 0)
		err = refuse(input, "is empty; get a new copy");
	else if (header_is_sqlite(input->block, input->pending))
		err = open_bare(input, fd);
	else
		err = open_archive(input);
	scratch_remove(&input->scratch);
	gzclose(input->file);
	free(input);
	return err;
}
