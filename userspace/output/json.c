// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds and prints JSON values with json-c.
 */
#include "output/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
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

struct json_object *json_new_object(void)
{
	return alloc_check(json_object_new_object());
}

struct json_object *json_new_array(void)
{
	return alloc_check(json_object_new_array());
}

void json_set(struct json_object *object, const char *key,
	      struct json_object *value)
{
	char *repaired = names_repair(key);

	if (json_object_object_add(object, repaired, value))
		alloc_check(NULL);
	free(repaired);
}

void json_append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, value))
		alloc_check(NULL);
}

void json_set_text(struct json_object *object, const char *key,
		   const char *text)
{
	if (text)
		json_set(object, key, json_text(text));
}

void json_set_number(struct json_object *object, const char *key,
		     uint64_t number)
{
	json_set(object, key, json_number(number));
}

void json_set_signed(struct json_object *object, const char *key,
		     int64_t number)
{
	json_set(object, key, alloc_check(json_object_new_int64(number)));
}

void json_set_real(struct json_object *object, const char *key, double number)
{
	char *text = alloc_printf("%.3f", number);

	/* JSON has no word for infinity. */
	json_set(object, key,
		 isfinite(number) ?
			 alloc_check(json_object_new_double_s(number, text)) :
			 NULL);
	free(text);
}

void json_set_flag(struct json_object *object, const char *key, bool flag)
{
	json_set(object, key, alloc_check(json_object_new_boolean(flag)));
}

void json_set_hex(struct json_object *object, const char *key, uint64_t number)
{
	char text[17];

	snprintf(text, sizeof(text), "%016" PRIx64, number);
	json_set_text(object, key, text);
}

struct json_object *json_set_object(struct json_object *object, const char *key)
{
	struct json_object *value = json_new_object();

	json_set(object, key, value);
	return value;
}

struct json_object *json_set_array(struct json_object *object, const char *key)
{
	struct json_object *value = json_new_array();

	json_set(object, key, value);
	return value;
}

struct json_object *json_append_object(struct json_object *array)
{
	struct json_object *value = json_new_object();

	json_append(array, value);
	return value;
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

void json_stream_begin(struct json_stream *stream, FILE *out,
		       struct json_object *head)
{
	*stream = (struct json_stream){ .out = out };
	print_value(out, head, JSON_C_TO_STRING_PLAIN, strlen("}"));
}

void json_stream_array(struct json_stream *stream, const char *key)
{
	fprintf(stream->out, "%s,\n\"%s\":[", stream->in_array ? "]" : "", key);
	stream->in_array = true;
	stream->has_elements = false;
}

void json_stream_next(struct json_stream *stream)
{
	fputs(stream->has_elements ? ",\n" : "\n", stream->out);
	stream->has_elements = true;
}

void json_stream_add(struct json_stream *stream, struct json_object *element)
{
	json_stream_next(stream);
	print_value(stream->out, element, JSON_C_TO_STRING_PLAIN, 0);
}

void json_stream_end(struct json_stream *stream)
{
	fputs(stream->in_array ? "]}\n" : "}\n", stream->out);
}
