// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Shares the few hardware watchpoints among the subjects. A word that proves to be a
 * count gets more turns. While traps come too fast, no new watchpoint is set.
 */
#include "refs/tracer.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

#define TRAPS_PER_SECOND 400
#define TURNS_OF_CERTAIN 4
/* Give up on a slot that has no live object of the stack this long after it was armed. */
#define PATIENCE_MS 1500
#define SKIP_MAX 8
/* Lazy RCU callbacks may wait for ten seconds before they put a reference. */
#define LATE_PUT_MS (12 * MS_PER_SECOND)
/* A word is no count if this many objects have survived without a put to it. */
#define WITHOUT_PUT_MAX 2

const char *tracer_open(struct tracer *tracer, struct address_map *map,
			struct symbolizer *symbolizer)
{
	const char *refusal = writes_prepare(map->memory);
	int err;

	if (refusal)
		return refusal;
	if (!symbolizer)
		return "the kernel's symbols cannot be read";
	tracer->slots.map = map;
	tracer->writers =
		(struct writers){ map->memory, symbolizer, map->names };
	tracer->start_ms = units_monotonic_ms();
	err = watchpoints_open(&tracer->watchpoints, map->memory->page_structs);
	if (err == ENOSPC)
		return "a debugger or another tracer has taken all hardware watchpoints";
	if (err == ENOENT || err == ENODEV || err == EOPNOTSUPP)
		return "this kernel or virtual machine has no hardware watchpoints";
	return err ? address_map_text(map, "cannot set a watchpoint: %s",
				      strerror(err)) :
		     NULL;
}

void tracer_close(struct tracer *tracer)
{
	watchpoints_close(&tracer->watchpoints);
	writers_free(&tracer->writers);
	while (tracer->subject_count)
		pairing_free(
			&tracer->subjects[--tracer->subject_count].pairing);
	free(tracer->subjects);
	*tracer = (struct tracer){};
}

struct answer tracer_answer(const struct subject *subject)
{
	struct leftover all[LEAKED_MAX];
	struct answer best = {};

	for (size_t i = 0; i < subject->leaked_count; i++)
		all[i] = pairing_find_leftover(&subject->pairing,
					       &subject->leaked[i].changes);
	for (size_t i = 0; i < subject->leaked_count; i++) {
		struct answer answer = { &subject->leaked[i], all[i] };

		for (size_t j = 0; all[i].get && j < subject->leaked_count;
		     j++) {
			if (!all[j].get ||
			    all[j].get->writer->name->address !=
				    all[i].get->writer->name->address)
				continue;
			answer.votes++;
			answer.clear_votes += all[j].is_clear;
		}
		/*
		 * Double the weight of informative answers: any live object has its
		 * first reference.
		 */
		if (answer.votes * (1 + !!answer_rank(&answer)) >
		    best.votes * (1 + !!answer_rank(&best)))
			best = answer;
	}
	return subject->refcount.is_certain ? best : (struct answer){};
}

enum answer_rank answer_rank(const struct answer *answer)
{
	if (!answer->votes)
		return ANSWER_FIRST;
	if (!answer->leftover.get->is_first)
		return ANSWER_LATER_GET;
	return answer->leftover.put ? ANSWER_FIRST_WITH_PUT : ANSWER_FIRST;
}

static void learn(void *context, const struct ref_changes *changes)
{
	struct subject *subject = context;

	pairing_learn(&subject->pairing, changes);
	subject->refcount.is_certain = true;
}

/*
 * Where a trap comes before its instruction, an interrupt can get in between. The
 * instruction then traps again, with the same registers.
 */
static bool is_repeated(struct watched_slot *slot, const struct trap *trap)
{
	uint64_t last = slot->last_trap;

	slot->last_trap = hash_mix(*trap->frames) ^ trap->thread;
	for (size_t i = 0; i < TRAP_REGISTERS; i++)
		slot->last_trap =
			hash_mix(slot->last_trap ^ trap->registers[i]);
	return slot->last_trap == last;
}

