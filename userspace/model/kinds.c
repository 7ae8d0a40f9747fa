// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names of the model's enumerations.
 */
#include "model/kinds.h"

#include <string.h>

#include "base/alloc.h"

static const char *const allocators[ALLOCATOR_COUNT] = {
	[ALLOCATOR_SLAB] = "slab",	 [ALLOCATOR_PAGE] = "page",
	[ALLOCATOR_VMALLOC] = "vmalloc", [ALLOCATOR_PERCPU] = "percpu",
	[ALLOCATOR_HEAP] = "heap",	 [ALLOCATOR_MMAP] = "mmap",
	[ALLOCATOR_OTHER] = "other",
};

static const char *const classes[CLASS_COUNT] = {
	[CLASS_OTHER] = "other",     [CLASS_RECLAIMABLE] = "reclaimable",
	[CLASS_USER] = "user",	     [CLASS_PAGE_CACHE] = "page_cache",
	[CLASS_BACKING] = "backing",
};

static const char *const verdicts[VERDICT_COUNT] = {
	[VERDICT_NONE] = "none",
	[VERDICT_CHURN] = "churn",
	[VERDICT_RECLAIMABLE] = "reclaimable",
	[VERDICT_LEVELLED_OFF] = "levelled off",
	[VERDICT_GROWING] = "growing",
};

static const char *const confidences[] = {
	[CONFIDENCE_NONE] = "none",
	[CONFIDENCE_LOW] = "low",
	[CONFIDENCE_HIGH] = "high",
};

static const char *const groupings[] = {
	[BY_STACK] = "stack",	  [BY_MODULE] = "module",
	[BY_CACHE] = "cache",	  [BY_CGROUP] = "cgroup",
	[BY_COMMAND] = "command", [BY_ALLOCATOR] = "allocator",
	[BY_IDENTITY] = "stack",  [BY_NAMES] = "stack",
};

static const char *const orders[] = {
	[ORDER_SIZE] = "size",
	[ORDER_PEAK] = "peak",
	[ORDER_CALLS] = "calls",
	[ORDER_TEMPORARIES] = "temporaries",
};

static int find_name(const char *const *names, size_t count, const char *name,
		     int otherwise)
{
	for (size_t i = 0; name && i < count; i++) {
		if (!strcmp(names[i], name))
			return (int)i;
	}
	return otherwise;
}

const char *allocator_name(enum allocator allocator)
{
	return allocators[allocator];
}

const char *class_name(enum memory_class class)
{
	return classes[class];
}

const char *verdict_name(enum verdict verdict)
{
	return verdicts[verdict];
}

const char *confidence_name(enum confidence confidence)
{
	return confidences[confidence];
}

const char *grouping_name(enum grouping grouping)
{
	return groupings[grouping];
}

enum allocator allocator_from_name(const char *name)
{
	return find_name(allocators, ALLOCATOR_COUNT, name, ALLOCATOR_OTHER);
}

enum memory_class class_from_name(const char *name)
{
	return find_name(classes, CLASS_COUNT, name, CLASS_OTHER);
}

enum verdict verdict_from_name(const char *name)
{
	return find_name(verdicts, VERDICT_COUNT, name, VERDICT_NONE);
}

int grouping_from_name(const char *name)
{
	return find_name(groupings, ARRAY_SIZE(groupings), name, -1);
}

int order_from_name(const char *name)
{
	return find_name(orders, ARRAY_SIZE(orders), name, -1);
}
