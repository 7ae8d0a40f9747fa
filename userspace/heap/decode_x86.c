// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows the flow of x86-64 code.
 */
#include "heap/decode.h"

#ifdef __x86_64__

#include <string.h>

#include "symbols/capstone.h"

/* Each is followed by a distance of 32 bits. */
#define CALL_DIRECT 0xe8
#define CALL_THROUGH "\xff\x15"
#define JUMP_THROUGH "\xff\x25"
#define CALL_BYTES_MAX 6

/* A stub may begin with these. */
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX 0xf2
#define STUB_BYTES_MAX 11

const char *decode_prepare(void)
{
	return capstone_prepare();
}

static const cs_insn *decode_at(const struct elf_file *file, uint64_t address)
{
	size_t size;
	const uint8_t *code = elf_file_code(file, address, &size);

	return code ? capstone_decode(code, size, address) : NULL;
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
	const cs_insn *decoded = decode_at(file, address);

	if (!decoded)
		return false;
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

/* By its bytes, so that naming a stack needs no Capstone. */
bool decode_stub(const struct elf_file *file, uint64_t address, uint64_t *slot)
{
	size_t size, skip = 0;
	const uint8_t *code = elf_file_code(file, address, &size);
	int32_t distance;

	if (!code || size < STUB_BYTES_MAX)
		return false;
	if (!memcmp(code, ENDBR64, strlen(ENDBR64)))
		skip += strlen(ENDBR64);
	skip += code[skip] == BND_PREFIX;
	if (memcmp(code + skip, JUMP_THROUGH, strlen(JUMP_THROUGH)) != 0)
		return false;
	skip += strlen(JUMP_THROUGH);
	memcpy(&distance, code + skip, sizeof(distance));
	*slot = address + skip + sizeof(distance) + distance;
	return true;
}

bool decode_call(const struct elf_file *file, uint64_t after, uint64_t *target,
		 bool *is_slot)
{
	size_t size;
	const uint8_t *code =
		elf_file_code(file, after - CALL_BYTES_MAX, &size);
	int32_t distance;

	if (!code || size < CALL_BYTES_MAX)
		return false;
	memcpy(&distance, code + CALL_BYTES_MAX - sizeof(distance),
	       sizeof(distance));
	*target = after + distance;
	*is_slot = !memcmp(code, CALL_THROUGH, strlen(CALL_THROUGH));
	return *is_slot || code[1] == CALL_DIRECT;
}

#endif /* __x86_64__ */
