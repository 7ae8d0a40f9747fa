// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The writes of arm64, by their encodings in the Arm Architecture Reference Manual.
 */
#include "refs/writes.h"

#ifdef __aarch64__

#include <asm/hwcap.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/alloc.h"
#include "base/units.h"

/* Each form is of a word or a doubleword, with any ordering. */
#define HAS_BITS(code, mask, bits) (((code) & (mask)) == (bits))
#define IS_LDADD(code) HAS_BITS(code, 0xbf20fc00, 0xb8200000)
#define IS_CAS(code) HAS_BITS(code, 0xbfa07c00, 0x88a07c00)
#define IS_STR(code) HAS_BITS(code, 0xbec00000, 0xb8000000)
#define IS_ATOMIC(code) HAS_BITS(code, 0xbf200c00, 0xb8200000)
#define IS_WIDE(code) ((code) >> 30 & 1)
#define RS(code) ((int)((code) >> 16 & 31))
#define RT(code) ((int)((code) % 32))

/* A kernel that is built with LSE has hundreds of LDADDs in this much of its code. */
#define SAMPLED_BYTES MIB
#define LDADDS_MIN 16

const unsigned int writes_trap_lead = sizeof(uint32_t);

static bool kernel_uses_lse(struct memory *memory)
{
	uint32_t *code = alloc_zeroed(SAMPLED_BYTES, 1);
	unsigned int count = 0;

	memory_read(memory, memory->image, code, SAMPLED_BYTES);
	for (size_t i = 0; i < SAMPLED_BYTES / sizeof(*code); i++)
		count += IS_LDADD(code[i]);
	free(code);
	return count >= LDADDS_MIN;
}

const char *writes_prepare(struct memory *memory)
{
	return getauxval(AT_HWCAP) & HWCAP_ATOMICS && kernel_uses_lse(memory) ?
		       NULL :
		       "without LSE atomics, a watchpoint could hang an exclusive store";
}

/* Register 31 reads as zero, and a trap has zero in its place. */
struct operation writes_decode(const uint8_t *code, size_t size)
{
	uint32_t last;

	memcpy(&last, code + size - sizeof(last), sizeof(last));
	if (IS_LDADD(last))
		return (struct operation){ WRITE_ADD, RS(last),	     0,
					   1,	      IS_WIDE(last), true };
	if (IS_CAS(last))
		return (struct operation){
			WRITE_COMPARE_EXCHANGE, RT(last), RS(last), 1,
			IS_WIDE(last),		true
		};
	/* IS_STR() matches the encodings of the atomic operations too. */
	if (IS_STR(last) && !IS_ATOMIC(last))
		return (struct operation){ WRITE_STORE, RT(last), 0, 1,
					   IS_WIDE(last) };
	return (struct operation){};
}

enum write_kind writes_outcome(const uint64_t *registers)
{
	return WRITE_COMPARE_EXCHANGE;
}

#endif /* __aarch64__ */
