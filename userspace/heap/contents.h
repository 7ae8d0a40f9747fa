/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an executable file means for the tracking of a heap.
 */
#ifndef HEAP_CONTENTS_H
#define HEAP_CONTENTS_H

#include "symbols/elf.h"

struct contents {
	/* ELF, for the reader's own kind of machine. */
	bool is_native;
	/* The C or C++ library, the loader or an allocator: never an owner. */
	bool is_runtime;
	/* glibc's loader, and memalloc's preloaded library. */
	bool is_loader, is_own;
	/* A library that offers an allocator to others. */
	bool exports_heap;
	/* It calls an allocator inside itself, which only uprobes can see. */
	bool has_private_heap;
	bool needs_sanitizer;
	/* Why some of its allocations will go unseen, or NULL. The owner frees it. */
	char *blind_spot;
};

/* This also reads the file's symbols. */
void contents_read(struct contents *contents, struct elf_file *file);

void contents_add_blind_spot(struct contents *contents, const char *what,
			     const char *why);

#endif /* HEAP_CONTENTS_H */
