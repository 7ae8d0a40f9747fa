// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Interprets each write to a count. A plain store initializes a new object, and
 * arithmetic is a get or a put.
 */
#include "refs/lifetime.h"

bool changes_have_put(const struct ref_changes *changes)
{
	for (unsigned int i = 0; i < changes->count; i++) {
		if (changes->items[i].amount < 0 &&
		    changes->items[i].writer->operation.is_atomic)
			return true;
	}
	return false;
}

static void notice_zero(struct lifetime *lifetime)
{
	if (lifetime->references || lifetime->open)
		return;
	if (lifetime->is_followed && changes_have_put(&lifetime->changes))
		lifetime->balanced(lifetime->context, &lifetime->changes);
	lifetime->changes.count = 0;
}

static struct ref_change *add_change(struct lifetime *lifetime,
				     struct ref_change change)
{
	struct ref_changes *changes = &lifetime->changes;

	if (changes->count == CHANGES_MAX) {
		lifetime->is_followed = false;
		lifetime->open = NULL;
		changes->count = 0;
	}
	lifetime->references += change.amount;
	changes->items[changes->count] = change;
	return &changes->items[changes->count++];
}

bool lifetime_settle(struct lifetime *lifetime, int32_t value)
{
	int64_t references = (int64_t)value + lifetime->bias;

	if (lifetime->open)
		lifetime->open->amount = references - lifetime->references;
	else if (references != lifetime->references)
		lifetime->is_followed = false;
	lifetime->open = NULL;
	lifetime->references = references;
	notice_zero(lifetime);
	return lifetime->is_followed;
}

/*
 * Whether a plain store is really a get or a put. A count under a lock may be loaded,
 * changed and stored. And the call that put the last reference may take it back for a
 * moment, as dput() does.
 */
static bool is_step(const struct lifetime *lifetime,
		    const struct writer *writer, int64_t amount)
{
	const struct writer *last = lifetime->last;
	const char *function = writer->frames[0].symbol;

	if (!last || lifetime->open || (amount != 1 && amount != -1))
		return false;
	if (lifetime->references)
		return lifetime->references > 0 && lifetime->has_arithmetic;
	return last->operation.kind > WRITE_STORE &&
	       (function == last->frames[0].symbol ||
		function == last->frames[1].symbol);
}

static void begin(struct lifetime *lifetime, struct ref_change change,
		  struct write write)
{
	/* The previous object has been freed, so its open change took the count to zero. */
	if (lifetime->open)
		lifetime_settle(lifetime, -lifetime->bias);
	lifetime->changes.count = 0;
	lifetime->references = 0;
	lifetime->has_arithmetic = false;
	lifetime->is_followed = writer_is_of(change.writer, lifetime->stack);
	change.is_first = true;
	if (write.kind == WRITE_UNKNOWN) {
		lifetime->open = add_change(lifetime, change);
		return;
	}
	change.amount = (int64_t)write.value + lifetime->bias;
	add_change(lifetime, change);
}

void lifetime_add(struct lifetime *lifetime, const struct writer *writer,
		  uint32_t thread, struct write write)
{
	int64_t stored = lifetime->references - lifetime->bias;
	struct ref_change change = { writer, thread };

	if (write.kind == WRITE_COMPARE_EXCHANGE)
		write.kind = lifetime->open || write.before == stored ?
				     WRITE_EXCHANGE :
				     WRITE_NOTHING;
	if (write.kind == WRITE_STORE &&
	    is_step(lifetime, writer, write.value - stored))
		write = (struct write){ WRITE_ADD,
					(int32_t)(write.value - stored) };
	if (write.kind == WRITE_EXCHANGE || write.kind == WRITE_FETCH_ADD)
		lifetime_settle(lifetime, write.before);

	switch (write.kind) {
	case WRITE_UNKNOWN:
	case WRITE_STORE:
		begin(lifetime, change, write);
		break;
	case WRITE_FETCH_ADD:
		lifetime->open = add_change(lifetime, change);
		break;
	case WRITE_ADD:
		change.amount = write.value;
		add_change(lifetime, change);
		break;
	case WRITE_EXCHANGE:
		change.amount = (int64_t)write.value - write.before;
		add_change(lifetime, change);
		break;
	default:
		return;
	}
	lifetime->has_arithmetic |= write.kind > WRITE_STORE;
	lifetime->last = writer;
	notice_zero(lifetime);
}
