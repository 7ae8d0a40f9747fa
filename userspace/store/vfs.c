// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SQLite's own file layer, less its trust in the names beside a database.
 *
 * At every transaction it would write into any file called NAME-journal or
 * NAME-wal, after taking what that holds for its own. In /tmp, anyone can
 * leave one. So it is told that there are none, and gets a new journal.
 */
#include "store/vfs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

#define VFS_NAME "memalloc"
#define SECTOR_BYTES 4096

struct journal {
	sqlite3_file base;
	int fd;
	/* Until the journal's name is on the disk too; then NULL. */
	const char *unsynced_path;
};

static sqlite3_vfs *standard;

static int fd_of(sqlite3_file *file)
{
	return ((struct journal *)file)->fd;
}

static int journal_close(sqlite3_file *file)
{
	return close(fd_of(file)) ? SQLITE_IOERR_CLOSE : SQLITE_OK;
}

static int journal_read(sqlite3_file *file, void *bytes, int length,
			sqlite3_int64 offset)
{
	ssize_t got = pread(fd_of(file), bytes, length, offset);

	if (got < 0)
		return SQLITE_IOERR_READ;
	memset((char *)bytes + got, 0, length - got);
	return got < length ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int journal_write(sqlite3_file *file, const void *bytes, int length,
			 sqlite3_int64 offset)
{
	for (ssize_t done = 0, put; done < length; done += put) {
		put = pwrite(fd_of(file), (const char *)bytes + done,
			     length - done, offset + done);
		if (put <= 0)
			return !put || errno == ENOSPC ? SQLITE_FULL :
							 SQLITE_IOERR_WRITE;
	}
	return SQLITE_OK;
}

static int journal_truncate(sqlite3_file *file, sqlite3_int64 size)
{
	return ftruncate(fd_of(file), size) ? SQLITE_IOERR_TRUNCATE : SQLITE_OK;
}

/* Not every file system can do this, and SQLite goes on without it too. */
static void sync_folder_of(const char *path)
{
	char *copy = alloc_string(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(copy);
}

static int journal_sync(sqlite3_file *file, int flags)
{
	struct journal *journal = (struct journal *)file;

	if (fdatasync(journal->fd))
		return SQLITE_IOERR_FSYNC;
	if (journal->unsynced_path)
		sync_folder_of(journal->unsynced_path);
	journal->unsynced_path = NULL;
	return SQLITE_OK;
}

static int journal_size(sqlite3_file *file, sqlite3_int64 *size)
{
	*size = lseek(fd_of(file), 0, SEEK_END);
	return *size < 0 ? SQLITE_IOERR_FSTAT : SQLITE_OK;
}

static int journal_control(sqlite3_file *file, int operation, void *argument)
{
	return SQLITE_NOTFOUND;
}

static int journal_sector_size(sqlite3_file *file)
{
	return SECTOR_BYTES;
}

static int journal_guarantees(sqlite3_file *file)
{
	return 0;
}

/* Only a database is ever locked. */
static const sqlite3_io_methods journal_methods = {
	.iVersion = 1,
	.xClose = journal_close,
	.xRead = journal_read,
	.xWrite = journal_write,
	.xTruncate = journal_truncate,
	.xSync = journal_sync,
	.xFileSize = journal_size,
	.xFileControl = journal_control,
	.xSectorSize = journal_sector_size,
	.xDeviceCharacteristics = journal_guarantees,
};

/* A rename displaces whatever has the name, without opening it. */
static int create_journal(struct journal *journal, const char *path)
{
	char *temporary = alloc_printf("%s-XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd >= 0 && rename(temporary, path)) {
		unlink(temporary);
		close(fd);
		fd = -1;
	}
	free(temporary);
	*journal = (struct journal){ .fd = fd, .unsynced_path = path };
	if (fd < 0)
		return errno == ENOSPC ? SQLITE_FULL : SQLITE_CANTOPEN;
	journal->base.pMethods = &journal_methods;
	return SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file,
		     int flags, int *granted)
{
	if (!(flags & SQLITE_OPEN_MAIN_JOURNAL))
		return standard->xOpen(standard, path, file, flags, granted);
	if (granted)
		*granted = flags;
	return create_journal((struct journal *)file, path);
}

/* The only writer of a new database has nobody's journal to recover. */
static int find_nothing(sqlite3_vfs *vfs, const char *path, int flags,
			int *found)
{
	*found = false;
	return SQLITE_OK;
}

/* The path goes through the folder's descriptor, and must keep doing so. */
static int keep_path(sqlite3_vfs *vfs, const char *path, int size, char *full)
{
	return snprintf(full, size, "%s", path) < size ? SQLITE_OK :
							 SQLITE_CANTOPEN;
}

static void register_vfs(void)
{
	static sqlite3_vfs vfs;

	standard = alloc_check(sqlite3_vfs_find(NULL));
	vfs = *standard;
	vfs.zName = VFS_NAME;
	vfs.szOsFile += sizeof(struct journal);
	vfs.xOpen = open_file;
	vfs.xAccess = find_nothing;
	vfs.xFullPathname = keep_path;
	sqlite3_vfs_register(&vfs, false);
}

int vfs_open_new(struct database *database, const struct place *place)
{
	char *path =
		alloc_printf("/proc/self/fd/%d/%s", place->folder, place->name);
	int err;

	if (!standard)
		register_vfs();
	err = sql_open(database, path, SQLITE_OPEN_READWRITE, "vfs=" VFS_NAME);
	free(path);
	return err;
}
