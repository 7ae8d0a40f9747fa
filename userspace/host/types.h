/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layout of the kernel's structures, from the BTF that it carries.
 */
#ifndef HOST_TYPES_H
#define HOST_TYPES_H

#include "inspect/memory.h"

/* How BTF begins on a little-endian machine: its magic number, and version 1. */
#define TYPES_MAGIC "\x9f\xeb\x01"

struct types;

/* From the running kernel. */
struct types *types_open(void);

/*
 * Whether the running kernel's BTF has a type, member or function of this name. It
 * reads only the names, so it is much faster than types_open(), and needs no libbpf.
 */
bool types_kernel_has(const char *name);

/* From a copy of /sys/kernel/btf/vmlinux. */
struct types *types_open_file(const char *path);

typedef bool types_reader(void *context, uint64_t at, void *buffer,
			  size_t size);

/* NULL, quietly, if no kernel's BTF is at @start. */
struct types *types_open_at(types_reader *read, void *context, uint64_t start);

void types_close(struct types *types);

/* As memory_ops.field. */
struct field types_field(struct types *types, const char *path);

/* As memory_ops.member. */
struct member types_member(struct types *types, const char *type,
			   uint64_t offset);

/* The value of a constant of an enum, as of PG_lru in pageflags. -1 if it is absent. */
int64_t types_constant(struct types *types, const char *type, const char *name);

/*
 * Find the member that contains the byte at @offset, and whose type's name matches
 * @pattern, as for fnmatch() with FNM_EXTMATCH. Returns its offset; or -1.
 */
int64_t types_find_part(struct types *types, const char *type, uint64_t offset,
			const char *pattern);

#endif /* HOST_TYPES_H */
