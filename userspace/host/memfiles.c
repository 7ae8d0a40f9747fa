// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums a process's memfds and tmpfs files. It recognizes them by their device numbers,
 * since statfs() would hang on a dead network mount.
 */
#include "host/memfiles.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/map.h"
#include "host/sysfile.h"

static void find_devices(struct map *devices, pid_t pid)
{
	struct sysfile mounts = sysfile_open("/proc/%d/mountinfo", pid);
	int sample = memfd_create("sample", MFD_CLOEXEC);
	unsigned int major, minor;
	struct stat status;

	/* All memfds are on one tmpfs, which is mounted nowhere. */
	if (!fstat(sample, &status))
		map_set(devices, status.st_dev, 0);
	close(sample);
	while (sysfile_next(&mounts)) {
		if (strstr(mounts.line, " - tmpfs ") &&
		    sscanf(mounts.line, "%*u %*u %u:%u", &major, &minor) == 2)
			map_set(devices, makedev(major, minor), 0);
	}
}

static void add_files(struct memfiles *files, DIR *folder,
		      const struct map *devices)
{
	const struct dirent *entry;
	struct map seen = {};
	uint64_t most = 0;

	while ((entry = readdir(folder))) {
		struct statx file;
		uint64_t device, key;
		ssize_t length;

		if (statx(dirfd(folder), entry->d_name, AT_STATX_DONT_SYNC,
			  STATX_TYPE | STATX_INO | STATX_BLOCKS, &file))
			continue;
		device = makedev(file.stx_dev_major, file.stx_dev_minor);
		key = hash_number(device, file.stx_ino);
		if (!S_ISREG(file.stx_mode) ||
		    map_get(devices, device) == MAP_NONE ||
		    map_get(&seen, key) != MAP_NONE)
			continue;
		map_set(&seen, key, 0);
		files->bytes += (int64_t)file.stx_blocks * S_BLKSIZE;
		if (file.stx_blocks <= most)
			continue;
		most = file.stx_blocks;
		length = readlinkat(dirfd(folder), entry->d_name,
				    files->largest, sizeof(files->largest) - 1);
		files->largest[length > 0 ? length : 0] = '\0';
	}
	map_clear(&seen);
}

int memfiles_read(struct memfiles *files, pid_t pid)
{
	DIR *folder = opendir(sysfile_path("/proc/%d/fd", pid).text);
	struct map devices = {};

	if (!folder)
		return -1;
	files->bytes = 0;
	find_devices(&devices, pid);
	add_files(files, folder, &devices);
	map_clear(&devices);
	closedir(folder);
	return 0;
}
