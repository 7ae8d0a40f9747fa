/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands. Each gets its own name as argv[0] and returns the exit status.
 */
#ifndef CMD_COMMANDS_H
#define CMD_COMMANDS_H

#include "base/status.h"

#endif /* CMD_COMMANDS_H */
