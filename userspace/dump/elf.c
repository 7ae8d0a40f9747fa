// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads an ELF dump directly: each segment is a range of uncompressed physical memory.
 * libkdumpfile would read it a page at a time, and give zeroes past the end of a short
 * file.
 */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "dump/file.h"
#include "host/vmcoreinfo.h"

#define NOTES_MAX_BYTES (64 << 20)
#define SEGMENTS_MAX (1 << 24)
#define PHYSICAL_END (1ULL << 52)
/* makedumpfile sets this in e_flags. */
#define FLAG_INCOMPLETE 0x1

static int read_whole(const struct dump_file *file, uint64_t offset,
		      void *buffer, size_t size)
{
	if (offset > file->size || size > file->size - offset)
		return dump_file_refuse_truncated(file, offset + size);
	if (!dump_file_pread(file, offset, buffer, size))
		return log_error("cannot read %s: %m", file->path);
	return 0;
}

static int check_header(const struct dump_file *file, const Elf64_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64))
		return log_error(
			"%s is of another architecture; memalloc reads dumps of x86-64 and arm64",
			file->path);
	if (header->e_type != ET_CORE)
		return log_error(
			"%s is a program or a kernel's image, not a crash dump",
			file->path);
	if (header->e_phentsize != sizeof(Elf64_Phdr))
		return dump_file_refuse_damaged(file,
						"its ELF header is not valid");
	if (header->e_flags & FLAG_INCOMPLETE)
		return dump_file_refuse_incomplete(file);
	return 0;
}

static int read_notes(struct dump_file *file, const Elf64_Phdr *segment)
{
	size_t size = MIN(segment->p_filesz, NOTES_MAX_BYTES);
	char *notes = alloc_zeroed(size + 1, 1);
	int err = read_whole(file, segment->p_offset, notes, size);

	if (!err && !file->vmcoreinfo)
		file->vmcoreinfo = vmcoreinfo_from_notes(notes, size);
	free(notes);
	return err;
}

/* What makedumpfile has filtered out lies past p_filesz. */
static int add_segment(struct dump_file *file, const Elf64_Phdr *segment)
{
	uint64_t size = segment->p_filesz;

	if (segment->p_type == PT_NOTE)
		return read_notes(file, segment);
	if (segment->p_type != PT_LOAD || !size)
		return 0;
	/* Only /proc/kcore has segments with no physical address. */
	if (segment->p_paddr == UINT64_MAX)
		return log_error(
			"%s is of a running kernel; for that, leave out --dump",
			file->path);
	if (segment->p_paddr >= PHYSICAL_END || size >= PHYSICAL_END ||
	    segment->p_offset >= PHYSICAL_END)
		return dump_file_refuse_damaged(
			file, "one of its ELF segments is not valid");
	if (segment->p_offset + size > file->size)
		return dump_file_refuse_truncated(file,
						  segment->p_offset + size);
	*ARRAY_APPEND(file->extents, file->extent_count) =
		(struct extent){ segment->p_paddr, segment->p_paddr + size,
				 segment->p_offset };
	return 0;
}

/* Memory that has two virtual addresses, as the kernel's image has, is listed twice. */
static void drop_overlaps(struct dump_file *file)
{
	size_t kept = 0;
	uint64_t end = 0;

	for (size_t i = 0; i < file->extent_count; i++) {
		struct extent extent = file->extents[i];
		uint64_t start = MAX(extent.start, end);

		if (extent.end <= start)
			continue;
		end = extent.end;
		file->extents[kept++] =
			(struct extent){ start, end,
					 extent.offset + start - extent.start };
	}
	file->extent_count = kept;
}

static int open_elf(struct dump_file *file)
{
	Elf64_Ehdr header;
	Elf64_Shdr first;

	if (read_whole(file, 0, &header, sizeof(header)) ||
	    check_header(file, &header))
		return -1;
	/* With PN_XNUM, the real number of segments is in the first section header. */
	first.sh_info = header.e_phnum;
	if (header.e_phnum == PN_XNUM &&
	    read_whole(file, header.e_shoff, &first, sizeof(first)))
		return -1;
	for (uint64_t i = 0; i < MIN(first.sh_info, SEGMENTS_MAX); i++) {
		Elf64_Phdr segment;

		if (read_whole(file, header.e_phoff + i * sizeof(segment),
			       &segment, sizeof(segment)) ||
		    add_segment(file, &segment))
			return -1;
	}
	if (file->extent_count < 2)
		return 0;
	SORTED_SORT(file->extents, file->extent_count);
	/* In a program's core dump, every segment has the physical address 0. */
	if (!file->extents[file->extent_count - 1].start)
		return log_error(
			"%s is a program's core dump, not a kernel's crash dump",
			file->path);
	drop_overlaps(file);
	return 0;
}

static bool read_elf(struct dump_file *file, const struct extent *extent,
		     uint64_t physical, void *buffer, size_t size)
{
	errno = 0;
	if (dump_file_pread(file, extent->offset + physical - extent->start,
			    buffer, size))
		return true;
	dump_file_fail(file,
		       errno ? strerror(errno) : "it shrank as it was read");
	return false;
}

const struct dump_format dump_elf = { ELFMAG, open_elf, read_elf };
