// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preallocates twice as much past each file's end as any run has written.
 */
#include "host/preallocation.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/log.h"

void preallocation_extend(struct preallocation *state)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		typeof(*state->files) *file = &state->files[fd - STDOUT_FILENO];
		struct statfs system;
		struct stat status;

		if (fstat(fd, &status) || !S_ISREG(status.st_mode) ||
		    fstatfs(fd, &system) || system.f_type != TMPFS_MAGIC)
			continue;
		if (file->is_known)
			file->largest_gain = MAX(file->largest_gain,
						 status.st_size - file->size);
		file->size = status.st_size;
		file->is_known = true;
		if (file->largest_gain &&
		    fallocate(fd, FALLOC_FL_KEEP_SIZE, file->size,
			      2 * file->largest_gain))
			log_debug("no room ahead of the command's output: %m");
	}
}
