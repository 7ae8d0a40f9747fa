/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a process's resident memory is made of.
 */
#ifndef HOST_RESIDENT_H
#define HOST_RESIDENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* In bytes. The threads' stacks are a part of the anonymous memory. */
struct resident {
	int64_t anonymous, files, shared;
	int64_t stacks;
};

/* All but the stacks. False if the process has ended. */
bool resident_read(struct resident *resident, pid_t pid);

/* This walks all of its pages, so it is slow. */
bool resident_read_stacks(struct resident *resident, pid_t pid);

#endif /* HOST_RESIDENT_H */
