/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HOOKS_SWITCHES_H
#define MEMALLOC_HOOKS_SWITCHES_H

#include <linux/errno.h>
#include <linux/types.h>

/* Why a hook does not run, beside the errors that the kernel gives. */
#define MEMALLOC_FTRACE_IS_OFF (-ENETDOWN)
#define MEMALLOC_KPROBES_ARE_OFF (-EHOSTDOWN)

/* The caller serializes all of these. */
int memalloc_switches_watch(void);
void memalloc_switches_unwatch(void);
bool memalloc_switches_ftrace_off(void);
bool memalloc_switches_kprobes_off(void);
void memalloc_switches_forget(void);

#endif /* MEMALLOC_HOOKS_SWITCHES_H */
