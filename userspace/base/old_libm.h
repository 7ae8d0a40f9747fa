/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BASE_OLD_LIBM_H
#define BASE_OLD_LIBM_H

/* The first versions of glibc's log() and pow(). */
double first_log(double x);
double first_pow(double x, double y);

/* Where the linker sends the portable reader's calls of those. */
double portable_log(double x) __asm__("__wrap_log");
double portable_pow(double x, double y) __asm__("__wrap_pow");

#endif /* BASE_OLD_LIBM_H */
