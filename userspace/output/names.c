// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes any bytes fit for a format that holds text.
 */
#include "output/names.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/escape.h"

#define SHORT_NAME_MAX 160
#define BRACKETS_KEPT 2
#define OPERATOR "operator"

static char *escape(const char *text, bool keeps_ascii, const char *reserved)
{
	char *escaped;
	size_t size;
	FILE *out = alloc_check(open_memstream(&escaped, &size));

	while (*text) {
		size_t length = 0;
		char *part;

		while (text[length] && !strchr(reserved, text[length]) &&
		       (!keeps_ascii || text[length] & 0x80))
			length++;
		part = alloc_check(strndup(text, length));
		escape_print(out, part);
		free(part);
		text += length;
		if (*text)
			fprintf(out, keeps_ascii ? "%c" : "\\x%02x",
				(unsigned char)*text++);
	}
	fclose(out);
	return alloc_check(escaped);
}

char *names_repair(const char *text)
{
	for (const char *c = text; *c; c++) {
		if (*c & 0x80)
			return escape(text, true, "");
	}
	return alloc_string(text);
}

char *names_escape(const char *text, const char *reserved)
{
	for (const char *c = text; *c; c++) {
		if (*c < ' ' || *c > '~' || *c == '\\' || strchr(reserved, *c))
			return escape(text, false, reserved);
	}
	return alloc_string(text);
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

static char *shorten(const char *symbol)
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

char *names_frame(const struct frame *frame, bool shortens)
{
	char *text;

	if (!frame)
		return alloc_string("unknown stack");
	text = shortens ? shorten(frame->symbol) : alloc_string(frame->symbol);
	if (!frame->inlined)
		alloc_append(&text, "%s+0x%" PRIx64, *text ? "" : "?",
			     frame->offset);
	alloc_append(&text, " [%s%s]%s",
		     *frame->module ? frame->module : "unknown",
		     frame->unloaded ? ", unloaded" : "",
		     frame->inlined ? " (inlined)" : "");
	if (frame->file)
		alloc_append(&text, " %s:%u", frame->file, frame->line);
	return text;
}

/* A merged cache has the name of whichever was created first, so list its other names. */
char *names_cache(const struct profile *profile, const char *cache)
{
	const char *aliases = notes_find(&profile->cache_aliases, cache);

	if (!aliases)
		return alloc_string(cache);
	return alloc_printf(
		"%s (or any of %s: the kernel has merged them into one cache)",
		cache, aliases);
}

char *names_of_notes(const struct notes *notes)
{
	char *text = NULL;

	for (size_t i = 0; i < notes->count; i++)
		alloc_append(&text, "%s%s", i ? ", " : "",
			     notes->items[i].name);
	return text;
}