static void take_trap(void *context, const struct trap *trap)
{
	struct tracer *tracer = context;

	tracer->traps++;
	for (unsigned int i = 0; i < tracer->watchpoints.count; i++) {
		struct watched_slot *slot = &tracer->watched[i];
		const struct writer *writer;
		struct write write;

		if (!slot->subject || slot->address != trap->address)
			continue;
		slot->traps++;
		if (writes_trap_lead && is_repeated(slot, trap))
			continue;
		writer = writers_find(&tracer->writers, trap);
		write = writes_evaluate(&writer->operation, trap->registers,
					trap->address);
		lifetime_add(&slot->lifetime, writer, trap->thread, write);
		log_debug(
			"watchpoint %u: %s+%#x writes %d, of kind %d; %d references%s",
			i, writer->frames->symbol,
			(unsigned int)writer->frames->offset, write.value,
			write.kind, (int)slot->lifetime.references,
			slot->lifetime.is_followed ? "" : ", not followed");
		slot->trap_ms = tracer->now_ms;
	}
}

/* Bypass memory_read(), which would refuse a slab that is newer than the map. */
static int32_t read_count(const struct tracer *tracer, uint64_t address)
{
	struct memory *memory = tracer->slots.map->memory;
	int32_t value;

	return memory->ops->read(memory, address, &value, sizeof(value)) ?
		       value :
		       INT32_MIN;
}

/* A first reference leaves the other counts of the same objects to be watched. */
static void close_finding(struct tracer *tracer, const struct stack *stack,
			  enum answer_rank rank)
{
	for (size_t i = 0; i < tracer->subject_count; i++) {
		struct subject *other = &tracer->subjects[i];

		if (other->stack->trend.finding == stack->trend.finding &&
		    (other->stack != stack || rank == ANSWER_LATER_GET))
			other->is_closed = true;
	}
}

/* Drops the objects that have been put since, and ends a search that has its answer. */
static void review(struct tracer *tracer, struct subject *subject)
{
	struct answer answer;

	for (size_t i = subject->leaked_count; i--;) {
		struct leaked *leaked = &subject->leaked[i];

		if (read_count(tracer, leaked->address) != leaked->value)
			*leaked = subject->leaked[--subject->leaked_count];
	}
	if (subject->is_closed ||
	    subject->leaked_count < (subject->refcount.is_certain ?
					     LEAKED_MAX :
					     WITHOUT_PUT_MAX))
		return;
	subject->is_closed = true;
	answer = tracer_answer(subject);
	if (answer_rank(&answer))
		close_finding(tracer, subject->stack, answer_rank(&answer));
}

/* Returns whether the slot is worth watching any longer. */
static bool inspect(struct tracer *tracer, struct watched_slot *slot)
{
	struct lifetime *lifetime = &slot->lifetime;
	uint64_t quiet_ms = tracer->now_ms - slot->trap_ms;
	struct subject *subject = slot->subject;
	struct refcount *refcount = &subject->refcount;
	int32_t value;

	if (subject->is_closed || slot->traps >= WATCHPOINT_TRAPS_MAX)
		return false;
	if (!lifetime->is_followed || !lifetime->changes.count)
		return tracer->now_ms - slot->armed_ms <
		       PATIENCE_MS + subject->quiet_ms;
	if (quiet_ms < subject->quiet_ms)
		return true;
	value = read_count(tracer, slot->address);
	if (!lifetime_settle(lifetime, value) ||
	    !refcount_is_unexplained(refcount, tracer->slots.map->memory,
				     slot->address - refcount->offset,
				     lifetime->references))
		return false;
	if (refcount->least && lifetime->references > refcount->least &&
	    quiet_ms < LATE_PUT_MS)
		return true;
	refcount->is_certain |= changes_have_put(&lifetime->changes);
	if (subject->leaked_count < LEAKED_MAX)
		subject->leaked[subject->leaked_count++] =
			(struct leaked){ slot->address, value,
					 lifetime->changes };
	return false;
}

