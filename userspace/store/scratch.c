// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A temporary file that is linked into its folder only while SQLite opens it, so that a
 * killed reader leaves nothing behind. Without O_TMPFILE, it has its name from the start.
 */
#include "store/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"

#define OPEN_FILES "/proc/self/fd"

const char *scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	/* /tmp is often in memory, which the machine may be short of. */
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

int scratch_create(struct scratch *scratch, uint64_t bytes)
{
	const char *folder = scratch_folder();
	struct statvfs space;
	uint64_t tag;
	int fd = -1;

	if (statvfs(folder, &space) || getrandom(&tag, sizeof(tag), 0) < 0)
		return -1;
	if (space.f_blocks &&
	    bytes > (uint64_t)space.f_bavail * space.f_frsize) {
		errno = ENOSPC;
		return -1;
	}
	scratch->path = alloc_printf("%s/memalloc-%016" PRIx64, folder, tag);
	if (!access(OPEN_FILES, X_OK))
		fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0) {
		fd = open(scratch->path,
			  O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
		scratch->named = fd >= 0;
	}
	if (fd < 0)
		return -1;
	scratch->stream = alloc_check(fdopen(fd, "w"));
	return 0;
}

int scratch_give_name(struct scratch *scratch)
{
	char link[32];

	if (fflush(scratch->stream))
		return -1;
	snprintf(link, sizeof(link), OPEN_FILES "/%d", fileno(scratch->stream));
	if (!scratch->named &&
	    linkat(AT_FDCWD, link, AT_FDCWD, scratch->path, AT_SYMLINK_FOLLOW))
		return -1;
	scratch->named = true;
	return 0;
}

void scratch_remove(struct scratch *scratch)
{
	if (scratch->named)
		unlink(scratch->path);
	if (scratch->stream)
		fclose(scratch->stream);
	free(scratch->path);
	*scratch = (struct scratch){};
}
