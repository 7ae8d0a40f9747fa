// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads VMCOREINFO. Its keys also tell the architecture, since each has its own.
 */
#include "host/vmcoreinfo.h"

#include <string.h>

#include "base/alloc.h"
#include "symbols/elf.h"

#define X86_KEY "NUMBER(phys_base)"
#define ARM64_KEY "NUMBER(kimage_voffset)"
/* The address at which x86-64 maps phys_base. */
#define X86_IMAGE_BASE 0xffffffff80000000

/* The bits from @low up to, but without, @high. */
#define BITS(low, high) ((1ULL << (high)) - (1ULL << (low)))

char *vmcoreinfo_from_notes(const void *notes, size_t size)
{
	const char *text = elf_find_note(notes, size, "VMCOREINFO", 0, &size);

	return text ? alloc_check(strndup(text, size)) : NULL;
}

const char *vmcoreinfo_find(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = text; (at = strstr(at, key)); at += length) {
		if ((at == text || at[-1] == '\n') && at[length] == '=')
			return at + length + 1;
	}
	return NULL;
}

/* An address is hexadecimal with no prefix. The rest are as in C, and may be negative. */
uint64_t vmcoreinfo_number(const char *text, const char *key)
{
	bool is_address = !strncmp(key, "SYMBOL(", strlen("SYMBOL("));

	return strtoull(vmcoreinfo_find(text, key) ?: "", NULL,
			is_address ? 16 : 0);
}

uint64_t vmcoreinfo_image_offset(const char *text)
{
	if (vmcoreinfo_find(text, ARM64_KEY))
		return vmcoreinfo_number(text, ARM64_KEY);
	return X86_IMAGE_BASE - vmcoreinfo_number(text, X86_KEY);
}

static void describe_x86(const char *text, struct page_tables *tables)
{
	tables->format = PAGE_TABLES_X86_64;
	tables->root = vmcoreinfo_number(text, "SYMBOL(init_top_pgt)");
	tables->virtual_bits =
		vmcoreinfo_number(text, "NUMBER(pgtable_l5_enabled)") ? 57 : 48;
	tables->address_mask = BITS(tables->page_shift, 52) &
			       ~vmcoreinfo_number(text, "NUMBER(sme_mask)");
}

/*
 * A kernel that is built for 52 bits also runs on CPUs that have fewer. It then drops
 * its top level, except with 64K pages, where it uses the end of the same table.
 */
static void describe_arm64(const char *text, struct page_tables *tables)
{
	uint64_t unused_bits = vmcoreinfo_number(text, "NUMBER(TCR_EL1_T1SZ)");

	tables->format = PAGE_TABLES_ARM64;
	tables->root = vmcoreinfo_number(text, "SYMBOL(swapper_pg_dir)");
	tables->virtual_bits = vmcoreinfo_number(text, "NUMBER(VA_BITS)");
	tables->address_mask = BITS(tables->page_shift, 48);
	if (tables->page_shift == 16) {
		tables->high_mask = BITS(12, 16);
		tables->high_shift = 48 - 12;
		return;
	}
	if (unused_bits)
		tables->virtual_bits = 64 - unused_bits;
	if (tables->virtual_bits == 52) {
		tables->address_mask = BITS(tables->page_shift, 50);
		tables->high_mask = BITS(8, 10);
		tables->high_shift = 50 - 8;
	}
}

bool vmcoreinfo_page_tables(const char *text, struct page_tables *tables)
{
	uint64_t page_size = vmcoreinfo_number(text, "PAGESIZE");

	if (page_size != 4096 && page_size != 16384 && page_size != 65536)
		return false;
	*tables = (struct page_tables){ .page_shift =
						__builtin_ctzll(page_size) };
	if (vmcoreinfo_find(text, ARM64_KEY))
		describe_arm64(text, tables);
	else if (vmcoreinfo_find(text, X86_KEY) &&
		 vmcoreinfo_find(text, "NUMBER(pgtable_l5_enabled)"))
		describe_x86(text, tables);
	if (!tables->root || tables->virtual_bits < 36 ||
	    tables->virtual_bits > 57)
		return false;
	tables->root -= vmcoreinfo_image_offset(text);
	return true;
}
