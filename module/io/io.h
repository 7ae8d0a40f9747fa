/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_IO_IO_H
#define MEMALLOC_IO_IO_H

#include "file.h"

extern const struct memalloc_file memalloc_io_file;

#endif /* MEMALLOC_IO_IO_H */
