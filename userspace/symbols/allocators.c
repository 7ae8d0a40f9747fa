// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of the allocators' functions. */
#include "symbols/allocators.h"

#include <string.h>

#include "base/alloc.h"

struct function {
	const char *name;
	enum memalloc_heap_role role;
};

/* Beside malloc(), which every allocator has. */
static const struct function heap_functions[] = {
	{ "free", MEMALLOC_HEAP_FREE },
	{ "cfree", MEMALLOC_HEAP_FREE },
	{ "free_sized", MEMALLOC_HEAP_FREE },
	{ "free_aligned_sized", MEMALLOC_HEAP_FREE },
	{ "dallocx", MEMALLOC_HEAP_FREE },
	{ "sdallocx", MEMALLOC_HEAP_FREE },
	{ "realloc", MEMALLOC_HEAP_REALLOC },
	{ "rallocx", MEMALLOC_HEAP_REALLOC },
	{ "reallocarray", MEMALLOC_HEAP_REALLOCARRAY },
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

/* The C library, jemalloc, tcmalloc and mimalloc also have them by these names. */
static const char *const heap_prefixes[] = { "",       "__libc_", "je_",
					     "_rjem_", "tc_",	  "mi_" };

/* new, new[], delete and delete[]; their variants differ in what follows. */
static const struct function operator_functions[] = {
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

/* sbrk() calls brk(). */
static const struct function mapping_functions[] = {
	{ "munmap", MEMALLOC_HEAP_MUNMAP }, { "mremap", MEMALLOC_HEAP_MREMAP },
	{ "mmap", MEMALLOC_HEAP_MMAP },	    { "mmap64", MEMALLOC_HEAP_MMAP },
	{ "shmdt", MEMALLOC_HEAP_SHMDT },   { "shmat", MEMALLOC_HEAP_SHMAT },
	{ "brk", MEMALLOC_HEAP_BRK },
};

static const char *join(char name[ALLOCATORS_NAME_MAX], const char *first,
			const char *second)
{
	stpcpy(stpcpy(name, first), second);
	return name;
}

bool allocators_visit_heap(allocators_visitor *visit, void *data)
{
	char name[ALLOCATORS_NAME_MAX];
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(heap_prefixes); i++) {
		if (!visit(join(name, heap_prefixes[i], "malloc"),
			   MEMALLOC_HEAP_MALLOC, data))
			continue;
		found = true;
		for (size_t j = 0; j < ARRAY_SIZE(heap_functions); j++)
			visit(join(name, heap_prefixes[i],
				   heap_functions[j].name),
			      heap_functions[j].role, data);
	}
	return found;
}

void allocators_visit_operators(allocators_visitor *visit, void *data)
{
	char name[ALLOCATORS_NAME_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(operator_functions); i++)
		for (size_t j = 0; j < ARRAY_SIZE(operator_suffixes); j++)
			visit(join(name, operator_functions[i].name,
				   operator_suffixes[j]),
			      operator_functions[i].role, data);
}

void allocators_visit_mappings(allocators_visitor *visit, void *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(mapping_functions); i++)
		visit(mapping_functions[i].name, mapping_functions[i].role,
		      data);
}

const char *allocators_name(enum memalloc_heap_role role)
{
	if (role == MEMALLOC_HEAP_MALLOC)
		return "malloc";
	for (size_t i = 0; i < ARRAY_SIZE(heap_functions); i++) {
		if (heap_functions[i].role == role)
			return heap_functions[i].name;
	}
	for (size_t i = 0; i < ARRAY_SIZE(mapping_functions); i++) {
		if (mapping_functions[i].role == role)
			return mapping_functions[i].name;
	}
	return NULL;
}
