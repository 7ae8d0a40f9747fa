// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a package with libarchive.
 */
#include "store/pack.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/alloc.h"
#include "base/outfile.h"
#include "store/libarchive.h"

static int write_header(struct archive *archive, const char *name, off_t size)
{
	struct archive_entry *entry = alloc_check(archive_entry_new());
	int result;

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	result = archive_write_header(archive, entry);
	archive_entry_free(entry);
	return result;
}

static int write_text(struct archive *archive, const struct member *member)
{
	size_t length = strlen(member->text);

	return write_header(archive, member->name, (off_t)length) ||
	       archive_write_data(archive, member->text, length) !=
		       (la_ssize_t)length;
}

static int write_file(struct archive *archive, const struct member *member)
{
	struct stat status;
	char block[65536];
	size_t length;

	if (fseek(member->contents, 0, SEEK_SET) ||
	    fstat(fileno(member->contents), &status) ||
	    write_header(archive, member->name, status.st_size))
		return -1;
	while ((length = fread(block, 1, sizeof(block), member->contents))) {
		if (archive_write_data(archive, block, length) !=
		    (la_ssize_t)length)
			return -1;
	}
	return ferror(member->contents) ? -1 : 0;
}

static int write_archive(struct archive *archive, int fd,
			 const struct member *members, size_t count)
{
	/* Level 3 takes a quarter longer, and saves a hundredth of a database. */
	if (archive_write_set_format_pax_restricted(archive) ||
	    archive_write_add_filter_gzip(archive) ||
	    archive_write_set_options(archive, "gzip:compression-level=1") ||
	    archive_write_set_bytes_in_last_block(archive, 1) ||
	    archive_write_open_fd(archive, fd))
		return -1;
	for (size_t i = 0; i < count; i++) {
		if ((members[i].contents && write_file(archive, &members[i])) ||
		    (members[i].text && write_text(archive, &members[i])))
			return -1;
	}
	return archive_write_close(archive) ? -1 : 0;
}

void pack_prepare(void)
{
	archive_write_free(archive_write_new());
}

int pack_write(const char *path, const struct member *members, size_t count)
{
	struct archive *archive;
	struct outfile file;
	int err;

	if (outfile_open(&file, path))
		return -1;
	archive = alloc_check(archive_write_new());
	err = write_archive(archive, fileno(file.stream), members, count);
	if (err)
		log_error("cannot write %s: %s", path,
			  strerror(archive_errno(archive) > 0 ?
					   archive_errno(archive) :
					   errno));
	archive_write_free(archive);
	if (!err)
		return outfile_commit(&file);
	outfile_discard(&file);
	return -1;
}
