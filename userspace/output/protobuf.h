/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_PROTOBUF_H
#define OUTPUT_PROTOBUF_H

#include <stddef.h>
#include <stdint.h>

/* A message being written. All zeros is an empty one. */
struct protobuf {
	uint8_t *bytes;
	size_t length;
	size_t capacity;
};

/* A bare number, as the elements of a packed field are. */
void protobuf_varint(struct protobuf *message, uint64_t value);

/* An integer field. Zero is every field's default, so it is left out. */
void protobuf_number(struct protobuf *message, unsigned int field,
		     uint64_t value);

void protobuf_string(struct protobuf *message, unsigned int field,
		     const char *text);

/* Adds @inner as a nested message or a packed field, and empties it. */
void protobuf_nest(struct protobuf *message, unsigned int field,
		   struct protobuf *inner);

void protobuf_release(struct protobuf *message);

#endif /* OUTPUT_PROTOBUF_H */
