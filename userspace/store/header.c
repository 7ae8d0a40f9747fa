// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the header of SQLite's file format, and knows other formats' magic.
 */
#include "store/header.h"

#include <string.h>

#include "base/alloc.h"
#include "store/schema.h"

#define SQLITE_MAGIC "SQLite format 3"
#define HEADER_BYTES 100
#define PAGE_SIZE_AT 16
#define PAGE_COUNT_AT 28
#define USER_VERSION_AT 60
#define APPLICATION_ID_AT 68

static uint32_t big_endian(const unsigned char *bytes, int length)
{
	uint32_t number = 0;

	while (length--)
		number = number << 8 | *bytes++;
	return number;
}

bool header_is_sqlite(const unsigned char *header, size_t length)
{
	return length >= sizeof(SQLITE_MAGIC) &&
	       !memcmp(header, SQLITE_MAGIC, sizeof(SQLITE_MAGIC));
}

int header_check(const char *name, const unsigned char *header, size_t length,
		 uint64_t *bytes)
{
	uint32_t version, page_size;

	if (!header_is_sqlite(header, length))
		return log_error("%s is damaged (" MEMBER_DATABASE
				 " is no database); get a new copy",
				 name);
	if (length < HEADER_BYTES)
		return log_error("%s is truncated; get a new copy", name);
	version = big_endian(header + USER_VERSION_AT, 4);
	if (big_endian(header + APPLICATION_ID_AT, 4) !=
		    SCHEMA_APPLICATION_ID ||
	    !version)
		return log_error(
			"%s is another program's database, not a memalloc recording",
			name);
	if (version > SCHEMA_VERSION)
		return log_error(
			"%s is a recording of version %u, and this memalloc reads up to version %d; upgrade memalloc",
			name, version, SCHEMA_VERSION);

	/* 65536 does not fit the field, and is written as 1. */
	page_size = big_endian(header + PAGE_SIZE_AT, 2);
	*bytes = (uint64_t)(page_size == 1 ? 65536 : page_size) *
		 big_endian(header + PAGE_COUNT_AT, 4);
	if (*bytes > LIMIT_DATABASE_BYTES)
		return log_error("%s is too large: its database is over %s",
				 name, units_size(LIMIT_DATABASE_BYTES).text);
	return 0;
}

const char *header_other_packer(const unsigned char *header, size_t length)
{
	static const struct {
		const char *magic;
		const char *name;
	} packers[] = {
		{ "\3757zXZ", "xz" },	   { "(\265/\375", "zstd" },
		{ "BZh", "bzip2" },	   { "PK\3\4", "zip" },
		{ "7z\274\257", "7-Zip" }, { "\37\213", "gzip twice" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(packers); i++) {
		size_t magic_length = strlen(packers[i].magic);

		if (length >= magic_length &&
		    !memcmp(header, packers[i].magic, magic_length))
			return packers[i].name;
	}
	return NULL;
}
