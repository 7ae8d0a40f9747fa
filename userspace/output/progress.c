// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One line on standard error that says how far a command is.
 */
#include "output/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <unistd.h>

#define ERASE_LINE "\033[K"

static bool shown;

/* The cursor is left at the start, so that any other output overwrites it. */
void progress_show(const char *format, ...)
{
	va_list args;

	if (!isatty(STDERR_FILENO))
		return;
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputs(ERASE_LINE "\r", stderr);
	fflush(stderr);
	shown = true;
}

void progress_clear(void)
{
	if (!shown)
		return;
	fputs(ERASE_LINE, stderr);
	fflush(stderr);
	shown = false;
}
