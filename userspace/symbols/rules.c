// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs each function's DWARF call frame program once, and writes down a row
 * wherever its rule changes. libdw answers for one address at a time, running
 * the program afresh, which is too slow while a target waits for a whole file.
 */
#include "symbols/rules.h"

#include <dwarf.h>
#include <string.h>

#include "base/alloc.h"

#ifdef __aarch64__
#define DWARF_FP 29
#define DWARF_SP 31
#else
#define DWARF_FP 6
#define DWARF_SP 7
#endif

#define OPERAND_MASK 0x3f
#define REMEMBERED_MAX 16

struct place {
	uint8_t base;
	uint64_t offset;
};

struct state {
	struct place cfa, return_address, fp;
	/* MEMALLOC_HEAP_INDIRECT and MEMALLOC_HEAP_OUTERMOST. */
	uint8_t flags;
};

struct compiler {
	struct unwind_table *table;
	/* From a rule's hash to its index. */
	struct map known_rules;
	/* For the code between functions. Every rule has its flags. */
	struct memalloc_heap_rule no_rule;

	const struct function *function;
	const struct function_kind *kind;
	/* The file offsets of the present row and of the function's end. */
	uint64_t offset, end;
	struct state state, initial;
	struct state remembered[REMEMBERED_MAX];
	size_t remembered_count;
};

static uint32_t intern_rule(struct compiler *compiler,
			    const struct memalloc_heap_rule *rule)
{
	struct unwind_table *table = compiler->table;
	uint64_t words[2], key;
	uint32_t index;

	_Static_assert(sizeof(words) == sizeof(*rule), "a rule is two words");
	memcpy(words, rule, sizeof(words));
	key = words[0] * 0x9e3779b97f4a7c15ULL + words[1];
	index = map_get(&compiler->known_rules, key);
	if (index < table->rule_count &&
	    !memcmp(&table->rules[index], rule, sizeof(*rule)))
		return index;
	map_set(&compiler->known_rules, key, table->rule_count);
	*ARRAY_APPEND(table->rules, table->rule_count) = *rule;
	return table->rule_count - 1;
}

static void add_row(struct compiler *compiler, uint64_t offset,
		    const struct memalloc_heap_rule *rule)
{
	struct unwind_table *table = compiler->table;
	uint32_t index = intern_rule(compiler, rule);
	struct memalloc_heap_row *last =
		table->row_count ? &table->rows[table->row_count - 1] : NULL;

	if (last && last->offset == offset)
		last->rule = index;
	else if (!last || last->rule != index)
		*ARRAY_APPEND(table->rows, table->row_count) =
			(struct memalloc_heap_row){ offset, index };
}

static void narrow(const struct place *place, __u8 *base, __s32 *offset)
{
	if (place->base && (int64_t)place->offset == (int32_t)place->offset) {
		*base = place->base;
		*offset = (int32_t)place->offset;
	}
}

/* Ends the present row, and begins the next one so many bytes on. */
static void advance(struct compiler *compiler, uint64_t bytes)
{
	const struct state *state = &compiler->state;
	struct memalloc_heap_rule rule = {
		.flags = state->flags | compiler->function->flags |
			 compiler->no_rule.flags,
	};

	if (compiler->offset >= compiler->end)
		return;
	if (compiler->kind->is_signal)
		rule.flags |= MEMALLOC_HEAP_SIGNAL;
	narrow(&state->cfa, &rule.cfa_base, &rule.cfa_offset);
	narrow(&state->return_address, &rule.return_base, &rule.return_offset);
	narrow(&state->fp, &rule.fp_base, &rule.fp_offset);
	add_row(compiler, compiler->offset, &rule);

	if (bytes < compiler->end - compiler->offset)
		compiler->offset += bytes;
	else
		compiler->offset = compiler->end;
}

static uint8_t base_of(uint64_t number)
{
	if (number == DWARF_SP)
		return MEMALLOC_HEAP_SP;
	return number == DWARF_FP ? MEMALLOC_HEAP_FP : MEMALLOC_HEAP_UNKNOWN;
}

/*
 * Knows "a register plus an offset", perhaps dereferenced. That is all that
 * signal frames and realigned stacks use.
 */
static struct place evaluate(struct cursor expression, bool *dereferenced)
{
	struct place place = {
		.base = base_of(cursor_byte(&expression) - DW_OP_breg0),
	};

	place.offset = cursor_leb(&expression, true);
	if (dereferenced && cursor_has_more(&expression)) {
		*dereferenced = cursor_byte(&expression) == DW_OP_deref;
		expression.failed |= !*dereferenced;
	}
	if (expression.failed || cursor_has_more(&expression))
		place.base = MEMALLOC_HEAP_UNKNOWN;
	return place;
}

static void set_register(struct compiler *compiler, uint64_t number,
			 struct place place)
{
	if (number == compiler->kind->return_register) {
		compiler->state.return_address = place;
		compiler->state.flags &= ~MEMALLOC_HEAP_OUTERMOST;
	} else if (number == DWARF_FP) {
		compiler->state.fp = place;
	}
}

static void set_saved(struct compiler *compiler, uint64_t number,
		      uint64_t factored)
{
	struct place place = { MEMALLOC_HEAP_CFA,
			       factored * compiler->kind->data_alignment };

	set_register(compiler, number, place);
}

static void restore_register(struct compiler *compiler, uint64_t number)
{
	set_register(compiler, number,
		     number == DWARF_FP ? compiler->initial.fp :
					  compiler->initial.return_address);
}

