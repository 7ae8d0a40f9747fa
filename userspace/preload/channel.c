// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the ring. A writer waits for room as long as the reader makes progress. If
 * that has stopped it drops events, and if it has died it gives up for good.
 */
#include "preload/channel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAUSE_MS 10
#define NS_PER_MS 1000000L
/* The reader is woken each time that so much of the ring has been filled. */
#define WAKE_SLOTS (SHARED_SLOTS / 4)
#define SMALLEST_PAGE 4096

static struct identity nobody;
struct identity *channel_self = &nobody;
struct shared *channel_shared;
uint32_t channel_sample_bytes;

/* These outlast a fork. The first number was claimed before the exec. */
static uint32_t first_number, parent_number, namespace_flag;
static char path[CHANNEL_VALUE_MAX / 2];
static uint64_t inode;

static int open_file(void)
{
	struct stat status;

	/* In another /proc, the path could lead to anything. */
	if (stat(path, &status) || status.st_ino != inode ||
	    status.st_size != sizeof(struct shared))
		return -1;
	return open(path, O_RDWR | O_CLOEXEC);
}

bool channel_map(const char *value)
{
	/* It lasts while any process maps the file, so the reader can tell if one does. */
	struct flock lock = { .l_type = F_RDLCK };
	struct identity *self;
	struct shared *shared;
	char *rest;
	int fd;

	first_number = strtoul(value, &rest, 10) % MEMALLOC_HEAP_PROCESSES;
	inode = strtoull(rest + !!*rest, &rest, 10);
	strncpy(path, rest + !!*rest, sizeof(path) - 1);
	fd = open_file();
	if (fd < 0)
		return false;
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED,
		      fd, 0);
	fcntl(fd, F_OFD_SETLK, &lock);
	close(fd);
	self = mmap(NULL, sizeof(*self), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED || self == MAP_FAILED ||
	    madvise(self, sizeof(*self), MADV_WIPEONFORK) ||
	    shared->version != MEMALLOC_HEAP_VERSION)
		return false;
	channel_self = self;
	channel_shared = shared;
	channel_sample_bytes = shared->sample_bytes;
	return true;
}

bool channel_describe(char value[CHANNEL_VALUE_MAX], uint32_t number)
{
	int fd = -1;

	/* access() goes without the capabilities that an exec would take away. */
	if (!LOAD(libc_is_filtered) && !access(path, R_OK | W_OK))
		fd = open_file();
	if (fd < 0)
		return false;
	close(fd);
	snprintf(value, CHANNEL_VALUE_MAX, "%u:%llu:%s", number,
		 (unsigned long long)inode, path);
	return true;
}

bool channel_is_wanted(void)
{
	return channel_shared &&
	       LOAD(channel_shared->presence.word) & FUTEX_TID_MASK;
}

static void wake_reader(void)
{
	uint32_t *sleeps = &channel_shared->reader_sleeps;

	if (__atomic_exchange_n(sleeps, 0, __ATOMIC_SEQ_CST))
		libc_call(SYS_futex, (uintptr_t)sleeps, FUTEX_WAKE, 1, 0);
}

