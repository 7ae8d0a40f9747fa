// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lines that every report for people is made of, with users' text escaped.
 */
#include <stdarg.h>
#include <string.h>

#include "base/escape.h"
#include "output/text.h"

#define LABEL_WIDTH 20
#define RULE_WIDTH 65

void text_rule(FILE *out, const char *piece, int width)
{
	while (width--)
		fputs(piece, out);
	fputc('\n', out);
}

static __printf(2, 0) void print_line(FILE *out, const char *format,
				      va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	escape_print(out, alloc_check(text));
	fputc('\n', out);
	free(text);
}

void text_line(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(out, format, args);
	va_end(args);
}

void text_field(FILE *out, const char *label, const char *format, ...)
{
	va_list args;

	fprintf(out, "%-*s", LABEL_WIDTH, label);
	va_start(args, format);
	print_line(out, format, args);
	va_end(args);
}

void text_stored(FILE *out, const char *text, const char *kept)
{
	while (*text) {
		size_t length = strcspn(text, kept);
		char *part = alloc_check(strndup(text, length));

		escape_print(out, part);
		free(part);
		text += length;
		if (*text)
			fputc(*text++, out);
	}
}

void text_title(FILE *out, size_t rank, const char *noun)
{
	fprintf(out, "Top %zu %s\n", rank, noun);
	text_rule(out, "─", RULE_WIDTH);
}
