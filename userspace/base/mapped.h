/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Files that libraries map, and that others may shorten or overwrite meanwhile.
 */
#ifndef BASE_MAPPED_H
#define BASE_MAPPED_H

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

/* A file's size and time before it was read. The caller keeps the descriptor open. */
struct mapped_file {
	int fd;
	off_t size;
	struct timespec modified;
};

/*
 * From now on, a page that this thread cannot get from a mapped file reads as
 * zeros instead of raising SIGBUS.
 */
void mapped_guard(void);

/* How many pages this thread has been given zeros for. */
unsigned int mapped_lost_pages(void);

struct mapped_file mapped_note(int fd);
bool mapped_has_changed(const struct mapped_file *file);

#endif /* BASE_MAPPED_H */
