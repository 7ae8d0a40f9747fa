/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loads that run almost wholly in the kernel, and so show the highest cost of tracking.
 * Each returns -1 and sets errno on failure.
 */
#ifndef HOST_LOADS_H
#define HOST_LOADS_H

/* Fork, run /bin/true, and wait. */
int load_processes(long rounds);

/* Create, write, read and unlink 8 KiB, in the current folder. */
int load_files(long rounds);

/* Connect over loopback TCP, make ten round trips, and close. */
int load_connections(long rounds);

#endif /* HOST_LOADS_H */
