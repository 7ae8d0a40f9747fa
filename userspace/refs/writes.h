/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trap gives no value of the memory. What a write did follows from its instruction and
 * the registers: on x86-64 those from just after it, and on arm64 from just before.
 */
#ifndef REFS_WRITES_H
#define REFS_WRITES_H

#include "inspect/memory.h"

enum write_kind {
	/* Such as a part of a memset(). */
	WRITE_UNKNOWN,
	WRITE_STORE,
	WRITE_ADD,
	/* It added something to what was there before. */
	WRITE_FETCH_ADD,
	/* It stored the value in place of what was there before. */
	WRITE_EXCHANGE,
	/* The same, but only if that was indeed there. */
	WRITE_COMPARE_EXCHANGE,
	/* An exchange that failed, which traps too. */
	WRITE_NOTHING,
};

struct write {
	enum write_kind kind;
	int32_t value, before;
};

/* An instruction that writes. */
struct operation {
	enum write_kind kind;
	/* Its value is this register times the factor; or with -1, the factor itself. */
	int value_register, before_register;
	int64_t factor;
	/* It writes eight bytes, of which the count is either half. */
	bool is_wide;
	bool is_atomic;
};

/* How far a trap's first address is from the end of the instruction. */
extern const unsigned int writes_trap_lead;

/* NULL, or why this machine's writes cannot be watched. */
const char *writes_prepare(struct memory *memory);

/* The last instruction of this code, which begins with a function. */
struct operation writes_decode(const uint8_t *code, size_t size);

/* Whether a compare-and-exchange has stored, where the registers tell. */
enum write_kind writes_outcome(const uint64_t *registers);

struct write writes_evaluate(const struct operation *operation,
			     const uint64_t *registers, uint64_t address);

#endif /* REFS_WRITES_H */
