// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One line on standard error that says how far a command is.
 */
#include "output/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/escape.h"

#define ERASE_LINE "\033[K"
/* A line that wrapped could not be overwritten. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static bool shown;

/* The cursor is left at the start, so that any other output overwrites it. */
void progress_show(const char *format, ...)
{
	char text[256];
	va_list args;

	if (!isatty(STDERR_FILENO))
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fputs(WRAP_OFF, stderr);
	escape_print(stderr, text);
	fputs(ERASE_LINE WRAP_ON "\r", stderr);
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
