// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the frames of a trap, and reads its instruction from the kernel's code.
 */
#include "refs/writers.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

#define FUNCTION_MAX_BYTES (64 * KIB)
/* A count is initialized by the allocating function, or by one of this many of its callers. */
#define CALLERS_THAT_INITIALIZE 3

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

static bool is_in_module(const struct frame *frame)
{
	return strcmp(frame->module, "kernel") != 0;
}

bool writer_is_in_module(const struct writer *writer)
{
	return is_in_module(writer->name);
}

static struct frame name_frame(struct writers *writers, uint64_t address)
{
	struct symbol symbol = {};
	bool may_end;

	/* A call may be the last instruction of its function. */
	writers->symbolizer->find(writers->symbolizer, address - 1, &symbol,
				  &may_end);
	return (struct frame){ address, symbol.offset + 1,
			       profile_intern(writers->names, symbol.name),
			       profile_intern(writers->names,
					      *symbol.module ? symbol.module :
							       "kernel") };
}

static void add_frames(struct writers *writers, struct writer *writer,
		       const struct trap *trap)
{
	writer->frames[writer->depth++] =
		name_frame(writers, *trap->frames + writes_trap_lead);
	for (unsigned int i = 1; i < trap->depth && !writer->is_interrupt;
	     i++) {
		struct frame frame = name_frame(writers, trap->frames[i]);

		if (matches("@(memalloc|__builtin__*)", frame.module))
			continue;
		writer->frames[writer->depth++] = frame;
		writer->is_interrupt = matches(
			"@(__do_softirq|handle_softirqs|__handle_irq_event_percpu|__hrtimer_run_queues)",
			frame.symbol);
	}
}

/*
 * Whether a function is named like a get or put helper. The kernel's helpers have many
 * forms of name. In a module only a suffix counts, so that the faulty function is not
 * skipped.
 */
static bool is_helper(const struct frame *frame)
{
	return matches(is_in_module(frame) ?
			       "*_@(get|put|hold|grab|ref|unref)?(.*)" :
			       "*@(get|put|ref|hold|grab|release)*",
		       frame->symbol);
}

static void choose_name(struct writer *writer)
{
	const struct frame *frame, *last = writer->frames + writer->depth - 1;

	for (frame = writer->frames; frame < last && is_helper(frame);)
		frame++;
	writer->name = frame;
	writer->helpers = frame - writer->frames;
	for (frame = last; frame >= writer->frames; frame--) {
		if (is_in_module(frame) &&
		    !(is_helper(frame) && is_in_module(writer->name)))
			writer->name = frame;
	}
	writer->key = HASH_START;
	for (frame = writer->frames; frame <= writer->name; frame++)
		writer->key = hash_number(writer->key, frame->address);
}

static struct operation decode(struct writers *writers,
			       const struct frame *frame)
{
	uint32_t known = map_get(&writers->by_instruction, frame->address);
	struct memory *memory = writers->memory;
	struct operation operation = {};
	uint8_t *code;

	if (known != MAP_NONE)
		return writers->items[known]->operation;
	map_set(&writers->by_instruction, frame->address, writers->count);
	if (!*frame->symbol || frame->offset > FUNCTION_MAX_BYTES ||
	    frame->offset < writes_trap_lead)
		return operation;
	code = alloc_zeroed(frame->offset, 1);
	if (memory->ops->read(memory, frame->address - frame->offset, code,
			      frame->offset))
		operation = writes_decode(code, frame->offset);
	free(code);
	return operation;
}

const struct writer *writers_find(struct writers *writers,
				  const struct trap *trap)
{
	struct writer *writer;
	uint64_t key = 0;

	for (unsigned int i = 0; i < trap->depth; i++)
		key = hash_mix(key ^ trap->frames[i]);
	if (map_get(&writers->by_stack, key) != MAP_NONE)
		return writers->items[map_get(&writers->by_stack, key)];
	writer = alloc_zeroed(1, sizeof(*writer));
	add_frames(writers, writer, trap);
	choose_name(writer);
	writer->operation = decode(writers, writer->frames);
	map_set(&writers->by_stack, key, writers->count);
	*ARRAY_APPEND(writers->items, writers->count) = writer;
	return writer;
}

void writers_free(struct writers *writers)
{
	while (writers->count)
		free(writers->items[--writers->count]);
	free(writers->items);
	map_clear(&writers->by_stack);
	map_clear(&writers->by_instruction);
}

bool writer_is_of(const struct writer *writer, const struct stack *stack)
{
	uint32_t end =
		MIN(stack->owner + CALLERS_THAT_INITIALIZE + 1, stack->depth);

	for (uint32_t i = stack->owner + 1; i < end; i++) {
		const struct frame *callee = stack->frames[i - 1];
		const struct frame *caller = stack->frames[i];

		for (unsigned int j = 1; j < writer->depth; j++) {
			if (writer->frames[j - 1].symbol == callee->symbol &&
			    writer->frames[j].symbol == caller->symbol &&
			    writer->frames[j].offset == caller->offset)
				return true;
		}
	}
	return false;
}
