// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises the allocators in a file, and chooses the places to probe. */
#include "heap/plan.h"

#include <string.h>

#include <memalloc/preload.h>

#include "base/alloc.h"
#include "heap/exits.h"

struct hook {
	const char *name;
	enum memalloc_heap_role role;
};

static const struct hook heap_hooks[] = {
	{ "free", MEMALLOC_HEAP_FREE },
	{ "cfree", MEMALLOC_HEAP_FREE },
	{ "free_sized", MEMALLOC_HEAP_FREE },
	{ "free_aligned_sized", MEMALLOC_HEAP_FREE },
	{ "dallocx", MEMALLOC_HEAP_FREE },
	{ "sdallocx", MEMALLOC_HEAP_FREE },
	{ "realloc", MEMALLOC_HEAP_REALLOC },
	{ "rallocx", MEMALLOC_HEAP_REALLOC },
	{ "reallocarray", MEMALLOC_HEAP_REALLOCARRAY },
	{ "malloc", MEMALLOC_HEAP_MALLOC },
	{ "mallocx", MEMALLOC_HEAP_MALLOC },
	{ "valloc", MEMALLOC_HEAP_MALLOC },
	{ "pvalloc", MEMALLOC_HEAP_MALLOC },
	{ "calloc", MEMALLOC_HEAP_CALLOC },
	{ "memalign", MEMALLOC_HEAP_MEMALIGN },
	{ "aligned_alloc", MEMALLOC_HEAP_MEMALIGN },
	{ "posix_memalign", MEMALLOC_HEAP_POSIX_MEMALIGN },
	/* Redis has added these to its jemalloc. */
	{ "free_with_usize", MEMALLOC_HEAP_FREE },
	{ "realloc_with_usize", MEMALLOC_HEAP_REALLOC },
	{ "malloc_with_usize", MEMALLOC_HEAP_MALLOC },
	{ "calloc_with_usize", MEMALLOC_HEAP_CALLOC },
	/* mimalloc's. */
	{ "free_size", MEMALLOC_HEAP_FREE },
	{ "free_aligned", MEMALLOC_HEAP_FREE },
	{ "free_size_aligned", MEMALLOC_HEAP_FREE },
	{ "realloc_aligned", MEMALLOC_HEAP_REALLOC },
	{ "rezalloc", MEMALLOC_HEAP_REALLOC },
	{ "reallocn", MEMALLOC_HEAP_REALLOCARRAY },
	{ "recalloc", MEMALLOC_HEAP_REALLOCARRAY },
	{ "zalloc", MEMALLOC_HEAP_MALLOC },
	{ "malloc_small", MEMALLOC_HEAP_MALLOC },
	{ "zalloc_small", MEMALLOC_HEAP_MALLOC },
	{ "malloc_aligned", MEMALLOC_HEAP_MALLOC },
	{ "zalloc_aligned", MEMALLOC_HEAP_MALLOC },
	{ "mallocn", MEMALLOC_HEAP_CALLOC },
	{ "calloc_aligned", MEMALLOC_HEAP_CALLOC },
};

/* Programs that embed jemalloc, tcmalloc or mimalloc call them by these names. */
static const char *const heap_prefixes[] = { "", "je_", "_rjem_", "tc_",
					     "mi_" };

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

/* new, new[], delete and delete[]; their variants differ in what follows. */
static const struct hook operator_hooks[] = {
	{ "_Znwm", MEMALLOC_HEAP_NEW },
	{ "_Znam", MEMALLOC_HEAP_NEW },
	{ "_ZdlPv", MEMALLOC_HEAP_FREE },
	{ "_ZdaPv", MEMALLOC_HEAP_FREE },
};

static const char *const operator_suffixes[] = {
	"",
	"m",
	"RKSt9nothrow_t",
	"St11align_val_t",
	"mSt11align_val_t",
	"St11align_val_tRKSt9nothrow_t",
};

static const struct hook system_hooks[] = {
	{ "munmap", MEMALLOC_HEAP_MUNMAP },
	{ "mremap", MEMALLOC_HEAP_MREMAP },
	{ "mmap", MEMALLOC_HEAP_MMAP },
	{ "mmap64", MEMALLOC_HEAP_MMAP },
	{ "execve", MEMALLOC_HEAP_EXEC },
	{ "_exit", MEMALLOC_HEAP_EXIT },
	{ "shmdt", MEMALLOC_HEAP_SHMDT },
	{ "shmat", MEMALLOC_HEAP_SHMAT },
	/* sbrk() calls it. */
	{ "brk", MEMALLOC_HEAP_BRK },
};

struct planner {
	struct plan *plan;
	struct elf_file file;
	struct functions functions;
	/* Addresses that are hooked already, under another name perhaps. */
	struct map entries, exits;
	/* For the roles of the probes that are being added; or 0. */
	uint32_t flag;
};

static bool defines(const struct planner *planner, const char *name)
{
	return elf_file_symbol(&planner->file, name);
}

static void add_blind_spot(struct plan *plan, const char *what, const char *why)
{
	char *before = plan->blind_spot;

	plan->blind_spot = alloc_printf("%s%s%s %s", before ?: "",
					before ? "; " : "", what, why);
	free(before);
}

