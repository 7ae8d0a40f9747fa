// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the formats of a dump share. The file is never mapped, since its pages
 * would count as the reader's own. Small reads go through a cache for each thread.
 */
#include "dump/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/sorted.h"

#define BLOCK_BYTES 4096
#define MAGIC_BYTES 16
#define CACHE_BITS 6

struct block_cache {
	/* Each block is keyed by its end address, so that 0 means empty. */
	uint64_t ends[1 << CACHE_BITS];
	char blocks[1 << CACHE_BITS][BLOCK_BYTES];
};

bool dump_file_pread(const struct dump_file *file, uint64_t offset,
		     void *buffer, size_t size)
{
	return pread(file->fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

int dump_file_refuse_truncated(const struct dump_file *file, uint64_t wanted)
{
	return log_error("%s is truncated: it has %" PRIu64
			 " bytes of at least %" PRIu64 "; get a whole copy",
			 file->path, file->size, wanted);
}

int dump_file_refuse_incomplete(const struct dump_file *file)
{
	return log_error(
		"%s is truncated: makedumpfile marked it incomplete, as when the disk fills up",
		file->path);
}

/* If a read has failed, report that instead: it is the likely cause of the bad data. */
int dump_file_refuse_damaged(const struct dump_file *file, const char *what)
{
	return log_error("%s is damaged: %s", file->path,
			 file->failure ?: what);
}

void dump_file_fail(struct dump_file *file, const char *reason)
{
	char *copy = alloc_string(reason), *none = NULL;

	if (!__atomic_compare_exchange_n(&file->failure, &none, copy, false,
					 __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		free(copy);
}

int dump_file_check(const struct dump_file *file)
{
	return file->failure ? dump_file_refuse_damaged(file, NULL) : 0;
}

int dump_file_open(struct dump_file *file, const char *path,
		   const struct dump_format *const *formats)
{
	char magic[MAGIC_BYTES] = "";
	struct stat status;

	file->path = path;
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (file->fd < 0 || fstat(file->fd, &status))
		return log_error("cannot read %s: %m", path);
	if (!S_ISREG(status.st_mode))
		return log_error(
			"%s is not a regular file; name the dump itself, which is often called vmcore",
			path);
	file->size = status.st_size;
	dump_file_pread(file, 0, magic, sizeof(magic));
	while (memcmp(magic, (*formats)->magic, strlen((*formats)->magic)) != 0)
		formats++;
	file->format = *formats;
	if (file->format->open(file))
		return -1;
	if (!file->extent_count)
		return dump_file_refuse_damaged(file, "it holds no memory");
	return 0;
}

void dump_file_close(struct dump_file *file)
{
	for (int i = 0; i < MEMORY_THREADS_MAX; i++) {
		if (file->handles[i])
			file->format->close_handle(file->handles[i]);
		free(file->caches[i]);
	}
	if (file->path && file->fd >= 0)
		close(file->fd);
	free(file->extents);
	free(file->vmcoreinfo);
	free(file->failure);
	*file = (struct dump_file){};
}

const struct extent *dump_file_find(const struct dump_file *file,
				    uint64_t physical)
{
	size_t i =
		SORTED_LOWER_BOUND(file->extents, file->extent_count, physical);

	if (i && file->extents[i - 1].end > physical)
		i--;
	return i < file->extent_count ? &file->extents[i] : NULL;
}

static size_t read_extents(struct dump_file *file, uint64_t physical,
			   char *buffer, size_t size)
{
	size_t found = 0;

	for (size_t done = 0, part; done < size; done += part) {
		uint64_t at = physical + done;
		const struct extent *extent = dump_file_find(file, at);
		bool is_inside = extent && extent->start <= at;

		part = size - done;
		if (extent)
			part = MIN(part,
				   (is_inside ? extent->end : extent->start) -
					   at);
		if (is_inside &&
		    file->format->read(file, extent, at, buffer + done, part))
			found += part;
		else
			memset(buffer + done, 0, part);
	}
	return found;
}

/* NULL unless the file has all of the block. */
static const char *get_block(struct dump_file *file, uint64_t start)
{
	struct block_cache *cache = file->caches[memory_thread];
	size_t slot = start * GOLDEN_RATIO >> (64 - CACHE_BITS);

	if (!cache) {
		cache = alloc_zeroed(1, sizeof(*cache));
		file->caches[memory_thread] = cache;
	}
	if (cache->ends[slot] != start + BLOCK_BYTES) {
		cache->ends[slot] = 0;
		if (read_extents(file, start, cache->blocks[slot],
				 BLOCK_BYTES) != BLOCK_BYTES)
			return NULL;
		cache->ends[slot] = start + BLOCK_BYTES;
	}
	return cache->blocks[slot];
}

size_t dump_file_read(struct dump_file *file, uint64_t physical, void *buffer,
		      size_t size)
{
	uint64_t offset = physical % BLOCK_BYTES;
	const char *block = offset + size <= BLOCK_BYTES && size < BLOCK_BYTES ?
				    get_block(file, physical - offset) :
				    NULL;

	if (!block)
		return read_extents(file, physical, buffer, size);
	memcpy(buffer, block + offset, size);
	return size;
}
