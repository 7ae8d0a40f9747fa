// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads lines of "START SIZE NAME" as the file grows. */
#include "heap/perf_map.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "host/process.h"

#define BUCKET_BYTES 4096
#define FUNCTION_BYTES_MAX (16 << 20)
#define LINE_BYTES 4096

/* A function is in the list of each bucket that it touches, the newest first. */
struct link {
	uint32_t symbol, next;
};

struct perf_map {
	/* The process's /tmp, and whose file to believe there. */
	int folder;
	uid_t owner;
	char name[32];
	FILE *file;
	struct symbol *symbols;
	size_t symbol_count;
	struct link *links;
	size_t link_count;
	struct map buckets;
};

struct perf_map *perf_map_open(pid_t pid)
{
	struct perf_map *map = alloc_zeroed(1, sizeof(*map));
	struct stat process = { .st_uid = geteuid() };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	stat(path, &process);
	map->owner = process.st_uid;
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", pid);
	map->folder = open(path, O_PATH | O_CLOEXEC);
	if (map->folder < 0)
		map->folder = open("/tmp", O_PATH | O_CLOEXEC);
	snprintf(map->name, sizeof(map->name), "perf-%d.map",
		 process_read_status(pid).inner_pid ?: pid);
	return map;
}

void perf_map_close(struct perf_map *map)
{
	if (!map)
		return;
	if (map->file)
		fclose(map->file);
	close(map->folder);
	for (size_t i = 0; i < map->symbol_count; i++)
		free((char *)map->symbols[i].name);
	free(map->symbols);
	free(map->links);
	map_clear(&map->buckets);
	free(map);
}

/* Anyone can put a file, a link or a FIFO of that name there. */
static void open_file(struct perf_map *map)
{
	struct stat status;
	int fd;

	if (fstatat(map->folder, map->name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode))
		return;
	fd = openat(map->folder, map->name,
		    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (status.st_uid == map->owner || status.st_uid == geteuid()))
		map->file = alloc_check(fdopen(fd, "r"));
	else if (fd >= 0)
		close(fd);
}

static void add_line(struct perf_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16);
	uint64_t size = strtoull(line, &line, 16);

	if (!size || size > FUNCTION_BYTES_MAX || *line++ != ' ')
		return;
	line[strcspn(line, "\r\n")] = '\0';
	for (uint64_t bucket = start / BUCKET_BYTES;
	     bucket <= (start + size - 1) / BUCKET_BYTES; bucket++) {
		*ARRAY_APPEND(map->links, map->link_count) =
			(struct link){ map->symbol_count,
				       map_get(&map->buckets, bucket) };
		map_set(&map->buckets, bucket, map->link_count - 1);
	}
	*ARRAY_APPEND(map->symbols, map->symbol_count) =
		(struct symbol){ start, size, alloc_string(line) };
}

static void read_more(struct perf_map *map)
{
	char line[LINE_BYTES];

	if (!map->file)
		open_file(map);
	if (!map->file)
		return;
	while (fgets(line, sizeof(line), map->file)) {
		/* The rest of the line is yet to be written. */
		if (feof(map->file)) {
			fseek(map->file, -(long)strlen(line), SEEK_CUR);
			break;
		}
		add_line(map, line);
	}
	clearerr(map->file);
}

const struct symbol *perf_map_find(struct perf_map *map, uint64_t address)
{
	read_more(map);
	for (uint32_t i = map_get(&map->buckets, address / BUCKET_BYTES);
	     i != MAP_NONE; i = map->links[i].next) {
		const struct symbol *symbol =
			&map->symbols[map->links[i].symbol];

		if (address - symbol->address < symbol->size)
			return symbol;
	}
	return NULL;
}
