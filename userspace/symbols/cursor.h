/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads DWARF's little-endian numbers from untrusted bytes. A read past the end
 * gives 0 and marks the cursor, so callers check once, when they are done.
 */
#ifndef SYMBOLS_CURSOR_H
#define SYMBOLS_CURSOR_H

#include <stdbool.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline bool cursor_has_more(const struct cursor *cursor)
{
	return !cursor->failed && cursor->at < cursor->end;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
	if (cursor_has_more(cursor))
		return *cursor->at++;
	cursor->failed = true;
	return 0;
}

static inline uint64_t cursor_fixed(struct cursor *cursor, unsigned int bytes)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < bytes; i++)
		value |= (uint64_t)cursor_byte(cursor) << (8 * i);
	return value;
}

/* A signed number comes back in two's complement, so sums simply wrap. */
static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64;) {
		uint8_t byte = cursor_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		if (is_signed && shift < 64 && (byte & 0x40))
			value |= UINT64_MAX << shift;
		return value;
	}
	cursor->failed = true;
	return 0;
}

/* Skips bytes that begin with their length, and gives a cursor over them. */
static inline struct cursor cursor_block(struct cursor *cursor)
{
	uint64_t length = cursor_leb(cursor, false);

	if (cursor->failed || length > (uint64_t)(cursor->end - cursor->at)) {
		cursor->failed = true;
		return *cursor;
	}
	cursor->at += length;
	return (struct cursor){ cursor->at - length, cursor->at };
}

#endif /* SYMBOLS_CURSOR_H */
