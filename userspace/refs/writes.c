// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Computes what a decoded instruction wrote, from the registers at its trap.
 */
#include "refs/writes.h"

struct write writes_evaluate(const struct operation *operation,
			     const uint64_t *registers, uint64_t address)
{
	unsigned int shift = operation->is_wide && address % WORD ? 32 : 0;
	uint64_t value = operation->factor;

	if (operation->value_register >= 0)
		value *= registers[operation->value_register];
	return (struct write){
		operation->kind == WRITE_COMPARE_EXCHANGE ?
			writes_outcome(registers) :
			operation->kind,
		(int32_t)(value >> shift),
		(int32_t)(registers[operation->before_register] >> shift),
	};
}
