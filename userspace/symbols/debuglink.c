// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Searches the same folders as gdb. The traced program chooses the name, so open only a
 * regular file, and use it only if its checksum matches.
 */
#include "symbols/debuglink.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/units.h"

static bool has_checksum(int fd, off_t size, uint32_t checksum)
{
	unsigned char piece[64 * KIB];
	unsigned long sum = 0;
	ssize_t length;

	for (off_t at = 0; at < size; at += length) {
		length = pread(fd, piece, sizeof(piece), at);
		if (length <= 0)
			return false;
		sum = crc32(sum, piece, length);
	}
	return sum == checksum;
}

/* Takes over @path: it is freed, or returned in @found. */
static int try_path(char *path, uint32_t checksum, char **found)
{
	int place = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;
	char again[64];

	snprintf(again, sizeof(again), "/proc/self/fd/%d", place);
	if (place >= 0 && !fstat(place, &status) && S_ISREG(status.st_mode))
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (place >= 0)
		close(place);
	if (fd >= 0 && has_checksum(fd, status.st_size, checksum)) {
		*found = path;
		return fd;
	}
	if (fd >= 0) {
		log_info("%s is the debug file of another build", path);
		close(fd);
	}
	free(path);
	return -1;
}

int debuglink_open(int fd, const char *link, uint32_t checksum,
		   const char *folders, char **found)
{
	char *self = alloc_printf("/proc/self/fd/%d", fd);
	char *home = realpath(self, NULL) ?: alloc_string("/");
	char *copy = alloc_string(folders), *rest = copy;
	int debug;

	*strrchr(home, '/') = '\0';
	debug = try_path(alloc_printf("%s/%s", home, link), checksum, found);
	if (debug < 0)
		debug = try_path(alloc_printf("%s/.debug/%s", home, link),
				 checksum, found);
	while (debug < 0 && rest) {
		const char *folder = strsep(&rest, ":");

		debug = try_path(alloc_printf("%s%s/%s", folder, home, link),
				 checksum, found);
		if (debug < 0)
			debug = try_path(alloc_printf("%s/%s", folder, link),
					 checksum, found);
	}
	free(copy);
	free(home);
	free(self);
	return debug;
}
