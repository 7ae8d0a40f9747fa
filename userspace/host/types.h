/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layout of the kernel's structures, from the BTF that it carries.
 */
#ifndef HOST_TYPES_H
#define HOST_TYPES_H

#include "inspect/memory.h"

struct types;

struct types *types_open(void);
void types_close(struct types *types);

/* As memory_ops.field. */
struct field types_field(struct types *types, const char *path);

#endif /* HOST_TYPES_H */
