/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The heap file's ioctls. The module knows nothing of ELF or DWARF: it hands
 * the reader each executable file (an "image") that a target runs code from,
 * and the reader answers with places to probe and a table for unwinding.
 * Code is addressed by its offset in the file throughout.
 */
#ifndef MEMALLOC_HEAP_H
#define MEMALLOC_HEAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define MEMALLOC_HEAP_FILE "heap"
/* The layout of these structures. The module refuses any other, with EPROTO. */
#define MEMALLOC_HEAP_VERSION 4

#define MEMALLOC_HEAP_DEPTH 128
#define MEMALLOC_HEAP_PATH_MAX 4096
#define MEMALLOC_HEAP_PROBES_MAX 1024
#define MEMALLOC_HEAP_PIDS_MAX 1023
#define MEMALLOC_HEAP_ROWS_MAX (1U << 25)

/* A frame is an image's id over an offset; image 0 is code without a file. */
#define MEMALLOC_HEAP_OFFSET_BITS 48
#define MEMALLOC_HEAP_OFFSET_MASK ((1ULL << MEMALLOC_HEAP_OFFSET_BITS) - 1)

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
	/* (struct memalloc_question), in the preloaded library. */
	MEMALLOC_HEAP_ASK,
	MEMALLOC_HEAP_ROLES
};

/* Added to a role: the preloaded library sees these calls, where it is at work. */
#define MEMALLOC_HEAP_WRAPPED 0x100
/* Or: it is to have no breakpoint, but a patch there is a gap. */
#define MEMALLOC_HEAP_WATCHED 0x200

/**
 * struct memalloc_heap_probe - one breakpoint
 * @offset: its place
 * @function: the start of its function, which names a stack's first frame
 * @role: an enum memalloc_heap_role, and perhaps one of its flags
 */
struct memalloc_heap_probe {
	__u32 offset;
	__u32 function;
	__u32 role;
};

static inline __u32
memalloc_heap_role_of(const struct memalloc_heap_probe *probe)
{
	return probe->role & ~(MEMALLOC_HEAP_WRAPPED | MEMALLOC_HEAP_WATCHED);
}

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

/* The process is about to exec, and the reader has offered the program. */
#define MEMALLOC_HEAP_AT_EXEC 0x1
/* Descendants that exit keep their blocks in the report, as the target does. */
#define MEMALLOC_HEAP_KEEP_EXITED 0x2
/* But not those that ran for under two fifths of the session so far. */
#define MEMALLOC_HEAP_DROP_BRIEF 0x4

struct memalloc_heap_start {
	__u32 version;
	__u32 flags;
	__s32 pid;
	/* The session's own cap. 0 takes the size of the module's setting. */
	__u32 max_memory_mb;
	__u64 min_size;
	__u64 max_size;
};

enum memalloc_heap_request_kind {
	/* Nothing is pending. Every thread that waited has been let go. */
	MEMALLOC_HEAP_IDLE,
	/* Load @image, which is open as @fd. */
	MEMALLOC_HEAP_WANT_IMAGE,
	/* Thread @tid is about to exec @path: offer what it will run. */
	MEMALLOC_HEAP_WANT_PROGRAM,
};

