/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A watchpoint's trap does not report the value written. That is computed from the
 * instruction and the registers, which are those just after it on x86-64, and just
 * before it on arm64.
 */
#ifndef REFS_WRITES_H
#define REFS_WRITES_H

#include "inspect/memory.h"

enum write_kind {
	/* Such as a part of a memset(). */
	WRITE_UNKNOWN,
	WRITE_STORE,
	WRITE_ADD,
	/* It added an unknown amount. Only the value before is known, as after xadd. */
	WRITE_FETCH_ADD,
	/* It replaced a known value with another. */
	WRITE_EXCHANGE,
	/* The same, if the comparison succeeded, which is not known yet. */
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
	/*
	 * The value is @value_register times @factor; or if that register is -1,
	 * @factor itself.
	 */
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

/* Decode the last instruction of @code, which must begin at the start of a function. */
struct operation writes_decode(const uint8_t *code, size_t size);

/* Whether a compare-and-exchange has stored, where the registers tell. */
enum write_kind writes_outcome(const uint64_t *registers);

struct write writes_evaluate(const struct operation *operation,
			     const uint64_t *registers, uint64_t address);

#endif /* REFS_WRITES_H */
