/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every JSON output needs on top of json-c.
 *
 * The text is always valid UTF-8 and holds no "<", so it can stand in a page.
 */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Bytes that are not UTF-8 become \xNN. NULL gives null. */
struct json_object *json_text(const char *text);
struct json_object *json_number(uint64_t number);
struct json_object *json_new_object(void);
struct json_object *json_new_array(void);

/* Each takes over the value. */
void json_set(struct json_object *object, const char *key,
	      struct json_object *value);
void json_append(struct json_object *array, struct json_object *value);

/* A NULL text is left out. */
void json_set_text(struct json_object *object, const char *key,
		   const char *text);
void json_set_number(struct json_object *object, const char *key,
		     uint64_t number);
void json_set_signed(struct json_object *object, const char *key,
		     int64_t number);
/* Rounded to three decimals. */
void json_set_real(struct json_object *object, const char *key, double number);
void json_set_flag(struct json_object *object, const char *key, bool flag);
/* As 16 hexadecimal digits, since many parsers round above 2^53. */
void json_set_hex(struct json_object *object, const char *key, uint64_t number);

/* These add an empty value, and return it. */
struct json_object *json_set_object(struct json_object *object,
				    const char *key);
struct json_object *json_set_array(struct json_object *object, const char *key);
struct json_object *json_append_object(struct json_object *array);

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
};

void json_stream_begin(struct json_stream *stream, FILE *out,
		       struct json_object *head);
void json_stream_array(struct json_stream *stream, const char *key);
void json_stream_add(struct json_stream *stream, struct json_object *element);
/* Start an element that the caller prints. */
void json_stream_next(struct json_stream *stream);
void json_stream_end(struct json_stream *stream);

#endif /* OUTPUT_JSON_H */
