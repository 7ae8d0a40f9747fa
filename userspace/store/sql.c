// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs SQLite's statements and words its errors.
 */
#include "store/sql.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/mapped.h"

static char *uri_of(const char *path, const char *options)
{
	char *uri = alloc_string(*path == '/' ? "file://" : "file:./");

	for (const unsigned char *c = (const void *)path; *c; c++)
		alloc_append(&uri, isalnum(*c) || *c == '/' ? "%c" : "%%%02x",
			     *c);
	alloc_append(&uri, "?%s", options);
	return uri;
}

int sql_open(struct database *database, const char *path, int flags,
	     const char *options)
{
	char *uri = uri_of(path, options);

	/* If someone has given it a write-ahead log, SQLite maps NAME-shm. */
	mapped_guard();
	flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
	if (sqlite3_open_v2(uri, &database->handle, flags, NULL))
		sql_fail(database);
	free(uri);
	return database->failed ? -1 : 0;
}

void sql_close(struct database *database)
{
	sqlite3_stmt *statement;

	if (!database->handle)
		return;
	while ((statement = sqlite3_next_stmt(database->handle, NULL)))
		sqlite3_finalize(statement);
	sqlite3_close(database->handle);
	database->handle = NULL;
}

void sql_damaged(struct database *database, const char *reason)
{
	if (!database->failed)
		log_error("%s is damaged (%s); get a new copy", database->name,
			  reason);
	database->failed = true;
}

void sql_fail(struct database *database)
{
	const char *reason = sqlite3_errmsg(database->handle);
	int code = sqlite3_errcode(database->handle);
	int err = sqlite3_system_errno(database->handle);

	if (database->failed)
		return;
	if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && err)
		reason = strerror(err);

	if (code == SQLITE_NOMEM)
		log_error("out of memory");
	else if (database->writing)
		log_error("cannot write %s: %s", database->name,
			  code == SQLITE_FULL ? "the disk is full" : reason);
	else if (code == SQLITE_BUSY)
		log_error("%s is locked by another program; try again",
			  database->name);
	else if (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
		log_error("cannot read %s: %s", database->name, reason);
	else
		sql_damaged(database, reason);
	database->failed = true;
}

void sql_exec(struct database *database, const char *text)
{
	if (!database->failed &&
	    sqlite3_exec(database->handle, text, NULL, NULL, NULL))
		sql_fail(database);
}

struct statement sql_prepare(struct database *database, const char *text)
{
	struct statement statement = { .database = database };

	if (!database->failed && sqlite3_prepare_v2(database->handle, text, -1,
						    &statement.handle, NULL))
		sql_fail(database);
	return statement;
}

void sql_finish(struct statement *statement)
{
	sqlite3_finalize(statement->handle);
	statement->handle = NULL;
	free(statement->bound);
	statement->bound = NULL;
}

bool sql_has_table(struct database *database, const char *name)
{
	struct statement select = sql_prepare(
		database, "SELECT 1 FROM sqlite_master WHERE name = ?");
	bool found;

	sql_put_text(&select, name);
	found = sql_next(&select);
	sql_finish(&select);
	return found;
}

/* A binding lasts from one run to the next, and most columns are 0 in every row. */
static bool is_bound(struct statement *statement, uint64_t bits)
{
	uint64_t *bound = statement->bound;

	if (!bound)
		return false;
	if (bound[statement->column] != bits) {
		bound[statement->column] = bits;
		return false;
	}
	statement->column++;
	return true;
}

void sql_put_number(struct statement *statement, uint64_t number)
{
	if (!statement->database)
		statement->hash = hash_number(statement->hash, number);
	else if (!statement->database->failed && !is_bound(statement, number) &&
		 sqlite3_bind_int64(statement->handle, ++statement->column,
				    (int64_t)number))
		sql_fail(statement->database);
}

static void put_real(struct statement *statement, double number)
{
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	if (!statement->database)
		statement->hash = hash_number(statement->hash, bits);
	else if (!statement->database->failed && !is_bound(statement, bits) &&
		 sqlite3_bind_double(statement->handle, ++statement->column,
				     number))
		sql_fail(statement->database);
}

void sql_put_text(struct statement *statement, const char *text)
{
	if (!statement->database)
		statement->hash = hash_text(statement->hash, text);
	else if (!statement->database->failed &&
		 sqlite3_bind_text(statement->handle, ++statement->column, text,
				   -1, SQLITE_STATIC))
		sql_fail(statement->database);
}

bool sql_next(struct statement *statement)
{
	int result;

	statement->column = 0;
	if (!statement->database || statement->database->failed)
		return false;
	result = sqlite3_step(statement->handle);
	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		sql_fail(statement->database);
	sqlite3_reset(statement->handle);
	return false;
}

