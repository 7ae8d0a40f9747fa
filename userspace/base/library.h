/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Libraries that are loaded at their first call. With all that they pull in,
 * linking them would make the start of any command eight times as costly.
 */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

/* The function @name of the library @soname, with its declared type. */
#define LIBRARY_CALL(soname, name)                                           \
	({                                                                   \
		static void *looked_up;                                      \
		(typeof(name) *)library_function(&looked_up, soname, #name); \
	})

/* Keeps the answer in @known. If either is missing, it says so and exits. */
void *library_function(void **known, const char *soname, const char *name);

#endif /* BASE_LIBRARY_H */
