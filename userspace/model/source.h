/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where live profiles come from: the kernel's allocators, or a process's heap.
 */
#ifndef MODEL_SOURCE_H
#define MODEL_SOURCE_H

#include <sys/types.h>

#include "model/profile.h"

/* What to track. Zero and NULL mean that the user did not say. */
struct tracking {
	pid_t pid;
	bool children;
	/* The pid is a workload, forked and held before it runs this command. */
	char *const *workload;
	uint64_t min_size;
	uint64_t max_size;
	uint64_t min_age_ms;
	uint64_t sample_bytes;
	uint64_t max_memory_bytes;
	uint64_t depth;

	/* The rest is for the kernel alone; docs/interface.md has the values. */
	const char *allocators;
	const char *module;
	const char *cache;
	const char *cgroup;
	const char *comm;
	const char *owners;
	const char *frees_of;
	const char *statistics;
	bool no_user_pages;
	/* Ask for the defaults too, and so never read along with a filter. */
	bool strict;
	/* Fail if someone else stops the recording, which would hide growth. */
	bool must_record;
	/* Give way to anyone who needs other settings. */
	bool yield;
};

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
	/* Polled between readings if there is a service call. */
	int fd;
	/* A bit for each allocator whose frees may have been missed. */
	unsigned int missed_frees;
};

#endif /* MODEL_SOURCE_H */
