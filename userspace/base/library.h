/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loads a library at its first call. Linking them all, with their dependencies, would
 * make every command eight times as slow to start.
 */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

/* The function @name of the library @soname, with its declared type. */
#define LIBRARY_CALL(soname, name)                                           \
	({                                                                   \
		static void *looked_up;                                      \
		(typeof(name) *)library_function(&looked_up, soname, #name); \
	})

/* Caches the result in @known. Exits if the library or the function is missing. */
void *library_function(void **known, const char *soname, const char *name);

#endif /* BASE_LIBRARY_H */
