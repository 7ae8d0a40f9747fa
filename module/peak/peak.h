/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_PEAK_PEAK_H
#define MEMALLOC_PEAK_PEAK_H

#include "file.h"

extern const struct memalloc_file memalloc_peak_file;

#endif /* MEMALLOC_PEAK_PEAK_H */
