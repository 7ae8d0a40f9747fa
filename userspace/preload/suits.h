/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether a program can be given the library and notice nothing. The library uses
 * this too, even after a vfork(), so it allocates nothing.
 */
#ifndef PRELOAD_SUITS_H
#define PRELOAD_SUITS_H

#include <stdbool.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"

/*
 * With @searches, @program is looked for as by execvp(). @others is the value of
 * PRELOAD_VARIABLE that the program is to see, or NULL.
 */
bool suits_program(const char *library, const char *program, bool searches,
		   const char *others);

#endif /* PRELOAD_SUITS_H */
