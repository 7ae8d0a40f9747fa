// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes any bytes fit for a format that holds text.
 */
#include "output/names.h"

#include <string.h>

#include "base/alloc.h"
#include "base/escape.h"

static void escape_part(FILE *out, const char *text, size_t length)
{
	char *part = alloc_check(strndup(text, length));

	escape_print(out, part);
	free(part);
}

static size_t run_length(const char *text, bool ascii)
{
	size_t length = 0;

	while (text[length] && !(text[length] & 0x80) == ascii)
		length++;
	return length;
}

char *names_repair(const char *text)
{
	char *repaired;
	size_t size;
	FILE *out;

	if (!text[run_length(text, true)])
		return alloc_string(text);
	out = alloc_check(open_memstream(&repaired, &size));
	while (*text) {
		size_t length = run_length(text, true);

		fwrite(text, 1, length, out);
		text += length;
		length = run_length(text, false);
		escape_part(out, text, length);
		text += length;
	}
	fclose(out);
	return alloc_check(repaired);
}

char *names_escape(const char *text, const char *reserved)
{
	char *escaped;
	size_t size;
	FILE *out = alloc_check(open_memstream(&escaped, &size));

	while (*text) {
		size_t length = strcspn(text, reserved);

		escape_part(out, text, length);
		text += length;
		if (*text)
			fprintf(out, "\\x%02x", (unsigned char)*text++);
	}
	fclose(out);
	return alloc_check(escaped);
}

char *names_function(const struct frame *frame)
{
	if (*frame->symbol)
		return alloc_string(frame->symbol);
	return alloc_printf("[%s]", *frame->module ? frame->module : "unknown");
}
