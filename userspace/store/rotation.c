// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the service's recordings so that they sort by age, and prunes them.
 */
#include "base/safe_path.h"
#include "store/rotation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

/* In UTC, since local time runs twice over one hour a year. */
#define NAME_FORMAT "service-%Y%m%dT%H%M%SZ"
#define NAME_LENGTH (sizeof("service-20260131T154043Z") - 1)

#define LOCK_TRIES 3
#define LOCK_PAUSE_US 100000

/* Make the folder if need be, and open it. */
static int open_folder(const char *folder)
{
	char *path = alloc_string(folder);
	struct safe_path place;
	int err, fd = -1;

	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
		path[--end] = '\0';
	err = safe_path_resolve(&place, path);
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
	safe_path_close(&place);
	return fd;
}

int rotation_lock(const char *folder)
{
	int fd = open_folder(folder);

	if (fd < 0)
		return -1;
	/* rotation_list() takes the lock for a moment, to see whether it is free. */
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
			return fd;
		usleep(LOCK_PAUSE_US);
	}
	close(fd);
	return log_error("another memalloc service is recording into %s",
			 folder);
}

/* A killed service leaves a database, its journal, or half a package. */
static bool is_our_name(const char *name)
{
	return !fnmatch(
		       "service-????????T??????Z.@(tar.gz|db?(.old)?(-journal))",
		       name, FNM_EXTMATCH) ||
	       !fnmatch(".memalloc-??????", name, 0);
}

bool rotation_owns(int lock, const struct safe_path *place)
{
	struct stat ours, folder;

	return is_our_name(place->name) && !fstat(lock, &ours) &&
	       !fstat(place->folder, &folder) && same_inode(&ours, &folder);
}

static int is_recording(const struct dirent *entry)
{
	return is_our_name(entry->d_name);
}

/* Returns how many there are, oldest first. The caller frees each, and the list. */
static int list_recordings(int fd, const char *folder, struct dirent ***entries)
{
	int count = scandirat(fd, folder, entries, is_recording, alphasort);

	if (count >= 0)
		return count;
	log_warning("cannot list the recordings: %m");
	*entries = NULL;
	return 0;
}

/* The name sorts last even if the clock was set back, or it would be pruned first. */
char *rotation_next_name(const char *folder)
{
	struct dirent **entries;
	int count = list_recordings(AT_FDCWD, folder, &entries);
	time_t seconds = time(NULL);
	char name[NAME_LENGTH + 1];
	struct tm utc = {};

	while (count-- > 0) {
		if (strptime(entries[count]->d_name, NAME_FORMAT, &utc))
			seconds = MAX(seconds, timegm(&utc) + 1);
		free(entries[count]);
	}
	free(entries);
	strftime(name, sizeof(name), NAME_FORMAT, gmtime_r(&seconds, &utc));
	return alloc_printf("%s/%s", folder, name);
}

int rotation_list(const char *folder, struct rotation_entry **entries,
		  size_t *count)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), names;
	struct dirent **list;
	bool is_locked;

	if (fd < 0)
		return log_error("cannot read %s: %m%s", folder,
				 errno == EACCES ? "; use sudo" : "");
	names = list_recordings(fd, ".", &list);
	is_locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	close(fd);
	*entries = NULL;
	*count = 0;
	for (int i = 0; i < names; i++) {
		const char *name = list[i]->d_name;
		struct rotation_entry entry = {};
		struct tm utc = {};
		const char *suffix = strptime(name, NAME_FORMAT, &utc);

		if (suffix && !strstr(suffix, "-journal")) {
			entry.path = alloc_printf("%s/%s", folder, name);
			entry.start_ms = timegm(&utc) * MS_PER_SECOND;
			entry.is_open = is_locked && !strcmp(suffix, ".db");
			entry.is_set_aside = !strcmp(suffix, ".db.old");
			/* A package sorts after the database that it was made from. */
			if (*count &&
			    (*entries)[*count - 1].start_ms == entry.start_ms)
				free((*entries)[--*count].path);
			*ARRAY_APPEND(*entries, *count) = entry;
		}
		free(list[i]);
	}
	free(list);
	return 0;
}

/* Remove STEM.db or its journal. To @keep it, rename it so that it is not tried again. */
static void remove_or_set_aside(int lock, const char *stem, const char *end,
				bool keep)
{
	char *name = alloc_printf("%s.db%s", stem, end);
	char *kept = alloc_printf("%s.db.old%s", stem, end);

	if (!keep)
		unlinkat(lock, name, 0);
	else if (!renameat(lock, name, lock, kept) && !*end)
		log_warning("%s could not be packed, and is now %s", name,
			    kept);
	free(name);
	free(kept);
}

void rotation_salvage(int lock, const char *folder,
		      int (*pack)(const char *name))
{
	struct dirent **entries;
	int count = list_recordings(lock, ".", &entries);

	for (int i = 0; i < count; i++) {
		char *stem = entries[i]->d_name, *suffix = strchr(stem, '.');

		if (!strcmp(suffix, ".db")) {
			char *path;
			bool keep;

			*suffix = '\0';
			path = alloc_printf("%s/%s", folder, stem);
			keep = pack(path);
			remove_or_set_aside(lock, stem, "", keep);
			remove_or_set_aside(lock, stem, "-journal", keep);
			free(path);
		}
		free(entries[i]);
	}
	free(entries);
}

void rotation_prune(const char *folder, uint64_t max_bytes)
{
	int fd = open_folder(folder), count;
	struct dirent **entries = NULL;
	uint64_t bytes = 0;

	if (fd < 0)
		return;
	count = list_recordings(fd, ".", &entries);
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
