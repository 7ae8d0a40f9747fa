/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hands the library on to the programs that this one runs.
 */
#ifndef PRELOAD_EXEC_H
#define PRELOAD_EXEC_H

#include <stdint.h>

/* Like syscall(), for SYS_execve or SYS_execveat. */
int exec_by_number(long number, const uint64_t *arguments);

#endif /* PRELOAD_EXEC_H */
