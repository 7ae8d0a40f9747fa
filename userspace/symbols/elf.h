/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the heap tracker needs of an executable file. Addresses are the file's
 * own, as linked. The file is the target's, so nothing in it is trusted.
 */
#ifndef SYMBOLS_ELF_H
#define SYMBOLS_ELF_H

#include <gelf.h>

#include "base/map.h"
#include "base/mapped.h"

struct elf_symbol {
	const char *name;
	uint64_t address;
	uint64_t size;
	/* STT_FUNC, STT_GNU_IFUNC or STT_OBJECT. */
	int type;
	bool is_exported;
};

struct elf_file {
	Elf *elf;
	const uint8_t *bytes;
	size_t size;
	/* Built for the machine and word size of the reader. */
	bool native;
	/* Not a library. */
	bool is_program;
	/* The dynamic loader that it asks for, or NULL. */
	const char *interpreter;
	/* Those that hold code. */
	GElf_Phdr *segments;
	size_t segment_count;
	/* Empty until elf_file_read_symbols(). */
	struct elf_symbol *symbols;
	size_t symbol_count;
	struct map by_name;
	/* As they were at opening. */
	struct mapped_file mapped;
	unsigned int lost_pages;
};

/* False, with nothing to close, if it is not ELF. Borrows the descriptor. */
bool elf_file_open(struct elf_file *file, int fd);
void elf_file_close(struct elf_file *file);

/*
 * If true, what was read since the opening may be zeros, or another file's.
 * Only the thread that opened the file may read it and ask this.
 */
bool elf_file_has_changed(const struct elf_file *file);

void elf_file_read_symbols(struct elf_file *file);
/* A symbol that the file defines, or NULL. */
const struct elf_symbol *elf_file_symbol(const struct elf_file *file,
					 const char *name);
/* Whether it asks for a library that has this text in its name. */
bool elf_file_needs(const struct elf_file *file, const char *text);
/* Whether it uses a symbol from another file whose name begins so. */
bool elf_file_imports(const struct elf_file *file, const char *prefix);
/* The name of the function that the loader puts in a slot, or NULL. */
const char *elf_file_slot_name(const struct elf_file *file, uint64_t slot);

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

/* The code at an address and how much follows, or NULL if it is not code. */
const uint8_t *elf_file_code(const struct elf_file *file, uint64_t address,
			     size_t *size);
/* The address of the code at an offset in the file; false if there is none. */
bool elf_file_address(const struct elf_file *file, uint64_t offset,
		      uint64_t *address);

/*
 * Find a note among the @size bytes of a PT_NOTE segment. Returns its contents, and
 * sets @length; or NULL.
 */
const void *elf_find_note(const void *notes, size_t size, const char *owner,
			  uint32_t type, size_t *length);

#endif /* SYMBOLS_ELF_H */