static void add_probe(struct planner *planner, uint64_t address,
		      uint64_t function, enum memalloc_heap_role role)
{
	const struct elf_file *file = &planner->file;
	struct plan *plan = planner->plan;
	size_t size;
	const uint8_t *code = elf_file_code(file, address, &size);

	if (!code || code - file->bytes > UINT32_MAX)
		return;
	*ARRAY_APPEND(plan->probes, plan->probe_count) =
		(struct memalloc_heap_probe){
			.offset = code - file->bytes,
			.function = code - file->bytes - (address - function),
			.role = role | planner->flag,
		};
}

static void add_entry(struct planner *planner, uint64_t address,
		      const struct elf_symbol *symbol,
		      enum memalloc_heap_role role)
{
	struct plan *plan = planner->plan;
	size_t probe = plan->probe_count;
	struct entry *entry;

	add_probe(planner, address, symbol->address, role);
	if (plan->probe_count == probe || role == MEMALLOC_HEAP_EXIT ||
	    role == MEMALLOC_HEAP_ASK)
		return;
	entry = ARRAY_APPEND(plan->entries, plan->entry_count);
	snprintf(entry->name, sizeof(entry->name), "%s", symbol->name);
	entry->role = role;
	entry->offset = plan->probes[probe].offset;
}

static bool is_new(struct map *known, uint64_t address)
{
	if (map_get(known, address) != MAP_NONE)
		return false;
	map_set(known, address, 0);
	return true;
}

static void hook_call(struct planner *planner, const struct elf_symbol *symbol,
		      enum memalloc_heap_role role)
{
	struct exits exits;

	if (!exits_find(&exits, &planner->file, &planner->functions, symbol) &&
	    role != MEMALLOC_HEAP_FREE) {
		add_blind_spot(planner->plan, symbol->name,
			       "has an instruction that cannot be probed");
		/* Without its probe, the blocks that it frees would look leaked. */
		if (role == MEMALLOC_HEAP_REALLOC ||
		    role == MEMALLOC_HEAP_REALLOCARRAY)
			add_entry(planner, exits.entry, symbol,
				  MEMALLOC_HEAP_FREE);
		free(exits.items);
		return;
	}
	for (size_t i = 0; role != MEMALLOC_HEAP_FREE && i < exits.count; i++) {
		const struct exit *exit = &exits.items[i];

		if (is_new(&planner->exits, exit->address))
			add_probe(planner, exit->address, exit->address,
				  exit->role);
	}
	add_entry(planner, exits.entry, symbol, role);
	free(exits.items);
}

/* True if the file has the function. */
static bool hook(struct planner *planner, const char *prefix,
		 const struct hook *what, const char *suffix)
{
	const struct elf_symbol *symbol;
	char name[PLAN_NAME_MAX];

	snprintf(name, sizeof(name), "%s%s%s", prefix, what->name, suffix);
	symbol = elf_file_symbol(&planner->file, name);
	if (!symbol || symbol->type == STT_OBJECT)
		return false;
	if (!is_new(&planner->entries, symbol->address))
		return true;
	if (symbol->type == STT_GNU_IFUNC)
		add_blind_spot(planner->plan, name, "is chosen at run time");
	else if (what->role == MEMALLOC_HEAP_LOADER ||
		 what->role == MEMALLOC_HEAP_EXEC ||
		 what->role == MEMALLOC_HEAP_EXIT ||
		 what->role == MEMALLOC_HEAP_ASK)
		add_entry(planner, symbol->address, symbol, what->role);
	else
		hook_call(planner, symbol, what->role);
	return true;
}

static bool hook_heap(struct planner *planner)
{
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(heap_prefixes); i++) {
		const char *prefix = heap_prefixes[i];
		char name[PLAN_NAME_MAX];

		snprintf(name, sizeof(name), "%smalloc", prefix);
		if (!defines(planner, name))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(heap_hooks); j++)
			found |= hook(planner, prefix, &heap_hooks[j], "");
	}
	return found;
}

static void hook_operators(struct planner *planner)
{
	for (size_t i = 0; i < ARRAY_SIZE(operator_hooks); i++)
		for (size_t j = 0; j < ARRAY_SIZE(operator_suffixes); j++)
			hook(planner, "", &operator_hooks[i],
			     operator_suffixes[j]);
}

static bool has_rules(const struct planner *planner)
{
	const struct elf_symbol *symbol =
		elf_file_symbol(&planner->file, "malloc");

	return symbol && functions_find(&planner->functions, symbol->address);
}

