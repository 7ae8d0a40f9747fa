/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every JSON output needs on top of json-c.
 *
 * The text is always valid UTF-8 and holds no "<", so it can stand in a page.
 */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <json.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/columns.h"
#include "base/map.h"

/* Bytes that are not UTF-8 become \xNN. NULL gives NULL. */
struct json_object *json_text(const char *text);
struct json_object *json_number(uint64_t number);
/* Rounded to three decimals. */
struct json_object *json_real(double number);
/* As 16 hexadecimal digits, since many parsers round above 2^53. */
struct json_object *json_hex(uint64_t number);
struct json_object *json_column(const struct column *column,
				const void *record);

/* clang-format off */
#define json_new_object() ((struct json_object *)alloc_check(json_object_new_object()))
#define json_new_array() ((struct json_object *)alloc_check(json_object_new_array()))
#define json_of(value)								\
	_Generic(value, bool : json_flag, int : json_signed, int64_t : json_signed, \
		 char * : json_text, const char * : json_text, double : json_real, \
		 struct json_object * : json_same, default : json_number)(value)
/* clang-format on */

/* Each takes any of those types, and returns the value. A NULL one is left out. */
#define json_set(object, key, value) json_put(object, key, json_of(value))
#define json_append(array, value) json_put(array, NULL, json_of(value))

struct json_object *json_flag(bool flag);
struct json_object *json_signed(int64_t number);
struct json_object *json_same(struct json_object *value);
struct json_object *json_put(struct json_object *holder, const char *key,
			     struct json_object *value);

/* An object with a member for each column. */
#define json_record(record, ...) \
	json_columns(record, (const struct column[]){ __VA_ARGS__, {} })
struct json_object *json_columns(const void *record,
				 const struct column *columns);

/* An element for each line that is not empty. NULL gives NULL. */
struct json_object *json_lines(const char *text);

/* An object that begins with the name of its format, and version 1. */
struct json_object *json_document(const char *format);

/* Print a document and a newline, and release it. Returns -1 on ferror(). */
int json_print(FILE *out, struct json_object *root);

/* Print a document that came from elsewhere, as json_print() would. */
int json_reprint(FILE *out, const char *text);

/*
 * A document with arrays too long to build in memory: the members of @head,
 * which may not be empty, then each array, with an element on each line.
 */
struct json_stream {
	FILE *out;
	bool in_array;
	bool has_elements;
	/* For json_stream_shared(): from a record's address to its text. */
	struct map text_map;
	char **texts;
	size_t text_count;
};

struct json_stream json_stream_begin(FILE *out, struct json_object *head);
void json_stream_array(struct json_stream *stream, const char *key);
/* With NULL, it starts an element that the caller prints. */
void json_stream_add(struct json_stream *stream, struct json_object *element);
/* The value of @describe(@record), which is built and formatted only once in a stream. */
struct json_object *
json_stream_shared(struct json_stream *stream, const void *record,
		   struct json_object *(*describe)(const void *record));
void json_stream_end(struct json_stream *stream);

#endif /* OUTPUT_JSON_H */
