// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Messages on standard error.
 */
#include "base/log.h"

#include <errno.h>
#include <stdarg.h>

#include "base/escape.h"

static enum log_level threshold = LOG_LEVEL_WARNING;
static FILE *log_stream;
static bool quiet;

void log_set_level(enum log_level level)
{
	threshold = level;
}

void log_set_quiet(bool is_quiet)
{
	quiet = is_quiet;
}

void log_set_stream(FILE *stream)
{
	log_stream = stream;
}

void log_message(enum log_level level, const char *format, ...)
{
	static const char *const prefixes[] = {
		[LOG_LEVEL_DEBUG] = "debug: ",
		[LOG_LEVEL_INFO] = "",
		[LOG_LEVEL_WARNING] = "warning: ",
		[LOG_LEVEL_ERROR] = "",
	};
	FILE *out = log_stream ? log_stream : stderr;
	int saved_errno = errno;
	char text[8192];
	va_list args;

	if (quiet)
		level = LOG_LEVEL_DEBUG;
	if (level < threshold)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	fprintf(out, "memalloc: %s", prefixes[level]);
	escape_print(out, text);
	fputc('\n', out);
	fflush(out);
	errno = saved_errno;
}
