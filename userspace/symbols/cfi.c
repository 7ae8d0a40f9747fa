// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the entries of .eh_frame, and runs their DWARF programs. libdw answers for
 * one address at a time, which is too slow for a whole file, and it allocates, which
 * the preloaded library cannot.
 */
#include "symbols/cfi.h"

#include <dwarf.h>
#include <stddef.h>

#include "symbols/cursor.h"

#ifdef __aarch64__
#define DWARF_FP 29
#define DWARF_SP 31
#else
#define DWARF_FP 6
#define DWARF_SP 7
#endif

#define FORMAT_MASK 0x0f
#define OPERAND_MASK 0x3f
#define REMEMBERED_MAX 8

/* What functions share: DWARF's common information entry. */
struct cie {
	struct cursor program;
	uint64_t code_alignment;
	uint64_t data_alignment;
	uint64_t return_register;
	uint8_t address_encoding;
	bool has_augmentation;
	bool is_signal;
};

struct location {
	uint8_t base;
	uint64_t offset;
};

struct state {
	struct location cfa, return_address, fp;
	/* MEMALLOC_HEAP_INDIRECT and MEMALLOC_HEAP_OUTERMOST. */
	uint8_t flags;
};

struct interpreter {
	struct cie cie;
	struct cursor program;
	/* The addresses of the present row and of the function's end. */
	uint64_t address, end;
	struct state state, initial;
	struct state remembered[REMEMBERED_MAX];
	size_t remembered_count;
	cfi_visitor *visit;
	void *data;
};

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_fixed(cursor, 8);
	case DW_EH_PE_udata4:
		return cursor_fixed(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_fixed(cursor, 4);
	case DW_EH_PE_udata2:
		return cursor_fixed(cursor, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_fixed(cursor, 2);
	case DW_EH_PE_uleb128:
		return cursor_leb(cursor, false);
	case DW_EH_PE_sleb128:
		return cursor_leb(cursor, true);
	default:
		cursor->failed = true;
		return 0;
	}
}

static bool read_augmentation(struct cie *cie, const uint8_t *letters,
			      struct cursor data)
{
	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			cie->address_encoding = cursor_byte(&data);
			break;
		case 'L':
			cursor_byte(&data);
			break;
		case 'P':
			read_encoded(&data, cursor_byte(&data));
			break;
		case 'S':
			cie->is_signal = true;
			break;
		case 'B': /* arm64: signed with the other key */
		case 'G': /* arm64: a tagged stack */
			break;
		default:
			return false;
		}
	}
	return !data.failed;
}

/* A cursor over an entry, after its length. It has failed if the entry overruns the section. */
static struct cursor open_entry(const struct cfi_section *section,
				uint64_t offset)
{
	struct cursor entry = { section->bytes, section->bytes, true };
	uint64_t length;

	if (offset >= section->size)
		return entry;
	entry = (struct cursor){ section->bytes + offset,
				 section->bytes + section->size };
	length = cursor_fixed(&entry, 4);
	if (!length || length > (uint64_t)(entry.end - entry.at))
		entry.failed = true;
	else
		entry.end = entry.at + length;
	return entry;
}

static bool read_cie(struct cie *cie, struct cursor entry)
{
	bool is_cie = !cursor_fixed(&entry, 4);
	uint8_t version = cursor_byte(&entry);
	const uint8_t *letters = entry.at;

	while (cursor_byte(&entry))
		;
	*cie = (struct cie){};
	cie->code_alignment = cursor_leb(&entry, false);
	cie->data_alignment = cursor_leb(&entry, true);
	cie->return_register = version == 1 ? cursor_byte(&entry) :
					      cursor_leb(&entry, false);
	if (!is_cie || entry.failed)
		return false;
	cie->has_augmentation = *letters;
	if (*letters &&
	    (*letters != 'z' ||
	     !read_augmentation(cie, letters + 1, cursor_block(&entry))))
		return false;
	cie->program = entry;
	return true;
}

