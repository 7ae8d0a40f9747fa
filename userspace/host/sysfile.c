// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Small files in /proc and /sys.
 */
#include "host/sysfile.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

struct sysfile_path sysfile_path(const char *format, ...)
{
	struct sysfile_path path;
	va_list args;

	va_start(args, format);
	vsnprintf(path.text, sizeof(path.text), format, args);
	va_end(args);
	return path;
}

struct sysfile sysfile_open(const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return (struct sysfile){ fopen(path, "re") };
}

bool sysfile_next(struct sysfile *file)
{
	if (!file->file)
		return false;
	if (getline(&file->line, &file->size, file->file) > 0) {
		*strchrnul(file->line, '\n') = '\0';
		return true;
	}
	fclose(file->file);
	free(file->line);
	*file = (struct sysfile){};
	return false;
}

bool sysfile_take(const char *line, const char *key, int64_t *number)
{
	int64_t value;
	char *unit;

	/* The first letter rules out most lines, and smaps has millions. */
	if ((*key && *line != *key) || !sysfile_begins(line, key))
		return false;
	line += strlen(key);
	value = strtoll(line, &unit, 10);
	if (unit != line)
		*number = strcmp(unit, " kB") ? value : value * (int64_t)KIB;
	return unit != line;
}

const char *sysfile_read(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = 0;

	if (fd >= 0) {
		length = read(fd, line, size - 1);
		close(fd);
	}
	line[length > 0 ? length : 0] = '\0';
	*strchrnul(line, '\n') = '\0';
	return line;
}

bool sysfile_is(const char *path, const char *wanted)
{
	char line[64];

	return !strcmp(sysfile_read(path, line, sizeof(line)), wanted);
}

uint64_t sysfile_number(const char *path, const char *key, uint64_t otherwise)
{
	struct sysfile file = sysfile_open("%s", path);
	int64_t number = (int64_t)otherwise;

	while (sysfile_next(&file))
		sysfile_take(file.line, key, &number);
	return number;
}

int sysfile_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	ssize_t written;

	if (fd < 0)
		return -1;
	written = write(fd, text, strlen(text));
	close(fd);
	return written < 0 ? -1 : 0;
}

bool sysfile_has_lockdown(const char *mode)
{
	char modes[128];

	return strstr(sysfile_read("/sys/kernel/security/lockdown", modes,
				   sizeof(modes)),
		      mode);
}

/* The file holds "0" or a range, like "0-254". */
unsigned long sysfile_possible_cpus(void)
{
	char line[64];
	const char *dash =
		strrchr(sysfile_read("/sys/devices/system/cpu/possible", line,
				     sizeof(line)),
			'-');

	return dash ? strtoul(dash + 1, NULL, 10) + 1 : 1;
}
