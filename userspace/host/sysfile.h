/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Small files in /proc and /sys. Nothing here logs: many are optional.
 */
#ifndef HOST_SYSFILE_H
#define HOST_SYSFILE_H

#include <limits.h>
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

/* Returned by value, so that a call can be another's argument. */
struct sysfile_path {
	char text[PATH_MAX];
};

__printf(1, 2) struct sysfile_path sysfile_path(const char *format, ...);

__printf(1, 2) struct sysfile sysfile_open(const char *format, ...);

/* Read the next line. The file is closed only at its end, so never leave the loop early. */
bool sysfile_next(struct sysfile *file);

static inline bool sysfile_begins(const char *line, const char *start)
{
	return !strncmp(line, start, strlen(start));
}

/* If @line is @key and then a number, store the number. One in kB becomes bytes. */
bool sysfile_take(const char *line, const char *key, int64_t *number);

/* The first line, without its newline; "" if the file cannot be read. */
const char *sysfile_read(const char *path, char *line, size_t size);

bool sysfile_is(const char *path, const char *wanted);

/* The number that sysfile_take() finds in any line of the file; or else @otherwise. */
uint64_t sysfile_number(const char *path, const char *key, uint64_t otherwise);

/* Whether the kernel's lockdown is at @mode, which is given in its brackets. */
bool sysfile_has_lockdown(const char *mode);

/* The CPUs that could ever be online, which per-CPU memory is made for. */
unsigned long sysfile_possible_cpus(void);

/* Returns -1 and sets errno on failure. */
int sysfile_write(const char *path, const char *text);

#endif /* HOST_SYSFILE_H */
