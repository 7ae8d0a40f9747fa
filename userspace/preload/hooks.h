/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions that stand in front of the allocators'.
 */
#ifndef PRELOAD_HOOKS_H
#define PRELOAD_HOOKS_H

#include <memalloc/unwind.h>

#include "preload/libc.h"

#define HOOKS_MAX 256

/* A frame in this section shows that an allocator's call is under way. */
#define HOOK __attribute__((section("hook_text"), noinline))
extern const char __start_hook_text[], __stop_hook_text[];

struct hook {
	/* The allocator's function, and its length if that is known. NULL is unused. */
	any_function *real;
	uint64_t size;
	enum memalloc_heap_role role;
	/* What programs call in its place. */
	void *own;
};

/* The first are those that the library exports. The rest are given out as needed. */
extern struct hook hooks[HOOKS_MAX];

/* Find what the exported ones hide. */
void hooks_look_up(void);

/* The hook of this function, which is made if need be; or NULL if none is left. */
struct hook *hooks_get(uint64_t function, enum memalloc_heap_role role);

/* Whether this address is in a hook, or in the function behind one. */
bool hooks_contain(uint64_t address);

/* Tell the reader of hooks that the program has written over. */
void hooks_check(void);

#endif /* PRELOAD_HOOKS_H */
