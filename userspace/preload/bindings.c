// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A library that is loaded with RTLD_DEEPBIND or by dlmopen() finds its allocator
 * before it finds ours, and so does dlsym() with a handle. And an allocator's own
 * names, such as mallocx, cannot be exported here, since programs test whether they
 * exist. So the allocator's symbol table is changed in memory. No code is.
 */
#include "preload/bindings.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "preload/channel.h"
#include "preload/hooks.h"
#include "symbols/allocators.h"

#ifdef __aarch64__
#define BINDS(type)                                                       \
	((type) == R_AARCH64_GLOB_DAT || (type) == R_AARCH64_JUMP_SLOT || \
	 (type) == R_AARCH64_ABS64)
#else
#define BINDS(type)                                                     \
	((type) == R_X86_64_GLOB_DAT || (type) == R_X86_64_JUMP_SLOT || \
	 (type) == R_X86_64_64)
#endif

struct editor {
	const struct object *object;
	Elf64_Sym *symbols;
	const char *strings;
	const uint32_t *gnu_hash, *old_hash;
	/* The pages that have been made writable, and what they were. */
	uint64_t start, size;
	int protection;
};

/* Some symbol could not be changed, so later libraries may go round the hooks. */
static bool has_failed;

static uint64_t dynamic_value(const struct object *object, int64_t tag)
{
	const Elf64_Phdr *segment = objects_segment(object, PT_DYNAMIC);
	const Elf64_Dyn *entry =
		segment ? libc_pointer(object->bias + segment->p_vaddr) : NULL;

	while (entry && entry->d_tag && entry->d_tag != tag)
		entry++;
	return entry && entry->d_tag ? entry->d_un.d_val : 0;
}

/* glibc adds the bias to most of them, and musl to none. */
static void *dynamic_pointer(const struct object *object, int64_t tag)
{
	uint64_t value = dynamic_value(object, tag);

	return libc_pointer(
		value && value < object->start ? value + object->bias : value);
}

const void *bindings_debug_record(const struct object *program)
{
	return libc_pointer(dynamic_value(program, DT_DEBUG));
}

static void protect_again(struct editor *editor)
{
	if (editor->size && !(editor->protection & PROT_WRITE))
		mprotect(libc_pointer(editor->start), editor->size,
			 editor->protection);
	editor->size = 0;
}

static bool make_writable(struct editor *editor, uint64_t address)
{
	const struct object *object = editor->object;
	uint64_t page = getauxval(AT_PAGESZ);

	protect_again(editor);
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		bool is_sealed = segment->p_type == PT_GNU_RELRO;
		uint64_t start = object->bias + segment->p_vaddr;
		/* The loader leaves the last page of that part writable. */
		uint64_t end = (start + segment->p_memsz +
				(is_sealed ? 0 : page - 1)) &
			       -page;

		if ((!is_sealed && segment->p_type != PT_LOAD) ||
		    address < start || address >= end)
			continue;
		editor->protection =
			PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
			(segment->p_flags & PF_W && !is_sealed ? PROT_WRITE :
								 0);
		/* A writable segment may have a sealed part, so it is not remembered. */
		editor->start = start & -page;
		editor->size = editor->protection & PROT_WRITE ?
				       0 :
				       end - editor->start;
	}
	if (!editor->size ||
	    !mprotect(libc_pointer(editor->start), editor->size,
		      editor->protection | PROT_WRITE))
		return true;
	editor->size = 0;
	return false;
}

static bool write_word(struct editor *editor, uint64_t *word, uint64_t value)
{
	if ((uintptr_t)word - editor->start >= editor->size &&
	    !make_writable(editor, (uintptr_t)word))
		return false;
	STORE(*word, value);
	return true;
}

/* The symbols from *@index up to the result include all of that name. */
static uint32_t find_candidates(const struct editor *editor, const char *name,
				uint32_t *index)
{
	const uint32_t *table = editor->gnu_hash, *buckets, *chains;
	uint32_t hash = 5381, end;

	*index = 1;
	if (!table)
		return editor->old_hash ? editor->old_hash[1] : 0;
	while (*name)
		hash = hash * 33 + (uint8_t)*name++;
	buckets = table + 4 + 2 * (size_t)table[2];
	chains = buckets + table[0];
	*index = buckets[hash % table[0]];
	if (!*index)
		return 0;
	for (end = *index; !(chains[end - table[1]] & 1);)
		end++;
	return end + 1;
}

