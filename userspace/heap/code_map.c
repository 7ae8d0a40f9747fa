// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads /proc/PID/maps, and opens the files that it names. */
#include "heap/code_map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/process.h"
#include "host/sysfile.h"

/* Returns the path, or NULL if the line is not that of a file. */
static const char *parse_line(const char *line, struct code_range *range)
{
	uint64_t offset, inode;
	int path = 0;

	if (sscanf(line,
		   "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
		   &range->start, &range->end, &offset, &inode, &path) != 4 ||
	    !inode)
		return NULL;
	range->base = range->start - offset;
	range->inode = inode;
	return line + path;
}

/* Compilers at run time write code through shared files. */
static bool is_private_code(const char *line)
{
	const char *access = strchr(line, ' ');

	return access && strlen(access) > 4 && access[3] == 'x' &&
	       access[4] == 'p';
}

/* The path is the target's choice: never open a device or a FIFO for it. */
static int open_if_same(char *path, ino_t inode)
{
	struct stat status;
	int fd = -1;

	if (!stat(path, &status) && S_ISREG(status.st_mode) &&
	    (!inode || status.st_ino == inode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	free(path);
	return fd;
}

/* Only root may use the first way, which also finds a file that has been deleted. */
static int open_file(pid_t pid, const struct code_range *range,
		     const char *path)
{
	int fd = open_if_same(alloc_printf("/proc/%d/map_files/%" PRIx64
					   "-%" PRIx64,
					   pid, range->start, range->end),
			      0);

	if (fd < 0)
		fd = open_if_same(alloc_string(path), range->inode);
	if (fd < 0)
		fd = open_if_same(alloc_printf("/proc/%d/root%s", pid, path),
				  range->inode);
	if (fd < 0)
		fd = open_if_same(alloc_printf("/proc/%d/exe", pid),
				  range->inode);
	/* An overlay's inode numbers need not be those of the files below it. */
	return fd < 0 ? open_if_same(alloc_printf("/proc/%d/root%s", pid, path),
				     0) :
			fd;
}

int code_map_read(struct code_map *map, struct images *images, pid_t pid)
{
	struct sysfile file = sysfile_open("/proc/%d/maps", pid);
	struct code_map now = {};
	int missing = 0, fd;

	while (sysfile_next(&file)) {
		struct code_range range = {};
		const struct code_range *known;
		const char *path = is_private_code(file.line) ?
					   parse_line(file.line, &range) :
					   NULL;

		if (!path)
			continue;
		known = code_map_find(map, range.start);
		if (known && known->inode == range.inode &&
		    !(known->image &&
		      mapped_has_changed(&known->image->seen))) {
			range.image = known->image;
		} else {
			fd = open_file(pid, &range, path);
			range.image = fd < 0 ? NULL : images_add(images, fd);
			missing += !range.image;
		}
		if (range.image) {
			range.image->is_preloaded = true;
			range.image->base = range.image->base ?: range.base;
		}
		*ARRAY_APPEND(now.ranges, now.count) = range;
	}
	if (!now.count)
		return -1;
	code_map_free(map);
	*map = now;
	return missing;
}

void code_map_copy(struct code_map *map, const struct code_map *from)
{
	code_map_free(map);
	for (size_t i = 0; i < from->count; i++)
		*ARRAY_APPEND(map->ranges, map->count) = from->ranges[i];
}

void code_map_free(struct code_map *map)
{
	free(map->ranges);
	*map = (struct code_map){};
}

static int compare_address(const void *key, const void *item)
{
	const struct code_range *range = item;
	uint64_t address = *(const uint64_t *)key;

	return (address >= range->end) - (address < range->start);
}

const struct code_range *code_map_find(struct code_map *map, uint64_t address)
{
	const struct code_range *range;

	if (!map->count)
		return NULL;
	range = &map->ranges[map->last_found];
	if (compare_address(&address, range))
		range = bsearch(&address, map->ranges, map->count,
				sizeof(*range), compare_address);
	if (range)
		map->last_found = range - map->ranges;
	return range;
}

struct pids code_map_users(ino_t inode, const char *name)
{
	struct pids all = process_list_all(), users = {};

	for (size_t i = 0; i < all.count; i++) {
		struct sysfile file =
			sysfile_open("/proc/%d/maps", all.items[i]);
		struct code_range range;
		bool is_user = false;

		while (sysfile_next(&file))
			is_user |= strstr(file.line, name) &&
				   parse_line(file.line, &range) &&
				   range.inode == inode;
		if (is_user)
			*ARRAY_APPEND(users.items, users.count) = all.items[i];
	}
	free(all.items);
	return users;
}
