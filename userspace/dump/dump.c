// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the kernel in a dump's physical memory. VMCOREINFO leads to its page tables
 * and its symbols, and its image has the BTF that describes all the rest.
 */
#include "dump/dump.h"

#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#define VMCOREINFO_START "OSRELEASE="
#define VMCOREINFO_BYTES 4096
#define SEARCH_BYTES (256 << 10)
#define IMAGE_MAX_BYTES (512 << 20)

static bool read_physical(void *context, uint64_t physical, void *buffer,
			  size_t size)
{
	return dump_file_read(context, physical, buffer, size) == size;
}

/* Accept @text as the VMCOREINFO if its page tables lead to the same release in init_uts_ns. */
static bool try_vmcoreinfo(struct dump *dump, const char *text)
{
	const char *release = vmcoreinfo_find(text, "OSRELEASE");
	struct utsname name;

	if (!release || !vmcoreinfo_page_tables(text, &dump->memory->tables))
		return false;
	dump->memory->tables.read = read_physical;
	dump->memory->tables.context = &dump->file;
	dump->memory->page_size = 1ULL << dump->memory->tables.page_shift;
	dump_read(dump, vmcoreinfo_number(text, "SYMBOL(init_uts_ns)"), &name,
		  sizeof(name));
	return memmem(&name, sizeof(name), release, strcspn(release, "\n"));
}

/* A dump from QEMU may lack the note. The kernel keeps the text at the start of a page. */
static int search_for_vmcoreinfo(struct dump *dump)
{
	char text[VMCOREINFO_BYTES + 1] = "";
	struct dump_file *file = &dump->file;
	const struct extent *extent;

	for (uint64_t at = 0;
	     !file->failure && (extent = dump_file_find(file, at));
	     at += VMCOREINFO_BYTES) {
		at = MAX(at, roundup(extent->start, VMCOREINFO_BYTES));
		if (!memory_goes_on(dump->memory, "Searching for the kernel",
				    (double)at / (double)dump_file_end(file)))
			return log_error(
				"interrupted before the kernel was found");
		dump_file_read(file, at, text, VMCOREINFO_BYTES);
		if (!strncmp(text, VMCOREINFO_START,
			     strlen(VMCOREINFO_START)) &&
		    try_vmcoreinfo(dump, text)) {
			file->vmcoreinfo = alloc_string(text);
			return 0;
		}
	}
	return dump_file_check(file) ?:
				       log_error(
					       "%s has no VMCOREINFO of a Linux kernel for x86-64 or arm64, in its notes or in its memory",
					       file->path);
}

static int find_kernel(struct dump *dump)
{
	const char *text = dump->file.vmcoreinfo;

	if (!text)
		return search_for_vmcoreinfo(dump);
	if (!vmcoreinfo_page_tables(text, &dump->memory->tables))
		return log_error(
			"%s is of another architecture, or of a kernel before 4.19; memalloc reads dumps of x86-64 and arm64",
			dump->file.path);
	if (!try_vmcoreinfo(dump, text))
		return dump_file_refuse_damaged(
			&dump->file,
			"the kernel is not where its VMCOREINFO says");
	return 0;
}

static bool extend_image(void *context, const struct mapping *mapping)
{
	struct memory *memory = context;
	uint64_t offset = mapping->start - memory->image;

	if (!mapping->is_table &&
	    mapping->physical - offset == memory->image_pfn * memory->page_size)
		memory->image_size = offset + mapping->size;
	return true;
}

/* Without the symbol _end, the image ends at the last page that has _stext's virtual offset. */
static void locate_image(struct dump *dump)
{
	struct memory *memory = dump->memory;

	memory->image = dump_number(dump, "SYMBOL(_stext)") &
			-memory->page_size;
	memory->image_pfn = (memory->image -
			     vmcoreinfo_image_offset(dump->file.vmcoreinfo)) /
			    memory->page_size;
	memory->image_size =
		kallsyms_address(dump->symbols, "_end") - memory->image;
	if (memory->image_size <= IMAGE_MAX_BYTES)
		return;
	memory->image_size = 0;
	page_tables_walk(&memory->tables, memory->image,
			 memory->image + IMAGE_MAX_BYTES, extend_image, memory);
}

static bool read_types(void *context, uint64_t address, void *buffer,
		       size_t size)
{
	return dump_read(context, address, buffer, size) == size;
}

/* Not every kernel has a symbol for its BTF, so that only shortens the search. */
static struct types *search_for_types(struct dump *dump)
{
	const struct memory *memory = dump->memory;
	uint64_t at = kallsyms_address(dump->symbols, "__start_BTF") ?:
			      memory->image;
	char *bytes = alloc_zeroed(SEARCH_BYTES, 1);
	struct types *types = NULL;

	for (; !types && memory_is_image(memory, at); at += SEARCH_BYTES) {
		dump_read(dump, at, bytes, SEARCH_BYTES);
		for (size_t i = 0; i < SEARCH_BYTES && !types;
		     i += sizeof(TYPES_MAGIC)) {
			if (!memcmp(bytes + i, TYPES_MAGIC,
				    sizeof(TYPES_MAGIC)))
				types = types_open_at(read_types, dump, at + i);
		}
	}
	free(bytes);
	if (!types && !dump_file_check(&dump->file))
		log_error(
			"the kernel in %s has no BTF (CONFIG_DEBUG_INFO_BTF), or that is damaged or too new for this libbpf; --btf names a copy",
			dump->file.path);
	return types;
}

static int find_types(struct dump *dump, const char *path)
{
	static const char *const sizes[][2] = {
		{ "page", "SIZE(page)" },
		{ "zone", "SIZE(zone)" },
		{ "pglist_data", "SIZE(pglist_data)" },
	};

	dump->types = path ? types_open_file(path) : search_for_types(dump);
	if (!dump->types)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (types_field(dump->types, sizes[i][0]).size ==
		    dump_number(dump, sizes[i][1]))
			continue;
		if (path)
			return log_error("%s is not of the kernel in %s", path,
					 dump->file.path);
		return dump_file_refuse_damaged(
			&dump->file, "its BTF and its VMCOREINFO disagree");
	}
	dump->memory->page_struct_size = types_field(dump->types, "page").size;
	return 0;
}

int dump_open(struct dump *dump, const struct dump_paths *paths,
	      struct memory *memory)
{
	static const struct dump_format *const formats[] = { &dump_elf,
							     &dump_compressed };

	dump->memory = memory;
	dump->symbols = kallsyms_new();
	if (dump_file_open(&dump->file, paths->dump, formats) ||
	    find_kernel(dump) || dump_read_symbols(dump, paths->kallsyms))
		return -1;
	locate_image(dump);
	return find_types(dump, paths->btf);
}

void dump_close(struct dump *dump)
{
	dump_file_close(&dump->file);
	free(dump->nodes);
	free(dump->caches);
	*dump = (struct dump){};
}