/* A function has a symbol for each of its versions. Pass NULL for the first. */
static Elf64_Sym *find_function(const struct editor *editor, const char *name,
				const Elf64_Sym *after)
{
	uint32_t index, end = find_candidates(editor, name, &index);

	for (index = after ? after - editor->symbols + 1 : index; index < end;
	     index++) {
		Elf64_Sym *symbol = &editor->symbols[index];

		if (symbol->st_shndx != SHN_UNDEF &&
		    ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    !strcmp(editor->strings + symbol->st_name, name))
			return symbol;
	}
	return NULL;
}

static void point(struct editor *editor, Elf64_Sym *symbol, const void *own)
{
	has_failed |= !own ||
		      !write_word(editor, &symbol->st_value,
				  (uintptr_t)own - editor->object->bias);
}

static bool redirect(const char *name, enum memalloc_heap_role role, void *data)
{
	struct editor *editor = data;
	Elf64_Sym *symbol = NULL;
	bool found = false;

	while ((symbol = find_function(editor, name, symbol))) {
		struct hook *hook = hooks_get(
			editor->object->bias + symbol->st_value, role);

		if (hook)
			hook->size = symbol->st_size;
		point(editor, symbol, hook ? hook->own : NULL);
		found = true;
	}
	return found;
}

/* Those of exec, threads and the like, where nothing else stands between. */
static void redirect_others(struct editor *editor)
{
	for (struct next *next = __start_next; next < __stop_next; next++) {
		Elf64_Sym *symbol = NULL;

		while ((symbol = find_function(editor, next->name, symbol))) {
			if (editor->object->bias + symbol->st_value ==
			    (uintptr_t)next->hidden)
				point(editor, symbol, next->own);
		}
	}
}

static void report_gap(void)
{
	if (channel_is_open())
		channel_send(EVENT(GAP, .address = MEMALLOC_HEAP_LOADER,
				   .size = MEMALLOC_HEAP_UNARMED));
}

static bool is_own(const struct object *object)
{
	return (uintptr_t)hooks - object->start < object->end - object->start;
}

void bindings_redirect_symbols(struct object *object, bool is_late)
{
	struct editor editor = {
		object,
		dynamic_pointer(object, DT_SYMTAB),
		dynamic_pointer(object, DT_STRTAB),
		dynamic_pointer(object, DT_GNU_HASH),
		dynamic_pointer(object, DT_HASH),
	};

	/* A program calls its own allocator directly, and the reader knows that. */
	if (!objects_is_program(object) && !is_own(object) &&
	    allocators_visit_heap(redirect, &editor)) {
		object->is_libc =
			find_function(&editor, "__libc_start_main", NULL);
		object->is_allocator = !object->is_libc;
		/* Any other operator new ends in malloc(), and is seen there. */
		allocators_visit_operators(redirect, &editor);
		allocators_visit_mappings(redirect, &editor);
		redirect_others(&editor);
	}
	protect_again(&editor);
	if (is_late && has_failed)
		report_gap();
}

static void redirect_table(struct editor *editor, const Elf64_Rela *relocation,
			   uint64_t bytes, uint64_t skipped)
{
	for (size_t i = skipped; i < bytes / sizeof(*relocation); i++) {
		uint64_t *word = libc_pointer(editor->object->bias +
					      relocation[i].r_offset);

		if (!BINDS(ELF64_R_TYPE(relocation[i].r_info)) ||
		    (uintptr_t)word % sizeof(*word) || !*word)
			continue;
		for (const struct hook *hook = hooks;
		     hook < hooks + HOOKS_MAX && hook->own; hook++) {
			if (*word == (uintptr_t)hook->real &&
			    !write_word(editor, word, (uintptr_t)hook->own))
				report_gap();
		}
	}
}

void bindings_redirect_references(const struct object *object)
{
	struct editor editor = { object };

	if (is_own(object) || object->is_allocator)
		return;
	/* The first ones name no symbol. */
	redirect_table(&editor, dynamic_pointer(object, DT_RELA),
		       dynamic_value(object, DT_RELASZ),
		       dynamic_value(object, DT_RELACOUNT));
	redirect_table(&editor, dynamic_pointer(object, DT_JMPREL),
		       dynamic_value(object, DT_PLTRELSZ), 0);
	protect_again(&editor);
}

void bindings_forget(const struct object *object)
{
	for (size_t i = 0; i < HOOKS_MAX; i++) {
		uint64_t real = (uintptr_t)hooks[i].real;

		if (real >= object->start && real < object->end)
			hooks[i] = (struct hook){ .own = hooks[i].own };
	}
}
