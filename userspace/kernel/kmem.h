/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The text of the module's "allocations" file, live or from a recording.
 */
#ifndef KERNEL_KMEM_H
#define KERNEL_KMEM_H

#include "model/kmem.h"

/* Read the file whole. The caller frees the text. */
char *kmem_fetch(void);

/* Take the callers' addresses out of the text, in place. */
void kmem_hide_ips(char *text);

/* Fill an empty model. Clear it afterwards, even on failure. */
int kmem_parse(const char *text, const char *name, struct kmem *kmem);

#endif /* KERNEL_KMEM_H */
