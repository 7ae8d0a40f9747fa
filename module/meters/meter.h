/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A meter is a measurement that one open file holds, apart from kernel tracking
 * and from every other meter. It has its own probes, a table of what is under
 * way, and a bounded queue of finished records that its reader takes in batches.
 */
#ifndef MEMALLOC_METERS_METER_H
#define MEMALLOC_METERS_METER_H

#include <linux/pid.h>
#include <linux/spinlock.h>

#include "base/file.h"
#include "hooks/tracepoint.h"
#include "meters/slots.h"

#define MEMALLOC_METER_HOOKS 8

struct memalloc_meter;

/**
 * struct memalloc_meter_kind - what one file measures
 * @file: from MEMALLOC_METER_FILE(); its name is also the tag of its first line
 * @slot_bytes: the size of one thing under way
 * @record_bytes: the size of one queued record
 * @default_slots: the size of the table, unless the user gives one
 * @default_records: the same for the queue
 * @get_hooks: fills in the probes, in the order in which they are attached
 * @stop: optional; called once, when the probes are off
 * @show_totals: writes the lines before the records
 * @show_record: writes one record as one line
 */
struct memalloc_meter_kind {
	struct memalloc_file file;
	size_t slot_bytes;
	size_t record_bytes;
	unsigned int default_slots;
	unsigned int default_records;
	void (*get_hooks)(struct memalloc_tracepoint *hooks);
	void (*stop)(struct memalloc_meter *meter);
	void (*show_totals)(struct seq_file *out, struct memalloc_meter *meter);
	void (*show_record)(struct seq_file *out, const void *record);
};

enum memalloc_meter_state {
	MEMALLOC_METER_IDLE,
	MEMALLOC_METER_RUNNING,
	MEMALLOC_METER_STOPPED,
};

/**
 * struct memalloc_meter - the state behind one open file; each probe's data
 * @kind: what it measures
 * @owner: the process that started it, whose namespace numbers the pids
 * @hooks: its probes
 * @lock: a leaf, taken with interrupts off. Guards the fields from @slots to
 *	@dropped, and the fields that each kind of meter says it does
 * @slots: what is under way
 * @state: changed only by commands
 * @queued: how many records were ever queued
 * @released: how many of those the reader is done with
 * @dropped: how many did not fit
 * @batch_end: a read shows the records from @released up to this one
 * @capacity: the room in @records
 * @records: the queue, a ring
 *
 * The seq_file's mutex keeps commands and reads apart.
 */
struct memalloc_meter {
	const struct memalloc_meter_kind *kind;
	struct pid *owner;
	struct memalloc_tracepoint hooks[MEMALLOC_METER_HOOKS];

	raw_spinlock_t lock; /* see above */
	struct memalloc_slots slots;
	enum memalloc_meter_state state;
	u64 queued;
	u64 released;
	u64 dropped;

	u64 batch_end;
	unsigned int capacity;
	void *records;
};

extern const struct memalloc_meter_kind memalloc_peak_meter;
extern const struct memalloc_meter_kind memalloc_io_meter;

/* @type is the state of an open file, and starts with a struct memalloc_meter. */
#define MEMALLOC_METER_FILE(file_name, type)                              \
	{                                                                 \
		.name = (file_name), .state_bytes = sizeof(type),         \
		.counts_rows = true, .open = memalloc_meter_open,         \
		.find = memalloc_meter_find, .show = memalloc_meter_show, \
		.write = memalloc_meter_write,                            \
		.release = memalloc_meter_release,                        \
	}

int memalloc_meter_open(const struct memalloc_file *entry, void *state);
int memalloc_meter_find(void *state, loff_t step);
void memalloc_meter_show(struct seq_file *out, loff_t step);
int memalloc_meter_write(void *state, const char __user *data, size_t size);
void memalloc_meter_release(void *state);

void memalloc_meter_queue(struct memalloc_meter *meter, const void *record);
pid_t memalloc_meter_pid(const struct memalloc_meter *meter, struct pid *pid);

#endif /* MEMALLOC_METERS_METER_H */
