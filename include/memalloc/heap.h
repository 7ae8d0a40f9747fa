/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The heap file's ioctls. The module knows nothing of ELF or DWARF: it hands
 * the reader each executable file (an "image") that a target runs code from,
 * and the reader answers with places to probe and a table for unwinding.
 * Code is addressed by its offset in the file throughout. The module keeps no
 * accounts: it sends the events of events.h.
 */
#ifndef MEMALLOC_HEAP_H
#define MEMALLOC_HEAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

#define MEMALLOC_HEAP_FILE "heap"
/* The layout of these structures. The module refuses any other, with EPROTO. */
#define MEMALLOC_HEAP_VERSION 5

#define MEMALLOC_HEAP_DEPTH 128
#define MEMALLOC_HEAP_PROBES_MAX 1024
#define MEMALLOC_HEAP_QUEUE_EVENTS 16384
#define MEMALLOC_HEAP_ROWS_MAX (1U << 25)

/* A frame names its image in 16 bits. Image 0 is code without a file. */
#define MEMALLOC_HEAP_IMAGES_MAX 0xffff

/* What a probe stands on. The names in brackets are the call's arguments. */
enum memalloc_heap_role {
	/* A return instruction of a probed function. */
	MEMALLOC_HEAP_RETURN,
	/* A tail call to a function that returns its first argument. */
	MEMALLOC_HEAP_RETURN_ARGUMENT,
	/* The dynamic loader, whenever it changes the set of libraries. */
	MEMALLOC_HEAP_LOADER,
	MEMALLOC_HEAP_EXEC, /* (path) */
	MEMALLOC_HEAP_FREE, /* (block) */
	MEMALLOC_HEAP_MUNMAP, /* (address, size) */
	MEMALLOC_HEAP_MREMAP, /* (address, size, new size, flags) */
	MEMALLOC_HEAP_REALLOC, /* (block, size) */
	MEMALLOC_HEAP_REALLOCARRAY, /* (block, count, size) */
	MEMALLOC_HEAP_MMAP, /* (address, size) */
	MEMALLOC_HEAP_MALLOC, /* (size) */
	MEMALLOC_HEAP_NEW, /* (size), and it may throw */
	MEMALLOC_HEAP_CALLOC, /* (count, size) */
	MEMALLOC_HEAP_MEMALIGN, /* (alignment, size) */
	MEMALLOC_HEAP_POSIX_MEMALIGN, /* (result, alignment, size) */
	/* The last chance to look for gaps in a process. */
	MEMALLOC_HEAP_EXIT,
	MEMALLOC_HEAP_SHMDT, /* (address) */
	MEMALLOC_HEAP_BRK, /* (new break) */
	MEMALLOC_HEAP_SHMAT,
	MEMALLOC_HEAP_ROLES
};

/**
 * struct memalloc_heap_probe - one breakpoint
 * @offset: its place
 * @function: the start of its function, which names a stack's first frame
 * @role: an enum memalloc_heap_role
 */
struct memalloc_heap_probe {
	__u32 offset;
	__u32 function;
	__u32 role;
};

/* What an offset in an unwind rule is added to. */
enum memalloc_heap_base {
	MEMALLOC_HEAP_UNKNOWN,
	MEMALLOC_HEAP_SP,
	MEMALLOC_HEAP_FP,
	MEMALLOC_HEAP_CFA,
	/* Not saved: the value is still in its register. */
	MEMALLOC_HEAP_REGISTER,
	MEMALLOC_HEAP_BASES
};

/* The frame address is stored at the place given, not that place itself. */
#define MEMALLOC_HEAP_INDIRECT 0x01
/* The first frame of a thread. */
#define MEMALLOC_HEAP_OUTERMOST 0x02
/* A signal's trampoline: the next frame was interrupted, and made no call. */
#define MEMALLOC_HEAP_SIGNAL 0x04
/* Inside a probed function, so whatever it calls is counted already. */
#define MEMALLOC_HEAP_PROBED 0x08
/* In an allocator's own library, whose mappings back its heap. */
#define MEMALLOC_HEAP_ALLOCATOR 0x10
#define MEMALLOC_HEAP_RULE_FLAGS 0x1f

/*
 * How to get from a frame to its caller's. The canonical frame address (CFA)
 * is the caller's stack pointer. The return address and the caller's frame
 * pointer are stored at the places given. A rule of zeros ends the stack early.
 */
struct memalloc_heap_rule {
	__s32 cfa_offset;
	__s32 return_offset;
	__s32 fp_offset;
	__u8 cfa_base;
	__u8 return_base;
	__u8 fp_base;
	__u8 flags;
};

/* A rule holds from this offset up to the next row's. */
struct memalloc_heap_row {
	__u32 offset;
	__u32 rule;
};

