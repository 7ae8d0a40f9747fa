// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks a function's control flow. A breakpoint in the middle of an instruction
 * would corrupt the target, so every address here is reached by decoding from
 * the function's start, and anything doubtful fails the whole walk.
 */
#include "heap/exits.h"

#include <string.h>

#include "base/alloc.h"
#include "heap/decode.h"

#define INSTRUCTIONS_MAX 200000
#define INSTRUCTION_BYTES_MAX 15
#define SLIDE_MAX 4

struct walk {
	const struct elf_file *file;
	struct functions *functions;
	const struct elf_symbol *symbol;
	struct exits *exits;
	/* From each instruction's address to its size. */
	struct map seen;
	/* The targets of jumps. */
	struct map targets;
	uint64_t *pending;
	size_t pending_count;
};

static void add_exit(struct walk *walk, uint64_t address,
		     enum memalloc_heap_role role)
{
	*ARRAY_APPEND(walk->exits->items, walk->exits->count) =
		(struct exit){ address, role };
}

static bool is_target(const struct walk *walk, uint64_t address)
{
	return map_get(&walk->targets, address) != MAP_NONE;
}

static void add_target(struct walk *walk, uint64_t address)
{
	if (is_target(walk, address))
		return;
	map_set(&walk->targets, address, 0);
	*ARRAY_APPEND(walk->pending, walk->pending_count) = address;
}

/* calloc() ends in memset(), whose own returns are far too busy to probe. */
static bool returns_argument(const struct walk *walk, const char *name,
			     uint64_t address)
{
	static const char *const names[] = { "memset", "memcpy", "memmove" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct elf_symbol *symbol =
			elf_file_symbol(walk->file, names[i]);

		if (name ? !strcmp(name, names[i]) :
			   symbol && symbol->address == address)
			return true;
	}
	return false;
}

/*
 * A jump out of the file is left alone. If it leads to another probed function,
 * that one's returns serve; if not, the module counts a missed call.
 */
static void follow_jump(struct walk *walk, uint64_t address,
			const struct instruction *jump)
{
	uint64_t slot = jump->target;
	const struct elf_symbol *symbol;
	const char *name = NULL;

	if (jump->flow == FLOW_JUMP_THROUGH ||
	    decode_stub(walk->file, jump->target, &slot)) {
		name = elf_file_slot_name(walk->file, slot);
		if (!name)
			return;
	}
	if (returns_argument(walk, name, jump->target)) {
		if (jump->flow != FLOW_BRANCH)
			add_exit(walk, address, MEMALLOC_HEAP_RETURN_ARGUMENT);
		return;
	}
	if (!name) {
		add_target(walk, jump->target);
		return;
	}
	symbol = elf_file_symbol(walk->file, name);
	if (symbol && symbol->type == STT_FUNC)
		add_target(walk, symbol->address);
}

/* Marks the function around an address. Gives its end, or 0 if unknown. */
static uint64_t enter_function(struct walk *walk, uint64_t address)
{
	struct function *function = functions_find(walk->functions, address);
	const struct elf_symbol *symbol = walk->symbol;

	if (function) {
		function->flags |= MEMALLOC_HEAP_PROBED;
		add_target(walk, function->start);
		return function->end;
	}
	if (address - symbol->address < symbol->size)
		return symbol->address + symbol->size;
	return 0;
}

/*
 * Where the end is known, decode all the way to it, since a jump table can lead
 * anywhere inside. Otherwise go only where control does.
 */
static bool walk_from(struct walk *walk, uint64_t address)
{
	uint64_t end = enter_function(walk, address);
	struct instruction instruction;
	bool goes_on = true;

	while (end ? address < end :
		     goes_on && !functions_find(walk->functions, address)) {
		if (map_get(&walk->seen, address) != MAP_NONE)
			break;
		if (walk->seen.count > INSTRUCTIONS_MAX ||
		    !decode_instruction(walk->file, address, &instruction))
			return false;
		map_set(&walk->seen, address, instruction.size);

		goes_on = instruction.flow == FLOW_NEXT ||
			  instruction.flow == FLOW_INERT ||
			  instruction.flow == FLOW_BRANCH;
		if (instruction.flow == FLOW_RETURN)
			add_exit(walk, address, MEMALLOC_HEAP_RETURN);
		else if (instruction.flow == FLOW_JUMP ||
			 instruction.flow == FLOW_BRANCH ||
			 instruction.flow == FLOW_JUMP_THROUGH)
			follow_jump(walk, address, &instruction);
		address += instruction.size;
	}
	return true;
}

/* Two ways of decoding the same bytes mean that one of them is wrong. */
static bool is_inside_another(const struct walk *walk, uint64_t address)
{
	for (uint32_t back = 1; back < INSTRUCTION_BYTES_MAX; back++) {
		uint32_t size = map_get(&walk->seen, address - back);

		if (size != MAP_NONE && size > back)
			return true;
	}
	return false;
}

/* Moves past comparisons and padding, if that reaches a cheaper place. */
static uint64_t choose_entry(const struct walk *walk)
{
	uint64_t address = walk->symbol->address, chosen = address;
	struct instruction instruction;

	for (int i = 0; i < SLIDE_MAX; i++) {
		if (!decode_instruction(walk->file, address, &instruction))
			break;
		if (instruction.emulated && instruction.flow != FLOW_JUMP)
			return address;
		if (instruction.flow != FLOW_INERT ||
		    is_target(walk, address + instruction.size))
			break;
		if (instruction.is_padding && chosen == address)
			chosen += instruction.size;
		address += instruction.size;
	}
	return chosen;
}

bool exits_find(struct exits *exits, const struct elf_file *file,
		struct functions *functions, const struct elf_symbol *symbol)
{
	struct walk walk = { file, functions, symbol, exits };
	bool whole = true;

	*exits = (struct exits){ .entry = symbol->address };
	add_target(&walk, symbol->address);
	for (size_t i = 0; whole && i < walk.pending_count; i++)
		whole = walk_from(&walk, walk.pending[i]);
	for (size_t i = 0; whole && i < exits->count; i++)
		whole = !is_inside_another(&walk, exits->items[i].address);
	if (whole)
		exits->entry = choose_entry(&walk);

	map_clear(&walk.seen);
	map_clear(&walk.targets);
	free(walk.pending);
	return whole;
}