/* The instructions whose first operand is the register that they describe. */
static void run_register_operation(struct compiler *compiler, uint8_t operation,
				   struct cursor *program)
{
	uint64_t number = cursor_leb(program, false);
	struct place place = {};

	switch (operation) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(compiler, number,
			  cursor_leb(program,
				     operation == DW_CFA_offset_extended_sf));
		return;
	case DW_CFA_restore_extended:
		restore_register(compiler, number);
		return;
	case DW_CFA_same_value:
		place.base = MEMALLOC_HEAP_REGISTER;
		break;
	case DW_CFA_expression:
		place = evaluate(cursor_block(program), NULL);
		break;
	case DW_CFA_val_expression:
		cursor_block(program);
		break;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor_leb(program, false);
		break;
	case DW_CFA_undefined:
		break;
	default:
		program->failed = true;
	}
	set_register(compiler, number, place);
	if (operation == DW_CFA_undefined &&
	    number == compiler->kind->return_register)
		compiler->state.flags |= MEMALLOC_HEAP_OUTERMOST;
}

/* False if the instruction is not one of those that define the CFA. */
static bool run_cfa_operation(struct compiler *compiler, uint8_t operation,
			      struct cursor *program)
{
	struct state *state = &compiler->state;
	bool indirect = false;

	if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf ||
	    operation == DW_CFA_def_cfa_register)
		state->cfa.base = base_of(cursor_leb(program, false));

	switch (operation) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_offset:
		state->cfa.offset = cursor_leb(program, false);
		break;
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		state->cfa.offset = cursor_leb(program, true) *
				    compiler->kind->data_alignment;
		break;
	case DW_CFA_def_cfa_expression:
		state->cfa = evaluate(cursor_block(program), &indirect);
		break;
	case DW_CFA_def_cfa_register:
		break;
	default:
		return false;
	}
	state->flags &= ~MEMALLOC_HEAP_INDIRECT;
	if (indirect)
		state->flags |= MEMALLOC_HEAP_INDIRECT;
	return true;
}

static void run_operation(struct compiler *compiler, uint8_t operation,
			  struct cursor *program)
{
	size_t *count = &compiler->remembered_count;
	unsigned int bytes;

	switch (operation) {
	case DW_CFA_nop:
	/* The module strips a signature whether there is one or not. */
	case DW_CFA_AARCH64_negate_ra_state:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		bytes = 1U << (operation - DW_CFA_advance_loc1);
		advance(compiler, cursor_fixed(program, bytes) *
					  compiler->kind->code_alignment);
		break;
	case DW_CFA_remember_state:
		if (*count < REMEMBERED_MAX)
			compiler->remembered[(*count)++] = compiler->state;
		else
			program->failed = true;
		break;
	case DW_CFA_restore_state:
		if (*count)
			compiler->state = compiler->remembered[--*count];
		else
			program->failed = true;
		break;
	case DW_CFA_GNU_args_size:
		cursor_leb(program, false);
		break;
	default:
		if (!run_cfa_operation(compiler, operation, program))
			run_register_operation(compiler, operation, program);
	}
}

static bool run_program(struct compiler *compiler, struct cursor program)
{
	while (cursor_has_more(&program)) {
		uint8_t operation = cursor_byte(&program);
		uint8_t operand = operation & OPERAND_MASK;

		switch (operation & ~OPERAND_MASK) {
		case DW_CFA_advance_loc:
			advance(compiler,
				operand * compiler->kind->code_alignment);
			break;
		case DW_CFA_offset:
			set_saved(compiler, operand,
				  cursor_leb(&program, false));
			break;
		case DW_CFA_restore:
			restore_register(compiler, operand);
			break;
		default:
			run_operation(compiler, operation, &program);
		}
	}
	return !program.failed;
}

static void compile_function(struct compiler *compiler)
{
	bool understood;

	compiler->remembered_count = 0;
	compiler->state = (struct state){
		.return_address.base = MEMALLOC_HEAP_REGISTER,
		.fp.base = MEMALLOC_HEAP_REGISTER,
	};
	compiler->initial = compiler->state;
	understood = run_program(compiler, compiler->kind->program);
	compiler->initial = compiler->state;
	if (!understood || !run_program(compiler, compiler->function->program))
		compiler->state = (struct state){};
	advance(compiler, UINT64_MAX);
	add_row(compiler, compiler->end, &compiler->no_rule);
}

void rules_compile(struct unwind_table *table, const struct elf_file *file,
		   const struct functions *functions)
{
	struct compiler compiler = { table, .no_rule.flags = functions->flags };

	*table = (struct unwind_table){};
	add_row(&compiler, 0, &compiler.no_rule);
	for (size_t i = 0; i < functions->count; i++) {
		const struct function *function = &functions->items[i];
		uint64_t length = function->end - function->start, offset;
		const uint8_t *code;
		size_t room;

		code = elf_file_code(file, function->start, &room);
		if (!code || length > room)
			continue;
		offset = code - file->bytes;
		if (offset < compiler.end || offset + length > UINT32_MAX)
			continue;
		compiler.function = function;
		compiler.kind = &functions->kinds[function->kind];
		compiler.offset = offset;
		compiler.end = offset + length;
		compile_function(&compiler);
	}
	map_clear(&compiler.known_rules);
}

void rules_free(struct unwind_table *table)
{
	free(table->rows);
	free(table->rules);
	*table = (struct unwind_table){};
}
