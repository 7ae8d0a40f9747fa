// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Wraps SQLite's file layer, so that it never opens a file that someone else has left
 * beside the database.
 *
 * At every transaction SQLite replays, and then writes to, any file called NAME-journal
 * or NAME-wal. In /tmp, anyone can create one. So this layer tells SQLite that no such
 * file exists, and creates each journal anew.
 */
#include "store/vfs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"

#define VFS_NAME "memalloc"

static sqlite3_vfs *default_vfs;

/* A rename displaces whatever has the journal's name, without opening it. */
static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file,
		     int flags, int *granted)
{
	if (flags & SQLITE_OPEN_MAIN_JOURNAL) {
		char *temporary = alloc_printf("%s-XXXXXX", path);
		int fd = mkostemp(temporary, O_CLOEXEC);
		int err = fd < 0 || rename(temporary, path) ? errno : 0;

		if (fd >= 0 && err)
			unlink(temporary);
		if (fd >= 0)
			close(fd);
		free(temporary);
		file->pMethods = NULL;
		if (err)
			return err == ENOSPC ? SQLITE_FULL : SQLITE_CANTOPEN;
	}
	return default_vfs->xOpen(default_vfs, path, file, flags, granted);
}

/* The database is new and has one writer, so no existing journal can belong to it. */
static int report_no_file(sqlite3_vfs *vfs, const char *path, int flags,
			  int *found)
{
	*found = false;
	return SQLITE_OK;
}

/* Do not resolve /proc/self/fd/N: someone may have replaced the folder that it names. */
static int keep_path(sqlite3_vfs *vfs, const char *path, int size, char *full)
{
	return snprintf(full, size, "%s", path) < size ? SQLITE_OK :
							 SQLITE_CANTOPEN;
}

static void register_vfs(void)
{
	static sqlite3_vfs vfs;

	default_vfs = alloc_check(sqlite3_vfs_find(NULL));
	vfs = *default_vfs;
	vfs.zName = VFS_NAME;
	vfs.xOpen = open_file;
	vfs.xAccess = report_no_file;
	vfs.xFullPathname = keep_path;
	sqlite3_vfs_register(&vfs, false);
}

int vfs_open_new(struct database *database, const struct safe_path *place)
{
	char *path =
		alloc_printf("/proc/self/fd/%d/%s", place->folder, place->name);
	int err;

	if (!default_vfs)
		register_vfs();
	err = sql_open(database, path, SQLITE_OPEN_READWRITE, "vfs=" VFS_NAME);
	free(path);
	return err;
}
