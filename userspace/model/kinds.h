/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's enumerations and their names.
 */
#ifndef MODEL_KINDS_H
#define MODEL_KINDS_H

enum allocator {
	ALLOCATOR_SLAB,
	ALLOCATOR_PAGE,
	ALLOCATOR_VMALLOC,
	ALLOCATOR_PERCPU,
	ALLOCATOR_HEAP,
	ALLOCATOR_MMAP,
	/* One that a newer module or recording knows. */
	ALLOCATOR_OTHER,
	ALLOCATOR_COUNT,
};

enum memory_class {
	CLASS_OTHER,
	CLASS_RECLAIMABLE,
	CLASS_USER,
	CLASS_PAGE_CACHE,
	/* Pages under other objects: never ranked, never added to them. */
	CLASS_BACKING,
	CLASS_COUNT,
};

enum verdict {
#define ROW(enumerator, name, meaning) VERDICT_##enumerator,
#include "model/verdicts.def"
#undef ROW
	VERDICT_COUNT,
};

/* In a verdict of growing. */
enum confidence {
	CONFIDENCE_NONE,
	/* Enough for status 3. */
	CONFIDENCE_LOW,
	/* Enough for status 1. */
	CONFIDENCE_HIGH,
};

/* Where a trace of a stack's objects ends. */
enum root_kind {
	ROOT_UNKNOWN,
	/* Files that reclaim can evict now. */
	ROOT_CACHE,
	/* Inodes that have more references than their dentries account for. */
	ROOT_PINNED_FILE,
	ROOT_PROCESS,
	/* A variable, a device, a mount or a cgroup. */
	ROOT_OTHER,
	/* Nowhere: they have been freed since. */
	ROOT_FREED,
	/* Pages of an inode that is in use, as a file system keeps its metadata in. */
	ROOT_PAGE_CACHE,
	/* Their user has freed them, and the kernel only keeps them for reuse. */
	ROOT_SPARE,
};

enum grouping {
	BY_STACK,
	BY_MODULE,
	BY_CACHE,
	BY_CGROUP,
	BY_COMMAND,
	BY_ALLOCATOR,
	/* By profile->held. A site can be in several rows. */
	BY_HOLDER,
	/* By stack, merging those of equal identity, as after a reload. */
	BY_IDENTITY,
	/* By stack, merging those of equal names, whatever their offsets. */
	BY_NAMES,
	/* As BY_IDENTITY, but each allocator and class apart. */
	BY_SERIES,
};

/* What a heap's stacks can be ranked by. */
enum order {
	ORDER_SIZE,
	ORDER_PEAK,
	ORDER_CALLS,
	ORDER_TEMPORARIES,
};

/* Each ends with NULL. */
extern const char *const allocator_names[], *const class_names[];
extern const char *const verdict_names[], *const confidence_names[];

const char *grouping_name(enum grouping grouping);

/* An unknown name gives ALLOCATOR_OTHER, CLASS_OTHER or -1. */
enum allocator allocator_from_name(const char *name);
enum memory_class class_from_name(const char *name);
int grouping_from_name(const char *name);
int order_from_name(const char *name);

#endif /* MODEL_KINDS_H */