/* docs/heap.md says what each one means. */
enum memalloc_heap_loss {
	MEMALLOC_HEAP_LOST_OBJECTS,
	MEMALLOC_HEAP_LOST_STACKS,
	MEMALLOC_HEAP_LOST_CALLS,
	MEMALLOC_HEAP_LOST_PROCESSES,
	MEMALLOC_HEAP_LOST_IMAGES,
	MEMALLOC_HEAP_LOST_LATE,
	MEMALLOC_HEAP_LOST_EVENTS,
	MEMALLOC_HEAP_LOSSES
};

/**
 * struct memalloc_heap_start - the settings of a session
 * @version: MEMALLOC_HEAP_VERSION
 * @sample_bytes: sample heap blocks once in so many bytes; 0 is exact
 * @min_size: the smallest allocation to report
 * @max_size: the largest
 * @max_memory_bytes: the session's cap. In place of 0, the module's setting comes back.
 */
struct memalloc_heap_start {
	__u32 version;
	__u32 sample_bytes;
	__u64 min_size;
	__u64 max_size;
	__u64 max_memory_bytes;
};

enum memalloc_heap_moment {
	MEMALLOC_HEAP_NOW,
	/* From its exec. The reader has offered the program. */
	MEMALLOC_HEAP_AT_EXEC,
	/* The same, for the next child of the thread named. */
	MEMALLOC_HEAP_AT_SPAWN,
};

struct memalloc_heap_follow {
	__s32 pid;
	__u32 moment;
};

/**
 * struct memalloc_heap_read - the next events
 * @events: an array of struct memalloc_heap_event to fill
 * @count: its length; out: how many it has
 * @lost: out: by enum memalloc_heap_loss
 */
struct memalloc_heap_read {
	__u64 events;
	__u64 count;
	__u64 lost[MEMALLOC_HEAP_LOSSES];
};

/* An image's file, and where the first process seen to run it had offset 0. */
struct memalloc_heap_image {
	__u32 id;
	__s32 fd;
	__u64 base;
};

/* Rows ascend. Probes ascend by role, which is the order that is safe. */
struct memalloc_heap_load {
	__u32 image;
	__u32 row_count;
	__u32 rule_count;
	__u32 probe_count;
	__u64 rows;
	__u64 rules;
	__u64 probes;
};

/* Why a probe has missed calls in some process. */
enum memalloc_heap_gap {
	MEMALLOC_HEAP_NO_GAP,
	/* Its breakpoint could not be put in safely, or has been dropped. */
	MEMALLOC_HEAP_UNARMED,
	/* The process has written over the code. */
	MEMALLOC_HEAP_PATCHED,
};

/* An enum memalloc_heap_gap for each of an image's probes, as loaded. */
struct memalloc_heap_gaps {
	__u32 image;
	__u8 gaps[MEMALLOC_HEAP_PROBES_MAX];
};

/* A sampled heap block is recorded one time in so many, and stands for that many. */
static inline __u32 memalloc_heap_weight(__u32 sample_bytes, __u64 size)
{
	return size >= sample_bytes ? 1 : sample_bytes / ((__u32)size ?: 1);
}

/* The next random number. The state must be odd. */
static inline __u32 memalloc_heap_random(__u64 *state)
{
	*state *= 0xd1342543de82ef95ULL;
	return *state >> 32;
}

static inline int memalloc_heap_is_drawn(__u32 random, __u32 weight)
{
	return !((__u64)random * weight >> 32);
}

#define MEMALLOC_HEAP_IOCTL 0xb7

/* Once only, and first. The session lasts until the file is closed. */
#define MEMALLOC_HEAP_START \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xe0, struct memalloc_heap_start)
/* Sleep until a thread waits for the reader, or for so many milliseconds. */
#define MEMALLOC_HEAP_WAIT _IO(MEMALLOC_HEAP_IOCTL, 0xe1)
#define MEMALLOC_HEAP_READ \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xe2, struct memalloc_heap_read)
/* Those have been dealt with, so the threads that wait for them may go on. */
#define MEMALLOC_HEAP_DONE _IO(MEMALLOC_HEAP_IOCTL, 0xe9)
/* Make the file open as this descriptor an image. Returns its id. */
#define MEMALLOC_HEAP_OFFER _IO(MEMALLOC_HEAP_IOCTL, 0xe3)
/* Give an image its table and probes. Once only. */
#define MEMALLOC_HEAP_LOAD \
	_IOW(MEMALLOC_HEAP_IOCTL, 0xe4, struct memalloc_heap_load)
#define MEMALLOC_HEAP_OPEN \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xe5, struct memalloc_heap_image)
/* Follow a process and its descendants. EEXIST if it is followed already. */
#define MEMALLOC_HEAP_FOLLOW \
	_IOW(MEMALLOC_HEAP_IOCTL, 0xe6, struct memalloc_heap_follow)
/* Look for gaps in the processes that run. */
#define MEMALLOC_HEAP_SURVEY _IO(MEMALLOC_HEAP_IOCTL, 0xe7)
/* Those found so far. */
#define MEMALLOC_HEAP_GAPS \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xe8, struct memalloc_heap_gaps)

#endif /* MEMALLOC_HEAP_H */
