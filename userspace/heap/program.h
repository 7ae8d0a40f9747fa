/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out which files an exec is going to map, before it happens.
 */
#ifndef HEAP_PROGRAM_H
#define HEAP_PROGRAM_H

#include <stdbool.h>
#include <sys/types.h>

/* Gets each file, open for reading, and does not keep the descriptor. */
typedef void program_visitor(int fd, void *data);

/* What the thread knows by this path, and its loader. False if nothing. */
bool program_visit_path(pid_t tid, const char *path, program_visitor *visit,
			void *data);

/* The same for a command that execvp() will look for in $PATH. */
bool program_visit_command(pid_t tid, const char *command,
			   program_visitor *visit, void *data);

#endif /* HEAP_PROGRAM_H */
