/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the debug file that a section .gnu_debuglink names.
 */
#ifndef SYMBOLS_DEBUGLINK_H
#define SYMBOLS_DEBUGLINK_H

#include <stdint.h>

/*
 * For the file that is open as @fd. @folders are parted by colons. Returns a
 * descriptor, and in @found its path, to be freed; or -1.
 */
int debuglink_open(int fd, const char *link, uint32_t checksum,
		   const char *folders, char **found);

#endif /* SYMBOLS_DEBUGLINK_H */
