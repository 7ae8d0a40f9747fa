/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names the code in one ELF file, with the help of its separate debug file if
 * that is installed. Addresses are the file's own, as linked. If either file
 * changes while it is open, the symbols stay and the lines are lost.
 */
#ifndef SYMBOLS_NAMES_H
#define SYMBOLS_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Deeper inlining keeps its outermost functions. */
#define NAMES_SCOPES_MAX 32

struct symbol {
	uint64_t address;
	uint64_t size;
	const char *name;
};

/* A function that an address lies in, and the place in its source. */
struct scope {
	/* The mangled name. NULL for the last scope, which was not inlined. */
	const char *name;
	/* NULL and 0 if unknown. */
	const char *file;
	uint32_t line;
};

struct names;

/*
 * Each gives NULL if the file is not ELF, or changes while it is being opened.
 * The descriptor is borrowed until names_close().
 */
struct names *names_open(int fd, const char *name);
struct names *names_open_program(const char *path);
/* This one takes the kernel or a module, compressed or not. */
struct names *names_open_path(const char *path);
/* This frees every string that it has returned. */
void names_close(struct names *names);

/* The folders of debug files, separated by colons. */
const char *names_debug_path(void);

/* Sets @id, and returns its length; 0 if the file has no build id. */
size_t names_build_id(struct names *names, const uint8_t **id);
bool names_have_lines(struct names *names);

/* The function that holds an address, by its plainest name; or NULL. */
const struct symbol *names_symbol_at(struct names *names, uint64_t address);
/* The next function of this name, mangled or not, after the given one, or the first. */
const struct symbol *names_symbol_called(struct names *names, const char *name,
					 const struct symbol *after);

/* Innermost first. Returns how many, which is at least one. */
size_t names_scopes_at(struct names *names, uint64_t address,
		       struct scope scopes[NAMES_SCOPES_MAX]);

/* A name for people, to be freed: demangled from C++ or Rust, and without a version. */
char *names_demangle(const char *name);

#endif /* SYMBOLS_NAMES_H */