static bool read_function(struct interpreter *interpreter,
			  const struct cfi_section *section, uint64_t offset)
{
	struct cursor entry = open_entry(section, offset);
	uint64_t distance = cursor_fixed(&entry, 4);
	uint8_t encoding;

	if (!distance || !read_cie(&interpreter->cie,
				   open_entry(section, offset + 4 - distance)))
		return false;
	encoding = interpreter->cie.address_encoding;
	interpreter->address = read_encoded(&entry, encoding);
	if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
		interpreter->address += section->address + offset + 8;
	else if (encoding & ~FORMAT_MASK)
		return false;
	interpreter->end =
		interpreter->address + read_encoded(&entry, encoding);
	if (interpreter->cie.has_augmentation)
		cursor_block(&entry);
	interpreter->program = entry;
	return !entry.failed && interpreter->address < interpreter->end;
}

uint64_t cfi_next_entry(const struct cfi_section *section, uint64_t offset)
{
	struct cursor entry = open_entry(section, offset);

	return entry.failed ? section->size :
			      (uint64_t)(entry.end - section->bytes);
}

bool cfi_function(const struct cfi_section *section, uint64_t offset,
		  uint64_t *start, uint64_t *end)
{
	struct interpreter interpreter;

	if (!read_function(&interpreter, section, offset))
		return false;
	*start = interpreter.address;
	*end = interpreter.end;
	return true;
}

static void narrow(const struct location *location, __u8 *base, __s32 *offset)
{
	if (location->base &&
	    (int64_t)location->offset == (int32_t)location->offset) {
		*base = location->base;
		*offset = (int32_t)location->offset;
	}
}

