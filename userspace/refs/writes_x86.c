// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The writes of x86-64. Its instructions vary in length, so the one before an address is
 * found by decoding from the start of the function.
 */
#include "refs/writes.h"

#ifdef __x86_64__

#include <asm/perf_regs.h>

#include "base/alloc.h"
#include "symbols/capstone.h"

#define ZERO_FLAG 0x40

const unsigned int writes_trap_lead;

const char *writes_prepare(struct memory *memory)
{
	return capstone_prepare();
}

/* Returns -1 for any other register. */
static int number_of(x86_reg name)
{
	static const x86_reg names[][2] = {
		[PERF_REG_X86_AX] = { X86_REG_RAX, X86_REG_EAX },
		[PERF_REG_X86_BX] = { X86_REG_RBX, X86_REG_EBX },
		[PERF_REG_X86_CX] = { X86_REG_RCX, X86_REG_ECX },
		[PERF_REG_X86_DX] = { X86_REG_RDX, X86_REG_EDX },
		[PERF_REG_X86_SI] = { X86_REG_RSI, X86_REG_ESI },
		[PERF_REG_X86_DI] = { X86_REG_RDI, X86_REG_EDI },
		[PERF_REG_X86_BP] = { X86_REG_RBP, X86_REG_EBP },
	};

	if (name >= X86_REG_R8 && name <= X86_REG_R15)
		return PERF_REG_X86_R8 + (int)(name - X86_REG_R8);
	if (name >= X86_REG_R8D && name <= X86_REG_R15D)
		return PERF_REG_X86_R8 + (int)(name - X86_REG_R8D);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (name == names[i][0] || name == names[i][1])
			return (int)i;
	}
	return -1;
}

static enum write_kind kind_of(unsigned int id)
{
	switch (id) {
	case X86_INS_MOV:
		return WRITE_STORE;
	case X86_INS_INC:
	case X86_INS_DEC:
	case X86_INS_ADD:
	case X86_INS_SUB:
		return WRITE_ADD;
	case X86_INS_XADD:
		return WRITE_FETCH_ADD;
	case X86_INS_CMPXCHG:
		return WRITE_COMPARE_EXCHANGE;
	default:
		return WRITE_UNKNOWN;
	}
}

static struct operation describe(const cs_insn *decoded)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	const cs_x86_op *to = &x86->operands[0], *from = &x86->operands[1];
	struct operation operation = {
		kind_of(decoded->id), -1, PERF_REG_X86_AX,
		decoded->id == X86_INS_SUB || decoded->id == X86_INS_DEC ? -1 :
									   1,
		to->size == WORD
	};

	if (!operation.kind || to->type != X86_OP_MEM ||
	    to->size < sizeof(int32_t))
		return (struct operation){};
	/* On a single CPU, the kernel patches each lock prefix into a DS prefix. */
	operation.is_atomic = x86->prefix[0] == X86_PREFIX_LOCK ||
			      x86->prefix[1] == X86_PREFIX_DS;
	if (x86->op_count < 2)
		return operation;
	if (from->type == X86_OP_IMM) {
		operation.factor *= from->imm;
		return operation;
	}
	operation.value_register = number_of(from->reg);
	if (operation.kind == WRITE_FETCH_ADD)
		operation.before_register = operation.value_register;
	return operation.value_register < 0 ? (struct operation){} : operation;
}

struct operation writes_decode(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at < size;) {
		const cs_insn *decoded =
			capstone_decode(code + at, size - at, at);

		/* An instruction that is too new for Capstone is passed byte by byte. */
		at += decoded ? decoded->size : 1;
		if (decoded && at == size)
			return describe(decoded);
	}
	return (struct operation){};
}

enum write_kind writes_outcome(const uint64_t *registers)
{
	return registers[PERF_REG_X86_FLAGS] & ZERO_FLAG ? WRITE_EXCHANGE :
							   WRITE_NOTHING;
}

#endif /* __x86_64__ */
