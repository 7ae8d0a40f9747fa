// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in front of the C library's allocator. In front of any other it only passes
 * calls on, by jumps that leave no frame, and the breakpoints see them.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

#include "preload/samples.h"
#include "preload/stacks.h"

/* It is jumped to, so its caller is the program. */
#define TRACED __attribute__((noinline))
#define SIZE_LIMIT (UINT64_MAX >> MEMALLOC_EVENT_STACK_BITS)

static struct {
	typeof(malloc) *malloc;
	typeof(calloc) *calloc;
	typeof(realloc) *realloc;
	typeof(reallocarray) *reallocarray;
	typeof(free) *free;
	typeof(memalign) *memalign;
	typeof(aligned_alloc) *aligned_alloc;
	typeof(posix_memalign) *posix_memalign;
	typeof(valloc) *valloc;
	typeof(pvalloc) *pvalloc;
} next;

static enum {
	UNSTARTED,
	STARTING,
	STARTED
} state;

static const struct link_map *file_of(const void *address)
{
	struct link_map *file = NULL;
	Dl_info info;

	dladdr1(address, &info, (void **)&file, RTLD_DL_LINKMAP);
	return file;
}

/* A program that takes a function's address has a stub of that name. */
static bool is_defined_by_program(const char *name)
{
	const void *first = dlsym(RTLD_DEFAULT, name);
	const Elf64_Sym *symbol = NULL;
	Dl_info info;

	return file_of(first) != file_of(&next) &&
	       dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) &&
	       symbol && symbol->st_shndx != SHN_UNDEF;
}

static bool is_only_libc(const void *function, const char *name)
{
	static const struct link_map *libc;

	libc = libc ?: file_of(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
	return libc && file_of(function) == libc &&
	       !is_defined_by_program(name);
}

static void *look_up(const char *name, bool *is_plain)
{
	void *function = dlsym(RTLD_NEXT, name);

	*is_plain = *is_plain && function && is_only_libc(function, name);
	return function;
}

/* At the first call or before main(), so there is one thread. */
static __attribute__((constructor, noinline)) void start(void)
{
	int saved = errno;
	bool is_plain = true;

	if (state != UNSTARTED)
		return;
	state = STARTING;
	next.malloc = look_up("malloc", &is_plain);
	next.calloc = look_up("calloc", &is_plain);
	next.realloc = look_up("realloc", &is_plain);
	next.reallocarray = look_up("reallocarray", &is_plain);
	next.free = look_up("free", &is_plain);
	next.memalign = look_up("memalign", &is_plain);
	next.aligned_alloc = look_up("aligned_alloc", &is_plain);
	next.posix_memalign = look_up("posix_memalign", &is_plain);
	next.valloc = look_up("valloc", &is_plain);
	next.pvalloc = look_up("pvalloc", &is_plain);
	if (is_plain)
		channel_open();
	state = STARTED;
	errno = saved;
}

static bool is_on(void)
{
	if (state == UNSTARTED)
		start();
	return channel_is_open();
}

static void *allocated(const void *function, const struct heap_frame *caller,
		       void *block, uint64_t size)
{
	if (block && samples_add(block, size))
		channel_send((uintptr_t)block,
			     (size < SIZE_LIMIT ? size : SIZE_LIMIT)
					     << MEMALLOC_EVENT_STACK_BITS |
				     stacks_identify(function, caller));
	return block;
}

static void freed(const void *block, uint64_t head)
{
	if (block && samples_remove(block))
		channel_send((uintptr_t)block + MEMALLOC_EVENT_FREE, head);
}

/* Before the call, after which another thread can be given the address. */
static TRACED void traced_free(void *block)
{
	if (is_on())
		freed(block, channel_head());
	next.free(block);
}

EXPORTED void free(void *block)
{
	if (samples_may_have(block))
		traced_free(block);
	else
		next.free(block);
}

static TRACED void *traced_malloc(size_t size)
{
	if (!is_on())
		return next.malloc(size);
	return allocated(next.malloc, STACKS_CALLER, next.malloc(size), size);
}

EXPORTED void *malloc(size_t size)
{
	return samples_may_draw(size) ? traced_malloc(size) : next.malloc(size);
}

static TRACED void *traced_calloc(size_t count, size_t size)
{
	/* An older dlsym() calls it, and can do without. */
	if (!is_on())
		return next.calloc ? next.calloc(count, size) : NULL;
	return allocated(next.calloc, STACKS_CALLER, next.calloc(count, size),
			 count * size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return samples_may_draw(count * size) ? traced_calloc(count, size) :
						next.calloc(count, size);
}

static TRACED void *traced_memalign(size_t alignment, size_t size)
{
	if (!is_on())
		return next.memalign(alignment, size);
	return allocated(next.memalign, STACKS_CALLER,
			 next.memalign(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return samples_may_draw(size) ? traced_memalign(alignment, size) :
					next.memalign(alignment, size);
}

static TRACED void *traced_aligned_alloc(size_t alignment, size_t size)
{
	if (!is_on())
		return next.aligned_alloc(alignment, size);
	return allocated(next.aligned_alloc, STACKS_CALLER,
			 next.aligned_alloc(alignment, size), size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return samples_may_draw(size) ? traced_aligned_alloc(alignment, size) :
					next.aligned_alloc(alignment, size);
}

static TRACED void *traced_valloc(size_t size)
{
	if (!is_on())
		return next.valloc(size);
	return allocated(next.valloc, STACKS_CALLER, next.valloc(size), size);
}

EXPORTED void *valloc(size_t size)
{
	return samples_may_draw(size) ? traced_valloc(size) : next.valloc(size);
}

static TRACED void *traced_pvalloc(size_t size)
{
	if (!is_on())
		return next.pvalloc(size);
	return allocated(next.pvalloc, STACKS_CALLER, next.pvalloc(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
	return samples_may_draw(size) ? traced_pvalloc(size) :
					next.pvalloc(size);
}

static TRACED int traced_posix_memalign(void **block, size_t alignment,
					size_t size)
{
	int err;

	if (!is_on())
		return next.posix_memalign(block, alignment, size);
	err = next.posix_memalign(block, alignment, size);
	if (!err)
		allocated(next.posix_memalign, STACKS_CALLER, *block, size);
	return err;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	return samples_may_draw(size) ?
		       traced_posix_memalign(block, alignment, size) :
		       next.posix_memalign(block, alignment, size);
}

/* A size of 0 frees the block, and may return NULL. */
static void *resize(const void *function, const struct heap_frame *caller,
		    void *old, size_t size)
{
	uint64_t head = channel_head();
	void *block = next.realloc(old, size);

	if (block || !size)
		freed(old, head);
	return allocated(function, caller, block, size);
}

static TRACED void *traced_realloc(void *old, size_t size)
{
	if (!is_on())
		return next.realloc(old, size);
	return resize(next.realloc, STACKS_CALLER, old, size);
}

EXPORTED void *realloc(void *old, size_t size)
{
	return samples_may_draw(size) || samples_may_have(old) ?
		       traced_realloc(old, size) :
		       next.realloc(old, size);
}

/* The C library's own would call realloc() above, which would count it again. */
EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
	size_t bytes;

	if (!is_on() || __builtin_mul_overflow(count, size, &bytes))
		return next.reallocarray(old, count, size);
	samples_may_draw(bytes);
	return resize(next.reallocarray, STACKS_CALLER, old, bytes);
}
