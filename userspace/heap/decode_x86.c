// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes x86-64 with Capstone. Linking it would add its 77,000 relocations to
 * the start of every command, so it is loaded when it is needed.
 */
#include "heap/decode.h"

#ifdef __x86_64__

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <string.h>

/* Each is followed by a distance of 32 bits. */
#define CALL_DIRECT 0xe8
#define CALL_THROUGH "\xff\x15"
#define CALL_BYTES_MAX 6

#define TEXT_OF(number) #number
#define LIBRARY_OF(major) "libcapstone.so." TEXT_OF(major)
#define LIBRARY LIBRARY_OF(CS_API_MAJOR)

#ifdef MEMALLOC_PORTABLE
/* It is linked in, and dlopen() of no name gives the program itself. */
#define LIBRARY_FILE NULL
#define LOOK_UP(library, name) (name)
#else
#define LIBRARY_FILE LIBRARY
#define LOOK_UP(library, name) ((typeof(name) *)dlsym(library, #name))
#endif

/* A handle is not to be shared between threads. */
static __thread struct {
	csh handle;
	cs_insn *decoded;
	typeof(cs_disasm_iter) *next;
} capstone;

const char *decode_prepare(void)
{
	void *library;

	if (capstone.decoded)
		return NULL;
	library = dlopen(LIBRARY_FILE, RTLD_LAZY);
	if (!library)
		return LIBRARY " is not installed";
	if (LOOK_UP(library, cs_open)(CS_ARCH_X86, CS_MODE_64,
				      &capstone.handle) ||
	    LOOK_UP(library, cs_option)(capstone.handle, CS_OPT_DETAIL,
					CS_OPT_ON))
		return LIBRARY " was built without x86";
	capstone.next = LOOK_UP(library, cs_disasm_iter);
	capstone.decoded = LOOK_UP(library, cs_malloc)(capstone.handle);
	return capstone.decoded ? NULL : "there is no memory for " LIBRARY;
}

static bool is_jump(const cs_insn *decoded)
{
	for (int i = 0; i < decoded->detail->groups_count; i++)
		if (decoded->detail->groups[i] == CS_GRP_JUMP)
			return true;
	return false;
}

static void describe_jump(const cs_insn *decoded,
			  struct instruction *instruction)
{
	const cs_x86_op *operand = &decoded->detail->x86.operands[0];

	if (operand->type == X86_OP_IMM) {
		instruction->flow = decoded->id == X86_INS_JMP ? FLOW_JUMP :
								 FLOW_BRANCH;
		instruction->target = operand->imm;
		instruction->emulated = true;
	} else if (operand->type == X86_OP_MEM &&
		   operand->mem.base == X86_REG_RIP) {
		instruction->flow = FLOW_JUMP_THROUGH;
		instruction->target =
			decoded->address + decoded->size + operand->mem.disp;
	} else {
		instruction->flow = FLOW_UNKNOWN;
	}
}

bool decode_instruction(const struct elf_file *file, uint64_t address,
			struct instruction *instruction)
{
	const cs_insn *decoded;
	size_t size;
	const uint8_t *code = elf_file_code(file, address, &size);

	if (!code || decode_prepare() ||
	    !capstone.next(capstone.handle, &code, &size, &address,
			   capstone.decoded))
		return false;
	decoded = capstone.decoded;
	*instruction = (struct instruction){ .size = decoded->size };
	switch (decoded->id) {
	case X86_INS_RET:
		instruction->flow = FLOW_RETURN;
		break;
	case X86_INS_NOP:
	case X86_INS_ENDBR64:
	case X86_INS_TEST:
	case X86_INS_CMP:
		instruction->flow = FLOW_INERT;
		instruction->is_padding = decoded->id == X86_INS_NOP;
		break;
	case X86_INS_PUSH:
		instruction->emulated = decoded->detail->x86.operands[0].type ==
					X86_OP_REG;
		break;
	case X86_INS_HLT:
	case X86_INS_INT3:
	case X86_INS_UD2:
		instruction->flow = FLOW_UNKNOWN;
		break;
	default:
		if (is_jump(decoded))
			describe_jump(decoded, instruction);
	}
	return true;
}

bool decode_stub(const struct elf_file *file, uint64_t address, uint64_t *slot)
{
	struct instruction instruction;

	if (!decode_instruction(file, address, &instruction))
		return false;
	if (capstone.decoded->id == X86_INS_ENDBR64 &&
	    !decode_instruction(file, address + instruction.size, &instruction))
		return false;
	*slot = instruction.target;
	return instruction.flow == FLOW_JUMP_THROUGH;
}

bool decode_import_call(const struct elf_file *file, uint64_t after,
			uint64_t *slot)
{
	size_t size;
	const uint8_t *code =
		elf_file_code(file, after - CALL_BYTES_MAX, &size);
	int32_t distance;

	if (!code || size < CALL_BYTES_MAX)
		return false;
	memcpy(&distance, code + CALL_BYTES_MAX - sizeof(distance),
	       sizeof(distance));
	*slot = after + distance;
	if (!memcmp(code, CALL_THROUGH, strlen(CALL_THROUGH)))
		return true;
	return code[1] == CALL_DIRECT &&
	       decode_stub(file, after + distance, slot);
}

#endif /* __x86_64__ */
