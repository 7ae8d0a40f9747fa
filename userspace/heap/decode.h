/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells where this machine's instructions end and where control goes next.
 */
#ifndef HEAP_DECODE_H
#define HEAP_DECODE_H

#include "symbols/elf.h"

enum flow {
	FLOW_NEXT,
	/* Next too, and it changes no argument and not the stack pointer. */
	FLOW_INERT,
	FLOW_RETURN,
	/* To the target, or for a branch perhaps to the next instruction. */
	FLOW_JUMP,
	FLOW_BRANCH,
	/* To the address that is stored at the target. */
	FLOW_JUMP_THROUGH,
	/* A trap, or a jump to an address that was computed. */
	FLOW_UNKNOWN,
};

struct instruction {
	size_t size;
	enum flow flow;
	uint64_t target;
	/* The kernel emulates it, which saves a probe a second trap. */
	bool emulated;
	/* Newer kernels turn a probe here into a system call. */
	bool is_padding;
};

/* Call it first. NULL if all is well, or why nothing can be decoded. */
const char *decode_prepare(void);

/* False if it is unknown, or one on which no probe can stand. */
bool decode_instruction(const struct elf_file *file, uint64_t address,
			struct instruction *instruction);

/* Whether a linker's stub is here, and which slot it jumps through. */
bool decode_stub(const struct elf_file *file, uint64_t address, uint64_t *slot);

/* Where the call before this address goes: to a function, or through a slot. */
bool decode_call(const struct elf_file *file, uint64_t after, uint64_t *target,
		 bool *is_slot);

#endif /* HEAP_DECODE_H */
