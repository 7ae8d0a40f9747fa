/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where live profiles come from: the kernel's allocators, or a process's heap.
 */
#ifndef MODEL_SOURCE_H
#define MODEL_SOURCE_H

#include "model/tracking.h"

/* The owner frees the array. */
struct pids {
	pid_t *items;
	size_t count;
};

struct source;

struct source_ops {
	/* Bring the profile, always the same one, up to date. */
	int (*read)(struct source *source, struct profile *profile, bool ages);
	/* Leave out whatever is allocated from now on, but still see frees. */
	int (*stop)(struct source *source);
	/* Optional. Called when source->fd can be read. */
	int (*service)(struct source *source);
	/* Optional. The tracked processes that still run, or many of them. */
	struct pids (*running)(struct source *source);
	/* End the tracking, unload what was loaded, and free the source. */
	void (*close)(struct source *source);
};

/* Embedded in each source's own state. */
struct source {
	const struct source_ops *ops;
	/* Completes "Attaching to ": "kernel allocators", "pid 12". */
	char subject[96];
	/* For a workload's environment: "NAME=VALUE"s, each with its 0, then ""; or NULL. */
	char *variables;
	/* Polled between readings if there is a service call. */
	int fd;
	/* A bit for each allocator whose frees may have been missed. */
	unsigned int missed_frees;
	/* Someone else has made the counting begin again. */
	bool was_reset;
	/* Unless the step is 0, readings give each site its cohorts. */
	uint64_t cohort_start_ms;
	uint64_t cohort_ms;
	/* Of a heap, as from waitpid(): how its last process ended; or -1. */
	int wait_status;
};

#endif /* MODEL_SOURCE_H */
