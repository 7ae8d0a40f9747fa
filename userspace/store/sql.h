/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SQLite with errors that stick, as a stream's do. The first one is logged,
 * later calls do nothing, and the caller tests database->failed once.
 */
#ifndef STORE_SQL_H
#define STORE_SQL_H

#include <sqlite3.h>

#include "base/columns.h"

struct database {
	sqlite3 *handle;
	/* The file as the user knows it, for messages. */
	const char *name;
	bool writing;
	bool failed;
};

/*
 * Parameters are put, and columns got, from left to right. One without a
 * database stores nothing: it only hashes what is put.
 */
struct statement {
	struct database *database;
	sqlite3_stmt *handle;
	int column;
	uint64_t hash;
	/* Unless 0, how many parameters it has; and the number that each is bound to. */
	int parameters;
	uint64_t *bound;
	/* Of all the texts that it has got. */
	uint64_t text_bytes;
};

/* Its key is two numbers, which stand before its columns. */
struct table {
	const char *name, *parent, *key;
	const struct column *columns;
	/* The definitions of further columns, which its users put and get; or NULL. */
	const char *more;
};

/* Any path is a file's name here, never a URI. @options is "" or "key=value". */
int sql_open(struct database *database, const char *path, int flags,
	     const char *options);

/* Also ends the statements that are left. */
void sql_close(struct database *database);

/* Fail with SQLite's last error, or because of what the file holds. */
void sql_fail(struct database *database);
void sql_damaged(struct database *database, const char *reason);

void sql_exec(struct database *database, const char *text);
struct statement sql_prepare(struct database *database, const char *text);
bool sql_has_table(struct database *database, const char *name);
void sql_finish(struct statement *statement);

void sql_put_number(struct statement *statement, uint64_t number);
/* The text, which may be NULL, must last until the statement has run. */
void sql_put_text(struct statement *statement, const char *text);

/* Step to the next row. After the last, the statement can be used again. */
bool sql_next(struct statement *statement);

/* A value above @max fails the database and gives 0. */
uint64_t sql_get_number(struct statement *statement, uint64_t max);
/* NULL, or text that lasts until the next row. */
const char *sql_get_text(struct statement *statement);

/* Create a table, and prepare to write its rows. */
struct statement sql_create(struct database *database,
			    const struct table *table);
/* Prepare to write so many rows at once, which a table without "more" allows. */
struct statement sql_prepare_rows(struct database *database,
				  const struct table *table, size_t rows);
void sql_put(struct statement *statement, const struct column *column,
	     const void *record);
/* It runs the statement once that has all its rows. */
void sql_put_row(struct statement *statement, const struct table *table,
		 uint64_t parent, uint64_t key, const void *record);

/* A name that is not known leaves its member as it is. */
void sql_get(struct statement *statement, const struct column *column,
	     void *record);
/* Members whose columns an earlier release did not write are left as they are. */
void sql_get_row(struct statement *statement, const struct table *table,
		 void *record);

#endif /* STORE_SQL_H */
