/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_PEAK_PEAK_H
#define MEMALLOC_METERS_PEAK_PEAK_H

#include "base/file.h"

extern const struct memalloc_file memalloc_peak_file;

#endif /* MEMALLOC_METERS_PEAK_PEAK_H */
