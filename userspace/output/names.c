// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes any bytes fit for a format that holds text.
 */
#include "output/names.h"

#include <string.h>

#include "base/alloc.h"
#include "base/escape.h"

#define SHORT_NAME_MAX 160
#define BRACKETS_KEPT 2
#define OPERATOR "operator"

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

/* The signs in "operator<<" and "operator->" are no brackets. */
static bool follows_operator(const char *symbol, const char *at)
{
	for (int signs = 0; signs < 2 && at > symbol && strchr("<>-=", at[-1]);
	     signs++)
		at--;
	return (size_t)(at - symbol) >= strlen(OPERATOR) &&
	       !strncmp(at - strlen(OPERATOR), OPERATOR, strlen(OPERATOR));
}

/* The name with "..." for whatever lies in more than so many brackets. */
static char *cut_brackets(const char *symbol, int kept)
{
	char *shorter = alloc_zeroed(strlen(symbol) + 1, sizeof("..."));
	char *end = shorter;
	int depth = 0;

	for (const char *c = symbol; *c; c++) {
		bool is_operator = follows_operator(symbol, c);

		if (depth && (*c == ')' || (*c == '>' && !is_operator)))
			depth--;
		if (depth <= kept)
			*end++ = *c;
		if ((*c == '(' || (*c == '<' && !is_operator)) &&
		    depth++ == kept && c[1] != ')')
			end = stpcpy(end, "...");
	}
	return shorter;
}

char *names_shorten(const char *symbol)
{
	char *name = alloc_string(symbol);
	size_t length;

	for (int kept = BRACKETS_KEPT;
	     kept >= 0 && strlen(name) > SHORT_NAME_MAX; kept--) {
		free(name);
		name = cut_brackets(symbol, kept);
	}
	length = strlen(name);
	if (length > SHORT_NAME_MAX)
		memmove(stpcpy(name + SHORT_NAME_MAX / 2 - strlen("..."),
			       "..."),
			name + length - SHORT_NAME_MAX / 2,
			SHORT_NAME_MAX / 2 + 1);
	return name;
}
