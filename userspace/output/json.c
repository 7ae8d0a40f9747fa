// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds and prints JSON values with json-c.
 */
#include "output/json.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/names.h"

struct json_object *json_text(const char *text)
{
	struct json_object *value;
	char *repaired;

	if (!text)
		return NULL;
	repaired = names_repair(text);
	value = alloc_check(json_object_new_string(repaired));
	free(repaired);
	return value;
}

struct json_object *json_number(uint64_t number)
{
	char digits[24];

	if (number <= INT64_MAX)
		return alloc_check(json_object_new_int64((int64_t)number));
	/* json-c 0.13 has no unsigned numbers, but prints the digits that it gets. */
	snprintf(digits, sizeof(digits), "%" PRIu64, number);
	return alloc_check(json_object_new_double_s((double)number, digits));
}

struct json_object *json_signed(int64_t number)
{
	return alloc_check(json_object_new_int64(number));
}

struct json_object *json_real(double number)
{
	char text[DBL_MAX_10_EXP + 8];

	snprintf(text, sizeof(text), "%.3f", number);
	/* JSON has no word for infinity. */
	return isfinite(number) ?
		       alloc_check(json_object_new_double_s(number, text)) :
		       NULL;
}

struct json_object *json_flag(bool flag)
{
	return alloc_check(json_object_new_boolean(flag));
}

struct json_object *json_hex(uint64_t number)
{
	char text[17];

	snprintf(text, sizeof(text), "%016" PRIx64, number);
	return json_text(text);
}

struct json_object *json_same(struct json_object *value)
{
	return value;
}

struct json_object *json_put(struct json_object *holder, const char *key,
			     struct json_object *value)
{
	char *repaired = key ? names_repair(key) : NULL;

	if (value && (key ? json_object_object_add(holder, repaired, value) :
			    json_object_array_add(holder, value)))
		alloc_check(NULL);
	free(repaired);
	return value;
}

struct json_object *json_column(const struct column *column, const void *record)
{
	if (column_is_text(column))
		return json_text(column_text(column, record));
	if (column->type == COLUMN_REAL)
		return json_real(column_real(column, record));
	if (column->type == COLUMN_FLAG)
		return json_flag(column_number(column, record));
	if (column->type == COLUMN_U64)
		return json_number(column_number(column, record));
	return json_signed((int64_t)column_number(column, record));
}

struct json_object *json_columns(const void *record,
				 const struct column *columns)
{
	struct json_object *object = json_new_object();

	for (; columns->name; columns++)
		json_put(object, columns->name, json_column(columns, record));
	return object;
}

struct json_object *json_lines(const char *text)
{
	struct json_object *array = text ? json_new_array() : NULL;
	char *copy = alloc_string(text ?: ""), *rest = copy, *line;

	while ((line = strsep(&rest, "\n"))) {
		if (*line)
			json_append(array, line);
	}
	free(copy);
	return array;
}

struct json_object *json_document(const char *format)
{
	struct json_object *root = json_new_object();

	json_set(root, "format", format);
	json_set(root, "version", 1);
	return root;
}

/* Print all but the last @drop characters of a value, and release it. */
static void print_value(FILE *out, struct json_object *value, int flags,
			size_t drop)
{
	size_t length;
	const char *text = json_object_to_json_string_length(
		value, flags | JSON_C_TO_STRING_NOSLASHESCAPE, &length);
	const char *end, *angle;

	alloc_check((void *)text);
	end = text + length - drop;
	while ((angle = memchr(text, '<', end - text))) {
		fwrite(text, 1, angle - text, out);
		fputs("\\u003c", out);
		text = angle + 1;
	}
	fwrite(text, 1, end - text, out);
	json_object_put(value);
}

int json_print(FILE *out, struct json_object *root)
{
	print_value(out, root,
		    JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED, 0);
	fputc('\n', out);
	return ferror(out) ? -1 : 0;
}

int json_reprint(FILE *out, const char *text)
{
	struct json_object *root;

	errno = 0;
	root = json_tokener_parse(text);
	if (errno == ENOMEM)
		alloc_check(root);
	return root ? json_print(out, root) :
		      log_error("the recording's JSON is damaged");
}

struct json_stream json_stream_begin(FILE *out, struct json_object *head)
{
	print_value(out, head, JSON_C_TO_STRING_PLAIN, strlen("}"));
	return (struct json_stream){ .out = out };
}

void json_stream_array(struct json_stream *stream, const char *key)
{
	fprintf(stream->out, "%s,\n\"%s\":[", stream->in_array ? "]" : "", key);
	stream->in_array = true;
	stream->has_elements = false;
}

void json_stream_add(struct json_stream *stream, struct json_object *element)
{
	fputs(stream->has_elements ? ",\n" : "\n", stream->out);
	stream->has_elements = true;
	if (element)
		print_value(stream->out, element, JSON_C_TO_STRING_PLAIN, 0);
}

struct json_object *
json_stream_shared(struct json_stream *stream, const void *record,
		   struct json_object *(*describe)(const void *record))
{
	uint32_t i = map_get(&stream->text_map, (uintptr_t)record);

	if (i == MAP_NONE) {
		struct json_object *value = describe(record);
		const char *text = json_object_to_json_string_ext(
			value, JSON_C_TO_STRING_NOSLASHESCAPE);

		i = stream->text_count;
		map_set(&stream->text_map, (uintptr_t)record, i);
		*ARRAY_APPEND(stream->texts, stream->text_count) =
			alloc_string(alloc_check((void *)text));
		json_object_put(value);
	}
	/* json-c prints such a number as the text that it was given. */
	return alloc_check(json_object_new_double_s(0, stream->texts[i]));
}

void json_stream_end(struct json_stream *stream)
{
	while (stream->text_count)
		free(stream->texts[--stream->text_count]);
	free(stream->texts);
	map_clear(&stream->text_map);
	fputs(stream->in_array ? "]}\n" : "}\n", stream->out);
}
