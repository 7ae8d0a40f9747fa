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
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/place.h"

/* In UTC, since local time runs twice over one hour a year. */
#define NAME_FORMAT "service-%Y%m%dT%H%M%SZ"
#define NAME_LENGTH (sizeof("service-20260131T154043Z") - 1)

/* Make the folder if need be, and open it. */
static int open_folder(const char *folder)
{
	char *path = alloc_string(folder);
	struct place place;
	int err, fd = -1;

	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
		path[--end] = '\0';
	err = place_find(&place, path);
	free(path);
	if (err)
		return -1;
	if (place.status.st_mode || !mkdirat(place.folder, place.name, 0750))
		fd = openat(place.folder, place.name,
			    O_RDONLY | O_DIRECTORY | O_CLOEXEC |
				    (place.is_proc_link ? 0 : O_NOFOLLOW));
	if (fd < 0)
		log_error("cannot %s %s: %m; choose another --folder",
			  place.status.st_mode ? "open" : "make", folder);
	place_close(&place);
	return fd;
}

int rotation_lock(const char *folder)
{
	int fd = open_folder(folder);

	if (fd < 0)
		return -1;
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
static bool is_our_name(const char *name)
{
	return !fnmatch("service-????????T??????Z.@(tar.gz|db|db-journal)",
			name, FNM_EXTMATCH) ||
	       !fnmatch(".memalloc-??????", name, 0);
}

bool rotation_owns(int lock, const struct place *place)
{
	struct stat ours, folder;

	return is_our_name(place->name) && !fstat(lock, &ours) &&
	       !fstat(place->folder, &folder) && same_inode(&ours, &folder);
}

static int is_recording(const struct dirent *entry)
{
	return is_our_name(entry->d_name);
}

void rotation_prune(const char *folder, uint64_t max_bytes)
{
	int fd = open_folder(folder), count;
	struct dirent **entries = NULL;
	uint64_t bytes = 0;

	if (fd < 0)
		return;
	count = scandirat(fd, ".", &entries, is_recording, alphasort);
	if (count < 0)
		log_warning("cannot list %s: %m", folder);
	while (count-- > 0) {
		const char *name = entries[count]->d_name;
		struct stat status;

		if (!fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW))
			bytes += status.st_size;
		if (bytes > max_bytes && unlinkat(fd, name, 0))
			log_warning("cannot delete %s/%s: %m", folder, name);
		free(entries[count]);
	}
	free(entries);
	close(fd);
}