static void bad_value(struct statement *statement)
{
	const char *column =
		sqlite3_column_name(statement->handle, statement->column - 1);
	char *reason = alloc_printf("a bad value for %s", column);

	sql_damaged(statement->database, reason);
	free(reason);
}

uint64_t sql_get_number(struct statement *statement, uint64_t max)
{
	sqlite3_value *value =
		sqlite3_column_value(statement->handle, statement->column++);

	if (sqlite3_value_type(value) == SQLITE_INTEGER) {
		uint64_t number = sqlite3_value_int64(value);

		if (number <= max)
			return number;
	}
	bad_value(statement);
	return 0;
}

const char *sql_get_text(struct statement *statement)
{
	int column = statement->column++;
	bool is_null = sqlite3_column_type(statement->handle, column) ==
		       SQLITE_NULL;
	const void *text = sqlite3_column_text(statement->handle, column);

	/* A conversion that found no memory gives NULL too. */
	if (!text && !is_null &&
	    sqlite3_errcode(statement->database->handle) == SQLITE_NOMEM)
		sql_fail(statement->database);
	statement->text_bytes += text ? strlen(text) : 0;
	return text;
}

struct statement sql_create(struct database *database,
			    const struct table *table)
{
	char *create = alloc_printf("CREATE TABLE %s (%s INT, %s INT, ",
				    table->name, table->parent, table->key);
	char *insert = alloc_printf("REPLACE INTO %s VALUES (?", table->name);
	struct statement statement;

	for (const struct column *column = table->columns; column->name;
	     column++)
		alloc_append(&create, "%s %s, ", column->name,
			     column_is_text(column)	 ? "TEXT" :
			     column->type == COLUMN_REAL ? "REAL" :
							   "INT");
	alloc_append(&create, "%s", table->more ?: "");
	for (char *c = strchr(create, ','); (c = strchr(c + 1, ','));)
		alloc_append(&insert, ",?");
	alloc_append(&create, "PRIMARY KEY (%s, %s)) WITHOUT ROWID",
		     table->parent, table->key);
	alloc_append(&insert, ")");
	sql_exec(database, create);
	statement = sql_prepare(database, insert);
	free(create);
	free(insert);
	return statement;
}

struct statement sql_prepare_rows(struct database *database,
				  const struct table *table, size_t rows)
{
	char *text = alloc_printf("REPLACE INTO %s VALUES ", table->name);
	struct statement statement;

	for (size_t i = 0; i < rows; i++) {
		alloc_append(&text, "%s(?,?", i ? "," : "");
		for (const struct column *column = table->columns; column->name;
		     column++)
			alloc_append(&text, ",?");
		alloc_append(&text, ")");
	}
	statement = sql_prepare(database, text);
	free(text);
	statement.parameters = sqlite3_bind_parameter_count(statement.handle);
	statement.bound = alloc_zeroed(statement.parameters, sizeof(uint64_t));
	for (int i = 1; i <= statement.parameters; i++)
		sqlite3_bind_int64(statement.handle, i, 0);
	return statement;
}

void sql_put(struct statement *statement, const struct column *column,
	     const void *record)
{
	if (column_is_text(column))
		sql_put_text(statement, column_text(column, record));
	else if (column->type == COLUMN_REAL)
		put_real(statement, column_real(column, record));
	else
		sql_put_number(statement, column_number(column, record));
}

void sql_put_row(struct statement *statement, const struct table *table,
		 uint64_t parent, uint64_t key, const void *record)
{
	sql_put_number(statement, parent);
	sql_put_number(statement, key);
	for (const struct column *column = table->columns; column->name;
	     column++)
		sql_put(statement, column, record);
	if (!table->more && statement->column >= statement->parameters)
		sql_next(statement);
}

void sql_get(struct statement *statement, const struct column *column,
	     void *record)
{
	uint64_t max = column->type == COLUMN_U32 ? UINT32_MAX : UINT64_MAX;
	void *at = (char *)record + column->offset;

	if (column->names) {
		*(int *)at = column_find_name(
			column->names, sql_get_text(statement), *(int *)at);
	} else if (column->type == COLUMN_TEXT) {
		*(const char **)at = sql_get_text(statement);
	} else if (column->type == COLUMN_REAL) {
		double number = sqlite3_column_double(statement->handle,
						      statement->column++);

		if (number >= column->min && number <= column->max)
			*(double *)at = number;
		else
			bad_value(statement);
	} else {
		column_set_number(column, record,
				  sql_get_number(statement,
						 (uint64_t)column->max ?: max));
	}
}

void sql_get_row(struct statement *statement, const struct table *table,
		 void *record)
{
	int count = sqlite3_column_count(statement->handle);

	for (const struct column *column = table->columns;
	     column->name && statement->column < count; column++)
		sql_get(statement, column, record);
}
