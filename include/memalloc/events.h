/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What happens in a heap. The module and the preloaded library both send these
 * events, and the reader keeps the accounts.
 *
 * A release is sent before its call, since afterwards another thread may be given
 * the address. An allocation is sent after its call. So the events for any one
 * address arrive in the order in which they happened.
 */
#ifndef MEMALLOC_EVENTS_H
#define MEMALLOC_EVENTS_H

#include <memalloc/heap.h>

/* A sender numbers its processes, and each process its stacks, from 1. */
#define MEMALLOC_HEAP_PROCESSES (1U << 16)
#define MEMALLOC_HEAP_STACK_BITS 22
#define MEMALLOC_HEAP_STACKS (1U << MEMALLOC_HEAP_STACK_BITS)

/* A size from this up is sent in MEMALLOC_HEAP_HUGE_UNITs, with this bit set. */
#define MEMALLOC_HEAP_HUGE (1ULL << 36)
#define MEMALLOC_HEAP_HUGE_UNIT 4096

/* The outermost frame of a stack that ends early. */
#define MEMALLOC_HEAP_TRUNCATED 1

#define MEMALLOC_HEAP_TEXT_BYTES 6

/* The comments name what an event has in address, size and stack, in that order. */
enum memalloc_heap_kind {
	/* block, size, stack */
	MEMALLOC_EVENT_ALLOC,
	/* block */
	MEMALLOC_EVENT_FREE,
	/* block: it is released by a call such as realloc(), which may yet fail */
	MEMALLOC_EVENT_RESIZE,
	/* start, size, stack: it replaces whatever was there */
	MEMALLOC_EVENT_MAP,
	/* start, size: 0 is all of the mapping that begins there */
	MEMALLOC_EVENT_UNMAP,
	/* block or start: the call that was to release it has failed */
	MEMALLOC_EVENT_UNDO,

	/* older stack or 0, how many inner frames to take off that, the new stack */
	MEMALLOC_EVENT_STACK,
	/* address, image, stack: an inner frame; with an image, it is an offset in that */
	MEMALLOC_EVENT_FRAME,

	/* pid, parent or 0, flags: by a fork, an exec or an attach */
	MEMALLOC_EVENT_STARTED,
	/* status as from waitpid(), own pid or 0: the process is ending */
	MEMALLOC_EVENT_EXIT,
	/* image, or 0 for any: there is new code to look at */
	MEMALLOC_EVENT_CODE,
	/* bytes, how many: a piece of the path for the next event */
	MEMALLOC_EVENT_TEXT,
	/* pid, process or 0, flags: it is about to exec that path */
	MEMALLOC_EVENT_EXEC,

	/* Only the library sends the rest. */

	/* pid, or 0 if the exec has failed */
	MEMALLOC_EVENT_SPAWNED,
	/* thread, size, stack: a thread has been given a stack */
	MEMALLOC_EVENT_THREAD,
	/* thread, flags: it has exited, or been joined; after both, its stack is free */
	MEMALLOC_EVENT_THREAD_DONE,
	/* role, enum memalloc_heap_gap: such calls may go unseen */
	MEMALLOC_EVENT_GAP,
};

/* Of STARTED: it shares its parent's memory, as after vfork(). */
#define MEMALLOC_EVENT_SHARES 0x01
/* Of STARTED: it has no uprobes to report its files, so the reader must list them. */
#define MEMALLOC_EVENT_UNPROBED 0x02
/* The pid is one of another namespace. */
#define MEMALLOC_EVENT_FOREIGN 0x08
/* Of EXEC: the pid is a thread whose new child will do it. */
#define MEMALLOC_EVENT_SPAWNS 0x10
/* Of EXEC: the library cannot be preloaded into the new program. */
#define MEMALLOC_EVENT_NO_PRELOAD 0x20

/* Of THREAD_DONE: it has exited; it is being joined, or is detached. */
#define MEMALLOC_EVENT_EXITED 0x1
#define MEMALLOC_EVENT_JOINED 0x2

struct memalloc_heap_event {
	__u64 address : 48;
	__u64 process : 16;
	__u64 size : 37;
	__u64 stack : MEMALLOC_HEAP_STACK_BITS;
	__u64 kind : 5;
};

static inline __u64 heap_pack_size(__u64 size)
{
	return size < MEMALLOC_HEAP_HUGE ?
		       size :
		       MEMALLOC_HEAP_HUGE | size / MEMALLOC_HEAP_HUGE_UNIT;
}

static inline __u64 heap_unpack_size(__u64 size)
{
	return size < MEMALLOC_HEAP_HUGE ?
		       size :
		       (size - MEMALLOC_HEAP_HUGE) * MEMALLOC_HEAP_HUGE_UNIT;
}

/**
 * struct heap_change - what a call asks for
 * @released: the block or mapping that it gives up, or 0
 * @released_size: of a mapping
 * @size: the bytes that it wants
 */
