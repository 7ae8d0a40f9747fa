/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Small files in /proc and /sys. Nothing here logs: many are optional.
 */
#ifndef HOST_SYSFILE_H
#define HOST_SYSFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/log.h"

/* A file that is read line by line. One that could not be opened is empty. */
struct sysfile {
	FILE *file;
	/* Without its newline. */
	char *line;
	size_t size;
};

__printf(1, 2) struct sysfile sysfile_open(const char *format, ...);

/* Closes the file at its end, so read on until this gives false. */
bool sysfile_next(struct sysfile *file);

static inline bool sysfile_begins(const char *line, const char *start)
{
	return !strncmp(line, start, strlen(start));
}

/* If the line begins with @key, take the number after that, in bytes if it is in kB. */
bool sysfile_take(const struct sysfile *file, const char *key, int64_t *number);

/* The first line, without its newline; "" if the file cannot be read. */
const char *sysfile_read(const char *path, char *line, size_t size);

bool sysfile_is(const char *path, const char *wanted);

/* The number after @key, in the first line that begins with it; or else @otherwise. */
uint64_t sysfile_number(const char *path, const char *key, uint64_t otherwise);

/* Whether the kernel's lockdown is at @mode, which is given in its brackets. */
bool sysfile_has_lockdown(const char *mode);

bool sysfile_kernel_is_before(const char *version);

/* The CPUs that could ever be online, which per-CPU memory is made for. */
unsigned long sysfile_possible_cpus(void);

/* Returns -1 and sets errno on failure. */
int sysfile_write(const char *path, const char *text);

#endif /* HOST_SYSFILE_H */
