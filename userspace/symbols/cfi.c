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
struct common {
	struct cursor program;
	uint64_t code_alignment;
	uint64_t data_alignment;
	uint64_t return_register;
	uint8_t address_encoding;
	bool has_augmentation;
	bool is_signal;
};

struct place {
	uint8_t base;
	uint64_t offset;
};

struct state {
	struct place cfa, return_address, fp;
	/* MEMALLOC_HEAP_INDIRECT and MEMALLOC_HEAP_OUTERMOST. */
	uint8_t flags;
};

struct machine {
	struct common common;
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

static bool read_augmentation(struct common *common, const uint8_t *letters,
			      struct cursor data)
{
	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			common->address_encoding = cursor_byte(&data);
			break;
		case 'L':
			cursor_byte(&data);
			break;
		case 'P':
			read_encoded(&data, cursor_byte(&data));
			break;
		case 'S':
			common->is_signal = true;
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

static bool read_common(struct common *common, struct cursor entry)
{
	bool is_common = !cursor_fixed(&entry, 4);
	uint8_t version = cursor_byte(&entry);
	const uint8_t *letters = entry.at;

	while (cursor_byte(&entry))
		;
	*common = (struct common){};
	common->code_alignment = cursor_leb(&entry, false);
	common->data_alignment = cursor_leb(&entry, true);
	common->return_register = version == 1 ? cursor_byte(&entry) :
						 cursor_leb(&entry, false);
	if (!is_common || entry.failed)
		return false;
	common->has_augmentation = *letters;
	if (*letters &&
	    (*letters != 'z' ||
	     !read_augmentation(common, letters + 1, cursor_block(&entry))))
		return false;
	common->program = entry;
	return true;
}

static bool read_function(struct machine *machine,
			  const struct cfi_section *section, uint64_t offset)
{
	struct cursor entry = open_entry(section, offset);
	uint64_t distance = cursor_fixed(&entry, 4);
	uint8_t encoding;

	if (!distance ||
	    !read_common(&machine->common,
			 open_entry(section, offset + 4 - distance)))
		return false;
	encoding = machine->common.address_encoding;
	machine->address = read_encoded(&entry, encoding);
	if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
		machine->address += section->address + offset + 8;
	else if (encoding & ~FORMAT_MASK)
		return false;
	machine->end = machine->address + read_encoded(&entry, encoding);
	if (machine->common.has_augmentation)
		cursor_block(&entry);
	machine->program = entry;
	return !entry.failed && machine->address < machine->end;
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
	struct machine machine;

	if (!read_function(&machine, section, offset))
		return false;
	*start = machine.address;
	*end = machine.end;
	return true;
}

static void narrow(const struct place *place, __u8 *base, __s32 *offset)
{
	if (place->base && (int64_t)place->offset == (int32_t)place->offset) {
		*base = place->base;
		*offset = (int32_t)place->offset;
	}
}

/* Ends the present row, and begins the next one so many bytes on. */
static void advance(struct machine *machine, uint64_t bytes)
{
	const struct state *state = &machine->state;
	struct memalloc_heap_rule rule = { .flags = state->flags };
	uint64_t start = machine->address;

	if (start >= machine->end)
		return;
	if (machine->common.is_signal)
		rule.flags |= MEMALLOC_HEAP_SIGNAL;
	narrow(&state->cfa, &rule.cfa_base, &rule.cfa_offset);
	narrow(&state->return_address, &rule.return_base, &rule.return_offset);
	narrow(&state->fp, &rule.fp_base, &rule.fp_offset);
	machine->address = bytes < machine->end - start ? start + bytes :
							  machine->end;
	machine->visit(start, machine->address, rule, machine->data);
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

static void set_register(struct machine *machine, uint64_t number,
			 struct place place)
{
	if (number == machine->common.return_register) {
		machine->state.return_address = place;
		machine->state.flags &= ~MEMALLOC_HEAP_OUTERMOST;
	} else if (number == DWARF_FP) {
		machine->state.fp = place;
	}
}

static void set_saved(struct machine *machine, uint64_t number,
		      uint64_t factored)
{
	struct place place = { MEMALLOC_HEAP_CFA,
			       factored * machine->common.data_alignment };

	set_register(machine, number, place);
}

static void restore_register(struct machine *machine, uint64_t number)
{
	set_register(machine, number,
		     number == DWARF_FP ? machine->initial.fp :
					  machine->initial.return_address);
}

/* The instructions whose first operand is the register that they describe. */
static void run_register_operation(struct machine *machine, uint8_t operation,
				   struct cursor *program)
{
	uint64_t number = cursor_leb(program, false);
	struct place place = {};

	switch (operation) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(machine, number,
			  cursor_leb(program,
				     operation == DW_CFA_offset_extended_sf));
		return;
	case DW_CFA_restore_extended:
		restore_register(machine, number);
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
	set_register(machine, number, place);
	if (operation == DW_CFA_undefined &&
	    number == machine->common.return_register)
		machine->state.flags |= MEMALLOC_HEAP_OUTERMOST;
}

/* False if the instruction is not one of those that define the CFA. */
static bool run_cfa_operation(struct machine *machine, uint8_t operation,
			      struct cursor *program)
{
	struct state *state = &machine->state;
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
				    machine->common.data_alignment;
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

static void run_operation(struct machine *machine, uint8_t operation,
			  struct cursor *program)
{
	size_t *count = &machine->remembered_count;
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
		advance(machine, cursor_fixed(program, bytes) *
					 machine->common.code_alignment);
		break;
	case DW_CFA_remember_state:
		if (*count < REMEMBERED_MAX)
			machine->remembered[(*count)++] = machine->state;
		else
			program->failed = true;
		break;
	case DW_CFA_restore_state:
		if (*count)
			machine->state = machine->remembered[--*count];
		else
			program->failed = true;
		break;
	case DW_CFA_GNU_args_size:
		cursor_leb(program, false);
		break;
	default:
		if (!run_cfa_operation(machine, operation, program))
			run_register_operation(machine, operation, program);
	}
}

static bool run_program(struct machine *machine, struct cursor program)
{
	while (cursor_has_more(&program)) {
		uint8_t operation = cursor_byte(&program);
		uint8_t operand = operation & OPERAND_MASK;

		switch (operation & ~OPERAND_MASK) {
		case DW_CFA_advance_loc:
			advance(machine,
				operand * machine->common.code_alignment);
			break;
		case DW_CFA_offset:
			set_saved(machine, operand,
				  cursor_leb(&program, false));
			break;
		case DW_CFA_restore:
			restore_register(machine, operand);
			break;
		default:
			run_operation(machine, operation, &program);
		}
	}
	return !program.failed;
}

void cfi_visit_rules(const struct cfi_section *section, uint64_t offset,
		     cfi_visitor *visit, void *data)
{
	struct machine machine;
	bool understood;

	if (!read_function(&machine, section, offset))
		return;
	machine.visit = visit;
	machine.data = data;
	machine.remembered_count = 0;
	machine.state = (struct state){
		.return_address.base = MEMALLOC_HEAP_REGISTER,
		.fp.base = MEMALLOC_HEAP_REGISTER,
	};
	machine.initial = machine.state;
	understood = run_program(&machine, machine.common.program);
	machine.initial = machine.state;
	if (!understood || !run_program(&machine, machine.program))
		machine.state = (struct state){};
	advance(&machine, UINT64_MAX);
}