/* Ends the present row, and begins the next one so many bytes on. */
static void advance(struct interpreter *interpreter, uint64_t bytes)
{
	const struct state *state = &interpreter->state;
	struct memalloc_heap_rule rule = { .flags = state->flags };
	uint64_t start = interpreter->address;

	if (start >= interpreter->end)
		return;
	if (interpreter->cie.is_signal)
		rule.flags |= MEMALLOC_HEAP_SIGNAL;
	narrow(&state->cfa, &rule.cfa_base, &rule.cfa_offset);
	narrow(&state->return_address, &rule.return_base, &rule.return_offset);
	narrow(&state->fp, &rule.fp_base, &rule.fp_offset);
	interpreter->address = bytes < interpreter->end - start ?
				       start + bytes :
				       interpreter->end;
	interpreter->visit(start, interpreter->address, rule,
			   interpreter->data);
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
static struct location evaluate(struct cursor expression, bool *dereferenced)
{
	struct location location = {
		.base = base_of(cursor_byte(&expression) - DW_OP_breg0),
	};

	location.offset = cursor_leb(&expression, true);
	if (dereferenced && cursor_has_more(&expression)) {
		*dereferenced = cursor_byte(&expression) == DW_OP_deref;
		expression.failed |= !*dereferenced;
	}
	if (expression.failed || cursor_has_more(&expression))
		location.base = MEMALLOC_HEAP_UNKNOWN;
	return location;
}

static void set_register(struct interpreter *interpreter, uint64_t number,
			 struct location location)
{
	if (number == interpreter->cie.return_register) {
		interpreter->state.return_address = location;
		interpreter->state.flags &= ~MEMALLOC_HEAP_OUTERMOST;
	} else if (number == DWARF_FP) {
		interpreter->state.fp = location;
	}
}

static void set_saved(struct interpreter *interpreter, uint64_t number,
		      uint64_t factored)
{
	struct location location = {
		MEMALLOC_HEAP_CFA, factored * interpreter->cie.data_alignment
	};

	set_register(interpreter, number, location);
}

static void restore_register(struct interpreter *interpreter, uint64_t number)
{
	set_register(interpreter, number,
		     number == DWARF_FP ? interpreter->initial.fp :
					  interpreter->initial.return_address);
}

/* The instructions whose first operand is the register that they describe. */
static void run_register_operation(struct interpreter *interpreter,
				   uint8_t operation, struct cursor *program)
{
	uint64_t number = cursor_leb(program, false);
	struct location location = {};

	switch (operation) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(interpreter, number,
			  cursor_leb(program,
				     operation == DW_CFA_offset_extended_sf));
		return;
	case DW_CFA_restore_extended:
		restore_register(interpreter, number);
		return;
	case DW_CFA_same_value:
		location.base = MEMALLOC_HEAP_REGISTER;
		break;
	case DW_CFA_expression:
		location = evaluate(cursor_block(program), NULL);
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
	set_register(interpreter, number, location);
	if (operation == DW_CFA_undefined &&
	    number == interpreter->cie.return_register)
		interpreter->state.flags |= MEMALLOC_HEAP_OUTERMOST;
}

/* False if the instruction is not one of those that define the CFA. */
static bool run_cfa_operation(struct interpreter *interpreter,
			      uint8_t operation, struct cursor *program)
{
	struct state *state = &interpreter->state;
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
				    interpreter->cie.data_alignment;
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

static void run_operation(struct interpreter *interpreter, uint8_t operation,
			  struct cursor *program)
{
	size_t *count = &interpreter->remembered_count;
	unsigned int bytes;

	switch (operation) {
	case DW_CFA_nop:
	/* The unwinders always strip a pointer's signature, so its state does not matter. */
	case DW_CFA_AARCH64_negate_ra_state:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		bytes = 1U << (operation - DW_CFA_advance_loc1);
		advance(interpreter, cursor_fixed(program, bytes) *
					     interpreter->cie.code_alignment);
		break;
	case DW_CFA_remember_state:
		if (*count < REMEMBERED_MAX)
			interpreter->remembered[(*count)++] =
				interpreter->state;
		else
			program->failed = true;
		break;
	case DW_CFA_restore_state:
		if (*count)
			interpreter->state = interpreter->remembered[--*count];
		else
			program->failed = true;
		break;
	case DW_CFA_GNU_args_size:
		cursor_leb(program, false);
		break;
	default:
		if (!run_cfa_operation(interpreter, operation, program))
			run_register_operation(interpreter, operation, program);
	}
}

static bool run_program(struct interpreter *interpreter, struct cursor program)
{
	while (cursor_has_more(&program)) {
		uint8_t operation = cursor_byte(&program);
		uint8_t operand = operation & OPERAND_MASK;

		switch (operation & ~OPERAND_MASK) {
		case DW_CFA_advance_loc:
			advance(interpreter,
				operand * interpreter->cie.code_alignment);
			break;
		case DW_CFA_offset:
			set_saved(interpreter, operand,
				  cursor_leb(&program, false));
			break;
		case DW_CFA_restore:
			restore_register(interpreter, operand);
			break;
		default:
			run_operation(interpreter, operation, &program);
		}
	}
	return !program.failed;
}

void cfi_visit_rules(const struct cfi_section *section, uint64_t offset,
		     cfi_visitor *visit, void *data)
{
	struct interpreter interpreter;
	bool understood;

	if (!read_function(&interpreter, section, offset))
		return;
	interpreter.visit = visit;
	interpreter.data = data;
	interpreter.remembered_count = 0;
	interpreter.state = (struct state){
		.return_address.base = MEMALLOC_HEAP_REGISTER,
		.fp.base = MEMALLOC_HEAP_REGISTER,
	};
	interpreter.initial = interpreter.state;
	understood = run_program(&interpreter, interpreter.cie.program);
	interpreter.initial = interpreter.state;
	if (!understood || !run_program(&interpreter, interpreter.program))
		interpreter.state = (struct state){};
	advance(&interpreter, UINT64_MAX);
}
