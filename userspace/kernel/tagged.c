// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the module's tagged text. docs/interface.md has the grammar.
 */
#include "kernel/tagged.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <memalloc/abi.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void tagged_init(struct tagged *text, FILE *stream, const char *name,
		 bool needs_end)
{
	*text = (struct tagged){
		.stream = stream,
		.name = name,
		.needs_end = needs_end,
		.tag = "",
	};
}

int tagged_finish(struct tagged *text)
{
	free(text->line);
	text->line = NULL;
	text->tag = "";
	text->field_count = 0;
	return text->failed ? -1 : 0;
}

void tagged_fail(struct tagged *text, const char *format, ...)
{
	char reason[256];
	va_list args;

	if (text->failed)
		return;
	text->failed = true;
	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	log_error("%s, line %" PRIu64 ": %s", text->name, text->line_number,
		  reason);
}

static bool unescape(char *value)
{
	char *out = strchr(value, '\\');
	const char *in = out;

	if (!out)
		return true;
	while (*in) {
		if (*in != '\\') {
			*out++ = *in++;
			continue;
		}
		if (in[1] != 'x' || !isxdigit((unsigned char)in[2]) ||
		    !isxdigit((unsigned char)in[3]))
			return false;
		*out++ = (char)strtoul((char[]){ in[2], in[3], 0 }, NULL, 16);
		in += 4;
	}
	*out = '\0';
	return true;
}

static void split_record(struct tagged *text)
{
	char *rest = text->line, *key;

	text->tag = strsep(&rest, " ");
	text->field_count = 0;
	while ((key = strsep(&rest, " ")) && !text->failed) {
		char *value = strchr(key, '=');

		if (!value) {
			tagged_fail(text, "'%s' is not key=value", key);
			return;
		}
		*value++ = '\0';
		if (!unescape(value))
			tagged_fail(text, "%s has a broken escape", key);
		else if (text->field_count == TAGGED_FIELDS_MAX)
			tagged_fail(text, "there are too many fields");
		else
			text->fields[text->field_count++] =
				(struct tagged_field){ key, value };
	}
}

static void check_abi(struct tagged *text)
{
	const char *abi = tagged_text(text, "abi");
	char *end;

	if (!abi)
		tagged_fail(text, "the first record gives no abi");
	else if (strtoul(abi, &end, 10) != MEMALLOC_ABI_MAJOR || *end != '.')
		tagged_fail(
			text,
			"the module has interface %s and this reader %d.%d; install both from one release",
			abi, MEMALLOC_ABI_MAJOR, MEMALLOC_ABI_MINOR);
}

static bool read_line(struct tagged *text)
{
	ssize_t length = getline(&text->line, &text->line_size, text->stream);

	text->line_number++;
	if (length > 0 && text->line[length - 1] == '\n') {
		text->line[length - 1] = '\0';
		return true;
	}
	if (length < 0 && !feof(text->stream))
		tagged_fail(text, "%s", strerror(errno));
	else if (length > 0 || text->needs_end)
		tagged_fail(text, "the text is cut off");
	return false;
}

bool tagged_next(struct tagged *text)
{
	if (text->failed || !read_line(text))
		return false;
	split_record(text);
	if (text->line_number == 1)
		check_abi(text);
	if (!tagged_is(text, "end"))
		return !text->failed;

	if (tagged_u64(text, "rows") != text->line_number - 1)
		tagged_fail(text, "rows are missing");
	return false;
}

bool tagged_is(const struct tagged *text, const char *tag)
{
	return !strcmp(text->tag, tag);
}

const char *tagged_text(const struct tagged *text, const char *key)
{
	for (size_t i = 0; i < text->field_count; i++) {
		const struct tagged_field *field = &text->fields[i];

		if (*field->key == *key && !strcmp(field->key, key))
			return field->value;
	}
	return NULL;
}

static uint64_t parse_number(struct tagged *text, const char *key,
			     const char *digits, uint64_t max)
{
	uint64_t number;
	char *end;

	if (!digits)
		return 0;
	errno = 0;
	number = strtoull(digits, &end, strncmp(digits, "0x", 2) ? 10 : 16);
	if (isdigit((unsigned char)*digits) && !*end && !errno && number <= max)
		return number;
	tagged_fail(text, "%s is not a number in range", key);
	return 0;
}

uint64_t tagged_u64(struct tagged *text, const char *key)
{
	return parse_number(text, key, tagged_text(text, key), UINT64_MAX);
}

uint32_t tagged_u32(struct tagged *text, const char *key)
{
	return parse_number(text, key, tagged_text(text, key), UINT32_MAX);
}

int64_t tagged_s64(struct tagged *text, const char *key)
{
	const char *value = tagged_text(text, key);

	if (value && *value == '-')
		return -(int64_t)parse_number(text, key, value + 1, INT64_MAX);
	return (int64_t)parse_number(text, key, value, INT64_MAX);
}

void tagged_write_field(FILE *out, const char *key, const char *value)
{
	fprintf(out, " %s=", key);
	for (; *value; value++) {
		unsigned char byte = *value;

		if (byte < '!' || byte > '~' || byte == '\\')
			fprintf(out, "\\x%02x", byte);
		else
			fputc(byte, out);
	}
}
