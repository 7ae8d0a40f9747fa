/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes that have the preloaded library, and those that are about to get it.
 */
#ifndef HEAP_PRELOADED_H
#define HEAP_PRELOADED_H

#include "heap/code_map.h"
#include "heap/launch.h"
#include "heap/tracked.h"
#include "heap/ring.h"
#include "host/pidfd.h"

/* Whoever has one of the library's numbers. */
struct member {
	uint32_t number;
	/* NULL for a program that has been announced, and has yet to start. */
	struct process *process;
	/* As the reader knows it, or 0; and as it knows itself. */
	pid_t pid, own_pid;
	struct pidfd watch;
	/* The inode of the file that it ran at its start; or 0. */
	ino_t program;
	struct code_map code;
	struct text path;
	/* Of an announcement: the heap's tick and count of starts at that time. */
	uint32_t tick, starts;
	/* If it never starts, the report has the reason already. */
	bool is_explained;
	/* It had ended before the present drain began. */
	bool is_dead;
	/* It waits at its start: for the next look for ends, and then for the answer. */
	bool awaits_look, awaits_answer;
};

/* A program that neither way could follow. */
struct unseen {
	const struct image *image;
	const char *obstacle;
};

/* Has the module follow a program from its exec. False if that cannot be done. */
typedef bool preloaded_fallback(const struct launch *launch, pid_t pid,
				enum memalloc_heap_moment moment, void *data);

struct preloaded {
	struct heap *heap;
	struct ring ring;
	preloaded_fallback *fall_back;
	void *data;
	struct member **members;
	size_t member_count;
	struct unseen *unseen;
	size_t unseen_count;
	/* For each role, an enum memalloc_heap_gap. */
	uint8_t gaps[MEMALLOC_HEAP_ROLES];
	bool has_waiters;
	struct member *by_number[MEMALLOC_HEAP_PROCESSES];
};

struct preloaded *preloaded_open(struct heap *heap,
				 preloaded_fallback *fall_back, void *data);
void preloaded_close(struct preloaded *preloaded);

/* The workload is about to exec. Returns the value of PRELOAD_VARIABLE, to be freed. */
char *preloaded_expect(struct preloaded *preloaded, pid_t pid);

/*
 * These three go in this order. A process that is seen to be dead has sent its last
 * event, so it can be ended after the next drain.
 */
void preloaded_look_for_ends(struct preloaded *preloaded);
void preloaded_drain(struct preloaded *preloaded);
void preloaded_end_the_dead(struct preloaded *preloaded);

/* The library misses an exec by inline assembly, but the process then runs another file. */
void preloaded_count_unseen_execs(struct preloaded *preloaded);

/* For a reading: take in the libraries that no stack has passed through yet. */
void preloaded_read_code(struct preloaded *preloaded);

/* How many processes could not be followed, beside those in the accounts. */
uint64_t preloaded_count_lost(const struct preloaded *preloaded);

#endif /* HEAP_PRELOADED_H */
