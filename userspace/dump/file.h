/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The physical memory that a crash dump holds, whatever its format. Threads may
 * read at once: see memory_thread.
 */
#ifndef DUMP_FILE_H
#define DUMP_FILE_H

#include "inspect/memory.h"

/* Physical addresses that the file has, from @start up to @end. */
struct extent {
	uint64_t start, end;
	/* For ELF, the file offset of @start. */
	uint64_t offset;
};

struct dump_file;

struct dump_format {
	/* How such a file begins. */
	const char *magic;
	/* Sets the extents, and the VMCOREINFO if the file's headers have it. */
	int (*open)(struct dump_file *file);
	/* Within one extent. Calls dump_file_fail() where it fails. */
	bool (*read)(struct dump_file *file, const struct extent *extent,
		     uint64_t physical, void *buffer, size_t size);
	/* Unless NULL, it frees one of the handles. */
	void (*close_handle)(void *handle);
};

extern const struct dump_format dump_elf, dump_compressed;

/* All zeroes is a closed one. */
struct dump_file {
	const char *path;
	int fd;
	uint64_t size;
	const struct dump_format *format;
	/* In order, and without overlaps. */
	struct extent *extents;
	size_t extent_count;
	char *vmcoreinfo;
	/* The reason for the first failed read of data that the file should have; or NULL. */
	char *failure;
	/* Indexed by memory_thread. */
	void *handles[MEMORY_THREADS_MAX];
	struct block_cache *caches[MEMORY_THREADS_MAX];
};

/*
 * Open it in the first of @formats whose magic matches; the last must match any file.
 * Call dump_file_close() after a failure too.
 */
int dump_file_open(struct dump_file *file, const char *path,
		   const struct dump_format *const *formats);
void dump_file_close(struct dump_file *file);

static inline uint64_t dump_file_end(const struct dump_file *file)
{
	return file->extents[file->extent_count - 1].end;
}

/* The first extent that ends after an address; or NULL. */
const struct extent *dump_file_find(const struct dump_file *file,
				    uint64_t physical);

/* Read physical memory. Missing bytes read as zero. Returns how many were found. */
size_t dump_file_read(struct dump_file *file, uint64_t physical, void *buffer,
		      size_t size);

/* Logs the failure of an earlier read, and returns -1, if there was one. */
int dump_file_check(const struct dump_file *file);

/* For the formats: read the file itself, and say what is wrong with it. */
bool dump_file_pread(const struct dump_file *file, uint64_t offset,
		     void *buffer, size_t size);
void dump_file_fail(struct dump_file *file, const char *reason);
int dump_file_refuse_truncated(const struct dump_file *file, uint64_t wanted);
int dump_file_refuse_incomplete(const struct dump_file *file);
int dump_file_refuse_damaged(const struct dump_file *file, const char *what);

#endif /* DUMP_FILE_H */
