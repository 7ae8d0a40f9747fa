/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions that the library stands in front of, but for the allocators', and its
 * own use of the kernel.
 */
#ifndef PRELOAD_LIBC_H
#define PRELOAD_LIBC_H

#include <stdbool.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/* Every function here takes up to six words, in registers, and returns one. */
typedef uint64_t any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
			      uint64_t);

/* What the library's own function @name hides. It is looked up once, and not later. */
#define NEXT(name) ((typeof(name) *)libc_next(&next_##name))
#define DEFINE_NEXT(name)                                                     \
	static struct next next_##name                                        \
		__attribute__((section("next"), aligned(8), used)) = { #name, \
								       name }

struct next {
	const char *name;
	void *own;
	void *hidden;
};

/* The linker gathers them. */
extern struct next __start_next[], __stop_next[];

/* glibc's: the stack pointer that the kernel gave the process. */
extern void *__libc_stack_end __attribute__((weak));

void libc_look_up(void);

static inline void *libc_next(const struct next *next)
{
	if (!next->hidden)
		libc_look_up();
	return next->hidden;
}

/* The program has set up a seccomp filter, which any system call of ours might trip. */
extern bool libc_is_filtered;

/* It leaves errno alone, and gives its negative. Under a filter that is EPERM. */
long libc_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

bool libc_is_readable(uint64_t address);

static inline void *libc_pointer(uint64_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)address;
}

#endif /* PRELOAD_LIBC_H */
