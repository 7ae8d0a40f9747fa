/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the debug file that a section .gnu_debuglink names.
 */
#ifndef SYMBOLS_DEBUGLINK_H
#define SYMBOLS_DEBUGLINK_H

#include <stdint.h>

/*
 * Open the debug file for the file @fd. @folders are separated by colons. Returns a
 * descriptor and sets @found to the path, which the caller frees; or returns -1.
 */
int debuglink_open(int fd, const char *link, uint32_t checksum,
		   const char *folders, char **found);

#endif /* SYMBOLS_DEBUGLINK_H */
