/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_IO_IO_H
#define MEMALLOC_METERS_IO_IO_H

#include "base/file.h"

extern const struct memalloc_file memalloc_io_file;

#endif /* MEMALLOC_METERS_IO_IO_H */
