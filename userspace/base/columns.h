/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Describes a structure's members, so that one loop can store or print them all.
 */
#ifndef BASE_COLUMNS_H
#define BASE_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum column_type {
	COLUMN_FLAG,
	COLUMN_INT,
	COLUMN_U32,
	COLUMN_S64,
	COLUMN_U64,
	COLUMN_REAL,
	COLUMN_TEXT,
	COLUMN_CHARS,
};

/* A list of these ends with an empty one. */
struct column {
	const char *name;
	size_t offset;
	enum column_type type;
	/* For an enum: the names of its values, ending with NULL. */
	const char *const *names;
	/* The range that a value read from a file must be in. A max of 0 is no limit. */
	double min, max;
};

/* clang-format off */
#define COLUMN_TYPE(value)						\
	_Generic((value), bool : COLUMN_FLAG, int : COLUMN_INT,		\
		 uint32_t : COLUMN_U32, int64_t : COLUMN_S64,		\
		 uint64_t : COLUMN_U64, double : COLUMN_REAL,		\
		 const char * : COLUMN_TEXT,				\
		 char * : _Generic(&(value), default : COLUMN_TEXT,	\
				   char (*)[sizeof(value)] : COLUMN_CHARS))

#define COLUMN_AS(name, record, member, ...)				\
	{ name, offsetof(struct record, member),			\
	  COLUMN_TYPE(((struct record *)0)->member), __VA_ARGS__ }
#define COLUMN(record, member, ...) COLUMN_AS(#member, record, member, __VA_ARGS__)
/* clang-format on */

/* Whether its value is given by column_text(). */
bool column_is_text(const struct column *column);
const char *column_text(const struct column *column, const void *record);
double column_real(const struct column *column, const void *record);
/* A signed value is sign-extended. */
uint64_t column_number(const struct column *column, const void *record);
void column_set_number(const struct column *column, void *record,
		       uint64_t number);

/* The index of @name in a list that ends with NULL; or else @otherwise. */
int column_find_name(const char *const *names, const char *name, int otherwise);

#endif /* BASE_COLUMNS_H */
