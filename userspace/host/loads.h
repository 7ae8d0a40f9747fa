/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Work that is nearly all the kernel's, and so shows the most that tracking costs.
 * Each call does some rounds of it, and returns -1 with errno on a failure.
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
