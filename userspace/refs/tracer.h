/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Moves the watchpoints from slot to slot, until enough objects have been seen from their
 * allocation to their leak.
 */
#ifndef REFS_TRACER_H
#define REFS_TRACER_H

#include "refs/pairing.h"
#include "refs/refcounts.h"
#include "refs/slots.h"

#define LEAKED_MAX 5

/* An object whose count has stayed above zero. */
struct leaked {
	uint64_t address;
	int32_t value;
	struct ref_changes changes;
};

/* One possible count in one stack's objects. The caller sets the first four members. */
struct subject {
	struct refcount refcount;
	const struct stack *stack;
	/* Its objects are user pages or page cache. */
	bool is_movable;
	/* An object whose count has not changed for this long is taken to have leaked. */
	uint64_t quiet_ms;

	struct leaked leaked[LEAKED_MAX];
	size_t leaked_count;
	struct pairing pairing;
	/* Private. */
	unsigned int tries;
	bool is_closed;
};

/* What the leaked objects of a subject agree on. */
struct answer {
	const struct leaked *example;
	struct leftover leftover;
	/* How many name the same get; and how many of those leave no doubt. */
	unsigned int votes, clear_votes;
};

struct tracer {
	struct subject *subjects;
	size_t subject_count;
	uint64_t traps;

	/* Private. */
	struct slots slots;
	struct writers writers;
	struct watchpoints watchpoints;
	struct watched_slot {
		struct subject *subject;
		uint64_t address;
		/* By units_monotonic_ms(). */
		uint64_t armed_ms, trap_ms;
		unsigned int traps;
		/* A hash of the last trap's thread, address and registers. */
		uint64_t last_trap;
		struct lifetime lifetime;
	} watched[WATCHPOINTS_MAX];
	uint64_t start_ms, now_ms, turns;
};

/* Add the subjects first. Returns NULL, or why it cannot. Close it after a failure too. */
const char *tracer_open(struct tracer *tracer, struct address_map *map,
			struct symbolizer *symbolizer);
void tracer_close(struct tracer *tracer);

/* Call it several times a second. Returns false once there is no more to learn. */
bool tracer_step(struct tracer *tracer);

/* It has no votes if no object was seen to leak. */
struct answer tracer_answer(const struct subject *subject);

/* How much an answer says, from least to most. */
enum answer_rank {
	/* Only the first reference is left, as in any object that is in use. */
	ANSWER_FIRST,
	/* Freed objects show where that is put. Another count may still keep it from that. */
	ANSWER_FIRST_WITH_PUT,
	ANSWER_LATER_GET,
};

enum answer_rank answer_rank(const struct answer *answer);

#endif /* REFS_TRACER_H */
