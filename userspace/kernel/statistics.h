/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The module's "statistics" text, live or from a recording.
 */
#ifndef KERNEL_STATISTICS_H
#define KERNEL_STATISTICS_H

#include "model/kmem.h"

/* Read the file whole. The caller frees the text. */
char *statistics_fetch(void);

/* Take the callers' addresses out of the text, in place. */
void statistics_hide_ips(char *text);

/* Fill an empty model. Clear it afterwards, even on failure. */
int statistics_parse(const char *text, const char *name, struct kmem *kmem);

#endif /* KERNEL_STATISTICS_H */
