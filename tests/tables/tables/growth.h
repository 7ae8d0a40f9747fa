/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the module's worker. The test's own refills without being asked. */
#ifndef TABLES_GROWTH_H
#define TABLES_GROWTH_H

#include "base/budget.h"

#define memalloc_growth_request(growth) ((void)(growth))

/* Small reserves make the tables grow and shrink after few events. */
static inline size_t memalloc_growth_reserve(size_t wanted, unsigned int share)
{
#ifdef TIMING
	return wanted;
#else
	return min(wanted, SZ_64K);
#endif
}

#endif /* TABLES_GROWTH_H */
