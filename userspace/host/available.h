/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How much more memory this process could get before anyone is killed for it.
 */
#ifndef HOST_AVAILABLE_H
#define HOST_AVAILABLE_H

#include <stdint.h>

/* MemAvailable. */
uint64_t available_on_host(void);

/*
 * The least of MemAvailable and of what each memory cgroup above this process has
 * left. The root is "", or a folder that stands in for "/".
 */
uint64_t available_bytes(const char *root);

#endif /* HOST_AVAILABLE_H */
