/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The program and the libraries that are loaded, in every namespace of the loader.
 */
#ifndef PRELOAD_OBJECTS_H
#define PRELOAD_OBJECTS_H

#include <link.h>

#include "preload/libc.h"

struct object {
	/* Its addresses. @end is 0 once it has been unloaded. */
	uint64_t start, end;
	/* What is added to the addresses in its file. */
	uint64_t bias;
	const Elf64_Phdr *segments;
	size_t segment_count;
	/* The address of .eh_frame_hdr; or without that, of .eh_frame, and its size. */
	uint64_t frames, unindexed_size;
	/* Another file can be loaded at the same addresses. */
	uint64_t name_hash;
	/* They count from 1, in the order of their loading. */
	uint64_t serial;
	bool is_libc;
	/* A library that is nothing but an allocator, so its mappings back its heap. */
	bool is_allocator;
	/* The loader still lists it. */
	bool is_seen;
};

/* Where glibc's loader is. It calls calloc() between mapping and binding a library. */
extern uint64_t objects_loader_start, objects_loader_size;

/* What was known of an address before this last changed may be wrong. */
extern uint64_t objects_unloads;

/* Before any code of the program has run. */
void objects_start(void);

/* The loader has called: if it is loading, take in the new objects. */
void objects_follow_loader(void);

/* This range has been mapped anew, so an object that was there is gone. */
void objects_forget(uint64_t start, uint64_t size);

/* NULL for generated code. */
struct object *objects_find(uint64_t address);

/* Let the reader look at its file, or with NULL at all, while the process has them. */
void objects_announce(const struct object *object);

bool objects_is_program(const struct object *object);

/* The first segment of a type, or NULL. */
const Elf64_Phdr *objects_segment(const struct object *object, uint32_t type);

#endif /* PRELOAD_OBJECTS_H */
