/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One line on standard error that says how far a command is. Only a terminal
 * gets it.
 */
#ifndef OUTPUT_PROGRESS_H
#define OUTPUT_PROGRESS_H

#include "base/log.h"

__printf(1, 2) void progress_show(const char *format, ...);
void progress_clear(void);

#endif /* OUTPUT_PROGRESS_H */