struct heap_change {
	__u64 released;
	__u64 released_size;
	__u64 size;
};

static inline bool heap_role_maps(enum memalloc_heap_role role)
{
	return role == MEMALLOC_HEAP_MMAP || role == MEMALLOC_HEAP_MUNMAP ||
	       role == MEMALLOC_HEAP_MREMAP || role == MEMALLOC_HEAP_SHMAT ||
	       role == MEMALLOC_HEAP_SHMDT || role == MEMALLOC_HEAP_BRK;
}

static inline bool heap_role_only_releases(enum memalloc_heap_role role)
{
	return role == MEMALLOC_HEAP_FREE || role == MEMALLOC_HEAP_MUNMAP ||
	       role == MEMALLOC_HEAP_SHMDT;
}

static inline enum memalloc_heap_kind
heap_release_kind(enum memalloc_heap_role role)
{
	if (heap_role_maps(role))
		return MEMALLOC_EVENT_UNMAP;
	return role == MEMALLOC_HEAP_FREE ? MEMALLOC_EVENT_FREE :
					    MEMALLOC_EVENT_RESIZE;
}

/* A product that overflows makes the call fail, so any large value will do. */
static inline __u64 heap_product(__u64 count, __u64 size)
{
	__u64 product;

	return __builtin_mul_overflow(count, size, &product) ? ~0ULL : product;
}

/* MREMAP_DONTUNMAP, which older headers lack. */
#define HEAP_MREMAP_KEEPS 4

/* Gives no change for brk() and shmat(), whose arguments do not tell the size. */
static __always_inline struct heap_change
heap_change_of(enum memalloc_heap_role role, const __u64 *arguments)
{
	struct heap_change change = {};

	switch (role) {
	case MEMALLOC_HEAP_MALLOC:
	case MEMALLOC_HEAP_NEW:
		change.size = arguments[0];
		break;
	case MEMALLOC_HEAP_CALLOC:
		change.size = heap_product(arguments[0], arguments[1]);
		break;
	case MEMALLOC_HEAP_MEMALIGN:
	case MEMALLOC_HEAP_MMAP:
		change.size = arguments[1];
		break;
	case MEMALLOC_HEAP_POSIX_MEMALIGN:
		change.size = arguments[2];
		break;
	case MEMALLOC_HEAP_FREE:
	case MEMALLOC_HEAP_SHMDT:
		change.released = arguments[0];
		break;
	case MEMALLOC_HEAP_REALLOC:
		change.released = arguments[0];
		change.size = arguments[1];
		break;
	case MEMALLOC_HEAP_REALLOCARRAY:
		change.released = arguments[0];
		change.size = heap_product(arguments[1], arguments[2]);
		break;
	case MEMALLOC_HEAP_MREMAP:
		change.size = arguments[2];
		if (!(arguments[3] & HEAP_MREMAP_KEEPS) && arguments[1]) {
			change.released = arguments[0];
			change.released_size = arguments[1];
		}
		break;
	case MEMALLOC_HEAP_MUNMAP:
		change.released = arguments[1] ? arguments[0] : 0;
		change.released_size = arguments[1];
		break;
	default:
		break;
	}
	return change;
}

/* Moving the break maps, or unmaps, what lies between the two. */
static inline struct heap_change heap_change_of_break(__u64 from, __u64 to)
{
	struct heap_change change = {};

	if (to > from) {
		change.size = to - from;
	} else if (to && to < from) {
		change.released = to;
		change.released_size = from - to;
	}
	return change;
}

/* Whether a call that has returned @result has done nothing. */
static __always_inline bool heap_call_failed(enum memalloc_heap_role role,
					     __u64 size, __u64 result)
{
	switch (role) {
	case MEMALLOC_HEAP_FREE:
		return false;
	case MEMALLOC_HEAP_MUNMAP:
	case MEMALLOC_HEAP_SHMDT:
	case MEMALLOC_HEAP_BRK:
	case MEMALLOC_HEAP_POSIX_MEMALIGN:
		return (int)result;
	case MEMALLOC_HEAP_MMAP:
	case MEMALLOC_HEAP_MREMAP:
	case MEMALLOC_HEAP_SHMAT:
		return result == ~0ULL;
	default:
		/* realloc() to a size of 0 frees the block, and may return NULL. */
		return size != 0 && result == 0;
	}
}

/*
 * A sender caches each stack as one word, with the stack's id in the low bits and
 * part of its hash above them. This returns the hash part.
 */
static inline __u64 heap_stack_tag(__u64 hash)
{
	return (hash ^ hash >> 32) << MEMALLOC_HEAP_STACK_BITS | 1ULL << 63;
}

/* The id, or 0 if the word is for another stack. */
static inline __u32 heap_stack_id(__u64 word, __u64 tag)
{
	return (word ^ tag) < MEMALLOC_HEAP_STACKS ? (__u32)(word ^ tag) : 0;
}

#endif /* MEMALLOC_EVENTS_H */
