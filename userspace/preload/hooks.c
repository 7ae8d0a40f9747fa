// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns calls of the allocators into events. No state is kept across such a call, since
 * it may throw or be jumped out of. That one call is inside another shows in the stack.
 */
#include "preload/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/objects.h"
#include "preload/samples.h"
#include "preload/stacks.h"
#include "preload/start.h"

#define WORDS \
	uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f
#define ARGUMENTS ((const __u64[]){ a, b, c, d, e, f })

/* One in so many allocations also looks for patches. */
#define CHECK_PERIOD 4096

enum {
#define RARE(name, role) HOOK_##name,
#include "preload/exports.def"
	EXPORT_COUNT
};

/* The C library's prototypes stay out of the way under these names. */
#define RARE(name, role) EXPORTED any_function own_##name __asm__(#name);
#include "preload/exports.def"

/* An older dlsym() calls calloc(), and can do without. */
static uint64_t look_up_first(WORDS)
{
	return 0;
}

struct hook hooks[HOOKS_MAX] = {
#define RARE(name, kind) \
	{ look_up_first, .role = MEMALLOC_HEAP_##kind, .own = own_##name },
#include "preload/exports.def"
};

DEFINE_NEXT(sbrk);

/* How each exported function began. */
static uint64_t first_words[EXPORT_COUNT];

void hooks_look_up(void)
{
	static const char *const names[] = {
#define RARE(name, role) #name,
#include "preload/exports.def"
	};

	for (size_t i = 0; i < EXPORT_COUNT; i++) {
		hooks[i].real = dlsym(RTLD_NEXT, names[i]);
		memcpy(&first_words[i], hooks[i].own, sizeof(first_words[i]));
	}
}

void hooks_check(void)
{
	for (size_t i = 0; i < EXPORT_COUNT; i++) {
		uint64_t word;

		memcpy(&word, hooks[i].own, sizeof(word));
		if (word == first_words[i])
			continue;
		first_words[i] = word;
		channel_send(EVENT(GAP, .address = hooks[i].role,
				   .size = MEMALLOC_HEAP_PATCHED));
	}
}

bool hooks_contain(uint64_t address)
{
	for (size_t i = 0; i < HOOKS_MAX && hooks[i].own; i++) {
		if (address - (uintptr_t)hooks[i].real < hooks[i].size)
			return true;
	}
	return address >= (uintptr_t)__start_hook_text &&
	       address < (uintptr_t)__stop_hook_text;
}

static void add_block(const void *function, const struct heap_frame *caller,
		      uint64_t block, uint64_t size)
{
	uint32_t stack = stacks_identify(function, caller);
	uint64_t place;

	if (stack == STACKS_NESTED)
		return;
	samples_add(block);
	place = channel_send(EVENT(ALLOC, .address = block,
				   .size = heap_pack_size(size),
				   .stack = stack));
	if (place % CHECK_PERIOD == 0)
		hooks_check();
}

static void add_mapping(const void *function, const struct heap_frame *caller,
			uint64_t start, uint64_t size)
{
	const struct object *object = objects_find(caller->pc);
	uint32_t stack = STACKS_NESTED;

	objects_forget(start, size);
	hooks_check();
	if (channel_wants(size) && !(object && object->is_allocator))
		stack = stacks_identify(function, caller);
	if (stack == STACKS_NESTED)
		channel_send(EVENT(UNMAP, .address = start,
				   .size = heap_pack_size(size)));
	else
		channel_send(EVENT(MAP, .address = start,
				   .size = heap_pack_size(size),
				   .stack = stack));
}

static uint64_t segment_size(uint64_t id)
{
	struct shmid_ds segment = { .shm_segsz = 1 };

	libc_call(SYS_shmctl, id, IPC_STAT, (uintptr_t)&segment, 0);
	return segment.shm_segsz;
}

static __always_inline uint64_t call_real(const struct hook *hook,
					  const __u64 *arguments)
{
	return hook->real(arguments[0], arguments[1], arguments[2],
			  arguments[3], arguments[4], arguments[5]);
}

/* With a constant @role, all that is for other roles falls away. */
static __always_inline uint64_t trace(const struct hook *hook,
				      enum memalloc_heap_role role,
				      const __u64 *arguments,
				      const struct heap_frame *caller)
{
	struct heap_change change = heap_change_of(role, arguments);
	bool maps = heap_role_maps(role), is_drawn, releases;
	uint64_t result, place = 0;

	if (!start_is_done())
		return call_real(hook, arguments);
	if (caller->pc - objects_loader_start < objects_loader_size)
		objects_follow_loader();
	if (role == MEMALLOC_HEAP_BRK) {
		place = (uintptr_t)NEXT(sbrk)(0);
		change = heap_change_of_break(place, arguments[0]);
	}
	is_drawn = !heap_role_only_releases(role) &&
		   (maps || (channel_wants(change.size) &&
			     samples_is_drawn(change.size)));
	releases = change.released && (maps || samples_remove(change.released));
	if (releases)
		channel_send((struct memalloc_heap_event){
			.kind = heap_release_kind(role),
			.address = change.released,
			.size = heap_pack_size(change.released_size) });

	result = call_real(hook, arguments);

	if (heap_call_failed(role, change.size, result)) {
		if (releases && !maps)
			samples_add(change.released);
		if (releases)
			channel_send(EVENT(UNDO, .address = change.released));
		return result;
	}
	if (!is_drawn)
		return result;
	if (role == MEMALLOC_HEAP_POSIX_MEMALIGN)
		place = *(uint64_t *)libc_pointer(arguments[0]);
	else if (role != MEMALLOC_HEAP_BRK)
		place = result;
	if (role == MEMALLOC_HEAP_SHMAT)
		change.size = segment_size(arguments[0]);
	if (maps && change.size)
		add_mapping(hook->real, caller, place, change.size);
	else if (!maps && place)
		add_block(hook->real, caller, place, change.size);
	return result;
}

static HOOK uint64_t trace_any(size_t index, const __u64 *arguments,
			       const struct heap_frame *caller)
{
	samples_draw(0);
	return trace(&hooks[index], hooks[index].role, arguments, caller);
}

#define RARE(name, role)                                                 \
	HOOK uint64_t own_##name(WORDS)                                  \
	{                                                                \
		return trace_any(HOOK_##name, ARGUMENTS, STACKS_CALLER); \
	}
/* Each of these is jumped to, so its caller is the program. */
#define COMMON(name, role)                                              \
	static HOOK uint64_t traced_##name(uint64_t a, uint64_t b)      \
	{                                                               \
		const __u64 arguments[6] = { a, b };                    \
		return trace(&hooks[HOOK_##name], MEMALLOC_HEAP_##role, \
			     arguments, STACKS_CALLER);                 \
	}
#include "preload/exports.def"

/* Not a tail call: our frame must be there, should the allocator call another hook. */
static __always_inline uint64_t pass_on(size_t index, WORDS)
{
	uint64_t result = hooks[index].real(a, b, c, d, e, f);

	asm volatile("");
	return result;
}

/* These four are all that most calls cost when the heap is sampled. */
HOOK uint64_t own_malloc(WORDS)
{
	if (samples_draw(a))
		return traced_malloc(a, b);
	return pass_on(HOOK_malloc, a, b, c, d, e, f);
}

HOOK uint64_t own_calloc(WORDS)
{
	uint64_t size = heap_product(a, b);

	if (samples_draw(size) ||
	    (uintptr_t)__builtin_return_address(0) - objects_loader_start <
		    objects_loader_size)
		return traced_calloc(a, b);
	return pass_on(HOOK_calloc, a, b, c, d, e, f);
}

HOOK uint64_t own_realloc(WORDS)
{
	if (samples_draw(b) || samples_may_have(a))
		return traced_realloc(a, b);
	return pass_on(HOOK_realloc, a, b, c, d, e, f);
}

HOOK uint64_t own_free(WORDS)
{
	if (samples_may_have(a))
		return traced_free(a, b);
	return hooks[HOOK_free].real(a, b, c, d, e, f);
}

EXPORTED HOOK void *sbrk(intptr_t increment)
{
	bool is_open = start_is_done();
	void *old = NEXT(sbrk)(increment);

	if (!is_open || (intptr_t)old == -1)
		return old;
	if (increment > 0)
		add_mapping(NEXT(sbrk), STACKS_CALLER, (uintptr_t)old,
			    increment);
	else if (increment < 0)
		channel_send(EVENT(UNMAP, .address = (uintptr_t)old + increment,
				   .size = heap_pack_size(-increment)));
	return old;
}

/* A function for each hook that is given out, which knows its own index. */
/* clang-format off */
#define SIXTEEN(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) \
	X(high##5) X(high##6) X(high##7) X(high##8) X(high##9) X(high##a) \
	X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define INDEXES(X) SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
	SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
	SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
	SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */

#define AS_STUB(index)                                             \
	static HOOK uint64_t stub_##index(WORDS)                   \
	{                                                          \
		return trace_any(index, ARGUMENTS, STACKS_CALLER); \
	}
INDEXES(AS_STUB)

struct hook *hooks_get(uint64_t function, enum memalloc_heap_role role)
{
#define AS_ADDRESS(index) stub_##index,
	static void *const stubs[HOOKS_MAX] = { INDEXES(AS_ADDRESS) };
	struct hook *unused = NULL;

	for (size_t i = 0; i < HOOKS_MAX; i++) {
		if ((uintptr_t)hooks[i].real == function)
			return &hooks[i];
		if (!hooks[i].real && !unused && i >= EXPORT_COUNT)
			unused = &hooks[i];
	}
	if (unused)
		*unused = (struct hook){ libc_pointer(function), .role = role,
					 .own = stubs[unused - hooks] };
	return unused;
}