struct memalloc_heap_request {
	__u32 kind;
	__u32 image;
	__s32 fd;
	__s32 tid;
	char path[MEMALLOC_HEAP_PATH_MAX];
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

enum memalloc_heap_allocator {
	MEMALLOC_HEAP_BLOCKS,
	MEMALLOC_HEAP_MAPPINGS,
};

/* A stack, an allocator and a size class. Its id is its index. */
struct memalloc_heap_site {
	__u32 stack;
	__u16 allocator;
	__u16 size_class;
	__u64 bytes;
	__u64 objects;
	__u64 allocs;
	__u64 alloc_bytes;
	__u64 oldest_ms;
	__u64 newest_ms;
};

/* docs/heap.md says what each one means. */
enum memalloc_heap_loss {
	MEMALLOC_HEAP_LOST_OBJECTS,
	MEMALLOC_HEAP_LOST_STACKS,
	MEMALLOC_HEAP_LOST_CALLS,
	MEMALLOC_HEAP_LOST_PROCESSES,
	MEMALLOC_HEAP_LOST_IMAGES,
	MEMALLOC_HEAP_LOST_LATE,
	MEMALLOC_HEAP_LOSSES
};

/**
 * struct memalloc_heap_counts - one reading
 * @sites: an array of struct memalloc_heap_site to fill
 * @capacity: its length; if that is below @site_count, it is left alone
 * @ages: fill in the ages, which walks every block
 * @min_age_ms: count only older blocks, which does too
 * @site_count: out: how many sites there are
 * @elapsed_ms: out: since the start
 * @memory_bytes: out: the module's own memory
 * @was_short: out: the host could not spare all that the cap allows
 * @failures: out: allocations that failed
 * @lost: out: events, by enum memalloc_heap_loss
 * @lost_bytes: out: their bytes, where known
 */
struct memalloc_heap_counts {
	__u64 sites;
	__u32 capacity;
	__u32 ages;
	__u64 min_age_ms;
	__u64 site_count;
	__u64 elapsed_ms;
	__u64 memory_bytes;
	__u64 was_short;
	__u64 failures;
	__u64 lost[MEMALLOC_HEAP_LOSSES];
	__u64 lost_bytes[MEMALLOC_HEAP_LOSSES];
};

/*
 * The first frame is the start of the function called; the rest are return
 * addresses. @addresses are those of the first process seen to run each image.
 */
struct memalloc_heap_stack {
	__u32 id;
	__u16 depth;
	__u16 truncated;
	__u64 frames[MEMALLOC_HEAP_DEPTH];
	__u64 addresses[MEMALLOC_HEAP_DEPTH];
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

/* The followed processes that still run. @count may be more than fit. */
struct memalloc_heap_pids {
	__u32 count;
	__s32 pids[MEMALLOC_HEAP_PIDS_MAX];
};

/**
 * struct memalloc_heap_cost - what the breakpoints have cost, since the start
 * @user_ns: the user time of the threads that hit them
 * @system_ns: their system time
 * @handler_ns: about how much of that was the module's
 * @trap_ns: about how much was the kernel's, on the way there and back
 */
struct memalloc_heap_cost {
	__u64 user_ns;
	__u64 system_ns;
	__u64 handler_ns;
	__u64 trap_ns;
};

/**
 * struct memalloc_heap_lives - the live blocks by their birth, and what has ended
 * @objects: an array to fill, of MEMALLOC_COHORTS __u32 for each site
 * @start_ms: when cohort 1 began, after the start
 * @step_ms: how long each cohort is
 * @min_age_ms: count only older blocks
 * @old_frees: out: frees of heap blocks that had no record
 * @site_count: how many sites @objects has room for; later ones are left out
 * @wait_status: out: of the last to end of the processes whose blocks are kept,
 *	as from waitpid(); or -1
 */
struct memalloc_heap_lives {
	__u64 objects;
	__u64 start_ms;
	__u64 step_ms;
	__u64 min_age_ms;
	__u64 old_frees;
	__u32 site_count;
	__s32 wait_status;
};

struct memalloc_heap_habit {
	/* What the site held when all heap blocks together were at their most. */
	__u64 peak_bytes;
	/* Blocks whose free was the next thing that their process did to its heap. */
	__u64 temporaries;
};

/**
 * struct memalloc_heap_habits - the peak, and what is known of the calls
 * @sites: an array of struct memalloc_heap_habit to fill
 * @site_count: its length, which may be 0
 * @running_bytes: out: the heap blocks of the processes that still run
 * @peak_ms: out: when that was highest, after the start
 * @preloaded: out: some process has reported through the preloaded library
 * @trapped: out: some heap block has been seen by a breakpoint
 */
struct memalloc_heap_habits {
	__u64 sites;
	__u64 site_count;
	__u64 running_bytes;
	__u64 peak_ms;
	__u32 preloaded;
	__u32 trapped;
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

/* Follow a process and its descendants until the file is closed. Once only. */
#define MEMALLOC_HEAP_START \
	_IOW(MEMALLOC_HEAP_IOCTL, 0xe0, struct memalloc_heap_start)
/* Sleep until a request is pending. ESHUTDOWN after MEMALLOC_HEAP_HANG_UP. */
#define MEMALLOC_HEAP_WAIT _IO(MEMALLOC_HEAP_IOCTL, 0xe1)
/* Take the next request. Taking one says that the last has been served. */
#define MEMALLOC_HEAP_NEXT \
	_IOR(MEMALLOC_HEAP_IOCTL, 0xe2, struct memalloc_heap_request)
/* Make the file open as this descriptor an image. Returns its id. */
#define MEMALLOC_HEAP_OFFER _IO(MEMALLOC_HEAP_IOCTL, 0xe3)
/* Give an image its table and probes. Once only. */
#define MEMALLOC_HEAP_LOAD \
	_IOW(MEMALLOC_HEAP_IOCTL, 0xe4, struct memalloc_heap_load)
#define MEMALLOC_HEAP_COUNTS \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xe5, struct memalloc_heap_counts)
#define MEMALLOC_HEAP_STACK \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xe6, struct memalloc_heap_stack)
/* No more requests will be served: nobody is to wait for one. */
#define MEMALLOC_HEAP_HANG_UP _IO(MEMALLOC_HEAP_IOCTL, 0xe7)
/* Record nothing new, but still see frees. */
#define MEMALLOC_HEAP_STOP _IO(MEMALLOC_HEAP_IOCTL, 0xe8)
/* Follow this pid too, before any image is loaded. EEXIST if it is followed. */
#define MEMALLOC_HEAP_FOLLOW _IO(MEMALLOC_HEAP_IOCTL, 0xe9)
#define MEMALLOC_HEAP_PIDS \
	_IOR(MEMALLOC_HEAP_IOCTL, 0xea, struct memalloc_heap_pids)
/* Those found up to the last MEMALLOC_HEAP_COUNTS. */
#define MEMALLOC_HEAP_GAPS \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xeb, struct memalloc_heap_gaps)
#define MEMALLOC_HEAP_COST \
	_IOR(MEMALLOC_HEAP_IOCTL, 0xec, struct memalloc_heap_cost)
#define MEMALLOC_HEAP_LIVES \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xed, struct memalloc_heap_lives)
/* Before the start: sample heap blocks once in this many bytes. */
#define MEMALLOC_HEAP_SAMPLE _IO(MEMALLOC_HEAP_IOCTL, 0xee)
/* With no sites, it first counts what waits in the rings, which dates those blocks. */
#define MEMALLOC_HEAP_HABITS \
	_IOWR(MEMALLOC_HEAP_IOCTL, 0xef, struct memalloc_heap_habits)

#endif /* MEMALLOC_HEAP_H */
