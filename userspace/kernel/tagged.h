/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the module's tagged text: "tag key=value ..." on each line.
 */
#ifndef KERNEL_TAGGED_H
#define KERNEL_TAGGED_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/log.h"

#define TAGGED_FIELDS_MAX 64

struct tagged_field {
	const char *key;
	const char *value;
};

struct tagged {
	FILE *stream;
	/* Names the input in messages. */
	const char *name;
	/* The text must close with an "end" record that counts its rows. */
	bool needs_end;
	bool failed;
	uint64_t line_number;
	/* The present record, unescaped. It lasts until the next. */
	const char *tag;
	struct tagged_field fields[TAGGED_FIELDS_MAX];
	size_t field_count;
	char *line;
	size_t line_size;
};

void tagged_init(struct tagged *text, FILE *stream, const char *name,
		 bool needs_end);

/* Returns -1 if anything failed since tagged_init(). The stream stays open. */
int tagged_finish(struct tagged *text);

/*
 * Step to the next record; false at the end or after any failure. It checks
 * the abi field of the first record, and consumes and checks "end".
 */
bool tagged_next(struct tagged *text);

bool tagged_is(const struct tagged *text, const char *tag);

/* NULL if the key is absent. */
const char *tagged_text(const struct tagged *text, const char *key);

/* Decimal or 0x hex; 0 if absent. A malformed number fails the text. */
uint64_t tagged_u64(struct tagged *text, const char *key);
uint32_t tagged_u32(struct tagged *text, const char *key);
int64_t tagged_s64(struct tagged *text, const char *key);

/* Fail the text. Only the first failure is logged, with its line. */
__printf(2, 3) void tagged_fail(struct tagged *text, const char *format, ...);

/* Write " key=value", escaped. */
void tagged_write_field(FILE *out, const char *key, const char *value);

#endif /* KERNEL_TAGGED_H */
