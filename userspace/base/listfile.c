// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a list that a user has written. It allows a byte order mark and CRLF, as some
 * editors write them.
 */
#include "base/listfile.h"

#include <ctype.h>
#include <string.h>

#include "base/log.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LINE_MAX_BYTES 4096

static char *trim(char *line)
{
	char *end = strchr(line, '\0');

	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	while (end > line && isspace((unsigned char)end[-1]))
		*--end = '\0';
	return line + strspn(line, " \t");
}

int listfile_read(FILE *file, const char *name, const char *expected,
		  bool (*add)(void *context, char *line), void *context)
{
	char buffer[LINE_MAX_BYTES], copy[LINE_MAX_BYTES];

	for (size_t number = 1; fgets(buffer, sizeof(buffer), file); number++) {
		const char *line;

		if (!strchr(buffer, '\n') && !feof(file))
			return log_error(
				"%s:%zu: the line is over %d bytes, or is not text in UTF-8",
				name, number, LINE_MAX_BYTES - 2);
		line = trim(buffer);
		if (strchr(line, '\r'))
			return log_error(
				"%s:%zu: lines must end in LF or CR LF, not in CR alone",
				name, number);
		memcpy(copy, line, strlen(line) + 1);
		if (*line && *line != '#' && !add(context, copy))
			return log_error("%s:%zu: expected %s, not '%s'", name,
					 number, expected, line);
	}
	return ferror(file) ? log_error("cannot read %s: %m", name) : 0;
}
