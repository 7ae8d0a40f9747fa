/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the count in one slot through its writes. The slot holds one object after
 * another, of any type. Gets and puts are kept only for the objects of one stack.
 */
#ifndef REFS_LIFETIME_H
#define REFS_LIFETIME_H

#include "refs/writers.h"

#define CHANGES_MAX 128

/* A get, or with a negative amount a put. */
struct ref_change {
	const struct writer *writer;
	uint32_t thread;
	int64_t amount;
	/* The reference that a new object begins with. */
	bool is_first;
};

/* One object's changes since its count was last zero. */
struct ref_changes {
	struct ref_change items[CHANGES_MAX];
	unsigned int count;
};

/* Whether any is an atomic put, which tells a reference count from a statistic. */
bool changes_have_put(const struct ref_changes *changes);

typedef void changes_visitor(void *context, const struct ref_changes *changes);

/* Set the first four members, and zero the rest. */
struct lifetime {
	const struct stack *stack;
	/* Some counts store one less than their references. */
	int32_t bias;
	/* It is called whenever the count of one of the stack's objects is back at zero. */
	changes_visitor *balanced;
	void *context;

	/* The slot has an object of the stack, and none of its writes has been missed. */
	bool is_followed;
	/* The count has been changed by arithmetic, and not only by plain stores. */
	bool has_arithmetic;
	struct ref_changes changes;
	/*
	 * The count so far. @open is a change whose amount only the next value read
	 * will tell, or NULL. It is not included.
	 */
	int64_t references;
	struct ref_change *open;
	const struct writer *last;
};

void lifetime_add(struct lifetime *lifetime, const struct writer *writer,
		  uint32_t thread, struct write write);

/* Give it the count's current value. Returns whether the recorded changes add up to that. */
bool lifetime_settle(struct lifetime *lifetime, int32_t value);

#endif /* REFS_LIFETIME_H */
