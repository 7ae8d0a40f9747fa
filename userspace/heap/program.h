/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out which files an exec is going to map, before it happens.
 */
#ifndef HEAP_PROGRAM_H
#define HEAP_PROGRAM_H

#include <sys/types.h>

/* Gets each ELF file, open for reading, and does not keep the descriptor. */
typedef void program_visitor(int fd, const char *interpreter, void *data);

/*
 * Visit what the thread knows by this name, and then its loader. Unless @folders is
 * NULL, the name is looked for there, as by execvp().
 */
void program_visit(pid_t tid, const char *command, const char *folders,
		   program_visitor *visit, void *data);

#endif /* HEAP_PROGRAM_H */