/* This clock needs no system call, and no instruction that seccomp can forbid. */
static uint64_t coarse_ms(void)
{
	struct timespec now = {};

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

static uint64_t read_tail(void)
{
	return __atomic_load_n(&channel_shared->tail, __ATOMIC_SEQ_CST);
}

static bool is_done(uint64_t place, uint32_t number)
{
	return read_tail() >= place &&
	       __atomic_load_n(&channel_shared->numbers[number],
			       __ATOMIC_SEQ_CST) != NUMBER_CLAIMED;
}

/* Under a seccomp filter this spins. Time for which all were stopped does not count. */
static bool wait_for(uint64_t place, uint32_t number)
{
	const struct timespec pause = { .tv_nsec = PAUSE_MS * NS_PER_MS };
	uint64_t waited_ms = 0, then_ms = coarse_ms(), now_ms;
	struct shared *shared = channel_shared;
	uint64_t tail = read_tail();

	while (!is_done(place, number)) {
		if (!channel_is_wanted()) {
			STORE(channel_self->number, 0);
			return false;
		}
		if (read_tail() != tail) {
			tail = read_tail();
			waited_ms = 0;
		}
		if (waited_ms > LOAD(shared->patience_ms))
			STORE(shared->stalled_at, tail + 1);
		if (LOAD(shared->stalled_at) == tail + 1)
			return false;
		__atomic_store_n(&shared->writer_sleeps, 1, __ATOMIC_SEQ_CST);
		wake_reader();
		if (!is_done(place, number))
			libc_call(SYS_futex, (uintptr_t)&shared->writer_sleeps,
				  FUTEX_WAIT, 1, (uintptr_t)&pause);
		now_ms = coarse_ms();
		waited_ms += now_ms - then_ms < PAUSE_MS ? now_ms - then_ms :
							   PAUSE_MS;
		then_ms = now_ms;
	}
	return true;
}

enum shared_number channel_await(uint64_t place, uint32_t number)
{
	if (!place || !wait_for(place, number))
		return NUMBER_CLAIMED;
	return LOAD(channel_shared->numbers[number]);
}

/* One exchange claims a slot and fills it, so a writer that stops holds nobody up. */
static inline bool fill(uint64_t position, union shared_slot wanted)
{
	union shared_slot empty = { .words = { 0, position / SHARED_SLOTS } };

	if (!__sync_bool_compare_and_swap(
		    &channel_shared->slots[position % SHARED_SLOTS].both,
		    empty.both, wanted.both))
		return false;
	STORE(channel_shared->head, position + 1);
	if (position % WAKE_SLOTS == WAKE_SLOTS - 1)
		wake_reader();
	return true;
}

/* A slot is passed over only if it is known to have been filled in this lap. */
static __attribute__((noinline)) uint64_t fill_later(uint64_t position,
						     union shared_slot wanted)
{
	for (;; position++) {
		uint64_t tail = read_tail();

		if (position < tail)
			position = tail;
		if (position - tail >= SHARED_SLOTS &&
		    !wait_for(position - SHARED_SLOTS + 1, 0))
			break;
		if (fill(position, wanted))
			return position + 1;
	}
	__atomic_add_fetch(&channel_shared->dropped_events, 1,
			   __ATOMIC_RELAXED);
	return 0;
}

uint64_t channel_send(struct memalloc_heap_event event)
{
	uint64_t position = LOAD(channel_shared->head);
	union shared_slot slot;

	if (!event.process)
		event.process = LOAD(channel_self->number);
	if (!event.process)
		return 0;
	slot.event = event;
	return fill(position, slot) ? position + 1 : fill_later(position, slot);
}

uint32_t channel_claim(void)
{
	struct shared *shared = channel_shared;

	for (uint32_t tries = 0; tries < MEMALLOC_HEAP_PROCESSES; tries++) {
		uint32_t number = __atomic_add_fetch(&shared->last_number, 1,
						     __ATOMIC_RELAXED) %
				  MEMALLOC_HEAP_PROCESSES;

		if (number &&
		    __sync_bool_compare_and_swap(&shared->numbers[number],
						 NUMBER_FREE, NUMBER_CLAIMED))
			return number;
	}
	__atomic_add_fetch(&shared->lost_processes, 1, __ATOMIC_RELAXED);
	return 0;
}

/* The first process of a namespace cannot see its parent. */
uint32_t channel_namespace(void)
{
	return libc_call(SYS_getppid, 0, 0, 0, 0) ? namespace_flag :
						    MEMALLOC_EVENT_FOREIGN;
}

/* The C library has a thread's id at hand, and makes its clock's id from that. */
uint32_t channel_id(bool of_thread)
{
	long pid = libc_call(of_thread ? SYS_gettid : SYS_getpid, 0, 0, 0, 0);
	clockid_t clock;

	if (pid > 0)
		return pid;
	return pthread_getcpuclockid(pthread_self(), &clock) ? 0 : ~clock >> 3;
}

/* Were they mapped one by one, its pages would look like the program's growth. */
static void touch_pages(void)
{
	for (size_t at = 0; at < sizeof(struct shared); at += SMALLEST_PAGE)
		(void)((volatile char *)channel_shared)[at];
}

bool channel_join(void)
{
	struct identity *self = channel_self;
	uint64_t place;
	uint32_t number;

	if (self->is_lost || !channel_is_wanted())
		return false;
	number = first_number ?: channel_claim();
	first_number = 0;
	namespace_flag = channel_namespace();
	place = !number ? 0 :
			  channel_send(EVENT(STARTED, .process = number,
					     .address = channel_id(false),
					     .size = parent_number,
					     .stack = namespace_flag));
	self->is_lost = !place;
	if (self->is_lost)
		return false;
	touch_pages();
	parent_number = number;
	self->salt = place << 32;
	STORE(self->number, number);
	channel_await(place, number);
	return LOAD(self->number);
}
