// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads an executable file's segments, symbols and relocations. */
#include "symbols/elf.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define NOTE_ALIGN 4ULL

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

static bool lies_in_file(const struct elf_file *file, const GElf_Phdr *segment)
{
	return segment->p_offset <= file->size &&
	       segment->p_filesz <= file->size - segment->p_offset;
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		const uint8_t *start;

		if (!lies_in_file(file, &segment))
			continue;
		start = file->bytes + segment.p_offset;
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			*ARRAY_APPEND(file->segments, file->segment_count) =
				segment;
		if (segment.p_type == PT_INTERP &&
		    memchr(start, 0, segment.p_filesz))
			file->interpreter = (const char *)start;
	}
}

/* The section after this one, or the first, that has the type. */
static Elf_Scn *next_section(const struct elf_file *file, Elf_Scn *section,
			     uint32_t type, GElf_Shdr *header)
{
	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	return section;
}

static bool is_movable_program(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = next_section(file, NULL, SHT_DYNAMIC, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_FLAGS_1)
			return entry.d_un.d_val & DF_1_PIE;
	return false;
}

bool elf_file_needs(const struct elf_file *file, const char *text)
{
	GElf_Shdr header;
	Elf_Scn *section = next_section(file, NULL, SHT_DYNAMIC, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *name = entry.d_tag == DT_NEEDED ?
					   elf_strptr(file->elf, header.sh_link,
						      entry.d_un.d_val) :
					   NULL;

		if (name && strstr(name, text))
			return true;
	}
	return false;
}

bool elf_file_imports(const struct elf_file *file, const char *prefix)
{
	GElf_Shdr header;
	Elf_Scn *section = next_section(file, NULL, SHT_DYNSYM, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = symbol.st_shndx == SHN_UNDEF ?
					   elf_strptr(file->elf, header.sh_link,
						      symbol.st_name) :
					   NULL;

		if (name && !strncmp(name, prefix, strlen(prefix)))
			return true;
	}
	return false;
}

bool elf_file_open(struct elf_file *file, int fd)
{
	GElf_Ehdr header;

	mapped_guard();
	*file = (struct elf_file){ .mapped = mapped_note(fd),
				   .lost_pages = mapped_lost_pages() };
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (file->elf && gelf_getehdr(file->elf, &header))
		file->bytes = (uint8_t *)elf_rawfile(file->elf, &file->size);
	if (!file->bytes) {
		elf_file_close(file);
		return false;
	}
	file->native = header.e_machine == NATIVE_MACHINE &&
		       header.e_ident[EI_CLASS] == ELFCLASS64 &&
		       header.e_ident[EI_DATA] == ELFDATA2LSB;
	file->is_program = header.e_type == ET_EXEC || is_movable_program(file);
	read_segments(file);
	return true;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->segments);
	free(file->symbols);
	map_clear(&file->by_name);
	*file = (struct elf_file){};
}

bool elf_file_has_changed(const struct elf_file *file)
{
	return file->lost_pages != mapped_lost_pages() ||
	       mapped_has_changed(&file->mapped);
}

/* Hash a word at a time, for speed: a workload waits while all its symbols are hashed. */
static uint64_t hash_name(const char *name)
{
	size_t left = strlen(name);
	uint64_t hash = left, word;

	for (; left >= sizeof(word);
	     left -= sizeof(word), name += sizeof(word)) {
		memcpy(&word, name, sizeof(word));
		hash = hash_mix(hash ^ word);
	}
	for (word = 0; left; left--)
		word = word << 8 | (uint8_t)*name++;
	return hash_mix(hash ^ word);
}

static void read_table(struct elf_file *file, uint32_t table)
{
	GElf_Shdr header;
	Elf_Scn *section = next_section(file, NULL, table, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		const char *name;

		if (symbol.st_shndx == SHN_UNDEF ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC &&
		     type != STT_OBJECT))
			continue;
		name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		if (!name)
			continue;
		map_set(&file->by_name, hash_name(name), file->symbol_count);
		*ARRAY_APPEND(file->symbols, file->symbol_count) =
			(struct elf_symbol){ name, symbol.st_value,
					     symbol.st_size, type,
					     table == SHT_DYNSYM };
	}
}

/* Of equal names the last wins: a global one, and above all an exported one. */
void elf_file_read_symbols(struct elf_file *file)
{
	read_table(file, SHT_SYMTAB);
	read_table(file, SHT_DYNSYM);
}

const struct elf_symbol *elf_file_symbol(const struct elf_file *file,
					 const char *name)
{
	uint32_t index = map_get(&file->by_name, hash_name(name));

	if (index == MAP_NONE || strcmp(file->symbols[index].name, name) != 0)
		return NULL;
	return &file->symbols[index];
}

/* An indirect function's shortest name is its public one. */
static const char *resolver_name(const struct elf_file *file, uint64_t address)
{
	const char *name = NULL;

	for (size_t i = 0; i < file->symbol_count; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];

		if (symbol->type == STT_GNU_IFUNC &&
		    symbol->address == address &&
		    (!name || strlen(symbol->name) < strlen(name)))
			name = symbol->name;
	}
	return name;
}

static const char *relocation_name(const struct elf_file *file,
				   const GElf_Shdr *header,
				   const GElf_Rela *relocation)
{
	Elf_Scn *table = elf_getscn(file->elf, header->sh_link);
	int index = (int)GELF_R_SYM(relocation->r_info);
	GElf_Shdr table_header;
	GElf_Sym symbol;

	if (!index)
		return resolver_name(file, relocation->r_addend);
	if (!table || !gelf_getshdr(table, &table_header) ||
	    !gelf_getsym(elf_getdata(table, NULL), index, &symbol))
		return NULL;
	return elf_strptr(file->elf, table_header.sh_link, symbol.st_name);
}

const char *elf_file_slot_name(const struct elf_file *file, uint64_t slot)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = next_section(file, section, SHT_RELA, &header))) {
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela relocation;

		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == slot)
				return relocation_name(file, &header,
						       &relocation);
	}
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		const char *found = NULL;

		if (gelf_getshdr(section, &header))
			found = elf_strptr(file->elf, names, header.sh_name);
		if (found && !strcmp(found, name))
			break;
	}
	return section;
}

const uint8_t *elf_file_code(const struct elf_file *file, uint64_t address,
			     size_t *size)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		uint64_t into = address - segment->p_vaddr;

		if (into < segment->p_filesz) {
			*size = segment->p_filesz - into;
			return file->bytes + segment->p_offset + into;
		}
	}
	return NULL;
}

bool elf_file_address(const struct elf_file *file, uint64_t offset,
		      uint64_t *address)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		uint64_t into = offset - segment->p_offset;

		if (into < segment->p_filesz) {
			*address = segment->p_vaddr + into;
			return true;
		}
	}
	return false;
}

const void *elf_find_note(const void *notes, size_t size, const char *owner,
			  uint32_t type, size_t *length)
{
	Elf64_Nhdr note;

	for (uint64_t at = 0; at + sizeof(note) <= size;) {
		uint64_t name = at + sizeof(note), contents;

		memcpy(&note, notes + at, sizeof(note));
		contents = name + roundup(note.n_namesz, NOTE_ALIGN);
		if (contents + note.n_descsz > size)
			break;
		*length = note.n_descsz;
		if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
		    !memcmp(notes + name, owner, note.n_namesz))
			return notes + contents;
		at = contents + roundup(note.n_descsz, NOTE_ALIGN);
	}
	return NULL;
}
