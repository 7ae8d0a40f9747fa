// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the two wire types of Protocol Buffers that pprof uses.
 */
#include "output/protobuf.h"

#include <string.h>

#include "base/alloc.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_LENGTH = 2,
};

static void append(struct protobuf *message, const void *bytes, size_t length)
{
	if (!length)
		return;
	if (length > message->capacity - message->length) {
		message->capacity = 2 * (message->length + length);
		message->bytes =
			alloc_check(realloc(message->bytes, message->capacity));
	}
	memcpy(message->bytes + message->length, bytes, length);
	message->length += length;
}

void protobuf_varint(struct protobuf *message, uint64_t value)
{
	uint8_t bytes[10];
	size_t length = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[length++] = value | 0x80;
	bytes[length++] = value;
	append(message, bytes, length);
}

void protobuf_number(struct protobuf *message, unsigned int field,
		     uint64_t value)
{
	if (!value)
		return;
	protobuf_varint(message, field << 3 | WIRE_VARINT);
	protobuf_varint(message, value);
}

static void add_bytes(struct protobuf *message, unsigned int field,
		      const void *bytes, size_t length)
{
	protobuf_varint(message, field << 3 | WIRE_LENGTH);
	protobuf_varint(message, length);
	append(message, bytes, length);
}

void protobuf_string(struct protobuf *message, unsigned int field,
		     const char *text)
{
	add_bytes(message, field, text, strlen(text));
}

void protobuf_nest(struct protobuf *message, unsigned int field,
		   struct protobuf *inner)
{
	add_bytes(message, field, inner->bytes, inner->length);
	inner->length = 0;
}

void protobuf_release(struct protobuf *message)
{
	free(message->bytes);
	*message = (struct protobuf){};
}
