/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Block traffic, and the reclaim that may have caused it.
 */
#ifndef MODEL_IO_H
#define MODEL_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What tells one row of traffic from another. */
struct io_kind {
	uint32_t major;
	uint32_t minor;
	char rwbs[16];
	bool swap;
	/* A task in direct reclaim started the request. */
	bool reclaim;
};

struct io_counts {
	uint64_t requests;
	uint64_t bytes;
	uint64_t errors;
};

struct io_row {
	struct io_kind kind;
	char name[32];
	struct io_counts counts;
};

struct io_event {
	struct io_kind kind;
	bool has_sector;
	uint64_t sector;
	uint32_t sectors;
	int error;
	uint64_t time_ns;
	uint32_t cpu;
	uint32_t pid;
	char comm[16];
};

/* The times that tasks had to reclaim memory before they could go on. */
struct io_stalls {
	uint64_t count;
	uint64_t reclaimed_bytes;
	uint64_t time_ns;
};

struct io {
	uint64_t elapsed_ms;
	struct io_row *rows;
	size_t row_count;
	struct io_stalls system_stalls;
	struct io_stalls cgroup_stalls;
	struct io_event *events;
	size_t event_count;
	uint64_t dropped_events;
	/* Completions that are in no row. */
	uint64_t lost_completions;
	/* Requests or stalls whose beginning was not remembered. */
	uint64_t lost_notes;
};

/* Reclaim's requests are mostly swap too: these sums overlap. */
struct io_totals {
	struct io_counts all;
	struct io_counts swap_in;
	struct io_counts swap_out;
	struct io_counts reclaim;
};

struct io_totals io_totals(const struct io *io);

/* "WSM" gives "write, synchronous, metadata". The caller frees it. */
char *io_explain(const char *rwbs);

/* By device, then by kind. */
void io_sort(struct io *io);
void io_forget_events(struct io *io);
void io_clear(struct io *io);

#endif /* MODEL_IO_H */
