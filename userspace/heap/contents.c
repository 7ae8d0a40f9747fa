// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises allocators and runtimes by their symbols. */
#include "heap/contents.h"

#include <string.h>

#include "base/alloc.h"
#include "preload/shared.h"
#include "symbols/allocators.h"

/* Allocators that are not tracked, by a function of theirs. */
static const char *const foreign_functions[] = {
	"rpmalloc",	   "sn_malloc",	  "dlmalloc",
	"scalable_malloc", "tlsf_malloc", "GC_malloc",
};

/* Those that would be, by a message that stripping leaves in them. */
static const char *const allocator_marks[][2] = {
	{ "jemalloc", "<jemalloc>: Error" },
	{ "tcmalloc", "tcmalloc: large alloc" },
	{ "mimalloc", "mimalloc: warning" },
};

void contents_add_blind_spot(struct contents *contents, const char *what,
			     const char *why)
{
	alloc_append(&contents->blind_spot, "%s%s %s",
		     contents->blind_spot ? "; " : "", what, why);
}

struct search {
	struct contents *contents;
	const struct elf_file *file;
};

static bool find_function(const char *name, enum memalloc_heap_role role,
			  void *data)
{
	const struct search *search = data;
	const struct elf_symbol *symbol = elf_file_symbol(search->file, name);

	if (!symbol || symbol->type == STT_OBJECT)
		return false;
	search->contents->exports_heap |= symbol->is_exported &&
					  !search->file->is_program;
	return true;
}

static void note_stripped_heaps(struct contents *contents,
				const struct elf_file *file)
{
	Elf_Scn *section = elf_file_section(file, ".rodata");
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	if (!data || !data->d_buf)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(allocator_marks); i++) {
		const char *mark = allocator_marks[i][1];

		if (memmem(data->d_buf, data->d_size, mark, strlen(mark)))
			contents_add_blind_spot(
				contents, allocator_marks[i][0],
				"seems to be inside it, but has no symbols that memalloc knows");
	}
}

static void find_heaps(struct contents *contents, const struct elf_file *file)
{
	bool has_heap = allocators_visit_heap(
		find_function, &(struct search){ contents, file });

	contents->has_private_heap = has_heap && !contents->exports_heap;
	contents->is_runtime = !file->is_program &&
			       (contents->exports_heap ||
				elf_file_symbol(file, "__cxa_throw"));
	/* Python has a mimalloc that it does not use unless it is told to. */
	if (elf_file_symbol(file, "Py_Initialize") &&
	    (file->interpreter || !file->is_program))
		contents->has_private_heap = false;
	else if (elf_file_section(file, ".go.buildinfo"))
		contents_add_blind_spot(contents, "Go's own heap",
					"is not tracked; use Go's pprof");
	else if (!has_heap && !file->interpreter && file->is_program)
		contents_add_blind_spot(
			contents, "it",
			"is linked statically and has no symbol malloc");
	else if (!has_heap)
		note_stripped_heaps(contents, file);
	for (size_t i = 0; i < ARRAY_SIZE(foreign_functions); i++) {
		if (elf_file_symbol(file, foreign_functions[i]))
			contents_add_blind_spot(
				contents, foreign_functions[i],
				"is an allocator that is not tracked");
	}
	/* Such a heap can be destroyed with all its blocks, which no free would show. */
	if (elf_file_imports(file, "mi_heap_"))
		contents_add_blind_spot(
			contents, "it",
			"calls mi_heap_*(), which is not tracked");
}

void contents_read(struct contents *contents, struct elf_file *file)
{
	*contents = (struct contents){ .is_native = file->native };
	if (!file->native) {
		contents_add_blind_spot(
			contents, "it",
			"is 32-bit code, or code for another machine");
		return;
	}
	elf_file_read_symbols(file);
	contents->is_own = elf_file_symbol(file, PRELOAD_MARK);
	/* glibc's loader may have a malloc, but drops it before main() runs. */
	contents->is_loader = elf_file_symbol(file, "_rtld_global");
	contents->needs_sanitizer = elf_file_needs(file, PRELOAD_SANITIZER);
	if (contents->is_own || contents->is_loader)
		contents->is_runtime = true;
	else
		find_heaps(contents, file);
}
