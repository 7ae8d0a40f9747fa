/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory that the reader shares with every process that has the preloaded library.
 * They all write to one ring, so their events have one order, and a forked child needs
 * no system call to take part. The reader trusts nothing that it finds here.
 */
#ifndef PRELOAD_SHARED_H
#define PRELOAD_SHARED_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include <memalloc/events.h>

#define PRELOAD_LIST "LD_PRELOAD"
/* "NUMBER:INODE:PATH": the process's number, and the file of this memory. */
#define PRELOAD_VARIABLE "MEMALLOC_RING"
/* A symbol that only the library has. */
#define PRELOAD_MARK "memalloc_heap_preloaded"
/* A part of the names of the sanitizers' libraries, which must be loaded first. */
#define PRELOAD_SANITIZER "san.so"

#define SHARED_SLOTS 32768
#define SHARED_LINE_BYTES 128

/* An empty slot has 0, and then the lap of the ring in which it may be filled. */
union shared_slot {
	struct memalloc_heap_event event;
	uint64_t words[2];
	__uint128_t both;
};

/* A process claims a free number. Only the reader changes it after that. */
enum shared_number {
	NUMBER_FREE,
	NUMBER_CLAIMED,
	NUMBER_ANSWERED,
	/* The answer to an exec: hand the library on. */
	NUMBER_PRELOAD,
};

struct shared {
	uint32_t version;
	uint32_t sample_bytes;
	uint64_t min_size, max_size;
	uint64_t seed;
	/* How long to wait for a reader that makes no progress. */
	uint32_t patience_ms;
	/* Robust, and held by the reader, so its first word tells whether that lives. */
	union {
		pthread_mutex_t mutex;
		uint32_t word;
	} presence;

	/* Where to try first. It may lag behind. */
	uint64_t head __attribute__((aligned(SHARED_LINE_BYTES)));

	/* How many events the reader has dealt with. */
	uint64_t tail __attribute__((aligned(SHARED_LINE_BYTES)));
	/* One more than the tail at which a wait ran out. Nobody waits there again. */
	uint64_t stalled_at;
	/* Futexes: 1 while the reader sleeps, and while some writer does. */
	uint32_t reader_sleeps, writer_sleeps;

	uint64_t dropped_events, lost_processes;
	uint32_t last_number;
	uint8_t numbers[MEMALLOC_HEAP_PROCESSES];

	union shared_slot slots[SHARED_SLOTS]
		__attribute__((aligned(SHARED_LINE_BYTES)));
};

#endif /* PRELOAD_SHARED_H */
