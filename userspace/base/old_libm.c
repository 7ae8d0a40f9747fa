// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * glibc 2.29 gave log() and pow() new versions, which RHEL 8's 2.28 lacks. The
 * portable reader is linked to call the first ones, through these.
 */
#include "base/old_libm.h"

#ifdef MEMALLOC_PORTABLE
__asm__(".symver first_log, log@GLIBC_2.2.5");
__asm__(".symver first_pow, pow@GLIBC_2.2.5");

double portable_log(double x)
{
	return first_log(x);
}

double portable_pow(double x, double y)
{
	return first_pow(x, y);
}
#endif
