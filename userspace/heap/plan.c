// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the places to probe in a file. */
#include "heap/plan.h"

#include <string.h>

#include "base/alloc.h"
#include "heap/exits.h"

struct planner {
	struct plan *plan;
	struct contents *contents;
	struct elf_file file;
	struct functions functions;
	/* Addresses that are hooked already, under another name perhaps. */
	struct map entries, exits;
};

static bool defines(const struct planner *planner, const char *name)
{
	return elf_file_symbol(&planner->file, name);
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
			.role = role,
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
	if (plan->probe_count == probe || role == MEMALLOC_HEAP_EXIT)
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
		contents_add_blind_spot(
			planner->contents, symbol->name,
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

static bool hook(const char *name, enum memalloc_heap_role role, void *data)
{
	struct planner *planner = data;
	const struct elf_symbol *symbol = elf_file_symbol(&planner->file, name);

	if (!symbol || symbol->type == STT_OBJECT)
		return false;
	if (!is_new(&planner->entries, symbol->address))
		return true;
	if (symbol->type == STT_GNU_IFUNC)
		contents_add_blind_spot(planner->contents, name,
					"is chosen at run time");
	else if (role == MEMALLOC_HEAP_LOADER || role == MEMALLOC_HEAP_EXEC ||
		 role == MEMALLOC_HEAP_EXIT)
		add_entry(planner, symbol->address, symbol, role);
	else
		hook_call(planner, symbol, role);
	return true;
}

static bool has_rules(const struct planner *planner)
{
	const struct elf_symbol *symbol =
		elf_file_symbol(&planner->file, "malloc");

	return symbol && functions_find(&planner->functions, symbol->address);
}

static void choose_probes(struct planner *planner)
{
	const struct contents *contents = planner->contents;
	bool is_allocator = contents->exports_heap &&
			    !defines(planner, "__libc_start_main");

	hook("_dl_debug_state", MEMALLOC_HEAP_LOADER, planner);
	/* memalloc's own library may be there for another reader. */
	if (contents->is_loader || contents->is_own)
		return;
	allocators_visit_heap(hook, planner);
	/* Any other operator new ends in malloc(), and is seen there. */
	if (is_allocator || defines(planner, "tc_malloc") ||
	    defines(planner, "mallocx") || defines(planner, "mi_malloc"))
		allocators_visit_operators(hook, planner);
	allocators_visit_mappings(hook, planner);
	hook("execve", MEMALLOC_HEAP_EXEC, planner);
	hook("_exit", MEMALLOC_HEAP_EXIT, planner);

	/* Without rules, as in musl, nothing tells malloc() from the rest. */
	if (is_allocator || (contents->exports_heap && !has_rules(planner)))
		planner->functions.flags = MEMALLOC_HEAP_ALLOCATOR;
}

static int compare_roles(const void *left, const void *right)
{
	const struct memalloc_heap_probe *a = left, *b = right;

	return (int)a->role - (int)b->role;
}

static void sort_probes(struct plan *plan)
{
	qsort(plan->probes, plan->probe_count, sizeof(*plan->probes),
	      compare_roles);
	for (size_t i = 0; i < plan->entry_count; i++) {
		struct entry *entry = &plan->entries[i];

		while (plan->probes[entry->probe].offset != entry->offset ||
		       plan->probes[entry->probe].role != entry->role)
			entry->probe++;
	}
}

void plan_make(struct plan *plan, struct contents *contents, int fd)
{
	struct planner planner = { plan, contents };

	*plan = (struct plan){};
	*contents = (struct contents){};
	if (!elf_file_open(&planner.file, fd))
		return;
	contents_read(contents, &planner.file);
	if (contents->is_native) {
		functions_read(&planner.functions, &planner.file);
		choose_probes(&planner);
		rules_compile(&plan->table, &planner.file, &planner.functions);
	}
	if (elf_file_has_changed(&planner.file)) {
		plan_free(plan);
		contents_add_blind_spot(contents, "it",
					"changed while it was being read");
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
	*plan = (struct plan){};
}
