// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names of the model's enumerations.
 */
#include "model/kinds.h"

#include "base/columns.h"

const char *const allocator_names[ALLOCATOR_COUNT + 1] = {
	[ALLOCATOR_SLAB] = "slab",	 [ALLOCATOR_PAGE] = "page",
	[ALLOCATOR_VMALLOC] = "vmalloc", [ALLOCATOR_PERCPU] = "percpu",
	[ALLOCATOR_HEAP] = "heap",	 [ALLOCATOR_MMAP] = "mmap",
	[ALLOCATOR_OTHER] = "other",
};

const char *const class_names[CLASS_COUNT + 1] = {
	[CLASS_OTHER] = "other",     [CLASS_RECLAIMABLE] = "reclaimable",
	[CLASS_USER] = "user",	     [CLASS_PAGE_CACHE] = "page_cache",
	[CLASS_BACKING] = "backing",
};

const char *const verdict_names[VERDICT_COUNT + 1] = {
#define ROW(enumerator, name, meaning) name,
#include "model/verdicts.def"
};

const char *const confidence_names[] = {
	[CONFIDENCE_NONE] = "none",
	[CONFIDENCE_LOW] = "low",
	[CONFIDENCE_HIGH] = "high",
	NULL,
};

static const char *const groupings[] = {
	[BY_STACK] = "stack",
	[BY_MODULE] = "module",
	[BY_CACHE] = "cache",
	[BY_CGROUP] = "cgroup",
	[BY_COMMAND] = "command",
	[BY_ALLOCATOR] = "allocator",
	[BY_HOLDER] = "holder",
	[BY_IDENTITY] = "stack",
	[BY_NAMES] = "stack",
	[BY_SERIES] = "stack",
	NULL,
};

static const char *const orders[] = {
	[ORDER_SIZE] = "size",
	[ORDER_PEAK] = "peak",
	[ORDER_CALLS] = "calls",
	[ORDER_TEMPORARIES] = "temporaries",
	NULL,
};

const char *grouping_name(enum grouping grouping)
{
	return groupings[grouping];
}

enum allocator allocator_from_name(const char *name)
{
	return column_find_name(allocator_names, name, ALLOCATOR_OTHER);
}

enum memory_class class_from_name(const char *name)
{
	return column_find_name(class_names, name, CLASS_OTHER);
}

int grouping_from_name(const char *name)
{
	return column_find_name(groupings, name, -1);
}

int order_from_name(const char *name)
{
	return column_find_name(orders, name, -1);
}
