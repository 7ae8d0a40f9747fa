// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the service's recordings so that they sort by age, and prunes them.
 */
#include "store/rotation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

/* In UTC, since local time runs twice over one hour a year. */
#define NAME_FORMAT "service-%Y%m%dT%H%M%SZ"
#define NAME_LENGTH (sizeof("service-20260131T154043Z") - 1)

int rotation_lock(const char *folder)
{
	int fd;

	if (mkdir(folder, 0750) && errno != EEXIST)
		return log_error("cannot make %s: %m; choose another --folder",
				 folder);
	fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return log_error("cannot open %s: %m; choose another --folder",
				 folder);
	if (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
		return fd;
	close(fd);
	return log_error("another memalloc service is recording into %s",
			 folder);
}

static bool is_taken(const char *stem)
{
	char *package = alloc_printf("%s.tar.gz", stem);
	char *database = alloc_printf("%s.db", stem);
	bool taken = !access(package, F_OK) || !access(database, F_OK);

	free(package);
	free(database);
	return taken;
}

char *rotation_next_name(const char *folder)
{
	for (time_t seconds = time(NULL);; seconds++) {
		char name[NAME_LENGTH + 1], *stem;
		struct tm utc;

		strftime(name, sizeof(name), NAME_FORMAT,
			 gmtime_r(&seconds, &utc));
		stem = alloc_printf("%s/%s", folder, name);
		if (!is_taken(stem))
			return stem;
		free(stem);
	}
}

/* A killed service leaves a database, its journal, or half a package. */
static int is_recording(const struct dirent *entry)
{
	return !fnmatch("service-????????T??????Z.@(tar.gz|db|db-journal)",
			entry->d_name, FNM_EXTMATCH) ||
	       !fnmatch(".memalloc-??????", entry->d_name, 0);
}

void rotation_prune(const char *folder, uint64_t max_bytes)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_recording, alphasort);
	uint64_t bytes = 0;

	if (count < 0) {
		log_warning("cannot list %s: %m", folder);
		return;
	}
	while (count--) {
		char *path =
			alloc_printf("%s/%s", folder, entries[count]->d_name);
		struct stat status;

		if (!lstat(path, &status))
			bytes += status.st_size;
		if (bytes > max_bytes && unlink(path))
			log_warning("cannot delete %s: %m", path);
		free(path);
		free(entries[count]);
	}
	free(entries);
}
