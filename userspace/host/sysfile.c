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
#include <sys/utsname.h>
#include <unistd.h>

#include "base/units.h"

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

bool sysfile_take(const struct sysfile *file, const char *key, int64_t *number)
{
	char *unit;

	if ((*key && *file->line != *key) || !sysfile_begins(file->line, key))
		return false;
	*number = strtoll(file->line + strlen(key), &unit, 10);
	if (!strcmp(unit, " kB"))
		*number *= (int64_t)KIB;
	return true;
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
	FILE *file = fopen(path, "re");
	char line[256], *end = NULL;
	size_t length = strlen(key);
	uint64_t number = 0;

	if (!file)
		return otherwise;
	while (!end && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, length))
			number = strtoull(line + length, &end, 10);
	}
	fclose(file);
	return end && end != line + length ? number : otherwise;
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

/* The file holds "0" or a range, like "0-254". */
bool sysfile_has_lockdown(const char *mode)
{
	char modes[128];

	return strstr(sysfile_read("/sys/kernel/security/lockdown", modes,
				   sizeof(modes)),
		      mode);
}

bool sysfile_kernel_is_before(const char *version)
{
	struct utsname host;

	uname(&host);
	return strverscmp(host.release, version) < 0;
}

unsigned long sysfile_possible_cpus(void)
{
	char line[64];
	const char *dash =
		strrchr(sysfile_read("/sys/devices/system/cpu/possible", line,
				     sizeof(line)),
			'-');

	return dash ? strtoul(dash + 1, NULL, 10) + 1 : 1;
}