static struct subject *choose_subject(const struct tracer *tracer)
{
	struct subject *best = NULL;
	uint64_t least = UINT64_MAX;

	for (size_t i = 0; i < tracer->subject_count; i++) {
		struct subject *subject = &tracer->subjects[i];
		uint64_t finding = subject->stack->trend.finding;
		uint64_t turns =
			(uint64_t)(subject->tries + 1) *
			(subject->refcount.is_certain ? 1 : TURNS_OF_CERTAIN) *
			(subject->stack->trend.leads ? 1 : 2) * finding *
			finding;

		if (!subject->is_closed && turns < least) {
			least = turns;
			best = subject;
		}
	}
	return best;
}

static bool is_watched(const struct tracer *tracer, uint64_t address)
{
	for (unsigned int i = 0; i < tracer->watchpoints.count; i++) {
		if (tracer->watched[i].address == address)
			return true;
	}
	return false;
}

/*
 * Pick a slot to watch. A leak on a rare path takes the slot that is being reused, but
 * one that follows other allocations takes a later slot. So choose between those at
 * random.
 */
static uint64_t choose_address(struct tracer *tracer,
			       const struct subject *subject)
{
	const struct refcount *refcount = &subject->refcount;
	struct slots *slots = &tracer->slots;

	for (int tries = 0; tries < SKIP_MAX; tries++) {
		uint32_t dice = hash_mix(++tracer->turns) >> 32;
		size_t cpu =
			dice / (2 * SKIP_MAX) % slots->map->memory->cpu_count;
		unsigned int skip = dice % 2 ? 1 + dice / 2 % SKIP_MAX : 0;
		uint64_t slot =
			refcount->cache ?
				slots_next_object(slots, refcount->cache, cpu,
						  skip) :
				slots_next_page(slots, subject->is_movable, cpu,
						skip);

		if (slot && !is_watched(tracer, slot + refcount->offset))
			return slot + refcount->offset;
	}
	return 0;
}

static void arm(struct tracer *tracer, unsigned int which,
		struct subject *subject)
{
	uint64_t address = choose_address(tracer, subject);

	subject->tries++;
	log_debug("watchpoint %u: stack %u, +%u, %s; %zu leaked so far", which,
		  subject->stack->id, subject->refcount.offset,
		  address ? "set" : "no free slot", subject->leaked_count);
	if (address && watchpoints_move(&tracer->watchpoints, which, address))
		tracer->watched[which] = (struct watched_slot){
			subject, address, tracer->now_ms, tracer->now_ms,
			.lifetime = { subject->stack, subject->refcount.bias,
				      learn, subject }
		};
}

bool tracer_step(struct tracer *tracer)
{
	struct subject *subject;
	unsigned int idle = 0;
	bool is_whole;

	tracer->now_ms = units_monotonic_ms();
	is_whole = watchpoints_read(&tracer->watchpoints, take_trap, tracer);
	for (unsigned int i = 0; i < tracer->watchpoints.count; i++) {
		struct watched_slot *slot = &tracer->watched[i];

		if (slot->address && !(is_whole && inspect(tracer, slot))) {
			watchpoints_move(&tracer->watchpoints, i, 0);
			slot->subject = NULL;
			slot->address = 0;
		}
	}
	for (size_t i = 0; i < tracer->subject_count; i++)
		review(tracer, &tracer->subjects[i]);
	subject = choose_subject(tracer);
	/* Arm one at a time, so that a busy slot shows its cost before the next is armed. */
	while (idle < tracer->watchpoints.count &&
	       tracer->watched[idle].address)
		idle++;
	if (subject && idle < tracer->watchpoints.count &&
	    tracer->traps * MS_PER_SECOND <=
		    TRAPS_PER_SECOND * (tracer->now_ms - tracer->start_ms))
		arm(tracer, idle, subject);
	return subject;
}