static void note_stripped_heaps(struct planner *planner)
{
	Elf_Scn *section = elf_file_section(&planner->file, ".rodata");
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	/* Python has a mimalloc that it does not use unless it is told to. */
	if (!data || !data->d_buf || defines(planner, "Py_Initialize"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(allocator_marks); i++) {
		const char *mark = allocator_marks[i][1];

		if (memmem(data->d_buf, data->d_size, mark, strlen(mark)))
			add_blind_spot(
				planner->plan, allocator_marks[i][0],
				"seems to be inside it, but has no symbols that memalloc knows");
	}
}

static void note_other_heaps(struct planner *planner, bool has_heap)
{
	const struct elf_file *file = &planner->file;

	if (elf_file_section(file, ".go.buildinfo"))
		add_blind_spot(planner->plan, "Go's own heap",
			       "is not tracked; use Go's pprof");
	else if (!has_heap && !file->interpreter && file->is_program)
		add_blind_spot(planner->plan, "it",
			       "is linked statically and has no symbol malloc");
	else if (!has_heap)
		note_stripped_heaps(planner);
	for (size_t i = 0; i < ARRAY_SIZE(foreign_functions); i++) {
		if (defines(planner, foreign_functions[i]))
			add_blind_spot(planner->plan, foreign_functions[i],
				       "is an allocator that is not tracked");
	}
}

/* A program that patches malloc() finds this one's. */
static void hook_own_library(struct planner *planner)
{
	static const struct hook ask = { MEMALLOC_ASK_FUNCTION,
					 MEMALLOC_HEAP_ASK };

	hook(planner, "", &ask, "");
	planner->flag = MEMALLOC_HEAP_WATCHED;
	for (size_t i = 0; i < ARRAY_SIZE(heap_hooks); i++) {
		const struct elf_symbol *symbol =
			elf_file_symbol(&planner->file, heap_hooks[i].name);

		if (symbol && is_new(&planner->entries, symbol->address))
			add_entry(planner, symbol->address, symbol,
				  heap_hooks[i].role);
	}
}

static void choose_probes(struct planner *planner, bool preloads)
{
	static const struct hook loader = { "_dl_debug_state",
					    MEMALLOC_HEAP_LOADER };
	bool is_library = !planner->file.is_program;
	bool has_heap, is_allocator;

	/* glibc's loader may have a malloc, but drops it before main() runs. */
	if (hook(planner, "", &loader, "") &&
	    defines(planner, "_rtld_global")) {
		planner->plan->is_runtime = true;
		return;
	}
	/* memalloc's own library may be there for another reader. */
	if (defines(planner, MEMALLOC_ASK_FUNCTION)) {
		planner->plan->is_runtime = true;
		if (preloads)
			hook_own_library(planner);
		return;
	}
	if (is_library && defines(planner, "gnu_get_libc_version"))
		planner->flag = MEMALLOC_HEAP_WRAPPED;
	has_heap = hook_heap(planner);
	planner->flag = 0;
	is_allocator = has_heap && is_library &&
		       !defines(planner, "__libc_start_main");
	/* Any other operator new ends in malloc(), and is seen there. */
	if (is_allocator || defines(planner, "tc_malloc") ||
	    defines(planner, "mallocx") || defines(planner, "mi_malloc"))
		hook_operators(planner);
	for (size_t i = 0; i < ARRAY_SIZE(system_hooks); i++)
		hook(planner, "", &system_hooks[i], "");

	/* Without rules, as in musl, nothing tells malloc() from the rest. */
	if (is_allocator || (has_heap && is_library && !has_rules(planner)))
		planner->functions.flags = MEMALLOC_HEAP_ALLOCATOR;
	planner->plan->is_runtime =
		is_library && (has_heap || defines(planner, "__cxa_throw"));
	note_other_heaps(planner, has_heap);
}

static int compare_roles(const void *left, const void *right)
{
	const struct memalloc_heap_probe *a = left, *b = right;

	return (int)memalloc_heap_role_of(a) - (int)memalloc_heap_role_of(b);
}

static void sort_probes(struct plan *plan)
{
	qsort(plan->probes, plan->probe_count, sizeof(*plan->probes),
	      compare_roles);
	for (size_t i = 0; i < plan->entry_count; i++) {
		struct entry *entry = &plan->entries[i];

		while (plan->probes[entry->probe].offset != entry->offset ||
		       memalloc_heap_role_of(&plan->probes[entry->probe]) !=
			       entry->role)
			entry->probe++;
	}
}

void plan_make(struct plan *plan, int fd, bool preloads)
{
	struct planner planner = { plan };

	*plan = (struct plan){};
	if (!elf_file_open(&planner.file, fd))
		return;
	if (planner.file.native) {
		elf_file_read_symbols(&planner.file);
		functions_read(&planner.functions, &planner.file);
		choose_probes(&planner, preloads);
		rules_compile(&plan->table, &planner.file, &planner.functions);
	} else {
		add_blind_spot(plan, "it",
			       "is 32-bit code, or code for another machine");
	}
	if (elf_file_has_changed(&planner.file)) {
		plan_free(plan);
		add_blind_spot(plan, "it", "changed while it was being read");
	}
	if (plan->probe_count)
		sort_probes(plan);
	map_clear(&planner.entries);
	map_clear(&planner.exits);
	functions_free(&planner.functions);
	elf_file_close(&planner.file);
}

void plan_free(struct plan *plan)
{
	rules_free(&plan->table);
	free(plan->probes);
	free(plan->entries);
	free(plan->blind_spot);
	*plan = (struct plan){};
}
