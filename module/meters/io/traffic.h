/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_IO_TRAFFIC_H
#define MEMALLOC_METERS_IO_TRAFFIC_H

#include <linux/atomic.h>
#include <linux/sched.h>

#include "meters/meter.h"

#define MEMALLOC_IO_ROWS 2048
#define MEMALLOC_IO_LETTERS 14
#define MEMALLOC_IO_NAME 32
#define MEMALLOC_IO_NO_SECTOR U64_MAX

/* What tells rows apart. It is hashed and compared whole: no padding. */
struct memalloc_io_key {
	dev_t device;
	char letters[MEMALLOC_IO_LETTERS];
	bool swap;
	bool reclaim;
};

struct memalloc_io_counts {
	u64 requests;
	u64 bytes;
	u64 errors;
};

/* @key and @name are fixed once @used is set. */
struct memalloc_io_row {
	struct memalloc_io_key key;
	char name[MEMALLOC_IO_NAME];
	bool used;
	atomic64_t requests;
	atomic64_t bytes;
	atomic64_t errors;
};

/* One completion; the meter's record. */
struct memalloc_io_event {
	u64 time_ns;
	u64 sector;
	struct memalloc_io_key key;
	char comm[TASK_COMM_LEN];
	u32 sectors;
	pid_t pid;
	int cpu;
	int error;
};

/**
 * struct memalloc_io_note - what is known of a bio or a reclaim in progress
 * @slot: keyed by the address of a bio, or of a task in direct reclaim
 * @since_ns: for a task, when it began to reclaim
 * @reclaim: for a bio, direct reclaim started its request
 * @failed: for a bio, an earlier part of its request failed
 */
struct memalloc_io_note {
	struct memalloc_slot slot;
	u64 since_ns;
	bool reclaim;
	bool failed;
};

enum memalloc_io_scope {
	MEMALLOC_IO_SYSTEM,
	MEMALLOC_IO_CGROUP,
	MEMALLOC_IO_SCOPES,
};

/* The times that tasks had to reclaim memory before they could go on. */
struct memalloc_io_stalls {
	u64 count;
	u64 pages;
	u64 time_ns;
};

/**
 * struct memalloc_io_traffic - the state behind an open "io" file
 * @meter: its lock guards @stalls, @lost_notes and the claiming of rows
 * @stalls: direct reclaim, by what was short of memory
 * @lost_notes: facts that did not fit in the meter's table
 * @lost_completions: those that found no room in @rows
 * @rows: an open-addressed table that only grows, read without the lock
 */
struct memalloc_io_traffic {
	struct memalloc_meter meter;
	struct memalloc_io_stalls stalls[MEMALLOC_IO_SCOPES];
	u64 lost_notes;
	atomic64_t lost_completions;
	struct memalloc_io_row rows[MEMALLOC_IO_ROWS];
};

static inline struct memalloc_io_traffic *
memalloc_traffic_of(struct memalloc_meter *meter)
{
	return container_of(meter, struct memalloc_io_traffic, meter);
}

void memalloc_traffic_count(struct memalloc_io_traffic *traffic,
			    const struct memalloc_io_key *key, const char *name,
			    const struct memalloc_io_counts *counts);
void memalloc_traffic_note(struct memalloc_io_traffic *traffic,
			   const void *subject,
			   const struct memalloc_io_note *note);
bool memalloc_traffic_has_note(struct memalloc_io_traffic *traffic,
			       const void *subject);
bool memalloc_traffic_take_note(struct memalloc_io_traffic *traffic,
				const void *subject,
				struct memalloc_io_note *note);
void memalloc_traffic_stalled(struct memalloc_io_traffic *traffic,
			      enum memalloc_io_scope scope, unsigned long pages,
			      u64 time_ns);

#endif /* MEMALLOC_METERS_IO_TRAFFIC_H */
