/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands. Each gets its own name as argv[0] and returns the exit status.
 */
#ifndef CMD_COMMANDS_H
#define CMD_COMMANDS_H

#include "base/status.h"
#include "base/units.h"

#define SERVICE_SAMPLE_BYTES (64 * KIB)

/* The main command. Its help begins with this text. */
int cmd_top(int argc, char **argv, const char *usage);

int cmd_leaks(int argc, char **argv);
int cmd_check(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_census(int argc, char **argv);
int cmd_kmem(int argc, char **argv);
int cmd_peak(int argc, char **argv);
int cmd_io(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_service(int argc, char **argv);
int cmd_cost(int argc, char **argv);

#endif /* CMD_COMMANDS_H */
