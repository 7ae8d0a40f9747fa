// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the branches of arm64, whose instructions are all one word long. */
#include "heap/decode.h"

#ifndef __x86_64__

#include <string.h>

#include "base/alloc.h"

#define CALL 0x94000000
#define CALL_MASK 0xfc000000
#define BTI_C 0xd503245fU
#define ADRP_X16 0x90000010U
#define ADRP_MASK 0x9f00001fU
#define LDR_X17_X16 0xf9400211U
#define LDR_MASK 0xffc003ffU
/* RETAA and RETAB, which the kernel can neither step nor simulate. */
#define SIGNED_RETURN 0xd65f0bffU
#define SIGNED_RETURN_MASK 0xfffffbffU

static const struct branch {
	uint32_t mask, bits;
	enum flow flow;
	/* Where its distance in words is, if it has one. */
	unsigned int shift, width;
} branches[] = {
	{ 0xffffffff, 0xd65f03c0, FLOW_RETURN },
	{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 }, /* b */
	{ 0xff000000, 0x54000000, FLOW_BRANCH, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14 }, /* tbz, tbnz */
	{ 0xfe200000, 0xd6000000, FLOW_UNKNOWN }, /* br and its kin */
	{ 0xffe0001f, 0xd4200000, FLOW_UNKNOWN }, /* brk */
	{ 0xffff0000, 0x00000000, FLOW_UNKNOWN }, /* udf */
};

const char *decode_prepare(void)
{
	return NULL;
}

static bool read_word(const struct elf_file *file, uint64_t address,
		      uint32_t *word)
{
	size_t size;
	const uint8_t *code = elf_file_code(file, address, &size);

	if (!code || size < sizeof(*word) || address % sizeof(*word))
		return false;
	memcpy(word, code, sizeof(*word));
	return true;
}

static uint64_t signed_field(uint32_t word, unsigned int shift,
			     unsigned int width)
{
	uint64_t sign = 1ULL << (width - 1);

	return (((word >> shift) & (2 * sign - 1)) ^ sign) - sign;
}

bool decode_instruction(const struct elf_file *file, uint64_t address,
			struct instruction *instruction)
{
	uint32_t word;

	if (!read_word(file, address, &word) ||
	    (word & SIGNED_RETURN_MASK) == SIGNED_RETURN)
		return false;
	*instruction = (struct instruction){ .size = sizeof(word) };
	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		const struct branch *branch = &branches[i];
		uint64_t words = 0;

		if ((word & branch->mask) != branch->bits)
			continue;
		if (branch->width)
			words = signed_field(word, branch->shift,
					     branch->width);
		instruction->flow = branch->flow;
		instruction->target = address + words * sizeof(word);
		break;
	}
	return true;
}

bool decode_stub(const struct elf_file *file, uint64_t address, uint64_t *slot)
{
	uint32_t page, load;
	uint64_t pages;

	if (read_word(file, address, &page) && page == BTI_C)
		address += sizeof(page);
	if (!read_word(file, address, &page) ||
	    !read_word(file, address + sizeof(page), &load) ||
	    (page & ADRP_MASK) != ADRP_X16 || (load & LDR_MASK) != LDR_X17_X16)
		return false;
	pages = signed_field(page, 5, 19) << 2 | (page >> 29 & 3);
	*slot = ((address >> 12) + pages) << 12 | (load >> 10 & 0x1ffULL) << 3;
	return true;
}

bool decode_call(const struct elf_file *file, uint64_t after, uint64_t *target,
		 bool *is_slot)
{
	uint64_t address = after - sizeof(uint32_t);
	uint32_t word;

	if (!read_word(file, address, &word) || (word & CALL_MASK) != CALL)
		return false;
	*target = address + signed_field(word, 0, 26) * sizeof(word);
	*is_slot = false;
	return true;
}

#endif /* !__x86_64__ */
